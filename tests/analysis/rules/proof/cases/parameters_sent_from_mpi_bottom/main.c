#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int steps;
static double dt;
static MPI_Datatype describe(void) {
  int lengths[2] = {1, 1};
  MPI_Aint at[2];
  MPI_Datatype types[2] = {MPI_INT, MPI_DOUBLE}, all;
  MPI_Get_address(&steps, &at[0]);
  MPI_Get_address(&dt, &at[1]);
  MPI_Type_create_struct(2, lengths, at, types, &all);
  MPI_Type_commit(&all);
  return all;
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Datatype all = describe();
  if (rank == 0 && sscanf("4 0.25", "%d %lf", &steps, &dt) != 2) MPI_Abort(MPI_COMM_WORLD, 1);
  MPI_Bcast(MPI_BOTTOM, 1, all, 0, MPI_COMM_WORLD);
  for (int s = 0; s < steps; s++) {
    double mine = dt * (rank + s), sum;
    MPI_Allreduce(&mine, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    printf("%d: %g\n", rank, sum);
  }
  MPI_Type_free(&all);
  MPI_Finalize();
  return 0;
}
