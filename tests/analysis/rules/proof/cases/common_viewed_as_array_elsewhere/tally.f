      SUBROUTINE TALLY(K, N)
      COMMON /CNT/ KOUNT(3)
      KOUNT(K) = KOUNT(K) + N
      END
