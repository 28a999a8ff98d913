#include "limiter.h"
program flux
  use mpi
  implicit none
  integer :: part, total
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  part = 40 + rank
  total = 0
  call MPI_Reduce(part, total, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, ierr)
  CLAMP(total)
  call MPI_Bcast(total, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
  print *, rank, total
  call MPI_Finalize(ierr)
end program
