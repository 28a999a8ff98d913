module sums
  use mpi
  implicit none
contains
  subroutine global_sum(x, root, comm)
    real(8), intent(inout) :: x
    integer, intent(in), optional :: root, comm
    real(8) :: total
    integer :: c, ierr
    c = MPI_COMM_WORLD
    if (present(comm)) c = comm
    total = 0
    call MPI_Reduce(x, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, 0, c, ierr)
    if (.not. present(root)) call MPI_Bcast(total, 1, MPI_DOUBLE_PRECISION, 0, c, ierr)
    x = total
  end subroutine
end module
