program checked
  use mpi
  implicit none
  integer :: step, born, lost, all_born, all_lost, first, second
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierr)
  do step = 1, 30
    born = step + rank
    lost = step * rank
    first = -1
    second = -1
    call MPI_Allreduce(born, all_born, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, first)
    call MPI_Allreduce(lost, all_lost, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, second)
    if (mod(step, 10) == 0) print *, rank, all_born, all_lost, first == MPI_SUCCESS, second == MPI_SUCCESS
  end do
  call MPI_Finalize(ierr)
end program
