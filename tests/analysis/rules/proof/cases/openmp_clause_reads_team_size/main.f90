program hybrid
  use mpi
  implicit none
  integer :: rank, np, ierr, provided, wanted, threads, members, total
  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  wanted = 2 + mod(rank, 2)
  threads = 1
  call MPI_Allreduce(wanted, threads, 1, MPI_INTEGER, MPI_MIN, MPI_COMM_WORLD, ierr)
  members = 0
  !$omp parallel num_threads(threads) reduction(+:members)
  members = members + 1
  !$omp end parallel
  call MPI_Reduce(members, total, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, ierr)
  if (rank == 0) print *, total, 'threads on', np, 'ranks'
  call MPI_Finalize(ierr)
end program
