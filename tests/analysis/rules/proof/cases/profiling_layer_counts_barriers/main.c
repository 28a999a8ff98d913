#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

extern int epoch;

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int mine = rank + size, total;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Allreduce(&mine, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("%d: %d in epoch %d\n", rank, total, epoch);
  MPI_Finalize();
  return 0;
}
