program main
  use mpi
  implicit none
  integer :: rank, nprocs, ierr
  logical :: mine, anyone
  integer :: u
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, nprocs, ierr)
  u = 21
  mine = .false.
  if (rank == nprocs - 1) open (u, status='scratch')
  inquire (unit=u, opened=mine)
  call MPI_Allreduce(mine, anyone, 1, MPI_LOGICAL, MPI_LOR, MPI_COMM_WORLD, ierr)
  print *, rank, anyone
  call MPI_Finalize(ierr)
end program
