module clocks
  implicit none
  integer :: offset = 0
  type clock
    integer :: ticks
  end type
  interface assignment(=)
    module procedure set_clock
  end interface
contains
  subroutine set_clock(c, ticks)
    type(clock), intent(out) :: c
    integer, intent(in) :: ticks
    c%ticks = ticks + offset
  end subroutine
end module
program main
  use mpi
  use clocks
  implicit none
  integer :: rank, nprocs, ierr
  type(clock) :: start
  integer :: latest
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, nprocs, ierr)
  offset = 3*rank
  start = 100
  call MPI_Allreduce(start%ticks, latest, 1, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, ierr)
  print *, rank, latest
  call MPI_Finalize(ierr)
end program
