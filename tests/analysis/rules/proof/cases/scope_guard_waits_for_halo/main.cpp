#include <mpi.h>
#include <cstdio>

class Pending {
 public:
  explicit Pending(MPI_Request &request) : request_(request) {}
  ~Pending() { MPI_Wait(&request_, MPI_STATUS_IGNORE); }
 private:
  MPI_Request &request_;
};

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double ghost = 0, edge = rank + 1.0;
  MPI_Request request;
  for (int step = 0; step < 3; step++) {
    {
      MPI_Irecv(&ghost, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &request);
      Pending guard(request);
      MPI_Send(&edge, 1, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD);
    }
    edge += ghost;
  }
  std::printf("%d: %g\n", rank, edge);
  MPI_Finalize();
  return 0;
}
