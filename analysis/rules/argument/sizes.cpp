#include "analysis/rules/argument/sizes.h"

#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/array_sizes.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"
#include "analysis/rules/support/symbols.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::Poly;
using ir::Site;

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
    const bool isComparable = (datatype || isFortran(function.language)) && isAtStart(function, *buffer.address);
    const auto moved = isComparable ? symbols_.of({&function, buffer.count}) : std::nullopt;
    const auto size = moved ? sizeOf(context_.facts, symbols_, {&function, variable}, *moved) : std::nullopt;
    if (!size) return;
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
