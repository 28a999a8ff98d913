#include <mpi.h>
#include <cstdio>
#include <tuple>

static std::tuple<int, int> tuned_grid() { return {48, 24}; }

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int nx, ny;
  auto grid = std::tie(nx, ny);
  nx = 8;
  ny = 8;
  if (rank == 0) grid = tuned_grid();
  MPI_Bcast(&nx, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Bcast(&ny, 1, MPI_INT, 0, MPI_COMM_WORLD);
  std::printf("%d of %d: %d %d\n", rank, size, nx, ny);
  MPI_Finalize();
  return 0;
}
