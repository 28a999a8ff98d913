#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void report(int *total) { printf("total %d\n", *total); }

static void count_cells(int mine) {
  int total __attribute__((cleanup(report))) = 0;
  MPI_Allreduce(&mine, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  count_cells(size + rank);
  int present = 1, ranks = 0;
  MPI_Reduce(&present, &ranks, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0 && ranks != size) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Finalize();
  return 0;
}
