#include "inference/train/generate.h"

#include <fstream>
#include <iterator>

#include "analysis/base/worker/supervisor.h"
#include "analysis/frontend/c/request.h"
#include "analysis/ir/delta.h"
#include "inference/encoding/surroundings.h"
#include "inference/network/weights.h"
#include "inference/train/grammar.h"

namespace mpils::inference {
namespace {

constexpr size_t functionsPerFile = 200;
constexpr double programShare = 0.62;
constexpr std::string_view programPrefix = "program";

constexpr std::string_view preamble = R"(#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
enum { MASTER, ROOT = 0, FROM_W, FROM_E, STOP, TAG, RESULT_TAG, MAXPROC = 64, MAX_STRING = 100, MAX_ITER, NSTEPS };
enum { N = 1000, SIZE = 1000, ARRAY_SIZE = 1000, BUFSIZE = 1000, MAX = 1000 };
#define TOL 1e-8
#define EPS 1e-8
struct settings { int nx, ny, nz, niter, verbose, seed; double dt, tend, tol; };
extern int axis, timing, *map;
const char *option(int);
)";

/// Fortran declares everything above the body, so the same function has no steps that only declare.
void disguiseAsFortran(Sketch& sketch) {
  sketch.isFortran = true;
  for (Step& step : sketch.steps) {
    std::erase_if(step.mentions, [](const Mention& mention) { return mention.use == Use::Declare; });
  }
  std::erase_if(sketch.steps,
                [](const Step& step) { return step.kind == StepKind::Declaration && step.mentions.empty(); });
  if (sketch.steps[sketch.steps.size() - 2].kind == StepKind::Jump) sketch.steps.erase(sketch.steps.end() - 2);
  for (Operand& operand : sketch.operands) {
    if (operand.shape.element != Element::Status && operand.shape.element != Element::Handle) continue;
    operand.shape = {
        .element = Element::Integer,
        .bytes = 4,
        .dimensions = static_cast<uint8_t>(operand.shape.dimensions + (operand.shape.element == Element::Status))};
  }
}

}  // namespace

size_t addGenerated(Corpus& corpus, const std::filesystem::path& grammarPath, size_t count) {
  std::ifstream file(grammarPath);
  if (!file || !std::filesystem::is_regular_file(grammarPath)) throw FileError("cannot read " + grammarPath.string());
  const Grammar grammar(std::string(std::istreambuf_iterator<char>(file), {}));
  corpus.repositories.push_back({std::string(generatedKind), "MIT", std::string(generatedKind)});
  const size_t before = corpus.entries.size();
  worker::Supervisor parser({.executable = "mpils-clang"});
  Random random(1);
  for (size_t first = 0; first < count; first += functionsPerFile) {
    frontend::ParseRequest request{.path = Name("/generated.c"), .text = std::string(preamble)};
    for (size_t index = first; index < std::min(count, first + functionsPerFile); ++index) {
      const bool isProgram = random.chance(programShare);
      request.text +=
          grammar.write(std::string(isProgram ? programPrefix : "f") + std::to_string(index), isProgram, random);
    }
    const ir::Program nothingElse;
    Sketchbook book;
    const Surroundings surroundings(nothingElse, book);
    FileText text(request.text, Language::C);
    const ir::Unit unit = parser.call<ir::UnitDelta>(frontend::ClangRequest{request}).unit;
    for (const auto& function : unit.functions) {
      if (function->hasErrors) continue;
      Sketch sketch = surroundings.sketchOf(function, text);
      sketch.isMain = function->displayName.str().starts_with(programPrefix);
      sketch.steps.front().tokens.clear();
      if (random.chance(sketch.isMain ? 0.15 : 0.45)) disguiseAsFortran(sketch);
      corpus.entries.push_back(
          {static_cast<uint32_t>(corpus.repositories.size() - 1), function->displayName.str(), std::move(sketch)});
    }
  }
  return corpus.entries.size() - before;
}

}  // namespace mpils::inference
