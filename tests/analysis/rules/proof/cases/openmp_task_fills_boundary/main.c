#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static void inflow(double *edge, int step, int rank) { *edge = step + 0.5 * rank; }

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double edge = 0, peak = 0, sum = 0;
  for (int step = 0; step < 5; step++) {
#pragma omp parallel shared(edge) num_threads(1)
#pragma omp single
#pragma omp task depend(out : edge)
    inflow(&edge, step, rank);
    MPI_Allreduce(&edge, &peak, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    sum += peak;
  }
  printf("%d: %g\n", rank, sum);
  MPI_Finalize();
  return 0;
}
