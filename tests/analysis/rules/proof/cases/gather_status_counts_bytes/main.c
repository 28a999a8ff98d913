#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double mine[2] = {rank, 2.0 * rank}, all[128];
  if (size > 64) MPI_Abort(MPI_COMM_WORLD, 1);
  if (rank == 0) {
    MPI_Status status;
    status.MPI_SOURCE = 0;
    all[0] = mine[0];
    all[1] = mine[1];
    for (int p = 1; p < size; p++)
      MPI_Recv(&all[2 * p], 2, MPI_DOUBLE, p, 3, MPI_COMM_WORLD, &status);
    int bytes = 0;
    if (size > 1) MPI_Get_count(&status, MPI_BYTE, &bytes);
    printf("last from %d, %d bytes, %g\n", status.MPI_SOURCE, bytes, all[2 * size - 1]);
  } else {
    MPI_Send(mine, 2, MPI_DOUBLE, 0, 3, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
