#include "analysis/rules/argument/sizes.h"

#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"
#include "analysis/rules/support/symbols.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::Poly;
using ir::Site;

struct Size {
  Poly elements;
  Site source;  ///< The allocation, or the first of the declared bounds.
};

class Comparer {
 public:
  explicit Comparer(const Context& context)
      : context_(context),
        origins_(flow::OriginIndex::of(context.facts)),
        symbols_(context.facts),
        values_(context.facts) {}

  void compare(Site call, const ir::BufferArgument& buffer, std::vector<Detection>& found) {
    const ir::Function& function = *call.function;
    const mpi::Routine& routine = *ir::routineOf(*call.expr);
    const Expr* variable = baseOf(*buffer.address);
    // A receive may allow for more than comes, and ranks other than the root may pass anything for its buffer.
    const bool isMovedWhole =
        routine.parameters[buffer.address - call.expr->operands.data()].significance == mpi::Significance::AllRanks &&
        (!buffer.isWritten || routine.category == mpi::Category::Collective);
    if (!variable || !buffer.count || !buffer.type || !isMovedWhole || ir::literalOf(*buffer.count)) return;
    const ir::Type element =
        ir::innermostElement(variable->type->kind == ir::TypeKind::Pointer ? variable->type->element : variable->type);
    const mpi::Constant* datatype = values_.constantOf(function, *buffer.type);
    const bool isNumber = ir::isInteger(element) || ir::isFloating(element);
    if (!isNumber || (datatype && datatype->bytes != element->size) || (!datatype && ir::constantOf(*buffer.type)))
      return;
    const std::string name = "`" + nameOf(context_.program, function, *variable) + "`";
    const std::string count = "the count " + ir::quote(context_.program, {&function, buffer.count});
    if (variable->type == element) {
      const Site array = isLoneScalar(function, *variable) ? arraySizedBy({&function, buffer.count}) : Site();
      if (array) add(found, call, name + " is one number, but " + count + " is the length of an array", array);
      return;
    }
    const auto size = datatype || isFortran(function.language) ? sizeOf(function, *variable, element) : std::nullopt;
    const auto moved =
        size && isAtStart(function, *buffer.address) ? symbols_.of({&function, buffer.count}) : std::nullopt;
    if (!moved || !symbols_.isSteady(function, *moved) || !symbols_.isSteady(function, size->elements)) return;
    const std::string where = lineOf(context_, context_.program.locate(size->source), call);
    if (exceeds(*moved, size->elements)) {
      add(found, call, name + " is sized on " + where + " for fewer elements than " + count, size->source);
    } else if (usesOtherExtent(*moved, size->elements)) {
      add(found, call, name + " is sized on " + where + " by other extents than " + count, size->source);
    }
  }

 private:
  void add(std::vector<Detection>& found, Site call, std::string message, Site source) const {
    const auto earlier = std::ranges::find_if(found, [&](const Detection& each) {
      return each.site.function == call.function &&
             (each.site == call || ir::isSameExpr(*each.partners.front().expr, *source.expr));
    });
    if (earlier != found.end()) return;
    Detection& detection = report(found, call, Severity::Warning, std::move(message));
    detection.partners = {source};
    detection.finding.related.push_back({context_.program.locate(source), "sized here"});
  }

  /// Old programs move a whole COMMON block or record through its first member.
  bool isLoneScalar(const ir::Function& function, const Expr& variable) const {
    return variable.kind != ir::ExprKind::Member &&
           !context_.facts.isExposed(context_.facts.regionOf(function, variable));
  }

  static bool isAtStart(const ir::Function& function, const Expr& address) {
    const Expr* place = ir::placeAt(address);
    const bool isSection = place && place->kind == ir::ExprKind::Index && place->type->rank > 0;
    return !isSection && isStartOfVariable(function, address);
  }

  /// An allocation that has the variable for a bound.
  Site arraySizedBy(Site count) const {
    const auto holder = ir::isPlace(*count.expr) ? flow::holderOf(count.function, *count.expr) : std::nullopt;
    if (!holder || ir::withoutCasts(*count.expr).kind == ir::ExprKind::Index) return {};
    const auto isSmall = [](const flow::Origin& origin) { return origin.constant() && origin.constant() <= 1; };
    if (std::ranges::any_of(origins_.originsOf(*holder).known, isSmall)) return {};
    for (const ir::Function* function : holder->function ? std::vector{count.function} : context_.program.functions) {
      Site found;
      ir::forEachExpr(function->body, [&](const Expr& expr) {
        if (expr.builtin != ir::Builtin::AllocateArray && expr.builtin != ir::Builtin::Allocate) return;
        ir::forEachExpr(expr, [&](const Expr& part) {
          if (!found && ir::isPlace(part) && flow::holderOf(function, part) == holder) found = {function, &expr};
        });
      });
      if (found) return found;
    }
    return {};
  }

