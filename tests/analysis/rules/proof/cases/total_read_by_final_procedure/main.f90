module ledger
  implicit none
  integer :: cells = 0
  type :: phase
    integer :: id = 0
  contains
    final :: close_phase
  end type
contains
  subroutine close_phase(self)
    type(phase), intent(inout) :: self
    print *, 'phase', self%id, 'cells', cells
  end subroutine
end module

program refine
  use mpi
  use ledger
  implicit none
  type(phase), allocatable :: current
  integer :: mine
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  allocate (current)
  current%id = 1
  mine = 100 + rank
  call MPI_Allreduce(mine, cells, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  deallocate (current)
  call MPI_Reduce(rank, np, 1, MPI_INTEGER, MPI_MAX, 0, MPI_COMM_WORLD, ierr)
  if (rank == 0) then
    if (np < 0) stop 1
  end if
  call MPI_Finalize(ierr)
end program
