#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef TOP_DOWN
#define SLOT(p) (size - (p))
#else
#define SLOT(p) (p)
#endif

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int mine = 7 * rank + 1, *layers = malloc(size * sizeof *layers);
  if (rank == 0) {
    layers[0] = mine;
    for (int p = 1; p < size; p++) MPI_Recv(&layers[SLOT(p)], 1, MPI_INT, p, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
    MPI_Send(&mine, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
  if (rank == 0)
    for (int p = 0; p < size; p++) printf("layer %d: %d\n", p, layers[p]);
  free(layers);
  MPI_Finalize();
  return 0;
}
