// Measures a machine for `mpils scaling calibrate`, which compiles it with the user's own MPI and without vectorising.
// Every figure is the best of many short trials, so that other work on the machine spoils little.
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define FOUR(statement) statement statement statement statement

typedef double pair __attribute__((vector_size(16)));
typedef void kernel(long passes);

enum {
  SMALLEST_SWEEP = 24 << 10,
  LARGEST_SWEEP = 192 << 20,
  MOST_BYTES_ON_A_NODE = 1536 << 20,
  FRESH_BLOCK = 33 << 20,
  MESSAGE = 1 << 18
};

static volatile double cells[8] = {1.0000001, 1e-9, 1.5};
static pair* arena;
static size_t sweep_bytes;

// A mix of integers, floating point and loads, as in a numerical loop.
static void instructions(long passes) {
  const double k = cells[0];
  double u = k, v = 2 * k, w = 3 * k, x = 4 * k, y = 5 * k, z = 6 * k;
  long a = 1, b = 2, c = 3, d = 4, e = 5, f = 6;
  for (long i = 0; i < passes; ++i) {
    a ^= i, b += i, c ^= i, d += i, e ^= i, f += i;
    __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e), "+r"(f));
    u += k, v *= k, w += k, x *= k, y += k, z *= k;
    FOUR((void)cells[4];)
  }
  cells[3] = u + v + w + x + y + z;
}

static void flops(long passes) {
  const double k = cells[0];
  double a = k, b = 2 * k, c = 3 * k, d = 4 * k, e = 5 * k, f = 6 * k;
  double g = 7 * k, h = 8 * k, m = 9 * k, n = 10 * k, o = 11 * k, q = 12 * k;
  for (long i = 0; i < passes; ++i) {
    a += k, b *= k, c += k, d *= k, e += k, f *= k, g += k, h *= k, m += k, n *= k, o += k, q *= k;
  }
  cells[3] = a + b + c + d + e + f + g + h + m + n + o + q;
}

static void dependent_flops(long passes) {
  const double k = cells[1];
  double sum = 0;
  for (long i = 0; i < passes; ++i) {
    FOUR(sum += k;)
  }
  cells[3] = sum;
}

static void divisions(long passes) {
  const double k = cells[2];
  double a = k + 1, b = k + 2, c = k + 3, d = k + 4;
  for (long i = 0; i < passes; ++i) a = k / a, b = k / b, c = k / c, d = k / d;
  cells[3] = a + b + c + d;
}

static void math_calls(long passes) {
  for (long i = 0; i < passes; ++i) {
    const double x = 0.5 + (double)(i % 256) / 100;
    cells[3] = exp(x) + log(x) + sin(x) + pow(x, cells[2]);
  }
}

static void loads(long passes) {
  for (long i = 0; i < passes; ++i) {
    FOUR((void)cells[4]; (void)cells[5]; (void)cells[6]; (void)cells[7];)
  }
}

static void stores(long passes) {
  const double k = cells[0];
  for (long i = 0; i < passes; ++i) {
    FOUR(cells[4] = k; cells[5] = k; cells[6] = k; cells[7] = k;)
  }
}

// Reads two thirds of the data and writes one, which the caches read first: four thirds move.
static void sweep(long passes) {
  const size_t third = sweep_bytes / 3 / sizeof(pair);
  const size_t stagger = 40;  // Keeps the arrays out of each other's cache sets.
  pair* a = arena;
  const pair* b = a + third + stagger;
  const pair* c = b + third + stagger;
  for (long pass = 0; pass < passes; ++pass) {
    for (size_t i = 0; i < third; i += 2) a[i] = b[i] + c[i], a[i + 1] = b[i + 1] + c[i + 1];
    __asm__ volatile("" : : : "memory");
  }
}

// Blocks of this size come straight from the system, and go back to it.
static void fresh_memory(long passes) {
  for (long pass = 0; pass < passes; ++pass) {
    volatile char* block = malloc(FRESH_BLOCK);
    for (size_t at = 0; block != NULL && at < FRESH_BLOCK; at += 4096) block[at] = 1;
    free((void*)block);
  }
}

static double processor_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double passes_per_second(kernel* run) {
  const double shortest_trial = 5e-4, duration = 0.03;
  const int least_trials = 4;
  double best = 0, spent = 0;
  long passes = 1;
  for (int trials = 0; trials < least_trials || spent < duration;) {
    const double start = processor_seconds();
    run(passes);
    const double seconds = processor_seconds() - start;
    if (seconds < shortest_trial) {
      passes *= 2;
      continue;
    }
    best = fmax(best, (double)passes / seconds);
    spent += seconds;
    ++trials;
  }
  return best;
}

