// Text in, IR out. Clang's headers stay behind this one.
#pragma once

#include <list>

#include "analysis/frontend/c/lowered.h"
#include "analysis/frontend/c/mpi_header.h"
#include "analysis/frontend/guards.h"
#include "analysis/frontend/lookup_log.h"
#include "analysis/frontend/request.h"

namespace mpils::frontend {

class SharedPreambles;

class Parser {
 public:
  Parser();
  Parser(const Parser&) = delete;
  ~Parser();

  /// Errors in the text are counted in the unit. Throws std::runtime_error only if Clang can't be started on it.
  ir::Unit parse(const ParseRequest& request);

 private:
  struct OpenFile;

  Lowered lower(const ParseRequest& request, std::vector<std::string> arguments, HandleStyle style, LookupLog& lookups);

  std::list<OpenFile> openFiles_;  ///< The most recently parsed first.
  std::unique_ptr<SharedPreambles> shared_;
  OutlineMemo outlines_;
};

}  // namespace mpils::frontend
