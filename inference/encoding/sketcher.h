// From the IR to a sketch, keeping the way back, so that what the model says about a sketch can become an edit.
#pragma once

#include "analysis/ir/program.h"
#include "inference/encoding/sketch.h"
#include "inference/encoding/surroundings.h"

namespace mpils::inference {

struct StepAnchor {
  /// The gap before the step lies in `body`, before its statement number `index`, which may be one past the last.
  const std::vector<ir::Stmt>* body = nullptr;
  size_t index = 0;
  ir::Span bodySpan;
  const ir::Expr* call = nullptr;

  const ir::Stmt* stmt() const { return body && index < body->size() ? &(*body)[index] : nullptr; }
};

struct OperandAnchor {
  Name name;
  const ir::Expr* expr = nullptr;  ///< A place where it is written.
  bool isIndexed = false;
  ir::Type type;  ///< As the source sees it: that of the target, for a reference.
};

struct AnchoredSketch {
  const ir::Function* function = nullptr;
  Sketch sketch;
  std::vector<StepAnchor> steps;
  std::vector<OperandAnchor> operands;
};

AnchoredSketch sketchOf(const ir::Program& program, const Surroundings& surroundings, const ir::Function& function);

}  // namespace mpils::inference
