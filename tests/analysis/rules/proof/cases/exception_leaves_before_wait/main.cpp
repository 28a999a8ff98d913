#include <mpi.h>
#include <cstdio>
#include <stdexcept>
#include <vector>

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  std::vector<int> weights(300, 1);
  int mine = rank + size, total = 0;
  try {
    MPI_Allreduce(&mine, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    for (int i = 0; i < 400; i++) weights.at(i) = 3 * i + 1;
    std::printf("%d: complete %d\n", rank, total);
  } catch (const std::out_of_range &) {
    std::printf("%d: cut short %d\n", rank, total);
  }
  MPI_Finalize();
  return 0;
}