// MPI's own waiting would keep a core busy.
static void sleep_until_all_arrive(void) {
  const struct timespec pause = {0, 1000000};
  MPI_Request request;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;) nanosleep(&pause, NULL);
}

static void report(const char* name, double value) { printf("mpils-calibration %s %.4g\n", name, value); }

static void measure_core(void) {
  report("instructions", 18 * passes_per_second(instructions));
  report("flops", 12 * passes_per_second(flops));
  report("dependentFlops", 4 * passes_per_second(dependent_flops));
  report("divisions", 4 * passes_per_second(divisions));
  report("mathCalls", 4 * passes_per_second(math_calls));
  report("loads", 16 * passes_per_second(loads));
  report("stores", 16 * passes_per_second(stores));
  report("freshMemory", FRESH_BLOCK * passes_per_second(fresh_memory));
}

static void* allocate(size_t bytes) {
  void* block = malloc(bytes);
  if (block != NULL) return block;
  fprintf(stderr, "no memory for %zu bytes\n", bytes);
  MPI_Abort(MPI_COMM_WORLD, 1);
  exit(1);
}

static double sweep_rate(size_t bytes) {
  sweep_bytes = bytes;
  return 4.0 / 3 * (double)bytes * passes_per_second(sweep);
}

static void measure_memory(int rank, int ranks_on_node) {
  const size_t share = (size_t)MOST_BYTES_ON_A_NODE / (size_t)ranks_on_node;
  const size_t shared_limit = share < LARGEST_SWEEP ? share : LARGEST_SWEEP;
  const size_t bytes = (rank == 0 ? LARGEST_SWEEP : shared_limit) + 4096;
  arena = allocate(bytes);
  for (size_t i = 0; i < bytes / sizeof(pair); ++i) arena[i] = (pair){1, 2};

  for (size_t size = SMALLEST_SWEEP; size <= LARGEST_SWEEP; size *= 2) {
    sleep_until_all_arrive();
    const double alone = rank == 0 ? sweep_rate(size) : 0;
    sleep_until_all_arrive();
    const double together = sweep_rate(size < shared_limit ? size : shared_limit / 3072 * 3072);
    if (rank == 0) printf("mpils-calibration memory %zu %.4g %.4g\n", size, alone, fmin(alone, together));
  }
  free(arena);
}

// Both ranks send and receive at once, as in a halo exchange. The leader's clock ends the trials for both.
static double exchange_seconds(int peer, int is_leader, int bytes, int exchanges) {
  const double duration = 0.15;
  char* buffer = allocate(2 * (size_t)bytes + 1);
  memset(buffer, 1, 2 * (size_t)bytes);
  double best = INFINITY;
  const double end = MPI_Wtime() + duration;
  for (int goes_on = 1, trials = 0; goes_on; ++trials) {
    const double start = MPI_Wtime();
    for (int i = 0; i < exchanges; ++i) {
      // What arrived goes out next, so that the data is as new to the peer's caches as a program's is.
      MPI_Sendrecv(buffer + i % 2 * bytes, bytes, MPI_BYTE, peer, 0, buffer + (i + 1) % 2 * bytes, bytes, MPI_BYTE,
                   peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    best = fmin(best, (MPI_Wtime() - start) / exchanges);
    goes_on = trials < 3 || MPI_Wtime() < end;
    if (is_leader) {
      MPI_Send(&goes_on, 1, MPI_INT, peer, 1, MPI_COMM_WORLD);
    } else {
      MPI_Recv(&goes_on, 1, MPI_INT, peer, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
  free(buffer);
  return best;
}

// Between the first rank and the last, which lie on different nodes if the job has several.
static void measure_network(int rank, int ranks) {
  if (rank != 0 && rank != ranks - 1) return;
  const double latency = exchange_seconds(ranks - 1 - rank, rank == 0, 8, 50);
  const double seconds = exchange_seconds(ranks - 1 - rank, rank == 0, MESSAGE, 6);
  if (rank != 0) return;
  report("latency", latency);
  report("bandwidth", MESSAGE / fmax(seconds - latency, seconds / 2));
}

int main(int argc, char** argv) {
  int rank, ranks, ranks_on_node, length;
  char name[MPI_MAX_PROCESSOR_NAME];
  MPI_Comm node;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &ranks_on_node);
  MPI_Comm_free(&node);
  MPI_Get_processor_name(name, &length);
  if (rank == 0) {
    printf("mpils-calibration name %s\n", name);
    report("ranksPerNode", ranks_on_node);
    measure_core();
  }
  measure_memory(rank, ranks_on_node);
  sleep_until_all_arrive();
  if (ranks > 1) measure_network(rank, ranks);
  sleep_until_all_arrive();
  MPI_Finalize();
  return 0;
}
