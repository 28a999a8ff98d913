// Preloaded into the user's build, which it leaves as it is. Each process appends to $MPILS_COMMANDS the number of its
// arguments, its folder, its executable and the other arguments, each ended by a zero byte.
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

__attribute__((constructor)) static void record(int argc, char** argv) {
  const char* log = getenv("MPILS_COMMANDS");
  // The path as it was given: a compiler's name tells it which language to link.
  const char* executable = (const char*)getauxval(AT_EXECFN);  // NOLINT(performance-no-int-to-ptr)
  char folder[4096];
  if (log == NULL || executable == NULL || argc < 1 || getcwd(folder, sizeof folder) == NULL) return;

  char* entry = NULL;
  size_t size = 0;
  FILE* buffer = open_memstream(&entry, &size);
  if (buffer == NULL) return;
  fprintf(buffer, "%d%c%s%c%s%c", argc, 0, folder, 0, executable, 0);
  for (int i = 1; i < argc; ++i) fprintf(buffer, "%s%c", argv[i], 0);
  fclose(buffer);

  // One write, so that the entries of a parallel build don't mix.
  const int file = open(log, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file >= 0) {
    if (write(file, entry, size) < 0) perror("mpils: recording the build");
    close(file);
  }
  free(entry);
}
