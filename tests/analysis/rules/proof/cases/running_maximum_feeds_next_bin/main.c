#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int bin[9], top[9] = {0};
  for (int i = 0; i < 9; i++) bin[i] = (i * 7 + rank * 3) % 5;
  const int *below = top;
  for (int i = 1; i < 9; i++) {
    bin[i] += *below++;
    MPI_Allreduce(&bin[i], &top[i], 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  printf("%d: %d\n", rank, top[8]);
  MPI_Finalize();
  return 0;
}
