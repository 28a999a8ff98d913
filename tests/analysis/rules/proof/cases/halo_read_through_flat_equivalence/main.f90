program smooth
  use mpi
  implicit none
  real :: edge(400), halo(400), work(800), v(400)
  equivalence (work(401), halo(1))
  integer :: i
  integer :: rank, np, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Comm_size(MPI_COMM_WORLD, np, ierr)
  work = 0.0
  edge = rank + 1.0
  call MPI_Sendrecv(edge, 400, MPI_REAL, mod(rank + 1, np), 0, halo, 400, MPI_REAL, mod(rank + np - 1, np), 0, &
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
  do i = 1, 400
    v(i) = 0.5 * (work(i) + work(i + 400))
  end do
  print '(i3, 3f8.3)', rank, v(1), v(200), halo(1)
  call MPI_Finalize(ierr)
end program
