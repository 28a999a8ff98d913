#include "analysis/rules/request/short_arrays.h"

#include <algorithm>

#include "analysis/ir/buffers.h"
#include "analysis/rules/request/slots.h"
#include "analysis/rules/support/array_sizes.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::Poly;
using ir::Site;

class SlotCounter {
 public:
  explicit SlotCounter(const flow::Facts& facts) : facts_(facts), symbols_(facts) {}

  /// How many slots the call needs at the least, counted from the array's start.
  std::optional<Poly> neededBy(Site call, const Expr& request) {
    if (const Expr* count = ir::argumentOf(*call.expr, mpi::Role::RequestCount))
      return symbols_.of({call.function, count});
    const Expr* slot = slotOf(request);
    const auto loop = slot ? loopRightAround({call.function, slot}) : std::nullopt;
    if (!loop) return std::nullopt;
    if (const auto counted = stepsOf({call.function, ir::isAssignment(*slot) ? slot->operands.data() : slot}))
      return counted;
    const auto highest = symbols_.of({call.function, slot}, [&](Site part) {
      return ir::isSameExpr(*part.expr, *loop->variable) ? std::optional(loop->last) : std::nullopt;
    });
    return highest ? std::optional(*highest + (isFortran(call.function->language) ? 0 : 1)) : std::nullopt;
  }

  Symbols& symbols() { return symbols_; }

 private:
  struct Loop {
    const Expr* variable;
    Poly first;
    Poly last;
  };

  /// The loop whose every pass evaluates the expression, if it lies in no other.
  std::optional<Loop> loopRightAround(Site site) {
    const flow::Cfg& cfg = facts_.cfg(*site.function);
    const ir::Stmt* stmt = cfg.stmtOf(*site.expr);
    const ir::Stmt* loop = stmt ? cfg.parentOf(*stmt) : nullptr;
    const auto counted = loop && ir::isLoop(*loop) && !cfg.loopAround(*loop) ? cfg.countedLoop(*loop) : std::nullopt;
    if (!counted || counted->stride != 1 || ir::assignsTo(loop->body, *counted->variable)) return std::nullopt;
    bool jumps = false;
    ir::forEachStmt(*loop, [&](const ir::Stmt& each) {
      jumps |= each.kind >= ir::StmtKind::Break && each.kind <= ir::StmtKind::Goto;
    });
    const auto first = symbols_.of({site.function, counted->first}),
               limit = symbols_.of({site.function, counted->limit});
    if (jumps || !first || !limit) return std::nullopt;
    return Loop{counted->variable, *first, *limit + counted->limitOffset};
  }

  static bool addsOne(const Expr& update) {
    if (!ir::isAssignment(update)) return false;
    const Expr& value = ir::withoutCasts(update.operands[1]);
    if (update.op == ir::Op::Add) return ir::literalOf(value) == 1;
    return update.op == ir::Op::None && value.op == ir::Op::Add &&
           ir::isSameExpr(value.operands[0], update.operands[0]) && ir::literalOf(value.operands[1]) == 1;
  }

  /// How often a counter, which is set once, goes up in the loops that stand side by side with the one at `counter`.
  std::optional<Poly> stepsOf(Site counter) {
    if (counter.expr->kind != ir::ExprKind::Local) return std::nullopt;
    const flow::Cfg& cfg = facts_.cfg(*counter.function);
    const auto neighboursOf = [&](const Expr& expr) {
      const ir::Stmt* loop = cfg.parentOf(*cfg.stmtOf(expr));
      return &cfg.siblingsOf(loop->kind == ir::StmtKind::While && cfg.parentOf(*loop) &&
                                     cfg.parentOf(*loop)->span == loop->span
                                 ? *cfg.parentOf(*loop)
                                 : *loop);
    };
    Poly steps;
    size_t settings = 0;
    for (const flow::Write* write :
         flow::OriginIndex::of(facts_).writesTo(*flow::holderOf(counter.function, *counter.expr))) {
      if (!addsOne(*write->cause.expr)) {
        const bool isRead = write->kind == flow::Write::Kind::Passed;
        if (!isRead && (!write->value || ir::literalOf(*write->value) < 0 || ++settings > 1)) return std::nullopt;
      } else if (const auto loop = loopRightAround(write->cause);
                 loop && neighboursOf(*write->cause.expr) == neighboursOf(*counter.expr)) {
        steps = steps + loop->last - loop->first + 1;
      }
    }
    return settings == 1 && steps != 0 ? std::optional(steps) : std::nullopt;
  }

  const flow::Facts& facts_;
  Symbols symbols_;
};

}  // namespace

void findShortRequestArrays(const Context& context, std::vector<Detection>& found) {
  SlotCounter counter(context.facts);
  std::set<const Expr*> reported;
  for (const Site& call : context.facts.mpiCalls()) {
    const Expr* request = requestArgumentOf(*call.expr);
    const Expr* array = request ? baseOf(*request) : nullptr;
    if (!array || context.facts.cfg(*call.function).nodeOf(*call.expr) == flow::noNode) continue;
    // The size of a table of arrays says nothing of each.
    const ir::TypeKind element = ir::innermostElement(array->type->element)->kind;
    if (element == ir::TypeKind::Pointer || element == ir::TypeKind::Vector) continue;
    const auto needed = counter.neededBy(call, *request);
    const auto size = needed ? sizeOf(context.facts, counter.symbols(), {call.function, array}, *needed) : std::nullopt;
    if (!size || !exceeds(*needed, size->elements) || !reported.insert(size->source.expr).second) continue;
    Detection& detection = report(found, call, Severity::Warning,
                                  "`" + nameOf(context.program, *call.function, *array) + "` is sized on " +
                                      lineOf(context, context.program.locate(size->source), call) +
                                      " for fewer requests than this function uses");
    detection.partners = {size->source};
    detection.finding.related.push_back({context.program.locate(size->source), "sized here"});
  }
}

}  // namespace mpils::rules
