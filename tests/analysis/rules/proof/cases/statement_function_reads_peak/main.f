      PROGRAM SCALE
      IMPLICIT DOUBLE PRECISION (A-H, O-Z)
      INCLUDE 'mpif.h'
      SCALED(X) = X / PEAK
      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      PEAK = 1.0D0
      U = 2.0D0 + ME
      DO 10 IT = 1, 25
         CALL MPI_ALLREDUCE(U, PEAK, 1, MPI_DOUBLE_PRECISION, MPI_MAX,
     &                      MPI_COMM_WORLD, IERR)
         V = SCALED(1.0D0*IT)
         CALL MPI_ALLREDUCE(V, W, 1, MPI_DOUBLE_PRECISION, MPI_SUM,
     &                      MPI_COMM_WORLD, IERR)
         U = U + W
   10 CONTINUE
      PRINT *, ME, U
      CALL MPI_FINALIZE(IERR)
      END
