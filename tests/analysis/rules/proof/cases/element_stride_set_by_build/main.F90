#ifndef SPECIES
#define SPECIES 1
#endif
program census
  use mpi
  implicit none
  integer :: mine(12), whole(12), i
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  mine = rank + 1
  whole = 0
  do i = 1, 12, SPECIES
    call MPI_Allreduce(mine(i), whole(i), 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  end do
  print '(13i4)', rank, whole
  call MPI_Finalize(ierr)
end program
