// One rank's run, from MPI_Init to MPI_Finalize, and the file that tells `mpils profile` about it.
//
// Each rank writes a file of its own into $MPILS_PROFILE_FOLDER, so the profiler sends no message and can't deadlock.
// measure/profile/records.cpp reads them.
#pragma once

#include <time.h>

#include "routine.h"

/// Times are in nanoseconds.
typedef struct {
  bool is_open;
  bool is_counting;
  uint64_t mpi_time;
} Run;

extern Run run;

static inline uint64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline uint64_t now(void) { return read_clock(CLOCK_MONOTONIC); }

void open_record(void);
void close_record(void);
void set_counting(bool is_counting);
/// The time so far, less the pauses.
uint64_t run_time(void);
