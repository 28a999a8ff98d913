#include <mpi.h>

extern long flops;

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  long mine = 1000L * size + rank;
  MPI_Allreduce(&mine, &flops, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  int present = 1, ranks = 0;
  MPI_Reduce(&present, &ranks, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0 && ranks != size) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Finalize();
  return 0;
}
