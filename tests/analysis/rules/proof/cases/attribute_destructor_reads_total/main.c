#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int total;

static int summary(MPI_Comm comm, int key, void *value, void *extra) {
  printf("total %d\n", total);
  return MPI_SUCCESS;
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int key, mine = size + rank;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, summary, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  MPI_Allreduce(&mine, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  int present = 1, ranks = 0;
  MPI_Reduce(&present, &ranks, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0 && ranks != size) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Finalize();
  return 0;
}
