program deck
  use mpi
  implicit none
  integer, target :: steps
  integer :: word, i, k
  pointer (place, word)
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  place = loc(steps)
  if (rank == 0) then
    open (10, file='deck.dat', status='old')
    read (10, *) steps
    close (10)
  end if
  call MPI_Bcast(word, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
  k = 0
  do i = rank + 1, steps, np
    k = k + i
  end do
  print *, rank, steps, k
  call MPI_Finalize(ierr)
end program
