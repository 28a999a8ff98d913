! Passes a block round a ring. The loop that follows doesn't touch the block, so it could run while that travels.
program overlap
  use mpi_f08
  implicit none
  integer, parameter :: n = 20000
  integer :: rank, ranks, next, previous, i
  double precision :: outgoing(n), incoming(n), table(n)

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  next = mod(rank + 1, ranks)
  previous = mod(rank + ranks - 1, ranks)
  outgoing = rank

  call MPI_Sendrecv(outgoing, n, MPI_DOUBLE_PRECISION, next, 0, incoming, n, MPI_DOUBLE_PRECISION, previous, 0, &
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  do i = 1, n
    table(i) = sqrt(dble(i))
  end do

  if (rank == 0) print '(a, f0.1)', 'result ', incoming(n) * table(25)
  call MPI_Finalize()
end program