  std::optional<Poly> elementsIn(const ir::Function& function, std::span<const Expr> sections) {
    Poly elements = 1;
    for (const Expr& section : sections) {
      if (section.kind != ir::ExprKind::Section) return std::nullopt;
      const Expr& lower = section.operands[0];
      const auto first = lower.kind == ir::ExprKind::Absent ? Poly(isFortran(function.language) ? 1 : 0)
                                                            : symbols_.of({&function, &lower});
      const auto last = symbols_.of({&function, &section.operands[1]});
      if (!first || !last) return std::nullopt;
      elements = elements * (*last - *first + 1);
      if (!elements.isTame()) return std::nullopt;
    }
    return sections.empty() ? std::nullopt : std::optional(elements);
  }

  /// From the function's one allocation that reaches the use, or from the bounds of an automatic array.
  std::optional<Size> sizeOf(const ir::Function& function, const Expr& variable, ir::Type element) {
    if (variable.kind != ir::ExprKind::Local || variable.integer < function.parameterCount) return std::nullopt;
    if (const auto& bounds = function.locals[variable.integer].dimensions;
        !bounds.empty() && isFortran(function.language)) {
      const auto elements = elementsIn(function, bounds);
      return elements ? std::optional(Size{*elements, {&function, &bounds.front().operands[1]}}) : std::nullopt;
    }
    const flow::NodeId node = context_.facts.cfg(function).nodeOf(variable);
    const auto writes = origins_.pointingsReaching(*flow::holderOf(&function, variable), node);
    if (writes.size() != 1) return std::nullopt;
    const Expr& allocation = ir::withoutCasts(*writes[0]->value);
    std::optional<Poly> elements;
    if (allocation.builtin == ir::Builtin::AllocateArray) {
      elements = elementsIn(function, std::span(allocation.operands).subspan(1));
    } else if (allocation.builtin == ir::Builtin::Allocate || allocation.builtin == ir::Builtin::AllocateZeroed) {
      const auto bytes = symbols_.of({&function, &allocation.operands.front()});
      if (bytes && bytes->dividedBy(element->size).second == Poly()) elements = bytes->dividedBy(element->size).first;
    }
    return elements ? std::optional(Size{*elements, {&function, &allocation}}) : std::nullopt;
  }

  /// For lengths above one. It takes the same variables on both sides, as others may be tied to them.
  static bool exceeds(const Poly& moved, const Poly& size) {
    const Poly excess = moved - size;
    return excess != Poly() && !size.atoms().empty() && moved.atoms() == size.atoms() &&
           std::ranges::all_of(excess.terms(), [](const Poly::Term& term) { return term.coefficient > 0; });
  }

  /// As `n(1) * n(3)` for an array of `n(2)` by `n(3)`.
  bool usesOtherExtent(const Poly& moved, const Poly& size) const {
    std::vector<ir::Atom> onlyMoved, onlySized;
    std::ranges::set_difference(moved.atoms(), size.atoms(), std::back_inserter(onlyMoved));
    std::ranges::set_difference(size.atoms(), moved.atoms(), std::back_inserter(onlySized));
    if (onlyMoved.size() != 1 || onlySized.size() != 1 || moved.with(onlyMoved[0], Poly::of(onlySized[0])) != size)
      return false;
    const Expr &one = *symbols_[onlyMoved[0]].site.expr, &other = *symbols_[onlySized[0]].site.expr;
    const auto isFixedElement = [](const Expr& place) {
      return place.kind == ir::ExprKind::Index && ir::literalOf(place.operands.back());
    };
    return isFixedElement(one) && isFixedElement(other) && ir::isSameExpr(one.operands.front(), other.operands.front());
  }

  const Context& context_;
  const flow::OriginIndex& origins_;
  Symbols symbols_;
  Values values_;
};

}  // namespace

void compareCountsWithSizes(const Context& context, std::vector<Detection>& found) {
  Comparer comparer(context);
  for (const Site& call : context.facts.mpiCalls()) {
    if (context.facts.cfg(*call.function).nodeOf(*call.expr) == flow::noNode) continue;
    for (const ir::BufferArgument& buffer : ir::buffersOf(*call.expr)) comparer.compare(call, buffer, found);
  }
}

}  // namespace mpils::rules
