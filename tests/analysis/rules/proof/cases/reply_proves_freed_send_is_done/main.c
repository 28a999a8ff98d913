#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double question = 1, answer = 0;
  if (size < 2) MPI_Abort(MPI_COMM_WORLD, 1);
  for (int round = 0; round < 25; round++) {
    if (rank == 0) {
      MPI_Request request;
      MPI_Isend(&question, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, &request);
      MPI_Request_free(&request);
      MPI_Recv(&answer, 1, MPI_DOUBLE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      question = answer + 1;
    } else if (rank == 1) {
      MPI_Recv(&question, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      answer = 2 * question;
      MPI_Send(&answer, 1, MPI_DOUBLE, 0, 1, MPI_COMM_WORLD);
    }
  }
  printf("%d: %g\n", rank, answer);
  MPI_Finalize();
  return 0;
}
