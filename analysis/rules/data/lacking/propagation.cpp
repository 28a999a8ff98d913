#include "analysis/rules/data/lacking/propagation.h"

#include <algorithm>

#include "analysis/flow/summary.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/data/lacking/causes.h"
#include "analysis/rules/support/report.h"

namespace mpils::rules {

using flow::NodeId;

std::vector<LackingUse> Propagation::run() {
  if (facts_.mpiCalls().empty()) return {};
  addressed_ = addressedRegions(facts_);
  for (const ir::Function* function : facts_.program().functions) summaryOf(*function);
  return harmfulUses();
}

uint32_t Propagation::intern(const Cause& cause) {
  const auto [entry, isNew] = causeIds_.try_emplace({cause.site.expr, cause.region}, causes_.size());
  if (isNew) causes_.push_back(cause);
  return entry->second;
}

bool Propagation::mayCause(const ir::Function& function) {
  bool found = false;
  for (const ir::Expr* call : function.contents.calls) {
    const ir::Function* callee = facts_.calleeOf(*call);
    found |= callee && !summaryOf(*callee).empty();
  }
  for (const ir::Expr* call : function.contents.mpiCalls) found |= leavesResultOnRoot(*call);
  // Lost code may hold the broadcast.
  return (!function.hasErrors && findRootBlocks(function)) || found;
}

bool Propagation::findRootBlocks(const ir::Function& function) {
  const flow::Cfg& cfg = facts_.cfg(function);
  const flow::Behaviour& does = facts_.summaryOf(function).does;
  const bool mayRead = does.input || does.unknown || function.isMain;
  if (!mayRead && !facts_.spreadsIn(function).anyDiffers) return false;
  std::vector<std::pair<NodeId, Cause>> causes;
  std::vector<const ir::Stmt*> blocks;
  for (const NodeId id : cfg.order()) {
    if (cfg[id].kind != flow::NodeKind::Branch || cfg[id].stmt->kind != ir::StmtKind::If) continue;
    const ir::Site test{&function, &cfg[id].stmt->exprs.front()};
    // Evidence costs more than spread, so it is asked only where input may be read.
    const bool isKnown = facts_.spreadOf(function, *test.expr).meaning != flow::Meaning::None;
    const std::optional<size_t> side = isKnown || mayRead ? forks_.at(function, id).rootSide : std::nullopt;
    if (side) blocks.push_back(cfg[id].stmt);
    const std::vector<Cause> own = side ? causesIn(facts_, function, id, *side) : std::vector<Cause>();
    if (own.empty() || !forks_.picksFixedRank(test) || !forks_.isRunByOthers(function, id)) continue;
    for (const Cause& cause : own) causes.emplace_back(id, cause);
  }
  bool found = false;
  for (const auto& [id, cause] : causes) {
    // Each of a few ranks may set its own.
    const auto setsIt = [&](const ir::Stmt& stmt) {
      return !cfg.encloses(stmt, *cfg[id].stmt) &&
             std::ranges::count(facts_.effectsOf(function, stmt).writes, cause.region, &flow::Access::region) > 0;
    };
    const auto isRival = [&](const ir::Stmt* other) {
      return !ir::isSameExpr(other->exprs.front(), *cause.test.expr) &&
             forks_.at(function, cfg.nodeOf(*other)).rootSide == 0 && std::ranges::any_of(other->body, setsIt);
    };
    const auto covers = [&](const flow::Region* addressed) { return facts_.mayOverlap(addressed, cause.region); };
    if (std::ranges::any_of(blocks, isRival) || std::ranges::any_of(addressed_, covers)) continue;
    blocks_[{&function, id}].push_back(intern(cause));
    found = true;
  }
  return found;
}

const Propagation::State& Propagation::summaryOf(const ir::Function& function) {
  const auto [entry, isNew] = summaries_.try_emplace(&function);
  State& summary = entry->second;
  if (!isNew || !mayCause(function)) return summary;
  work_ = 0;
  summary = follow(function, {}, true);
  return summary;
}

void Propagation::join(State& into, const State& other, bool otherWins) {
  for (const auto& [region, lack] : other) {
    const auto [entry, isNew] = into.try_emplace(region, lack);
    if (!isNew && (otherWins || !lack)) entry->second = lack;
  }
}

Propagation::State Propagation::leave(Walk& walk, size_t side, const Lack& condition) {
  State state = walk.state;
  const flow::Node& node = facts_.cfg(walk.function)[walk.node];
  if (node.kind != flow::NodeKind::Branch || ir::isLoop(*node.stmt)) return state;
  const auto block = walk.findsCauses ? blocks_.find({&walk.function, walk.node}) : blocks_.end();
  for (const uint32_t cause : block == blocks_.end() ? std::span<const uint32_t>() : block->second) {
    state[causes_[cause].region] = {cause, true};
    walk.everLacking[causes_[cause].region] = true;
  }
  // An option that only the root has keeps the others out.
  const bool isRootsOption = condition && causes_[condition.cause].test;
  const bool isSureWay =
      node.successors.size() == 2 && !facts_.cfg(walk.function).reachesExit(node.successors[1 - side]);
  if (isSureWay || (condition ? !isRootsOption : !forks_.at(walk.function, walk.node).mayPickRoot)) return state;
  for (auto& [region, lack] : state) {
    if (lack && !lack.mutedUntil) lack.mutedUntil = node.postDominator;
  }
  return state;
}

Propagation::State Propagation::follow(const ir::Function& function, State entry, bool findsCauses) {
  constexpr int64_t mostWork = 400'000;
  const flow::Cfg& cfg = facts_.cfg(function);
  Walk walk{function, findsCauses};
  for (const auto& [region, lack] : entry) walk.everLacking[region] = isSetting(lack);
  const bool wasReporting = isReporting_;
  std::map<NodeId, State> fromBehind;
  State exit;
  // Passes find what may be lacking and carry it round the loops. The last one reports.
  constexpr int mostPasses = 10;
  size_t mostCures = 0;
  for (int passes = mostPasses; passes > 0; --passes) {
    const size_t known = walk.everLacking.size();
    isReporting_ = wasReporting && passes == 1;
    std::map<NodeId, State> ahead{{flow::Cfg::entry, entry}}, behind;
    for (const NodeId id : cfg.order()) {
      auto waiting = ahead.extract(id);
      if (!waiting || work_ > mostWork) continue;
      walk.state = std::move(waiting.mapped());
      if (const auto looped = fromBehind.find(id); looped != fromBehind.end()) join(walk.state, looped->second, true);
      for (auto& [region, lack] : walk.state) {
        if (lack.mutedUntil == id || id == flow::Cfg::exit) lack.mutedUntil.reset();
      }
      work_ += 1 + std::ssize(walk.state) / 8;
      walk.node = id;
      if (id == flow::Cfg::exit) exit = walk.state;
      const Lack condition = visit(walk);
      const bool matters = cfg[id].kind == flow::NodeKind::Branch &&
                           (blocks_.contains({&function, id}) ||
                            std::ranges::any_of(walk.state, [](auto& each) { return bool(each.second); }));
      const Fork fork = matters ? forks_.at(function, id) : Fork();
      // The one rank that takes that side may be the only other one, and receive it there.
      for (const NodeId inside :
           fork.rootSide && !walk.state.empty() ? cfg.controlledBy(id, *fork.rootSide) : std::vector<NodeId>()) {
        const flow::Effects& effects = facts_.effectsOf(function, inside);
        if (effects.does.pointToPoint && !cfg[inside].exprs.empty())
          clearWrites(walk, effects, cfg[inside].exprs.front());
      }
      for (size_t side = 0; side < cfg[id].successors.size(); ++side) {
        const NodeId next = cfg[id].successors[side];
        if (fork.rootSide == side || fork.aloneSide == side) continue;
        auto& target = cfg.positionOf(next) > cfg.positionOf(id) ? ahead : behind;
        State state = matters ? leave(walk, side, condition) : walk.state;
        if (const auto [other, isNew] = target.try_emplace(next, std::move(state)); !isNew)
          join(other->second, state, false);
      }
    }
    // What was computed from a value before a loop was seen to share it must not live on in other loops.
    const auto isCure = [](const auto& entry) { return !entry.second; };
    size_t cures = 0;
    for (const auto& [head, state] : behind) cures += std::ranges::count_if(state, isCure);
    if (cures > mostCures) {
      for (auto& [head, state] : behind) erase_if(state, std::not_fn(isCure));
    }
    const bool isSettled =
        behind.empty() || (behind == fromBehind && known == walk.everLacking.size() && cures <= mostCures);
    mostCures = std::max(mostCures, cures);
    if (isSettled) passes = std::min(passes, 2);
    fromBehind = std::move(behind);
    if (walk.everLacking.empty()) break;
  }
  isReporting_ = wasReporting;
  const flow::Summary& interface = *facts_.interfaceOf(function);
  State known;
  for (const auto& [region, lack] : work_ > mostWork ? State() : exit) {
    const bool outlives = interface.isKnownToCallers(region) || region->root->kind == flow::RegionKind::Result;
    if (lack && outlives) known.emplace_hint(known.end(), region, lack);
  }
  return known;
}

const std::vector<LackingUse>& lackingUsesOf(const flow::Facts& facts) {
  return facts.derived(+[](const flow::Facts& given) { return Propagation(given).run(); });
}

std::string describeUse(const Context& context, const LackingUse& use, ir::Site reader) {
  return "the other ranks use " + std::string(use.isDirect ? "it " : "what they compute from it ") + use.how + " on " +
         lineOf(context, context.program.locate(use.use), reader);
}

}  // namespace mpils::rules
