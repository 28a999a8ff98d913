#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef REACH
#define REACH 1
#endif

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int periodic = 0, lo, hi, out[2][4], in[2][4];
  MPI_Comm line;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &line);
  MPI_Cart_shift(line, 0, REACH, &lo, &hi);
  for (int i = 0; i < 4; i++) {
    out[0][i] = 10 * rank + 1;
    out[1][i] = 10 * rank + 2;
    in[0][i] = in[1][i] = -1;
  }
  MPI_Sendrecv(out[0], 4, MPI_INT, lo, 0, in[1], 4, MPI_INT, hi, 0, line, MPI_STATUS_IGNORE);
  MPI_Sendrecv(out[1], 4, MPI_INT, hi, 0, in[0], 4, MPI_INT, lo, 0, line, MPI_STATUS_IGNORE);
  printf("%d: %d %d\n", rank, in[0][0], in[1][0]);
  MPI_Comm_free(&line);
  MPI_Finalize();
  return 0;
}
