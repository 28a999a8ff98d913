#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include "trace.h"

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int particles = 50 + rank, all = 0;
  MPI_Allreduce(&particles, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  TRACE("%d particles in all\n", all);
  printf("%d of %d: %d\n", rank, size, particles);
  int present = 1, ranks = 0;
  MPI_Reduce(&present, &ranks, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0 && ranks != size) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Finalize();
  return 0;
}
