module shares
  implicit none
  integer :: total = 1
  type :: share
    integer :: cells
  contains
    procedure :: show
    generic :: write(formatted) => show
  end type
contains
  subroutine show(self, unit, iotype, sizes, iostat, iomsg)
    class(share), intent(in) :: self
    integer, intent(in) :: unit, sizes(:)
    character(*), intent(in) :: iotype
    integer, intent(out) :: iostat
    character(*), intent(inout) :: iomsg
    write (unit, '(i0, a, i0)', iostat=iostat, iomsg=iomsg) self%cells, ' of ', total
  end subroutine
end module

program report
  use mpi
  use shares
  implicit none
  type(share) :: mine
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  mine%cells = 10 + rank
  call MPI_Allreduce(mine%cells, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  print '(dt)', mine
  call MPI_Reduce(rank, np, 1, MPI_INTEGER, MPI_MAX, 0, MPI_COMM_WORLD, ierr)
  if (rank == 0) then
    if (np < 0) stop 1
  end if
  call MPI_Finalize(ierr)
end program
