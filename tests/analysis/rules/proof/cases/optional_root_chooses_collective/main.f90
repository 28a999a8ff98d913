program main
  use mpi
  use sums
  implicit none
  integer :: rank, nprocs, ierr
  real(8) :: mass, energy
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, nprocs, ierr)
  mass = rank + 1
  energy = 2*rank + 1
  call global_sum(mass)
  call global_sum(energy, root=0)
  print *, rank, mass
  if (rank == 0) print *, energy/mass
  call MPI_Finalize(ierr)
end program
