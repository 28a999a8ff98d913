module layout
  implicit none
  integer :: width = 2
contains
  subroutine heading(rank)
    integer, intent(in) :: rank
    character(len=width) :: title
    title = 'temperature'
    print *, rank, '[', title, ']'
  end subroutine
end module
program main
  use mpi
  use layout
  implicit none
  integer :: rank, nprocs, ierr
  integer :: mine
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, nprocs, ierr)
  mine = 4 + 3*rank
  call MPI_Allreduce(mine, width, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, ierr)
  call heading(rank)
  call MPI_Finalize(ierr)
end program
