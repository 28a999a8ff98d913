// The hover of a variable: its spread, and the MPI calls on either side of it.
#include <algorithm>

#include "analysis/base/markdown.h"
#include "analysis/flow/calls.h"
#include "analysis/ide/hover/parts.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::hover {

using flow::Spread;
using flow::SpreadKind;
using ir::Expr;
using ir::ExprKind;
using ir::Site;

namespace {

constexpr size_t maxCalls = 3;

/// What the reader means by the name: the element, what the pointer points to, the argument that passes it.
struct Subject {
  Site place;
  const Expr* address = nullptr;
};

Subject subjectOf(const flow::Facts& facts, Site name) {
  const flow::Cfg& cfg = facts.cfg(*name.function);
  Subject subject{name};
  const Expr* expr = name.expr;
  for (const Expr* parent = nullptr; (parent = cfg.parentOf(*expr)) && expr == parent->operands.data(); expr = parent) {
    const bool isElement = parent->kind == ExprKind::Deref || parent->kind == ExprKind::Index;
    const bool isWrapper = parent->kind == ExprKind::AddressOf || parent->builtin == ir::Builtin::VectorData ||
                           (parent->kind == ExprKind::Cast && expr->type->kind == ir::TypeKind::Pointer);
    if (!isElement && !isWrapper) break;
    if (isElement) subject.place.expr = parent;
  }
  if (expr->kind == ExprKind::AddressOf || expr->type->kind == ir::TypeKind::Pointer) subject.address = expr;
  return subject;
}

std::string cause(const rules::Context& context, const Spread& spread, Site reader, const std::string& otherwise) {
  if (!spread.since) return "";
  if (ir::routineOf(*spread.since.expr)) return " since the " + callAt(context, spread.since, reader);
  return otherwise + lineOf(context, spread.since, reader);
}

std::string partialOf(ir::Op reduction) {
  if (reduction == ir::Op::Add) return "partial sum";
  if (reduction == ir::Op::Multiply) return "partial product";
  return reduction == ir::Op::Max ? "partial maximum" : reduction == ir::Op::Min ? "partial minimum" : "partial result";
}

std::string describeSpread(const rules::Context& context, const Spread& spread, Site reader) {
  const std::string rank = spread.rank.number() ? flow::describeRank(spread.rank) : "one rank";
  const std::string scope = spread.comm.isWorld() ? markdown::code("MPI_COMM_WORLD") : "its communicator";
  if (spread.meaning == flow::Meaning::Rank) return "**the rank** of this process in " + scope;
  if (spread.meaning == flow::Meaning::Size) return "**the number of ranks** in " + scope;
  if (spread.meaning == flow::Meaning::IsRank) return "**true on " + rank + " only**";
  if (spread.isLacking && spread.kind != SpreadKind::OneRank) {
    return "**valid on " + rank + " only**: computed from what only that rank got on " +
           lineOf(context, spread.lacking, reader);
  }
  switch (spread.kind) {
    case SpreadKind::Same:
      return (spread.comm.isWorld() ? "**same everywhere**" : "**same within a communicator**") +
             cause(context, spread, reader, " since ");
    case SpreadKind::OneRank:
      return (spread.isLacking ? "**valid on " : "**changed on ") + rank + " only**" +
             cause(context, spread, reader, ", set on ");
    case SpreadKind::Partial:
      return "**" + partialOf(spread.reduction) + "**: this rank's share" +
             cause(context, spread, reader, ", built up on ");
    case SpreadKind::RankFunction: return "**a function of the rank**";
    case SpreadKind::Differs: return spread.fromClock ? "**each rank's own time**" : "**different on each rank**";
    default: return "";
  }
}

std::string listCalls(const rules::Context& context, const std::string& title, const std::vector<Site>& calls,
                      Site reader) {
  std::string text;
  for (size_t index = 0; index < std::min(calls.size(), maxCalls); ++index) {
    text += (index ? ", " : "\n\n" + title + " ") + callAt(context, calls[index], reader);
  }
  return text;
}

/// "packed from `u` on line 30", for a copy of elements in a loop.
std::string describeCopy(const rules::Context& context, Site write, Site reader) {
  const flow::Cfg& cfg = context.facts.cfg(*write.function);
  const Expr* assignment = cfg.parentOf(*write.expr);
  if (!assignment || !ir::isAssignment(*assignment) || assignment->op != ir::Op::None) return "";
  const Expr& source = ir::withoutCasts(assignment->operands[1]);
  const bool isMany = source.type->rank > 0 || cfg.isInCycle(cfg.nodeOf(*assignment));
  const Expr* array =
      source.kind == ExprKind::Index && isMany && (write.expr->kind == ExprKind::Index || write.expr->type->rank > 0)
          ? rules::baseOf(source)
          : nullptr;
  return array ? "packed from " + markdown::code(rules::nameOf(context.program, *write.function, *array)) + " on " +
                     lineOf(context, write, reader)
               : "";
}

/// What the writes that reach the place have in common, for a value whose spread says nothing.
std::string describeWrites(const rules::Context& context, const Subject& subject) {
  const flow::Facts& facts = context.facts;
  const Site place = subject.place;
  const flow::Region* region = subject.address ? facts.targetOf(*place.function, *subject.address)
                                               : facts.regionOf(*place.function, *place.expr);
  const flow::Trace writes =
      facts.writesBefore(*place.function, facts.cfg(*place.function).nodeOf(*place.expr), region);
  if (writes.sites.empty()) return "";
  const auto describe = [&](Site write) {
    const flow::ArgumentUse use = flow::argumentUseOf(facts, write);
    const std::string transfer = use.parameter && use.parameter->type == mpi::ValueType::Choice
                                     ? describeTransfer(context, use.call, *use.parameter, place)
                                     : "";
    return transfer.empty() ? describeCopy(context, write, place)
                            : transfer + ", since the " + callAt(context, use.call, place);
  };
  const bool isOnly = writes.sites.size() == 1 && writes.isComplete;
  const Site nearest = writes.sites.front();
  const bool isPacked = nearest.function == place.function &&
                        facts.regionOf(*nearest.function, *nearest.expr) == region &&
                        !flow::argumentUseOf(facts, nearest);
  return isOnly || isPacked ? describe(nearest) : "";
}

/// Whether the variable is the buffer, or the record or container that holds it, and no subscript or offset.
bool leadsToBuffer(const flow::Facts& facts, Site place, Site call) {
  const flow::Cfg& cfg = facts.cfg(*place.function);
  for (const Expr* inner = place.expr; cfg.parentOf(*inner) != call.expr; inner = cfg.parentOf(*inner)) {
    if (inner != cfg.parentOf(*inner)->operands.data()) return false;
  }
  return true;
}

/// Of a buffer argument: what it holds, and what the call makes of that.
std::string describeBuffer(const rules::Context& context, const flow::ArgumentUse& use, std::string before,
                           Site place) {
  const std::string transfer = describeTransfer(context, use.call, *use.parameter, place);
  if (transfer.empty()) return "";
  const mpi::Routine& routine = *ir::routineOf(*use.call.expr);
  const bool isInPlace =
      rules::isConstant(ir::argumentOf(*use.call.expr, mpi::Role::SendBuffer), mpi::Meaning::InPlace);
  if (use.parameter->direction == mpi::Direction::Out && !isInPlace) before.clear();
  const std::string when = use.parameter->direction == mpi::Direction::In ? ""
                           : routine.form == mpi::Form::Blocking          ? "after this call, "
                                                                          : "once the request is complete, ";
  return before + (before.empty() ? "" : "; ") + when + transfer;
}

}  // namespace

