#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size < 2) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Comm model, coupler;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &model);
  MPI_Intercomm_create(model, 0, MPI_COMM_WORLD, 1 - rank % 2, 3, &coupler);
  int mine = 10 + rank, theirs, ours;
  MPI_Allreduce(&mine, &theirs, 1, MPI_INT, MPI_MAX, coupler);
  MPI_Allreduce(&theirs, &ours, 1, MPI_INT, MPI_MAX, coupler);
  printf("%d: %d %d\n", rank, theirs, ours);
  MPI_Comm_free(&coupler);
  MPI_Comm_free(&model);
  MPI_Finalize();
  return 0;
}
