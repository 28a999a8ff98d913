program front
  use mpi
  implicit none
  integer :: length, step, right, left, requests(2)
  integer, asynchronous :: outgoing(40), incoming(40)
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  right = mod(rank + 1, np)
  left = mod(rank + np - 1, np)
  outgoing = rank + 1
  incoming = 0
  length = 1
  do step = 1, 30
    call MPI_Irecv(incoming, length, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
    call MPI_Isend(outgoing, length, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2), ierr)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierr)
#ifdef MOVING_FRONT
    length = length + 1
#endif
  end do
  print *, rank, sum(incoming)
  call MPI_Finalize(ierr)
end program
