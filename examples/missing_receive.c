/* Rank 0 works out a step size and hands it to every other rank, but nobody takes it. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int rank, size;
  double step = 0.0, total;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  if (rank == 0) {
    step = 0.25;
    for (int worker = 1; worker < size; worker++) {
      MPI_Send(&step, 1, MPI_DOUBLE, worker, 7, MPI_COMM_WORLD);
    }
  } else {
    fprintf(stderr, "rank %d is ready\n", rank);
  }

  double distance = step * (rank + 1);
  MPI_Reduce(&distance, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("total %.2f\n", total);
  MPI_Finalize();
  return 0;
}
