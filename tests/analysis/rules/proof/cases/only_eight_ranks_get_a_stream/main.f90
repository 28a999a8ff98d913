program deal
  use mpi
  implicit none
  integer, parameter :: writers = 8
  integer :: stream, p
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  stream = 0
  if (rank == 0) stream = 100
  if (rank == 0) then
    do p = 1, min(np, writers) - 1
      call MPI_Send(stream, 1, MPI_INTEGER, p, 0, MPI_COMM_WORLD, ierr)
    end do
  else if (rank < writers) then
    call MPI_Recv(stream, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
  end if
  print *, rank, stream
  call MPI_Finalize(ierr)
end program
