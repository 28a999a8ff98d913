#include "analysis/workspace/promotion.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <format>
#include <map>
#include <ranges>
#include <set>
#include <unordered_set>

#include "analysis/base/paths.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/walk.h"

namespace mpils::workspace {

/// What one file says about the size of its reals, and what ties it to other files.
struct RealUsage {
  struct Transfer {
    std::string buffer;
    ir::Type element;
    const mpi::Constant* datatype = nullptr;
    std::string datatypeVariable;
  };

  std::vector<Transfer> transfers;
  std::vector<std::pair<std::string, const mpi::Constant*>> assignments;
  std::vector<Name> provides;  ///< Modules, procedures, and the COMMON blocks of a BLOCK DATA file.
  std::unordered_set<Name> needs;
  bool hasMain = false;
};

namespace {

using Files = std::span<const std::shared_ptr<const fortran::ParsedFile>>;
using Usages = std::vector<const RealUsage*>;

/// The same text for one variable or component, wherever it is named.
std::string keyOf(const ir::Function& function, const ir::Expr& expr) {
  switch (expr.kind) {
    case ir::ExprKind::Global: return expr.name.str();
    case ir::ExprKind::Local: return std::format("{} {}", function.name.str(), expr.integer);
    case ir::ExprKind::Member: return std::format("{}+{}", keyOf(function, expr.operands[0]), expr.integer);
    default: return expr.operands.empty() ? "" : keyOf(function, expr.operands[0]);
  }
}

void addExpr(const ir::Function& function, const ir::Expr& expr, RealUsage& usage) {
  if (expr.kind == ir::ExprKind::Call || expr.kind == ir::ExprKind::FunctionRef) usage.needs.insert(expr.name);
  if (expr.kind == ir::ExprKind::Assign && ir::constantOf(expr.operands[1]))
    usage.assignments.emplace_back(keyOf(function, expr.operands[0]), ir::constantOf(expr.operands[1]));
  if (expr.kind != ir::ExprKind::MpiCall) return;
  for (const ir::BufferArgument& buffer : ir::buffersOf(expr)) {
    const ir::Expr* place = ir::placeAt(*buffer.address);
    const ir::Type element = place ? ir::innermostElement(place->type) : ir::Type();
    if (!buffer.type || (element->kind != ir::TypeKind::Real && element->kind != ir::TypeKind::Complex)) continue;
    usage.transfers.push_back(
        {keyOf(function, *place), element, ir::constantOf(*buffer.type), keyOf(function, *buffer.type)});
  }
}

RealUsage usageOf(const fortran::ParsedFile& file, const ir::Unit& unit) {
  RealUsage usage{.provides = fortran::definedModules(file)};
  for (const Name module : fortran::neededModules(file)) usage.needs.insert(module);
  for (const ir::Global& global : unit.globals) {
    if (const mpi::Constant* value = ir::constantOf(global.initialiser))
      usage.assignments.emplace_back(global.name.str(), value);
    if (!global.name.str().starts_with('/')) continue;
    unit.functions.empty() ? usage.provides.push_back(global.name) : void(usage.needs.insert(global.name));
  }
  for (const auto& function : unit.functions) {
    usage.hasMain |= function->isMain;
    if (!function->isMain) usage.provides.push_back(function->name);
    ir::forEachExpr(function->body, [&](const ir::Expr& expr) { addExpr(*function, expr, usage); });
  }
  for (const Name own : usage.provides) usage.needs.erase(own);
  return usage;
}

bool hasDefaultSize(ir::Type element) { return element->size == (element->kind == ir::TypeKind::Real ? 4 : 8); }

bool mayBeDoubled(const RealUsage::Transfer& transfer) {
  return hasDefaultSize(transfer.element) &&
         (!transfer.datatype || transfer.datatype->bytes == 2 * transfer.element->size);
}

/// The files that use each other are built alike, whereas a folder of examples may have one of each kind.
std::map<size_t, std::vector<size_t>> groupsOf(Files files, const Usages& usages) {
  std::unordered_map<Name, std::vector<size_t>> providers;
  for (size_t index = 0; index < files.size(); ++index) {
    for (const Name name : usages[index]->provides) {
      providers[name].push_back(index);
    }
  }
  boost::disjoint_sets_with_storage<> sets(files.size());
  for (size_t index = 0; index < files.size(); ++index) {
    const auto distance = [&](size_t other) {
      return std::pair(usages[other]->hasMain, folderDistance(files[index]->path, files[other]->path));
    };
    for (const Name name : usages[index]->needs) {
      const auto found = providers.find(name);
      if (found == providers.end()) continue;
      const auto nearest = distance(std::ranges::min(found->second, {}, distance));
      for (const size_t other : found->second) {
        if (distance(other) == nearest && !(usages[index]->hasMain && usages[other]->hasMain))
          sets.union_set(index, other);
      }
    }
  }
  std::map<size_t, std::vector<size_t>> groups;
  for (size_t index = 0; index < files.size(); ++index) groups[sets.find_set(index)].push_back(index);
  return groups;
}

/// Transfers of reals, by how the datatype's size compares with the buffer's.
struct Tally {
  int doubled = 0;  ///< Of the default size, and sent at twice that.
  int single = 0;   ///< Of the default size otherwise.
  int declaredDouble = 0;
  int mismatched = 0;
  std::set<std::string> doubledVariables;
};

Tally tallyOf(const Usages& group) {
  // Null for a variable that is given several.
  std::map<std::string, const mpi::Constant*> datatypes;
  for (const RealUsage* usage : group) {
    for (const auto& [variable, value] : usage->assignments) {
      const mpi::Constant*& known = datatypes.try_emplace(variable, value).first->second;
      if (known != value) known = nullptr;
    }
  }
  Tally tally;
  for (const RealUsage* usage : group) {
    for (const RealUsage::Transfer& transfer : usage->transfers) {
      const mpi::Constant* datatype = transfer.datatype ? transfer.datatype : datatypes[transfer.datatypeVariable];
      if (!datatype) continue;
      const bool isReal = transfer.element->kind == ir::TypeKind::Real;
      if (datatype->elementClass != (isReal ? mpi::ElementClass::Real : mpi::ElementClass::Complex)) continue;
      const bool isDefault = hasDefaultSize(transfer.element);
      const bool isDoubled = isDefault && datatype->bytes == 2 * transfer.element->size;
      if (isDoubled) tally.doubledVariables.insert(transfer.buffer);
      ++(isDoubled ? tally.doubled : isDefault ? tally.single : tally.declaredDouble);
      tally.mismatched += datatype->bytes == transfer.element->size ? 0 : 1;
    }
  }
  return tally;
}

bool isHabit(const Tally& tally) {
  // Among declared doubles, a few such calls are rather a variable or two that were declared wrongly.
  constexpr int fewestForHabit = 3;
  constexpr size_t mostSlips = 3;
  const int against = tally.single + (tally.doubledVariables.size() > mostSlips ? 0 : tally.declaredDouble);
  return tally.doubled >= fewestForHabit && tally.doubled > 2 * against;
}

struct Candidate {
  std::vector<size_t> members;
  Tally asWritten;
};

std::vector<Candidate> candidatesIn(Files files, const Usages& usages) {
  std::vector<Candidate> candidates;
  const auto isCandidate = [](const RealUsage* usage) { return std::ranges::any_of(usage->transfers, mayBeDoubled); };
  if (std::ranges::none_of(usages, isCandidate)) return candidates;
  for (const auto& [leader, members] : groupsOf(files, usages)) {
    Usages group;
    bool isGiven = false, buildMayPromote = false;
    for (const size_t index : members) {
      group.push_back(usages[index]);
      isGiven |= files[index]->kinds.isRealGiven;
      buildMayPromote |= files[index]->kinds.buildMayPromoteReals;
    }
    Tally tally = tallyOf(group);
    if (!isGiven && (buildMayPromote ? tally.doubled > 0 : isHabit(tally)))
      candidates.push_back({members, std::move(tally)});
  }
  return candidates;
}

}  // namespace

std::vector<std::shared_ptr<const ir::Unit>> PromotingResolver::resolve(Files files) {
  std::vector<std::shared_ptr<const ir::Unit>> units = asWritten_.resolve(files);
  auto earlier = std::exchange(entries_, {});
  Usages usages;
  for (size_t index = 0; index < files.size(); ++index) {
    Entry& entry = entries_[files[index]->path] = std::move(earlier[files[index]->path]);
    if (entry.file != files[index]) entry = {.file = files[index]};
    if (entry.unit != units[index]) entry.usage = std::make_shared<RealUsage>(usageOf(*entry.file, *units[index]));
    entry.unit = units[index];
    usages.push_back(entry.usage.get());
  }

  const std::vector<Candidate> candidates = candidatesIn(files, usages);
  std::vector<std::shared_ptr<const fortran::ParsedFile>> promotedFiles;
  for (const size_t index : candidates | std::views::transform(&Candidate::members) | std::views::join) {
    Entry& entry = entries_[files[index]->path];
    if (!entry.promotedFile) {
      auto copy = std::make_shared<fortran::ParsedFile>(*entry.file);
      copy->kinds.real = 8;
      entry.promotedFile = std::move(copy);
    }
    promotedFiles.push_back(entry.promotedFile);
  }
  const auto promotedUnits = promoted_.resolve(promotedFiles);
  auto next = promotedUnits.begin();
  for (const Candidate& candidate : candidates) {
    Usages group;
    for (const size_t index : candidate.members) {
      Entry& entry = entries_[files[index]->path];
      if (entry.promotedUnit != *next) entry.promotedUsage = std::make_shared<RealUsage>(usageOf(*entry.file, **next));
      entry.promotedUnit = *next++;
      group.push_back(entry.promotedUsage.get());
    }
    // Only now can a REAL whose kind is written out be told from a default one.
    if (tallyOf(group).mismatched >= candidate.asWritten.mismatched) continue;
    for (const size_t index : candidate.members) units[index] = entries_[files[index]->path].promotedUnit;
  }
  return units;
}

}  // namespace mpils::workspace
