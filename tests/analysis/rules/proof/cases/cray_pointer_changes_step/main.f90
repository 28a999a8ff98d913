program march
  use mpi
  implicit none
  double precision, target :: dt
  double precision :: time, cell
  pointer (where, cell)
  integer :: step
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  where = loc(dt)
  dt = 1d0 + rank
  time = 0d0
  do step = 1, 4
    call MPI_Bcast(dt, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD, ierr)
    time = time + dt
    if (rank == 0) cell = 0.25d0 * step
  end do
  print '(i3, f8.3)', rank, time
  call MPI_Finalize(ierr)
end program
