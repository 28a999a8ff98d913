// Lowering is right if the rank runs compute what a compiled program would. Each value becomes a message's tag.
#include <catch2/catch_test_macros.hpp>

#include "tests/support/checked.h"

namespace mpils {
namespace {

struct Case {
  std::string body;  ///< Of a function that returns an int.
  int expected;
};

/// The cases share a file, since parsing the headers is what takes the time. Their sum is sent as a tag that
/// nobody receives, so the finding names it.
void checkValues(const std::string& file, std::string above, const std::vector<Case>& cases) {
  std::string sum = "0";
  int expected = 0;
  for (size_t i = 0; i < cases.size(); ++i) {
    above += "int value" + std::to_string(i) + "(int two) { " + cases[i].body + " }\n";
    sum += " + value" + std::to_string(i) + "(2)";
    expected += cases[i].expected;
  }
  const std::string body = "if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, " + sum + ", MPI_COMM_WORLD);\n" +
                           "if (rank == 1) MPI_Recv(&size, 1, MPI_INT, 0, 30000, MPI_COMM_WORLD, MPI_STATUS_IGNORE);";
  const test::Checked checked(file, test::cProgram(body, above));
  std::string messages;
  for (const Finding& finding : checked.findings()) messages += finding.message + "\n";
  INFO(messages << checked.notes());
  CHECK(messages.find("tag " + std::to_string(expected)) != std::string::npos);
}

TEST_CASE("C computes what a compiler would") {
  checkValues(
      "a.c", R"(
    #include <stdlib.h>
    #include <string.h>
    struct Cell { char mark; int near[2]; struct Cell* next; };
    static int triple(int x) { return 3 * x; }
    static int (*const table[])(int) = {0, triple};
    static int counter(void) { static int calls = 4; return calls++; }
  )",
      {
          {"struct Cell a = {.near = {1, two}}, b = a; b.next = &a; a.near[1]++; return b.near[1] + b.next->near[1];",
           5},
          {"int m[two][3]; m[1][2] = 7; int (*row)[3] = m; return row[1][2] + sizeof m;", 31},
          {"int m[3][two]; m[2][1] = 9; return ((int*)m)[5];", 9},
          {"counter(); return table[1](counter());", 15},
          {"int* p = calloc(4, sizeof *p); int q[] = {5, 6}; memcpy(p + 1, q, sizeof q); int r = p[2] + p[3]; free(p); "
           "return r;",
           6},
          {"int n = 0; switch (two) { case 2: n += 1; case 3: n += 10; break; default: n = 99; } return n;", 11},
          {"int n = 0; again: if (++n < two * 2) goto again; return n;", 4},
          {"unsigned char c = 255; c += two; return c + (int)(7.9 / two) + *(int[]){8, 9};", 12},
      });
}

TEST_CASE("C++ computes what a compiler would") {
  checkValues(
      "a.cpp", R"(
    #include <algorithm>
    #include <array>
    #include <memory>
    #include <numeric>
    #include <vector>
    struct Shape { int sides = 1; virtual ~Shape() = default; virtual int area() const { return sides; } };
    struct Square : Shape { int n; explicit Square(int n) : n(n) {} int area() const override { return n * n + sides; } };
    struct Guard { int& log; ~Guard() { log += 10; } };
    int touch(const Guard& guard) { return guard.log; }
    void consume(Guard) {}
    struct Self { Self* self = this; int n = 6; };
    struct Holder { Self part; std::vector<int> items{1, 2}; };
    template <int N> struct Fixed { std::array<int, N> items{}; int& operator[](int i) { return items[i]; } };
  )",
      {
          {"std::unique_ptr<Shape> s = std::make_unique<Square>(two); return s->area();", 5},
          {"int log = 0; { Guard g{log}; log = two; } return log;", 12},
          {"Holder h; h.part.n = 7; Holder c = h; c.items[0] = 9; return h.part.self->n + h.items[0] + c.items[0];",
           17},
          {"int log = 1; int seen = touch(Guard{log}); if (!two) touch(Guard{log}); consume(Guard{log}); return log + "
           "seen;",
           22},
          {"int log = 0; { const Guard& kept = Guard{log}; log = 1; } return log;", 11},
          {"int n = 0, all[] = {1, 2}; std::for_each(all, all + two, [&](int x) { n += x; }); return n;", 3},
          {"std::vector<std::unique_ptr<int>> v; { auto p = std::make_unique<int>(4); v.push_back(std::move(p)); } "
           "return *v[0];",
           4},
          {"Fixed<3> f; f[two] = 4; int n = 0; for (int x : f.items) n += x; return n;", 4},
          {"int n = 1; auto add = [&n, two](int k) { n += k * two; }; for (int k : {1, 2}) add(k); return n;", 7},
          {"std::vector<int> v(4); std::iota(v.begin(), v.end(), two); return std::accumulate(v.begin(), v.end(), 0);",
           14},
          {"std::vector<std::vector<int>> g(two); g[1].push_back(8); auto h = g; h[1][0] = 0; return g[1].back();", 8},
          {"std::vector<std::pair<int, int>> v; v.emplace_back(3, two); auto [a, b] = v[0]; return a * b;", 6},
          {"const int& big = std::max(two, 5) + 1; int other = two + 1; return big + other;", 9},
          {"Self* all = new Self[two]; int n = all[1].self->n; delete[] all; return n;", 6},
          {"std::vector<Square> v; v.emplace_back(3); return v[0].area();", 10},
          {"auto s = std::make_shared<Square>(1); std::shared_ptr<Shape> t = s; return t->area();", 2},
      });
}

}  // namespace
}  // namespace mpils