std::string describeVariable(const rules::Context& context, Site place) {
  const flow::Facts& facts = context.facts;
  const Subject subject = subjectOf(facts, place);
  const flow::ArgumentUse use = flow::argumentUseOf(facts, place);
  if (use && !use.parameter) return "";
  Spread spread = subject.address ? facts.spreadBefore(*place.function, *subject.address)
                                  : facts.spreadOf(*subject.place.function, *subject.place.expr);
  const std::string field = describeField(context, place);
  std::vector<Site> sources = facts.callsBehind(subject.place), sinks = facts.callsFedBy(subject.place);
  // A counter is built up as a sum is, but is nobody's share.
  const bool isReduced =
      std::ranges::any_of(sinks, [](Site call) { return ir::argumentOf(*call.expr, mpi::Role::Op); });
  if (spread.kind == SpreadKind::Partial && !isReduced && ir::isInteger(subject.place.expr->type))
    spread.kind = SpreadKind::Differs;
  std::string state = describeSpread(context, spread, place);
  const bool touchesMpi = !sources.empty() || !sinks.empty();
  if (state.empty() && touchesMpi) state = describeWrites(context, subject);

  const bool isBuffer = use && use.parameter->type == mpi::ValueType::Choice && leadsToBuffer(facts, place, use.call);
  // Other calls have other parts of the buffer, or have it at other times.
  if (isBuffer && use.parameter->direction != mpi::Direction::InOut)
    (use.parameter->direction == mpi::Direction::In ? sinks : sources) = {use.call};
  if (isBuffer && use.parameter->direction == mpi::Direction::In) std::erase(sources, use.call);
  const std::string buffer = isBuffer ? describeBuffer(context, use, field.empty() ? state : "", place) : "";
  const std::string after =
      subject.address ? describeSpread(context, facts.spreadAfter(*place.function, *subject.address), place) : "";
  const bool changes = !after.empty() && after != state;
  if (!field.empty() || !buffer.empty()) {
    state = field + (field.empty() || buffer.empty() ? "" : ". This part: ") + buffer;
  } else if (changes) {
    state += (state.empty() ? "" : "; ") + ("after this call, " + after);
  } else if (!touchesMpi && (state.empty() || (spread.kind == SpreadKind::Same && !spread.since && !spread.fromSize))) {
    return "";
  }
  return codeOf(context, place) + ": " + (state.empty() ? "how it is spread over the ranks here is not known" : state) +
         listCalls(context, "Comes from", sources, place) + listCalls(context, "Feeds", sinks, place);
}

}  // namespace mpils::hover
