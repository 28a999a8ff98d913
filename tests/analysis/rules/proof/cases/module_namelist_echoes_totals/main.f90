program main
  use mpi
  use report
  implicit none
  integer :: rank, nprocs, ierr
  integer :: mine
  character(len=200) :: line
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, nprocs, ierr)
  mine = 10 + rank
  call MPI_Allreduce(mine, ncells, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  write (line, nml=summary)
  print *, rank, trim(line)
  call MPI_Finalize(ierr)
end program
