// `mpils check` without its disk cache.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fcntl.h>
#include <boost/scope/unique_fd.hpp>
#include <format>
#include <iostream>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "tests/bench/server/benchmarks.h"
#include "tests/support/generated.h"
#include "tests/support/run.h"

namespace mpils::bench {
namespace {

using Words = std::vector<std::string>;

struct Cost {
  double milliseconds = 0;
  double megabytes = 0;  ///< The peak of the largest process.
};

Cost costOf(const Words& command, const test::Scratch& scratch, int repeats) {
  const boost::scope::unique_fd nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  std::vector<double> times(repeats);
  rusage usage{};
  for (double& time : times) {
    int status = 0;
    time = millisecondsFor([&] {
      wait4(test::start(command, scratch.folder(), nowhere.get(), nowhere.get(), nowhere.get()), &status, 0, &usage);
    });
    if (!WIFEXITED(status) || WEXITSTATUS(status) > 1) throw std::runtime_error(command.front() + " failed");
  }
  return {median(times), static_cast<double>(usage.ru_maxrss) / 1024};
}

void compareSizes(std::string_view what, const std::function<std::vector<test::SourceFile>(int scale)>& files,
                  const Words& options = {}) {
  Words command{siblingPath("mpils"), "check", "."};
  command.insert(command.end(), options.begin(), options.end());
  const Cost small = costOf(command, test::Scratch(files(1)), 3);
  const Cost large = costOf(command, test::Scratch(files(10)), 1);
  std::cout << std::format("ten times the {}: {:.0f} to {:.0f} ms ({:.1f} times), {:.0f} to {:.0f} MB ({:.1f} times)\n",
                           what, small.milliseconds, large.milliseconds, large.milliseconds / small.milliseconds,
                           small.megabytes, large.megabytes, large.megabytes / small.megabytes);
}

/// `functions` define `step0` and so on, and `calls` are the body of the main program.
std::vector<test::SourceFile> programOf(const std::string& functions, const std::string& calls) {
  return {{"main.c", "#include <mpi.h>\n#include <stdio.h>\n" + functions +
                         "int main(int argc, char **argv) {\n  int n = 0;\n  MPI_Init(&argc, &argv);\n" + calls +
                         "  printf(\"%d\\n\", n);\n  MPI_Finalize();\n  return 0;\n}\n"}};
}

/// Has a safe fix: the broadcast of a constant.
std::string needlessBroadcast(int index) {
  return std::format(
      "static int step{0}(void) {{\n  int size = {0};\n  MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);\n"
      "  return size;\n}}\n",
      index);
}

std::vector<test::SourceFile> manyFixes(int count) {
  std::string functions, calls;
  for (int index = 0; index < count; ++index) {
    functions += needlessBroadcast(index);
    calls += std::format("  n += step{}();\n", index);
  }
  return programOf(functions, calls);
}

std::vector<test::SourceFile> deepFix(int depth) {
  std::string functions = needlessBroadcast(0);
  for (int index = 1; index <= depth; ++index)
    functions += std::format("static int step{}(void) {{ return step{}() + 1; }}\n", index, index - 1);
  return programOf(functions, std::format("  n += step{}();\n", depth));
}

}  // namespace

void measureSmallCheck() {
  const test::Scratch scratch({{"main.c", test::ringProgram(Language::C, 2, 3)}});
  const std::string folder = test::run({"sh", "-c", "printf %s $(dirname $(which mpicc))/../include"}).output;
  const Cost ours = costOf({siblingPath("mpils"), "check", "--no-model", "main.c"}, scratch, 21);
  const Cost peer =
      costOf({"clang-tidy", "-checks=-*,mpi-*,clang-analyzer-optin.mpi.*", "main.c", "--", "-I" + folder}, scratch, 21);
  std::cout << std::format("a small file: {:.0f} ms; clang-tidy {:.0f} ms\n", ours.milliseconds, peer.milliseconds);
}

void measureGrowth() {
  using Files = std::vector<test::SourceFile>;
  compareSizes("lines of C, from 5000", [](int scale) {
    return Files{{"main.c", test::ringProgram(Language::C, 125 * scale, statementsPerStep)}};
  });
  compareSizes("lines of Fortran, from 5000", [](int scale) {
    return Files{{"main.f90", test::ringProgram(Language::FortranFree, 125 * scale, statementsPerStep)}};
  });
  compareSizes("files, from 30", [](int scale) { return test::ringProject(30 * scale, statementsPerStep); });
  compareSizes("call sites, from 400",
               [](int scale) { return Files{{"main.c", test::ringProgram(Language::C, 200 * scale, 0)}}; });
  compareSizes("fixes, from 40", [](int scale) { return manyFixes(40 * scale); }, {"--diff"});
  compareSizes("depth of calls, from 40", [](int scale) { return deepFix(40 * scale); }, {"--diff"});
}

}  // namespace mpils::bench
