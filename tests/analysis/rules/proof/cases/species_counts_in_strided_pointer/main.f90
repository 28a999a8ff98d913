program main
  use mpi
  implicit none
  integer :: rank, nprocs, ierr
  integer, target :: table(3, 6)
  integer, pointer :: ions(:)
  integer :: i, total(6)
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, nprocs, ierr)
  table = reshape([(i*(rank + 1), i=1, 18)], [3, 6])
  ions => table(2, :)
  do i = 1, 6
    call MPI_Allreduce(ions(i), total(i), 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  end do
  print *, rank, total, i
  call MPI_Finalize(ierr)
end program
