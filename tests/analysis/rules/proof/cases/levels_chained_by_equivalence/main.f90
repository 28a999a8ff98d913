program levels
  use mpi
  implicit none
  integer :: chain(5), fine(4), coarse(4), i
  equivalence (chain(1), fine(1)), (chain(2), coarse(1))
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  do i = 1, 4
    fine(i) = rank + i
  end do
  do i = 1, 4
    call MPI_Allreduce(fine(i), coarse(i), 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  end do
  print *, rank, coarse
  call MPI_Finalize(ierr)
end program
