#include <mpi.h>
#include <cstdio>
#include <initializer_list>

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double ex = 1, ey = 2;
  for (double *component : {&ex, &ey}) *component += 0.25 * rank;
  MPI_Allreduce(MPI_IN_PLACE, &ex, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &ey, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
  std::printf("%d: %g %g\n", rank, ex, ey);
  MPI_Finalize();
  return 0;
}
