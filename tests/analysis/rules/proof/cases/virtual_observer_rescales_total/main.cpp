#include <mpi.h>
#include <cstdio>

struct Hook {
  virtual void apply(long &) const {}
  virtual ~Hook() = default;
};
struct Halve : Hook {
  void apply(long &pairs) const override { pairs /= 2; }
};
template <class T> static T count_pairs(T mine, int rank, const Hook &hook) {
  T total = 0;
  MPI_Reduce(&mine, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0) hook.apply(total);
  MPI_Bcast(&total, 1, MPI_LONG, 0, MPI_COMM_WORLD);
  return total;
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  std::printf("%d: %ld\n", rank, count_pairs(10L + 2 * rank, rank, Halve()));
  MPI_Finalize();
  return 0;
}
