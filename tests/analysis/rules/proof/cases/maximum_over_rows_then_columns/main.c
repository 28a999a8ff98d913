#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

struct grid { MPI_Comm along[2]; };

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  struct grid g;
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &g.along[0]);
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &g.along[1]);
  double speed = 1.5 * rank;
  for (int d = 0; d < 2; d++)
    MPI_Allreduce(MPI_IN_PLACE, &speed, 1, MPI_DOUBLE, MPI_MAX, g.along[d]);
  printf("%d: %g\n", rank, speed);
  for (int d = 0; d < 2; d++) MPI_Comm_free(&g.along[d]);
  MPI_Finalize();
  return 0;
}
