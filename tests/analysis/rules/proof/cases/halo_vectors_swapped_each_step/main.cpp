#include <mpi.h>
#include <cstdio>
#include <vector>

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  std::vector<double> now(4, rank + 1.0), next(4, 0.0);
  int right = (rank + 1) % size, left = (rank + size - 1) % size;
  for (int step = 0; step < 41; step++) {
    MPI_Request requests[2];
    MPI_Irecv(next.data(), 4, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(now.data(), 4, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    next[0] += step;
    now.swap(next);
  }
  std::printf("%d: %g\n", rank, now[0]);
  MPI_Finalize();
  return 0;
}
