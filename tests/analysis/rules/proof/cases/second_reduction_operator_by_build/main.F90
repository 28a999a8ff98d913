program census
  use mpi
  implicit none
#ifdef PEAK
  integer, parameter :: combine = MPI_MAX
#else
  integer, parameter :: combine = MPI_SUM
#endif
  integer :: step, cells, load, all_cells, all_load
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  do step = 1, 30
    cells = step + rank
    load = step * (rank + 1)
    call MPI_Allreduce(cells, all_cells, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
    call MPI_Allreduce(load, all_load, 1, MPI_INTEGER, combine, MPI_COMM_WORLD, ierr)
    if (mod(step, 10) == 0) print *, rank, all_cells, all_load
  end do
  call MPI_Finalize(ierr)
end program
