// From the IR to a sketch, keeping the way back, so that what the model says about a sketch can become an edit.
#pragma once

#include "analysis/edit/scan.h"
#include "analysis/ir/unit.h"
#include "inference/encoding/sketch.h"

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

/// The text of one file, which is scanned only if that is needed.
class FileText {
 public:
  /// `text` must outlive it.
  FileText(std::string_view text, Language language) : text_(text), language_(language) {}

  std::string_view of(const Location& place) const;
  const edit::Scan& scan();

 private:
  std::string_view text_;
  Language language_;
  std::optional<edit::Scan> scan_;
};

/// Knows nothing of other functions. Without `text`, every step is one line and there are no asides.
AnchoredSketch sketchAlone(const ir::PlacedFunction& function, FileText* text);

}  // namespace mpils::inference
