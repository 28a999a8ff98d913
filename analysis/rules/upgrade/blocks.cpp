#include "analysis/rules/upgrade/blocks.h"

#include "analysis/ir/buffers.h"

namespace mpils::rules {

using ir::ExprKind;

const ir::Expr& arrayOf(const ir::Expr& address) {
  const ir::Expr& bare = ir::withoutCasts(address);
  const bool isOffset = bare.kind == ExprKind::Binary && bare.type->kind == ir::TypeKind::Pointer;
  return isOffset || bare.kind == ExprKind::AddressOf || bare.kind == ExprKind::Index ? arrayOf(bare.operands.front())
                                                                                      : bare;
}

std::string wholeArray(edit::Editor& editor, const ir::BufferArgument& buffer) {
  const ir::Expr& array = arrayOf(*buffer.address);
  if (array.builtin != ir::Builtin::VectorData || !ir::placeAt(array.operands.front())) return editor.text(array);
  return editor.addressOf(*ir::placeAt(array.operands.front()));
}

}  // namespace mpils::rules
