#include "analysis/flow/environment.h"

#include "analysis/base/hash.h"
#include "analysis/flow/spread_algebra.h"
#include "analysis/ir/walk.h"
#include "analysis/store/memo.h"

namespace mpils::flow {

namespace {

/// All objects of a type share one for each field.
std::optional<uint64_t> sharedKeyOf(const Region* region) {
  if (!region || (region->kind != RegionKind::Global && region->kind != RegionKind::Field)) return std::nullopt;
  if (!region->isIndirect && isGlobal(region)) return region->id;
  if (region->name.empty()) return std::nullopt;
  return mix(ir::innermostElement(region->parent->type)->name.stableHash(), region->name.stableHash());
}

}  // namespace

RankHolders::RankHolders(const CallGraph& calls, const Memory& memory, SpreadTable& values) {
  for (const ir::Site& site : calls.mpiCalls()) {
    const mpi::Operation operation = ir::routineOf(*site.expr)->operation;
    const bool isRank = operation == mpi::Operation::CommRank;
    if (!isRank && operation != mpi::Operation::CommSize) continue;
    const ir::Expr* output = ir::argumentOf(*site.expr, isRank ? mpi::Role::Rank : mpi::Role::Size);
    const ir::Expr* comm = ir::argumentOf(*site.expr, mpi::Role::Comm);
    const auto holder = output && comm ? sharedKeyOf(memory.names(*site.function).targetOf(*output)) : std::nullopt;
    if (!holder) continue;
    const ValueId value =
        values.intern(rankOrSize(isRank, spreadOfConstant(ir::withoutCasts(*comm)).value_or(Spread{}).value, site));
    ValueId& held = held_.try_emplace(*holder, value).first->second;
    held = values.join(held, value);
  }
  for (const ir::Function* function : calls.bottomUp()) {
    for (const Region* region : memory.of(*function).computedIntegers) {
      if (const auto holder = sharedKeyOf(region)) held_.erase(*holder);
    }
  }
  for (const auto& [holder, value] : held_) hash_ += mix(holder, value);
}

std::optional<ValueId> RankHolders::heldBy(const Region* region) const {
  const auto holder = held_.empty() ? std::nullopt : sharedKeyOf(region);
  const auto found = holder ? held_.find(*holder) : held_.end();
  return found == held_.end() ? std::nullopt : std::optional(found->second);
}

std::shared_ptr<const Environment> environmentOf(const ir::Function& function, const Memory& memory,
                                                 const RankHolders& holders, const std::shared_ptr<SpreadPool>& pool) {
  const auto compute = [&] {
    auto environment = std::make_shared<Environment>();
    environment->keyOwners = {memory.shared(function), memory.sharedAliases(), pool};
    uint64_t& hash = environment->hash = memory.aliases().input().isCautious;
    const Slots& slots = memory.of(function).slots();
    for (SlotId slot = 0; slot < slots.size(); ++slot) {
      const Region* region = slots[slot];
      const std::optional<ValueId> held = holders.heldBy(region);
      if (held) environment->held.emplace(slot, *held);
      environment->isExposed.push_back(memory.isExposed(region));
      hash = mix(hash, region->isIndirect ? memory.aliases().locate(region).hash : 0,
                 uint64_t{held.value_or(0)} * 2 + environment->isExposed.back());
    }
    return environment;
  };
  using Key = std::tuple<const FunctionMemory*, const Aliases*, const SpreadPool*, uint64_t>;
  return store::memoOf<Key, Environment>(store::Work::Environment)
      .get({&memory.of(function), &memory.aliases(), pool.get(), mix(holders.hash(), memory.hashOfExposed())}, compute);
}

}  // namespace mpils::flow
