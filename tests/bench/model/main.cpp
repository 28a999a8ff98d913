// The CPU time that the model takes on one thread when one window of a long function changes.
#include <cstdio>
#include <ctime>

#include "inference/decoding/decoder.h"
#include "tests/inference/programs.h"

using namespace mpils;
using namespace mpils::inference;

int main(int argc, char** argv) {
  constexpr int sweeps = 100, edits = 40;
  std::string body = "double x = 0, sum;\n";
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    body +=
        "for (int i = rank; i < 100; i += size) {\nx += i;\n}\n"
        "MPI_Allreduce(&x, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);\nx = sum / size;\n";
  }
  Request request{Task::Review, test::sketchOf({"long.c", test::cProgram(body)})};
  useThreads(1);
  Ensemble ensemble(loadModel(argc > 1 ? argv[1] : "inference/model.weights"));
  inference::Decoder decoder(ensemble);
  decoder.answer(request);

  const size_t before = decoder.windowsInferred();
  const std::clock_t start = std::clock();
  for (int edit = 0; edit < edits; ++edit) {
    request.sketch.steps[10].tokens = {token("edit", edit)};
    decoder.answer(request);
  }
  std::printf("%zu steps; an edit infers %.1f windows again, in %.1f CPU ms\n", request.sketch.steps.size(),
              static_cast<double>(decoder.windowsInferred() - before) / edits,
              1000.0 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / edits);
}
