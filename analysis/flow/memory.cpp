#include "analysis/flow/memory.h"

#include <algorithm>
#include <ranges>
#include "analysis/flow/escapes.h"

namespace mpils::flow {

namespace {

bool areDisjoint(const IndexRange& left, const IndexRange& right) {
  return distance(left.last, right.first) > 0 || distance(right.last, left.first) > 0;
}

}  // namespace

Memory::Memory(const ir::Program& program, const CallGraph& calls)
    : program_(program), calls_(calls), globals_(program) {
  functions_.reserve(program.functions.size());
  for (const ir::Function* function : calls.bottomUp()) add(*function);
  findAliases();
  std::ranges::sort(exposed_);
  exposed_.erase(std::ranges::unique(exposed_).begin(), exposed_.end());
  for (const Region* region : exposed_) hashOfExposed_ += region->id;
}

void Memory::add(const ir::Function& function) {
  Callees callees;
  for (const ir::Expr* call : function.contents.calls) {
    // A recursive call leads to a function that comes later, and counts as unknown.
    if (const auto finished = functions_.find(calls_.calleeOf(*call)); finished != functions_.end())
      callees.try_emplace({call->name, call->isVirtual}, finished->second->summary);
  }
  const FunctionMemory& memory =
      *(functions_[&function] = memoryOf(program_.placed(function).function, std::move(callees), globals_));
  exposed_.insert(exposed_.end(), memory.exposed.begin(), memory.exposed.end());
  if (memory.summary != memory.whole && !calls_.callersOf(function).empty())
    notes_.push_back(function.displayName.str() + " touches too many variables to follow them through its calls");
}

void Memory::findAliases() {
  Aliases::Input input{.isCautious = calls_.isCautious()};
  // Most pointers travel from callers to callees.
  for (const ir::Function* function : std::views::reverse(calls_.bottomUp())) {
    input.pointers.add(of(*function).pointers);
    // Fortran forbids its callers to pass what the procedure also knows by another name.
    if (input.isCautious && calls_.hasUnknownCallers(*function) && !isFortran(function->language))
      std::ranges::copy(of(*function).summary->parameters, std::back_inserter(input.openParameters));
  }
  for (const auto& [name, global] : program_.globals) {
    if (global->initialiser.kind == ir::ExprKind::AddressOf)
      input.pointers.add(globals_.find(name), namesOutsideFunctions().targetOf(global->initialiser));
  }
  if (input.isCautious) input.escaped = findEscapes(program_, calls_, *this);
  aliases_ = aliasesOf(std::move(input));
}

Names Memory::namesOutsideFunctions() const {
  static const ir::Function none;
  static const Bindings bindings{&none};
  return {bindings, globals_};
}

const ir::Function* Memory::calleeOf(const Names& caller, const ir::Expr& call) const {
  return caller.summaryOf(call) ? program_.function(call.name) : nullptr;
}

bool Memory::mayTouch(const Access& access, const Region* region) const {
  if (aliases_->mayOverlap(access.region, region)) return true;
  if (!access.isDeep) return false;
  for (; region->isIndirect; region = region->parent) {
    if (region->kind == RegionKind::Target && aliases_->mayOverlap(access.region, region->parent)) {
      return region->parent->kind != RegionKind::Local || region->parent == access.region;
    }
  }
  return false;
}

bool Memory::mayOverlap(const Access& left, const Access& right) const {
  if (!mayTouch(left, right.region) && !(right.isDeep && mayTouch(right, left.region))) return false;
  if (left.region != right.region || !left.region || left.ranges.size() != right.ranges.size()) return true;
  for (size_t index = 0; index < left.ranges.size(); ++index) {
    if (areDisjoint(left.ranges[index], right.ranges[index])) return false;
  }
  return true;
}

bool Memory::mayTouch(const Effects& code, const std::vector<Access>& accesses, const Access& memory) const {
  if (isNothing(memory.region)) return false;
  if (code.does.unknown && isGlobal(memory.region)) return true;
  if (code.does.communicates && isExposed(memory.region)) return true;
  if (std::ranges::none_of(accesses, [&](const Access& access) {
        return mayTouch(access, memory.region) || mayOverlap(access, memory);
      })) {
    return false;
  }
  const auto changes = [&](const Region* variable) {
    return (code.does.unknown && isGlobal(variable)) ||
           std::ranges::any_of(code.writes, [&](const Access& write) { return mayTouch(write, variable); });
  };
  Access stable = memory;
  forgetRanges(stable, changes);
  if (memory.region && memory.region->kind == RegionKind::Target && changes(memory.region->parent)) {
    stable.ranges.clear();
  }
  return std::ranges::any_of(accesses, [&](const Access& access) { return mayOverlap(access, stable); });
}

bool Memory::isExposed(const Region* region) const {
  return !region || region->root->isVolatile || aliases_->hasEscaped(region) ||
         std::ranges::any_of(exposed_, [&](const Region* each) { return aliases_->mayOverlap(each, region); });
}

}  // namespace mpils::flow
