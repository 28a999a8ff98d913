/* Passes a block round a ring. The loop that follows doesn't touch the block, so it could run while that travels. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

#define N 20000

static double outgoing[N], incoming[N], table[N];

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  for (int i = 0; i < N; i++) outgoing[i] = rank;

  MPI_Sendrecv(outgoing, N, MPI_DOUBLE, next, 0, incoming, N, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  for (int i = 0; i < N; i++) {
    table[i] = sqrt(i + 1.0);
  }

  if (rank == 0) printf("result %.1f\n", incoming[N - 1] * table[24]);
  MPI_Finalize();
  return 0;
}
