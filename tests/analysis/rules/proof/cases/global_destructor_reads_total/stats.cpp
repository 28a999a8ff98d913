#include <cstdio>

long flops;

namespace {
struct Summary {
  ~Summary() { std::printf("%ld flops\n", flops); }
} summary;
}
