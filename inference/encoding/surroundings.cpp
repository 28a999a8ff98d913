#include "inference/encoding/surroundings.h"

#include <cctype>

#include "analysis/ir/walk.h"
#include "inference/encoding/sketch.h"

namespace mpils::inference {
namespace {

using ir::ExprKind;

/// How many calls deep a wrapper still counts as doing what it wraps.
constexpr int wrapperDepth = 3;

std::string_view lastIdentifier(std::string_view name) {
  const auto isPart = [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; };
  while (!name.empty() && !isPart(name.back())) name.remove_suffix(1);
  size_t start = name.size();
  while (start > 0 && isPart(name[start - 1])) --start;
  return name.substr(start);
}

}  // namespace

Name plainNameOf(const ir::Function& function, const ir::Expr& expr) {
  switch (expr.kind) {
    case ExprKind::Local: return function.locals[expr.integer].name;
    case ExprKind::Global: return Name(lastIdentifier(expr.name.str()));
    case ExprKind::Member:
    case ExprKind::Integer:
    case ExprKind::Real:
    case ExprKind::Identifier: return expr.name;
    case ExprKind::Unknown: return expr.operands.empty() ? expr.name : Name();
    default: return {};
  }
}

const ir::Expr* containerOf(const ir::Expr& expr) {
  const bool isOffset = expr.kind == ExprKind::Binary && expr.type->kind == ir::TypeKind::Pointer;
  const bool leadsIn = expr.kind == ExprKind::Index || expr.kind == ExprKind::Deref ||
                       expr.kind == ExprKind::AddressOf || expr.kind == ExprKind::Cast ||
                       expr.builtin == ir::Builtin::VectorData || isOffset;
  return leadsIn && !expr.operands.empty() ? &expr.operands.front() : nullptr;
}

Surroundings::Surroundings(const ir::Program& program) {
  std::vector<std::pair<Callee*, std::vector<Name>>> calls;
  for (const auto& unit : program.units) {
    for (const auto& function : unit->functions) {
      const auto [entry, isNew] = callees_.try_emplace(function->name, function.get());
      if (!isNew) continue;
      std::vector<Name> names;
      entry->second.purposes = scan(*function, names);
      if (entry->second.purposes) files_[function->location.path].push_back(entry->second);
      calls.emplace_back(&entry->second, std::move(names));
    }
  }
  for (int round = 0; round < wrapperDepth; ++round) {
    std::vector<uint32_t> reached(calls.size());
    for (size_t index = 0; index < calls.size(); ++index) {
      for (const Name name : calls[index].second) {
        if (const Callee* found = callee(name)) reached[index] |= found->purposes;
      }
    }
    for (size_t index = 0; index < calls.size(); ++index) calls[index].first->purposes |= reached[index];
  }
}

uint32_t Surroundings::scan(const ir::Function& function, std::vector<Name>& callees) {
  uint32_t purposes = 0;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
    if (expr.kind == ExprKind::Call || expr.kind == ExprKind::Construct) callees.push_back(expr.name);
    const mpi::Routine* routine = ir::routineOf(expr);
    if (!routine) return;
    purposes |= 1U << static_cast<int>(purposeOf(*routine));
    for (size_t index = 0; index < std::min(expr.operands.size(), routine->parameters.size()); ++index) {
      const ir::Expr* named = &expr.operands[index];
      while (const ir::Expr* inner = containerOf(*named)) named = inner;
      const Name name = plainNameOf(function, *named);
      if (name.empty()) continue;
      Passing& passing = passings_.try_emplace(name, &function).first->second;
      uint64_t& roles = passing.first == &function ? passing.rolesInFirst : passing.rolesInOthers;
      roles |= uint64_t{1} << static_cast<int>(routine->parameters[index].role);
    }
  });
  return purposes;
}

const Surroundings::Callee* Surroundings::callee(Name name) const {
  const auto found = callees_.find(name);
  return found == callees_.end() ? nullptr : &found->second;
}

uint32_t Surroundings::purposesBeside(const ir::Function& function) const {
  const auto file = files_.find(function.location.path);
  if (file == files_.end()) return 0;
  uint32_t purposes = 0;
  for (const Callee& other : file->second) purposes |= other.function->name == function.name ? 0 : other.purposes;
  return purposes;
}

uint64_t Surroundings::rolesOf(Name name, const ir::Function& function) const {
  const auto found = passings_.find(name);
  if (found == passings_.end()) return 0;
  const Passing& passing = found->second;
  return passing.rolesInOthers | (passing.first->name == function.name ? 0 : passing.rolesInFirst);
}

}  // namespace mpils::inference
