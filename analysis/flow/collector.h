// Reads the effects off expressions and statements, taking those of callees from their summaries.
#pragma once

#include <functional>

#include "analysis/flow/cfg.h"
#include "analysis/flow/names.h"

namespace mpils::flow {

class Collector {
 public:
  Collector(const Names& names, const Cfg& cfg) : names_(names), cfg_(cfg) {}

  Effects of(const Node& node) &&;
  Effects of(const ir::Stmt& stmt) &&;
  Effects of(const ir::Expr& expr) &&;

 private:
  enum Use : uint8_t { Read = 1, Write = 2, Update = Read | Write };
  struct LoopRange {
    const Region* variable;
    IndexRange range;
  };

  void visit(const ir::Stmt& stmt, int loops, int breakables);
  void visitOwn(const ir::Stmt& stmt, std::span<const ir::Expr> exprs);
  void visitLoopBody(const ir::Stmt& loop, int loops, int breakables);
  void visit(const ir::Expr& expr);
  void visitMaybe(const ir::Expr& expr);
  /// Evaluates what locates a place, without reading it.
  void visitLocation(const ir::Expr& place);
  void visitCall(const ir::Expr& call);
  void visitUnknownCall(const ir::Expr& call);
  void visitBuiltin(const ir::Expr& call);
  void visitMpiCall(const ir::Expr& call);
  void visitMpiArgument(const ir::Expr& call, size_t index);
  void touch(const ir::Expr& place, Use use);
  void touchTarget(const ir::Expr& address, Use use, bool isDeep = false);
  void add(Access access, Use use);

  std::vector<IndexRange> rangesOf(const ir::Expr& place) const;
  std::vector<IndexRange> rangesOfBuffer(const ir::Expr& address, const ir::Poly& count) const;
  std::optional<ir::Poly> extreme(std::optional<ir::Poly> index, bool highest) const;

  const Names names_;
  const Cfg& cfg_;
  Effects effects_;
  std::vector<LoopRange> loops_;
  int conditions_ = 0;  ///< Around the code being visited.
};

/// The bytes of a buffer argument, if its count and a predefined datatype tell.
std::optional<ir::Poly> bytesIn(const Names& names, const ir::Expr& call, size_t index);
/// How many of its variable's elements a buffer argument holds, if its count and a predefined datatype tell.
std::optional<ir::Poly> elementsIn(const Names& names, const ir::Expr& call, size_t index);
/// The memory of an address argument of an MPI call. A buffer that starts at a field may run on over the record.
const Region* regionOfArgument(const Names& names, const ir::Expr& call, size_t index);
/// Whether the argument is all of its region.
bool coversRegion(const Names& names, const ir::Expr& call, size_t index);
/// Whether the call may take its input from its receive buffer.
bool mayBeInPlace(const Names& names, const ir::Expr& call);
/// Forgets the ends that depend on a variable for which `changes` holds.
void forgetRanges(Access& access, const std::function<bool(const Region*)>& changes);

}  // namespace mpils::flow
