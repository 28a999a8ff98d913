#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

/* Only ever used with a count of one. */
static void larger_magnitude(void *in, void *inout, int *len, MPI_Datatype *type) {
  double a = *(double *)in, *b = inout;
  if (a * a > *b * *b) *b = a;
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Op op;
  MPI_Op_create(larger_magnitude, 1, &op);
  for (int step = 1; step <= 30; step++) {
    double u = -step * (rank + 1.0), v = step * (5.0 - rank), umax, vmax;
    MPI_Allreduce(&u, &umax, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
    MPI_Allreduce(&v, &vmax, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
    printf("%d: %g %g\n", rank, umax, vmax);
  }
  MPI_Op_free(&op);
  MPI_Finalize();
  return 0;
}
