program main
  use mpi
  implicit none
  integer :: rank, nprocs, ierr
  integer :: step, lost, found, all_lost, all_found
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, nprocs, ierr)
  all_lost = 0
  do step = 1, 30
    lost = step + rank
    associate (balance => all_lost)
      call MPI_Allreduce(lost, all_lost, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
      found = balance/2 + rank
      call MPI_Allreduce(found, all_found, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
    end associate
    print *, rank, all_lost, all_found
  end do
  call MPI_Finalize(ierr)
end program
