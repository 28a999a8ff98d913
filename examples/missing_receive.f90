! Rank 0 works out a step size and hands it to every other rank, but nobody takes it.
program missing_receive
  use mpi
  implicit none
  integer :: rank, ranks, worker, ierr
  double precision :: step, distance, total

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, ierr)

  step = 0
  if (rank == 0) then
    step = 0.25d0
    do worker = 1, ranks - 1
      call MPI_Send(step, 1, MPI_DOUBLE_PRECISION, worker, 7, MPI_COMM_WORLD, ierr)
    end do
  else
    write (0, *) 'rank', rank, 'is ready'
  end if

  distance = step * (rank + 1)
  call MPI_Reduce(distance, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, MPI_COMM_WORLD, ierr)
  if (rank == 0) print '(a, f0.2)', 'total ', total
  call MPI_Finalize(ierr)
end program
