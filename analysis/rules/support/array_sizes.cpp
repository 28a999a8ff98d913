#include "analysis/rules/support/array_sizes.h"

#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::Poly;
using ir::Site;

std::optional<Poly> elementsIn(Symbols& symbols, const ir::Function& function, std::span<const Expr> sections) {
  Poly elements = 1;
  for (const Expr& section : sections) {
    if (section.kind != ir::ExprKind::Section) return std::nullopt;
    const Expr& lower = section.operands[0];
    const auto first = lower.kind == ir::ExprKind::Absent ? Poly(isFortran(function.language) ? 1 : 0)
                                                          : symbols.of({&function, &lower});
    const auto last = symbols.of({&function, &section.operands[1]});
    if (!first || !last) return std::nullopt;
    elements = elements * (*last - *first + 1);
    if (!elements.isTame()) return std::nullopt;
  }
  return sections.empty() ? std::nullopt : std::optional(elements);
}

std::optional<ArraySize> allocatedBy(Symbols& symbols, const flow::Write& write, const Expr& variable) {
  if (!write.cause.function) return std::nullopt;
  const ir::Function& function = *write.cause.function;
  const Expr& allocation = ir::withoutCasts(*write.value);
  const int64_t unit = ir::innermostElement(variable.type->element)->size;
  std::optional<Poly> elements;
  if (allocation.builtin == ir::Builtin::AllocateArray) {
    elements = elementsIn(symbols, function, std::span(allocation.operands).subspan(1));
  } else if (allocation.builtin == ir::Builtin::Allocate || allocation.builtin == ir::Builtin::AllocateZeroed) {
    const auto bytes = unit > 0 ? symbols.of({&function, &allocation.operands.front()}) : std::nullopt;
    if (bytes && bytes->dividedBy(unit).second == Poly()) elements = bytes->dividedBy(unit).first;
  }
  if (!elements || !symbols.isSteady(function, *elements)) return std::nullopt;
  return ArraySize{*elements, {&function, &allocation}};
}

/// From the function's one allocation that reaches the use, or from the bounds of an automatic array.
std::optional<ArraySize> sizeOfLocal(const flow::Facts& facts, Symbols& symbols, Site variable) {
  const ir::Function& function = *variable.function;
  if (variable.expr->integer < function.parameterCount) return std::nullopt;
  if (const auto& bounds = function.locals[variable.expr->integer].dimensions; !bounds.empty()) {
    const auto elements = elementsIn(symbols, function, bounds);
    if (!elements || !symbols.isSteady(function, *elements)) return std::nullopt;
    return ArraySize{*elements, {&function, &bounds.front().operands[1]}};
  }
  const auto writes = flow::OriginIndex::of(facts).pointingsReaching(*flow::holderOf(&function, *variable.expr),
                                                                     facts.cfg(function).nodeOf(*variable.expr));
  return writes.size() == 1 ? allocatedBy(symbols, *writes[0], *variable.expr) : std::nullopt;
}

/// Puts the use's own names for the globals and fields in a size that another function has computed.
std::optional<Poly> inTermsOf(const Symbols& symbols, Poly size, const Poly& wanted) {
  const std::vector<ir::Atom> names = wanted.atoms();
  for (const ir::Atom atom : size.atoms()) {
    const auto isSame = [&](ir::Atom name) { return symbols[name].holder == symbols[atom].holder; };
    if (symbols[atom].holder.function || symbols[atom].site.expr->kind == ir::ExprKind::Index ||
        std::ranges::count_if(names, isSame) != 1)
      return std::nullopt;
    size = size.with(atom, Poly::of(*std::ranges::find_if(names, isSame)));
  }
  return size;
}

/// Of a global or a field: all its allocations must agree.
std::optional<ArraySize> sizeOfShared(const flow::Facts& facts, Symbols& symbols, Site variable, const Poly& wanted) {
  const auto holder = flow::holderOf(variable.function, *variable.expr);
  if (!holder) return std::nullopt;
  std::optional<ArraySize> agreed;
  for (const flow::Write* write : flow::OriginIndex::of(facts).writesTo(*holder)) {
    const bool isPointing = write->kind == flow::Write::Kind::Pointing;
    const Expr* lent = !isPointing && write->value ? ir::placeAt(*write->value) : nullptr;
    if (lent && lent->type->kind == ir::TypeKind::Pointer) return std::nullopt;
    if (!isPointing || ir::literalOf(*write->value) == 0) continue;
    const auto size = allocatedBy(symbols, *write, *variable.expr);
    const auto elements = size ? inTermsOf(symbols, size->elements, wanted) : std::nullopt;
    if (!elements || (agreed && agreed->elements != *elements)) return std::nullopt;
    if (!agreed || mentions(*write->cause.expr, *variable.expr)) agreed = ArraySize{*elements, size->source};
  }
  return agreed;
}

}  // namespace

std::optional<ArraySize> sizeOf(const flow::Facts& facts, Symbols& symbols, Site variable, const Poly& wanted) {
  if (wanted.constant() || !symbols.isSteady(*variable.function, wanted)) return std::nullopt;
  return variable.expr->kind == ir::ExprKind::Local ? sizeOfLocal(facts, symbols, variable)
                                                    : sizeOfShared(facts, symbols, variable, wanted);
}

bool exceeds(const Poly& wanted, const Poly& size) {
  const Poly excess = wanted - size;
  return excess != Poly() && !size.atoms().empty() && wanted.atoms() == size.atoms() &&
         std::ranges::all_of(excess.terms(), [](const Poly::Term& term) { return term.coefficient > 0; });
}

}  // namespace mpils::rules
