#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include "order.h"

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double x[4] = {rank + 0.0, rank + 2.0, rank + 5.0, rank + 9.0};
  MPI_Allreduce(&x[2], &centre, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  qsort(x, 4, sizeof *x, by_distance);
  printf("%d: nearest %g\n", rank, x[0]);
  MPI_Finalize();
  return 0;
}
