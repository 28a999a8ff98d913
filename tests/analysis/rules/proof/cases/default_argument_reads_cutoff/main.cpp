#include <mpi.h>
#include <cstdio>

namespace config { double cutoff = 0; }
static bool near(double distance, double limit = config::cutoff) { return distance < limit; }

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double radius = 2.0 + rank;
  MPI_Allreduce(&radius, &config::cutoff, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  int pairs = 0;
  for (int i = 0; i < 10; i++) pairs += near(0.5 * i);
  std::printf("%d: %d\n", rank, pairs);
  MPI_Finalize();
  return 0;
}
