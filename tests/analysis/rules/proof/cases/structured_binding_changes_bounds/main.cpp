#include <mpi.h>
#include <cstdio>

struct Range { int first, last; };

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  Range range{0, 10};
  auto &[first, last] = range;
  last += 5 * rank;
  int end = 0;
  MPI_Allreduce(&range.last, &end, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  std::printf("%d: %d to %d\n", rank, first, end);
  MPI_Finalize();
  return 0;
}
