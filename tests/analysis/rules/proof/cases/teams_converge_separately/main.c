#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double cool(double temperature) { return 0.5 * temperature; }

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int sweeps = 0;
  MPI_Comm team;
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &team);
  double temperature = 1.0 + 3.0 * (rank - rank % 2), energy = 0;
  for (;;) {
    double mine = temperature * (rank + 1), both;
    MPI_Allreduce(&mine, &both, 1, MPI_DOUBLE, MPI_SUM, team);
    energy += both;
    sweeps++;
    temperature = cool(temperature);
    if (temperature < 0.1) break;
  }
  printf("%d of %d: %d sweeps, %.4f\n", rank, size, sweeps, energy);
  MPI_Comm_free(&team);
  MPI_Finalize();
  return 0;
}
