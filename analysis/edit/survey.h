// What editors need to know of a whole file. A file may get thousands of them, so the last one's is kept.
#pragma once

#include "analysis/edit/style.h"
#include "analysis/ir/program.h"

namespace mpils::edit {

struct Survey {
  std::shared_ptr<const SourceText> source;  ///< Null if the program lacks the text.
  Scan scan;
  Style style;
};

/// Valid until this thread's next call.
const Survey& surveyFileOf(const ir::Program& program, const ir::Function& function);

}  // namespace mpils::edit
