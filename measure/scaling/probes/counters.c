// Linked into the counting copy of a program. When a rank exits, it leaves a folder under $MPILS_COUNTS with its block
// counts, the bytes it copied and the most memory it held. The linker's --wrap sends only the program's own
// allocations and copies here, and not those of the MPI library.
#define _GNU_SOURCE
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names.
void* __real_malloc(size_t size);
void* __real_calloc(size_t count, size_t size);
void* __real_realloc(void* block, size_t size);
void* __real_aligned_alloc(size_t alignment, size_t size);
int __real_posix_memalign(void** block, size_t alignment, size_t size);
void __real_free(void* block);
void* __real_memcpy(void* to, const void* from, size_t size);
void* __real_memmove(void* to, const void* from, size_t size);
void* __real_memset(void* to, int byte, size_t size);
extern char __data_start[], _end[];

struct unit {
  const uint64_t* counters;
  const char* descriptions;  // A line for each counter.
  struct unit* next;
};

static struct unit* units;
static size_t held_bytes, most_held_bytes, copied_bytes, filled_bytes;
static char folder[4096];
static pid_t owner;

void mpils_register_blocks(const uint64_t* counters, const char* descriptions) {
  struct unit* unit = __real_malloc(sizeof *unit);
  if (unit == NULL) abort();
  *unit = (struct unit){counters, descriptions, units};
  units = unit;
}

static void* held(void* block) {
  held_bytes += malloc_usable_size(block);
  if (held_bytes > most_held_bytes) most_held_bytes = held_bytes;
  return block;
}

// A library may have allocated it.
static void* released(void* block) {
  const size_t size = malloc_usable_size(block);
  held_bytes -= size < held_bytes ? size : held_bytes;
  return block;
}

void* __wrap_malloc(size_t size) { return held(__real_malloc(size)); }
void* __wrap_calloc(size_t count, size_t size) { return held(__real_calloc(count, size)); }
void* __wrap_realloc(void* block, size_t size) { return held(__real_realloc(released(block), size)); }
void* __wrap_aligned_alloc(size_t alignment, size_t size) { return held(__real_aligned_alloc(alignment, size)); }
void __wrap_free(void* block) { __real_free(released(block)); }

int __wrap_posix_memalign(void** block, size_t alignment, size_t size) {
  const int error = __real_posix_memalign(block, alignment, size);
  if (error == 0) held(*block);
  return error;
}

// The operators new and delete of C++, which rest on malloc and free.
void* __wrap__Znwm(size_t size) {
  void* block = __wrap_malloc(size > 0 ? size : 1);
  if (block == NULL) abort();
  return block;
}
void* __wrap__Znam(size_t size) { return __wrap__Znwm(size); }
void __wrap__ZdlPv(void* block) { __wrap_free(block); }
void __wrap__ZdaPv(void* block) { __wrap_free(block); }
void __wrap__ZdlPvm(void* block) { __wrap_free(block); }
void __wrap__ZdaPvm(void* block) { __wrap_free(block); }

void* __wrap_memcpy(void* to, const void* from, size_t size) {
  copied_bytes += size;
  return __real_memcpy(to, from, size);
}

void* __wrap_memmove(void* to, const void* from, size_t size) {
  copied_bytes += size;
  return __real_memmove(to, from, size);
}

void* __wrap_memset(void* to, int byte, size_t size) {
  filled_bytes += size;
  return __real_memset(to, byte, size);
}

// Old programs declare their arrays for the largest problem, so only the pages that were touched count.
static size_t touched_static_bytes(void) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char* const start = __data_start - (uintptr_t)__data_start % page;
  const size_t pages = ((uintptr_t)_end - (uintptr_t)start + page - 1) / page;
  unsigned char* resident = __real_malloc(pages);
  size_t bytes = 0;
  if (resident != NULL && mincore(start, pages * page, resident) == 0) {
    for (size_t i = 0; i < pages; ++i) bytes += (resident[i] & 1) * page;
  }
  __real_free(resident);
  return bytes;
}

// Beyond what the system and the MPI library use of it.
static size_t stack_bytes(void) {
  const size_t usual = 256 << 10;
  size_t bytes = 0;
  char line[256];
  FILE* status = fopen("/proc/self/status", "r");
  if (status == NULL) return 0;
  while (fgets(line, sizeof line, status) != NULL) {
    if (strncmp(line, "VmStk:", 6) == 0) bytes = strtoul(line + 6, NULL, 10) << 10;
  }
  fclose(status);
  return bytes > usual ? bytes - usual : 0;
}
// NOLINTEND(bugprone-reserved-identifier)

static size_t working_set(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  const size_t resident = (size_t)usage.ru_maxrss << 10;
  const size_t owned = most_held_bytes + touched_static_bytes() + stack_bytes();
  return owned < resident ? owned : resident;
}

__attribute__((constructor)) static void start(void) {
  const char* parent = getenv("MPILS_COUNTS");
  if (parent == NULL) return;
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  owner = getpid();
  snprintf(folder, sizeof folder, "%s/%s-%ld", parent, host, (long)owner);
  // GCC's counters go to the same folder, without their own.
  setenv("GCOV_PREFIX", folder, 1);
  setenv("GCOV_PREFIX_STRIP", "999", 1);
}

__attribute__((destructor)) static void finish(void) {
  if (owner != getpid()) return;
  char path[sizeof folder + 16];
  snprintf(path, sizeof path, "%s/counts", folder);
  mkdir(folder, 0700);
  FILE* file = fopen(path, "w");
  if (file == NULL) return;
  fprintf(file, "%zu\t%zu\t%zu\n", working_set(), copied_bytes, filled_bytes);
  for (const struct unit* unit = units; unit != NULL; unit = unit->next) {
    const uint64_t* counter = unit->counters;
    for (const char *line = unit->descriptions, *end; (end = strchr(line, '\n')) != NULL; line = end + 1, ++counter) {
      if (*counter > 0) fprintf(file, "%llu\t%.*s\n", (unsigned long long)*counter, (int)(end - line), line);
    }
  }
  fclose(file);
}
