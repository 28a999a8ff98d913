      PROGRAM FILL
      INCLUDE 'mpif.h'
      INTEGER KEY(8)
      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      CALL MPI_COMM_SIZE(MPI_COMM_WORLD, NP, IERR)
      ISUM = 0
      DO 10 I = 1, 8
         KEY(I) = 8 * ME + I
         ISUM = ISUM + KEY(I)
   10 CONTINUE
      IALL = 0
      CALL MPI_ALLREDUCE(ISUM, IALL, 1, MPI_INTEGER, MPI_SUM,
     &                   MPI_COMM_WORLD, IERR)
D     WRITE (*, *) 'CHECKSUM', IALL
      WRITE (*, *) ME, KEY(8)
      CALL MPI_REDUCE(ME, LAST, 1, MPI_INTEGER, MPI_MAX, 0,
     &                MPI_COMM_WORLD, IERR)
      IF (ME .EQ. 0) THEN
         IF (LAST .NE. NP - 1) STOP 1
      END IF
      CALL MPI_FINALIZE(IERR)
      END
