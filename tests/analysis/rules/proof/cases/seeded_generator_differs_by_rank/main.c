#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double draw(void) { return drand48(); }

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  srand48(1234 + rank);
  /* All ranks must take the same decision, so the root's draw counts. */
  int accepted = 0;
  for (int move = 0; move < 20; move++) {
    double u = draw();
    MPI_Bcast(&u, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    if (u < 0.5) accepted += move;
  }
  printf("%d: %d\n", rank, accepted);
  MPI_Finalize();
  return 0;
}
