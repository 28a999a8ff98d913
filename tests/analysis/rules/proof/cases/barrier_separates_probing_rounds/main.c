#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int pending(void) {
  int flag;
  MPI_Iprobe(0, 5, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
  return flag;
}

int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int work = 7, early = 0;
  if (size < 2) MPI_Abort(MPI_COMM_WORLD, 1);
  /* Nothing is sent before the barrier, so the queue is empty. */
  if (rank == 1)
    for (int i = 0; i < 200000; i++) early |= pending();
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) MPI_Send(&work, 1, MPI_INT, 1, 5, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(&work, 1, MPI_INT, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  int any;
  MPI_Allreduce(&early, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  printf("%d: work %d, early %d\n", rank, work, any);
  MPI_Finalize();
  return 0;
}
