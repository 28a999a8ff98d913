program resume
  use mpi
  implicit none
  integer :: step, steps, seed, state
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  steps = command_argument_count()
  seed = 11 + rank
  state = 0
  do step = 1, steps
    call MPI_Bcast(seed, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
    state = state + seed * step
  end do
  print *, rank, seed, state
  call MPI_Finalize(ierr)
end program
