#include "analysis/flow/library.h"

#include <algorithm>
#include <initializer_list>

namespace mpils::flow {
namespace {

bool isOneOf(const ir::Expr& call, std::initializer_list<std::string_view> names) {
  return call.builtin == ir::Builtin::Pure && std::ranges::find(names, call.name.str()) != names.end();
}

bool hasStem(const ir::Expr& call, std::initializer_list<std::string_view> stems) {
  return call.builtin == ir::Builtin::Varying &&
         std::ranges::any_of(stems, [&](std::string_view stem) { return call.name.str().find(stem) != stem.npos; });
}

}  // namespace

bool isGenerator(const ir::Expr& call) { return hasStem(call, {"rand", "seed"}); }

bool isClock(const ir::Expr& call) { return hasStem(call, {"time", "clock", "second", "now", "date", "rusage"}); }

bool isInquiry(const ir::Expr& call) {
  return isOneOf(call, {"size", "lbound", "ubound", "shape", "allocated", "associated", "present", "len", "kind",
                        "sizeof", "storage_size", "huge", "tiny", "epsilon"});
}

bool readsText(const ir::Expr& input) {
  if (input.operands.empty() || input.operands.front().type->kind != ir::TypeKind::Pointer) return false;
  return ir::innermostElement(input.operands.front().type->element)->kind == ir::TypeKind::Character;
}

ir::Op foldOf(const ir::Expr& call) {
  if (isOneOf(call, {"sum", "dot_product", "count"})) return ir::Op::Add;
  if (isOneOf(call, {"product"})) return ir::Op::Multiply;
  if (isOneOf(call, {"maxval"})) return ir::Op::Max;
  return isOneOf(call, {"minval"}) ? ir::Op::Min : ir::Op::None;
}

}  // namespace mpils::flow
