#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int rounds = argc > 1 ? atoi(argv[1]) : 50;
  int in = 0, out = rank, right = (rank + 1) % size, left = (rank + size - 1) % size;
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Request requests[2];
  if (rounds > 0) MPI_Comm_dup(MPI_COMM_WORLD, &ring);
  for (int round = 0; round < rounds; round++) {
    MPI_Irecv(&in, 1, MPI_INT, left, 0, ring, &requests[0]);
    MPI_Isend(&out, 1, MPI_INT, right, 0, ring, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    out = in + 1;
  }
  printf("%d: %d\n", rank, out);
  if (rounds > 0) MPI_Comm_free(&ring);
  MPI_Finalize();
  return 0;
}
