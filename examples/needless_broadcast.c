/* Normalises a weight. After the reduction every rank has the sum, so the broadcast adds nothing. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank, size;
  double weight, sum;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  weight = rank + 1.0;
  MPI_Allreduce(&weight, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Bcast(&sum, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);

  if (rank == size - 1) printf("share %.1f%%\n", 100 * weight / sum);
  MPI_Finalize();
  return 0;
}
