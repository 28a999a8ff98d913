// The checker's verdict on generated programs, against what happens when MPICH runs them.
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

constexpr int ranks = 3;

/// Each rank's part of a schedule that works, in which one statement may then be lost, moved or given another tag.
/// Sends are synchronous and every rank ends in a barrier, so any fault is a hang.
std::string generate(unsigned seed) {
  std::mt19937 random(seed);
  const auto below = [&](size_t limit) { return random() % limit; };
  std::vector<std::vector<std::string>> parts(ranks);
  for (size_t step = 0, steps = 3 + below(5); step < steps; ++step) {
    const size_t from = below(ranks);
    const size_t to = (from + 1 + below(ranks - 1)) % ranks;
    const std::string data = "(&v[" + std::to_string(step) + "], 1, MPI_INT, ";
    const std::string rest = ", " + std::to_string(below(2)) + ", MPI_COMM_WORLD";
    const std::string request = ", &r[n++]);";
    if (below(6) == 0) {
      for (auto& part : parts) part.emplace_back("MPI_Barrier(MPI_COMM_WORLD);");
      continue;
    }
    const std::string send = data + std::to_string(to) + rest;
    const std::string receive = data + std::to_string(from) + rest;
    parts[from].push_back(below(3) == 0 ? "MPI_Issend" + send + request : "MPI_Ssend" + send + ");");
    parts[to].push_back(below(3) == 0 ? "MPI_Irecv" + receive + request
                                      : "MPI_Recv" + receive + ", MPI_STATUS_IGNORE);");
  }
  if (auto& part = parts[below(ranks)]; !part.empty()) {
    std::string& victim = part[below(part.size())];
    const size_t tag = victim.find(", MPI_COMM_WORLD");
    const size_t change = below(5);
    if (change == 0) victim.clear();
    if (change == 1 && tag != std::string::npos) victim[tag - 1] ^= 1;
    if (change == 2 || change == 3) std::swap(victim, part[below(part.size())]);
  }
  std::string body = "int v[8] = {0}, n = 0;\nMPI_Request r[8];\n";
  for (int rank = 0; rank < ranks; ++rank) {
    body += "if (rank == " + std::to_string(rank) + ") {\n";
    for (const std::string& statement : parts[rank]) body += statement + "\n";
    body += "}\n";
  }
  return body + "MPI_Waitall(n, r, MPI_STATUSES_IGNORE);\nMPI_Barrier(MPI_COMM_WORLD);\n";
}

TEST_CASE("the checker reports a fault exactly when the program hangs") {
  constexpr unsigned programs = 24;
  std::string cases;
  for (unsigned seed = 0; seed < programs; ++seed)
    cases += "if (atoi(argv[1]) == " + std::to_string(seed) + ") {\n" + generate(seed) + "}\n";
  const MpiProgram all({{"all.c", cProgram(cases + "puts(\"ended\");")}});
  unsigned hangs = 0;
  for (unsigned seed = 0; seed < programs; ++seed) {
    INFO(generate(seed));
    const Checked checked({{"main.c", cProgram(generate(seed))}, {"mpils.toml", "ranks = [3]\n"}});
    const auto& findings = checked.findings();
    const bool isFaulty =
        std::ranges::any_of(findings, [](const Finding& each) { return each.severity <= Severity::Warning; });
    // A slow machine must not turn a program that ends into a hang, so only an expected hang is cut short.
    const Outcome outcome = all.run(ranks, isFaulty ? 2 : 60, {std::to_string(seed)});
    const bool hasEnded = outcome.output.find("ended") != std::string::npos;
    CHECK(hasEnded != isFaulty);
    hangs += hasEnded ? 0 : 1;
  }
  CHECK(hangs >= programs / 6);
  CHECK(hangs <= programs * 5 / 6);
}

}  // namespace
}  // namespace mpils::test
