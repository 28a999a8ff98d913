// What the fixes of missing-halo-exchange share: the text for the edges of a block, where those are contiguous. They
// are elements, C's rows or Fortran's columns.
#pragma once

#include <string>

#include "analysis/edit/editor.h"
#include "analysis/rules/data/stencil.h"
#include "analysis/rules/rule.h"

namespace mpils::rules {

/// The ghost cells that a fix is to fill.
struct Halo {
  const Stencil& stencil;
  const ir::Stmt& before;  ///< The statement that needs them.
  bool fillsBelow = false;
  bool fillsAbove = false;

  const ir::Expr& element() const { return stencil.below ? *stencil.below : *stencil.above; }
};

class Edges {
 public:
  struct Edge {
    std::string buffer;
    std::string length;  ///< Empty for a single element.
  };

  Edges(const Halo& halo, edit::Editor& editor) : stencil_(halo.stencil), element_(halo.element()), editor_(editor) {}

  /// The subscript that far from the block's first, or from the one after its last.
  std::string fromFirst(int64_t offset) { return position(*stencil_.first, offset); }
  std::string fromEnd(int64_t offset) { return position(*stencil_.limit, stencil_.limitOffset + 1 + offset); }
  /// The edge at that subscript. Fails the editor if it is not contiguous.
  Edge at(const std::string& index);
  std::string commText(const flow::Facts& facts);

 private:
  std::string position(const ir::Expr& bound, int64_t offset);
  const ir::Expr& array() const;
  std::string rowLength();

  const Stencil& stencil_;
  const ir::Expr& element_;
  edit::Editor& editor_;
};

/// Offers to fill the ghost cells through a plan of the exchange library.
void offerHaloPlan(const Context& context, const Halo& halo, std::vector<Fix>& fixes);

}  // namespace mpils::rules
