// The hover of a variable: its spread, and the MPI calls on either side of it.
#include <algorithm>

#include "analysis/base/markdown.h"
#include "analysis/flow/calls.h"
#include "analysis/ide/hover/parts.h"
#include "analysis/ir/walk.h"

namespace mpils::hover {

using flow::Spread;
using flow::SpreadKind;
using ir::Expr;
using ir::ExprKind;
using ir::Site;

namespace {

constexpr size_t maxCalls = 5;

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

std::string callAt(const rules::Context& context, Site call, Site reader) {
  return markdown::code(ir::routineOf(*call.expr)->name) + " on " + lineOf(context, call, reader);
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
  const std::string rank = flow::describeRank(spread.rank);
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
  if (calls.size() > maxCalls) text += " and " + std::to_string(calls.size() - maxCalls) + " more";
  return text;
}

}  // namespace

std::string describeVariable(const rules::Context& context, Site place) {
  const flow::Facts& facts = context.facts;
  const Subject subject = subjectOf(facts, place);
  const flow::ArgumentUse use = flow::argumentUseOf(facts, place);
  if (use && !use.parameter) return "";
  Spread spread = facts.spreadOf(*subject.place.function, *subject.place.expr);
  std::string after;
  if (subject.address) {
    spread = facts.spreadBefore(*place.function, *subject.address);
    after = describeSpread(context, facts.spreadAfter(*place.function, *subject.address), place);
  }
  std::string state = describeSpread(context, spread, place);
  const bool changes = !after.empty() && after != state;
  if (changes) state = state.empty() ? "after this call, " + after : state + "; after this call, " + after;

  const std::vector<Site> sources = facts.callsBehind(subject.place);
  const std::vector<Site> sinks = facts.callsFedBy(subject.place);
  const bool isOrdinary =
      state.empty() || (spread.kind == SpreadKind::Same && !spread.since && !spread.fromSize && !changes);
  if (isOrdinary && sources.empty() && sinks.empty()) return "";
  return markdown::code(ir::textOf(context.program, *place.function, place.expr->span)) + ": " +
         (state.empty() ? "how it is spread over the ranks here is not known" : state) +
         listCalls(context, "Comes from", sources, place) + listCalls(context, "Feeds", sinks, place);
}

}  // namespace mpils::hover
