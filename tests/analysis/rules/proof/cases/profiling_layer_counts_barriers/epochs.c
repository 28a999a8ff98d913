#include <mpi.h>

int epoch;

int MPI_Barrier(MPI_Comm comm) {
  epoch++;
  return PMPI_Barrier(comm);
}
