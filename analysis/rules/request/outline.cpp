#include "analysis/rules/request/outline.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {
namespace {

using ir::StmtKind;

bool areAlike(const Pairing& pairing, const ir::Expr& left, const ir::Expr& right) {
  for (const auto& [first, second] : pairing.counters) {
    if (isSameExpr(left, *first) || isSameExpr(right, *second))
      return isSameExpr(left, *first) && isSameExpr(right, *second);
  }
  const ir::Expr& one = ir::withoutCasts(left);
  const ir::Expr& other = ir::withoutCasts(right);
  if (one.operands.empty() || one.kind == ir::ExprKind::Unknown) return isSameExpr(one, other);
  return one.kind == other.kind && one.op == other.op && one.builtin == other.builtin && one.name == other.name &&
         one.integer == other.integer &&
         std::ranges::equal(one.operands, other.operands,
                            [&](const ir::Expr& a, const ir::Expr& b) { return areAlike(pairing, a, b); });
}

}  // namespace

Outline::Outline(const flow::Facts& facts, const ir::Function& function)
    : facts_(facts), function_(function), cfg_(facts.cfg(function)) {
  add(function.body, {});
  std::unordered_map<const ir::Stmt*, Item*> byStmt;
  for (Item& item : items_) byStmt[item.stmt] = &item;
  for (const flow::NodeId node : cfg_.order()) {
    const auto found = byStmt.find(cfg_[node].stmt);
    if (found == byStmt.end()) continue;
    // A destructor runs where the body around its variable ends.
    const ir::Stmt* parent = cfg_.parentOf(*found->first);
    if (cfg_[node].kind != flow::NodeKind::Cleanup) {
      found->second->nodes.push_back(node);
    } else if (parent) {
      found->second->nodes.push_back(node);
      items_[byStmt.at(parent)->end - 1].nodes.push_back(node);
    }
  }
}

void Outline::add(const std::vector<ir::Stmt>& body, const std::vector<Level>& levels) {
  for (const ir::Stmt& stmt : body) {
    const size_t index = items_.size();
    items_.push_back({&stmt, levels});
    std::vector<Level> inner = levels;
    if (stmt.kind != StmtKind::Block) inner.push_back({index});
    add(stmt.body, inner);
    if (stmt.kind == StmtKind::If) inner.back().isOtherwise = true;
    add(stmt.otherwise, inner);
    items_[index].end = items_.size();
  }
}

std::optional<Pairing> Outline::pair(size_t first, size_t second) const {
  const std::vector<Level>& left = items_[first].levels;
  const std::vector<Level>& right = items_[second].levels;
  const size_t depth = std::ranges::mismatch(left, right).in1 - left.begin();
  const bool areBothNested = depth < left.size() && depth < right.size();
  if (areBothNested && (left[depth].item == right[depth].item || items_[left[depth].item].stmt->kind == StmtKind::Case))
    return std::nullopt;
  const auto loop = std::find_if(right.begin() + depth, right.end(),
                                 [&](Level level) { return ir::isLoop(*items_[level.item].stmt); });
  return link(
      first, second, depth,
      {depth < left.size() ? left[depth].item : first, loop == right.end() ? second + 1 : items_[loop->item].end});
}

std::optional<Pairing> Outline::pairAcrossPasses(size_t item, size_t depth) const {
  const size_t loop = items_[item].levels[depth].item;
  return link(item, item, depth + 1, {loop, items_[loop].end});
}

std::optional<Pairing> Outline::link(size_t first, size_t second, size_t depth, Stretch stretch) const {
  if (mayJump(stretch, first, second)) return std::nullopt;
  const std::vector<Level>& left = items_[first].levels;
  const std::vector<Level>& right = items_[second].levels;
  Pairing pairing{.stretch = stretch, .firstIsNarrower = left.size() > right.size()};
  for (; pairing.isLinked && depth < std::min(left.size(), right.size()); ++depth)
    pairing.isLinked = runAlike(pairing, left[depth], right[depth]);
  return pairing;
}

bool Outline::runAlike(Pairing& pairing, Level left, Level right) const {
  const ir::Stmt& one = *items_[left.item].stmt;
  const ir::Stmt& other = *items_[right.item].stmt;
  if (one.kind == StmtKind::If && other.kind == StmtKind::If)
    return left.isOtherwise == right.isOtherwise && agree(pairing, one.exprs.front(), other.exprs.front());
  const auto first = cfg_.countedLoop(one);
  const auto second = cfg_.countedLoop(other);
  if (!first || !second || !first->stride || first->stride != second->stride ||
      first->limitOffset != second->limitOffset || !agree(pairing, *first->first, *second->first) ||
      !agree(pairing, *first->limit, *second->limit))
    return false;
  pairing.counters.emplace_back(first->variable, second->variable);
  return true;
}

bool Outline::mayJump(Stretch stretch, size_t first, size_t second) const {
  return std::any_of(items_.begin() + stretch.begin, items_.begin() + stretch.end, [&](const Item& item) {
    const StmtKind kind = item.stmt->kind;
    if (kind != StmtKind::Break && kind != StmtKind::Continue)
      return kind == StmtKind::Return || kind == StmtKind::Goto || kind == StmtKind::Opaque;
    const ir::Stmt* loop = cfg_.loopAround(*item.stmt);
    return !loop || cfg_.encloses(*loop, *items_[first].stmt) || cfg_.encloses(*loop, *items_[second].stmt);
  });
}

bool Outline::agree(const Pairing& pairing, const ir::Expr& left, const ir::Expr& right,
                    const ir::Expr* ignored) const {
  if (!areAlike(pairing, left, right)) return false;
  const flow::Effects& effects = facts_.effectsOf(function_, left);
  std::vector<const flow::Region*> exempt;
  if (ignored) exempt.push_back(facts_.regionOf(function_, *ignored));
  for (const auto& counter : pairing.counters) exempt.push_back(facts_.regionOf(function_, *counter.first));
  const auto varies = [&](const flow::Access& access) {
    return std::ranges::find(exempt, access.region) == exempt.end() && anyNode(pairing.stretch, [&](flow::NodeId node) {
             return facts_.mayWrite(facts_.effectsOf(function_, node), {access.region});
           });
  };
  return effects.does == flow::Behaviour() && std::ranges::none_of(effects.reads, varies) &&
         std::ranges::none_of(effects.writes, varies);
}

}  // namespace mpils::rules
