#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int mine = 3 + rank, widest = 1;
  MPI_Allreduce(&mine, &widest, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  double (*table)[widest] = calloc(4, sizeof *table);
  table[1][0] = rank;
  printf("%d: rows of %zu bytes, %g\n", rank, sizeof *table, table[1][0]);
  free(table);
  MPI_Finalize();
  return 0;
}
