#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((weak)) int block_size(int rank) { return 16; }

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int block = block_size(rank);
  MPI_Bcast(&block, 1, MPI_INT, 0, MPI_COMM_WORLD);
  printf("%d of %d: %d\n", rank, size, block);
  int present = 1, ranks = 0;
  MPI_Reduce(&present, &ranks, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0 && ranks != size) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Finalize();
  return 0;
}
