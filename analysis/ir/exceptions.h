// A `try` is a Block of two statements: its own Block, and a chain of Ifs, one for each handler, which test a Caught. A
// `throw` that is caught in its own function is a Goto into the handler.
#pragma once

#include <algorithm>

#include "analysis/ir/code.h"

namespace mpils::ir {

constexpr std::string_view anyException = "...";
constexpr std::string_view handlerLabelPrefix = "#catch";

inline bool isHandler(const Stmt& stmt) {
  return stmt.kind == StmtKind::If && stmt.exprs[0].builtin == Builtin::Caught;
}
inline bool isTry(const Stmt& stmt) {
  return stmt.kind == StmtKind::Block && stmt.body.size() == 2 && isHandler(stmt.body[1]);
}
inline bool isCaughtThrow(const Stmt& stmt) {
  return stmt.kind == StmtKind::Goto && stmt.label.str().starts_with(handlerLabelPrefix);
}
inline bool isThrow(const Expr& expr) { return expr.builtin == Builtin::Abort && expr.name == "throw"; }

/// The first of a `try`'s handlers that catches it, or null.
inline const Stmt* handlerFor(const Stmt& attempt, const Expr& thrown) {
  for (const Stmt* handler = &attempt.body[1];; handler = &handler->otherwise.front()) {
    const Name type = handler->exprs[0].name;
    if (type == anyException || std::ranges::count(thrown.operands, type, &Expr::name) > 0) return handler;
    if (handler->otherwise.empty()) return nullptr;
  }
}

}  // namespace mpils::ir
