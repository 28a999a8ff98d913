#include "analysis/parallelize/plan.h"

#include <algorithm>

#include "analysis/edit/editor.h"
#include "analysis/edit/scan.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/syntax.h"

namespace mpils::parallelize {
namespace {

using ir::Stmt;
using ir::StmtKind;

/// Whether code that is written before the statement's text runs just before the statement.
bool startsItsText(const flow::Facts& facts, const ir::Function& function, const Stmt& stmt) {
  const flow::Cfg& cfg = facts.cfg(function);
  const Stmt* parent = cfg.parentOf(stmt);
  if (stmt.span.begin >= stmt.span.end ||
      (parent && (parent->fromMacro || isForBlock(*parent) || parent->span == stmt.span)))
    return false;
  if (&stmt != cfg.siblingsOf(stmt).data() && (&stmt - 1)->span.end > stmt.span.begin) return false;
  if (isFortran(function.language)) {
    // The body of a FORALL, a WHERE or a DO CONCURRENT takes no calls.
    for (const Stmt* outer = parent; outer; outer = cfg.parentOf(*outer)) {
      if (outer->bodyIsBare && (outer->kind == StmtKind::Block || outer->isImplicit) && outer->kind != StmtKind::If)
        return false;
    }
    return !stmt.fromMacro;
  }
  const std::string_view before = ir::textOf(facts.program(), function, {0, stmt.span.begin});
  const edit::Scan scan(before, function.language, false);
  const size_t end = scan.codeEndBefore(before.size());
  return end > 0 && before[end - 1] != '(' && before[end - 1] != ',';
}

/// Such integers stay as they are under -fdefault-integer-8, and the helpers' don't.
bool choosesIntegerKinds(const BuildFile& file) {
  const edit::Scan& scan = file.scan;
  return std::ranges::any_of(scan.words(0, scan.text().size()), [&](size_t start) {
    const std::string word = lowerCase(scan.wordAt(start));
    return word == "integer" && scan.text().substr(scan.codeFrom(start + word.size()), 1).find_first_of("(*") == 0;
  });
}

}  // namespace

Plan::Plan(const flow::Facts& facts, const Build& build, const ir::Function& entry, const Obstacles& excluded,
           const OpenMacros& open)
    : facts(facts),
      build(build),
      entry(entry),
      words{facts.program(), facts.program().locate(entry).path},
      trace(traceProgram(facts, entry, excluded, open)) {
  const auto countsFar = [](const Kernel& kernel) {
    return kernel.counted.variable && kernel.counted.variable->type->size > 4;
  };
  isWide = isFortran(entry.language) &&
           (std::ranges::any_of(trace.kernels, countsFar) || std::ranges::any_of(build.files, choosesIntegerKinds));
}

const Names& Plan::namesAt(NodeId node) const {
  return names_.try_emplace(node, trace, facts, node, isWide).first->second;
}

std::vector<NodeId> Plan::entriesOf(const Stmt& stmt) const {
  std::vector<NodeId> entries;
  for (const Spot& spot : trace.spots) {
    if (spot.stmt == &stmt) entries.insert(entries.end(), spot.entries.begin(), spot.entries.end());
  }
  return entries;
}

NodeId Plan::entryOf(const Kernel& kernel) const {
  const Stmt* written = &writtenStatement(facts, *kernel.function, *kernel.stmt);
  NodeId node = kernel.node;
  while (!trace.nodes[node].cells || trace.spots[trace.nodes[node].spot].stmt != written)
    node = trace.nodes[node].predecessors.front();
  return node;
}

bool Plan::isWithin(SpotId inner, SpotId outer) const {
  while (inner != none && inner != outer) inner = trace.spots[inner].parent;
  return inner == outer;
}

bool Plan::canCommunicateAt(SpotId spot) const {
  const Stmt& stmt = *trace.spots[spot].stmt;
  const auto [known, isNew] = canCommunicate_.try_emplace(&stmt, false);
  const ir::Function& function = functionOf(spot);
  if (isNew && facts.program().locate(function).path == words.path && !trace.summarised.contains(&function) &&
      !isPure(facts.program(), function) && startsItsText(facts, function, stmt)) {
    edit::Editor probe(facts.program(), function);
    probe.insertBefore(stmt, {edit::statement("continue")});
    known->second = probe.finish().has_value();
  }
  return known->second;
}

int Plan::greatestWeight() const {
  int weight = 0;
  for (const Kernel& kernel : trace.kernels) weight = std::max(weight, kernel.weight);
  return weight;
}

Validity validityOf(const Plan& plan) {
  std::multimap<NodeId, Transfer> transfers;
  for (const Exchange& exchange : plan.exchanges)
    transfers.insert(exchange.transfers.begin(), exchange.transfers.end());
  return {plan.trace, transfers};
}

Obstacles findLosses(const Plan& plan) {
  const Trace& trace = plan.trace;
  const Validity validity = validityOf(plan);
  std::set<const Stmt*> gathered, useful;
  for (const Exchange& exchange : plan.exchanges) {
    for (const auto& [node, transfer] : exchange.transfers) {
      const auto holding = validity.before(node).find(transfer.object);
      if (transfer.kind == Transfer::Kind::Gather && holding != validity.before(node).end())
        gathered.insert(holding->second.writers.begin(), holding->second.writers.end());
    }
  }
  for (const Kernel& kernel : trace.kernels) {
    if (!kernel.reductions.empty() || kernel.weight >= plan.greatestWeight()) useful.insert(kernel.stmt);
    for (const Access& access : kernel.accesses) {
      const auto holding = validity.before(kernel.node).find(access.object);
      if (access.isWrite || holding == validity.before(kernel.node).end()) continue;
      useful.insert(holding->second.writers.begin(), holding->second.writers.end());
      useful.insert(kernel.stmt);
    }
  }
  Obstacles losses;
  for (const Kernel& kernel : trace.kernels) {
    if (gathered.contains(kernel.stmt) && !useful.contains(kernel.stmt))
      losses.try_emplace(kernel.stmt, Obstacle::Kind::NoGain,
                         "every rank needs all that it writes, and computing that is cheaper than sending it");
    const auto isCoarseSum = [](ir::Op op, ir::Type type) {
      return (op == ir::Op::Add || op == ir::Op::Multiply) && type->kind == ir::TypeKind::Real && type->size < 8;
    };
    const bool isCoarse = std::ranges::any_of(kernel.reductions,
                                              [&](const Reduction& each) { return isCoarseSum(each.op, each.type); }) ||
                          std::ranges::any_of(kernel.folds, [&](const ir::Expr* fold) {
                            return isCoarseSum(wholeFoldOf(*fold), fold->type);
                          });
    if (isCoarse && kernel.depth == 1 && kernel.weight < plan.greatestWeight())
      losses.try_emplace(kernel.stmt, Obstacle::Kind::NoGain,
                         "it takes little time, and its single-precision sum would round differently");
  }
  return losses;
}

const Stmt& writtenStatement(const flow::Facts& facts, const ir::Function& function, const Stmt& stmt) {
  const Stmt* parent = facts.cfg(function).parentOf(stmt);
  return parent && parent->span == stmt.span && !parent->fromMacro ? writtenStatement(facts, function, *parent) : stmt;
}

bool isPure(const ir::Program& program, const ir::Function& function) {
  if (!isFortran(function.language)) return false;
  const std::string prefix = lowerCase(ir::textOf(program, function, {0, std::max(0, function.nameSpan.begin)}));
  return prefix.find("impure") == prefix.npos &&
         (prefix.find("pure") != prefix.npos || prefix.find("elemental") != prefix.npos);
}

}  // namespace mpils::parallelize
