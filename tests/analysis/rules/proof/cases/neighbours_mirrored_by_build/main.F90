program line
  use mpi
  implicit none
  integer :: grid, lo, hi, dims(1), direction, outgoing(4, 2), incoming(4, 2)
  logical :: periods(1)
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  dims = np
  periods = .false.
  call MPI_Cart_create(MPI_COMM_WORLD, 1, dims, periods, .false., grid, ierr)
  direction = 1
#ifdef MIRROR
  direction = -1
#endif
  call MPI_Cart_shift(grid, 0, direction, lo, hi, ierr)
  outgoing(:, 1) = 10 * rank + 1
  outgoing(:, 2) = 10 * rank + 2
  incoming = -1
  call MPI_Sendrecv(outgoing(1, 1), 4, MPI_INTEGER, lo, 0, incoming(1, 2), 4, MPI_INTEGER, hi, 0, &
                    grid, MPI_STATUS_IGNORE, ierr)
  call MPI_Sendrecv(outgoing(1, 2), 4, MPI_INTEGER, hi, 0, incoming(1, 1), 4, MPI_INTEGER, lo, 0, &
                    grid, MPI_STATUS_IGNORE, ierr)
  print *, rank, incoming(1, :)
  call MPI_Comm_free(grid, ierr)
  call MPI_Finalize(ierr)
end program
