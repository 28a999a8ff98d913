program main
  use mpi
  implicit none
  integer :: rank, nprocs, ierr
  integer :: step, req(2), left, right
  real(8), allocatable, asynchronous :: old(:), new(:), spare(:)
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, nprocs, ierr)
  allocate (old(4), new(4))
  old = rank + 1
  right = mod(rank + 1, nprocs)
  left = mod(rank + nprocs - 1, nprocs)
  do step = 1, 41
    call MPI_Irecv(new, 4, MPI_DOUBLE_PRECISION, left, 0, MPI_COMM_WORLD, req(1), ierr)
    call MPI_Isend(old, 4, MPI_DOUBLE_PRECISION, right, 0, MPI_COMM_WORLD, req(2), ierr)
    call MPI_Waitall(2, req, MPI_STATUSES_IGNORE, ierr)
    new(1) = new(1) + step
    call rotate
  end do
  print *, rank, old(1)
  call MPI_Finalize(ierr)
contains
  subroutine rotate
    call move_alloc(old, spare)
    call move_alloc(new, old)
    call move_alloc(spare, new)
  end subroutine
end program
