#include <mpi.h>
#include <cstdio>

struct Tally {
  int &total;
  int seen = 0;
  explicit Tally(int &t) : total(t) {}
  ~Tally() { total += seen; }
};

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int events = 0, most = 0;
  for (int step = 0; step < 4; step++) {
    {
      Tally tally(events);
      tally.seen = step + rank;
    }
    MPI_Allreduce(&events, &most, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    std::printf("%d: %d\n", rank, most);
  }
  MPI_Finalize();
  return 0;
}
