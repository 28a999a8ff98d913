#include <mpi.h>
#include <cstdio>

static double stable_dt = 1.0;
struct Integrator {
  double dt = stable_dt;
  double time = 0;
};

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double mine = 0.5 / (rank + 1);
  MPI_Allreduce(&mine, &stable_dt, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
  Integrator euler;
  for (int s = 0; s < 4; s++) euler.time += euler.dt;
  std::printf("%d: %g\n", rank, euler.time);
  MPI_Finalize();
  return 0;
}
