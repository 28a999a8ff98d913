#include "analysis/project/symbols.h"

#include <algorithm>

#include "analysis/ir/walk.h"

namespace mpils::project {
namespace {

class MentionCollector {
 public:
  void add(ir::Type type) {
    while (type->element != ir::Type()) type = type->element;
    if (type->kind == ir::TypeKind::Record) note(mentions.records, type->name);
  }

  void addNode(const ir::Expr& expr) {
    using enum ir::ExprKind;
    add(expr.type);
    if (expr.kind == Call || expr.kind == Construct || expr.kind == FunctionRef) note(mentions.functions, expr.name);
    if (expr.kind == Construct) note(mentions.constructed, expr.type->name);
    if (expr.kind == Global) note(mentions.globals, expr.name);
    mentions.callsMpi |= expr.kind == MpiCall;
    mentions.callsAnything |= expr.kind == MpiCall || expr.kind == Call || expr.kind == Construct;
  }

  void add(const ir::Expr& root) {
    ir::forEachExpr(root, [this](const ir::Expr& expr) { addNode(expr); });
  }

  Mentions mentions;

 private:
  void note(std::vector<Name>& names, Name name) {
    if (seen_[&names].insert(name).second) names.push_back(name);
  }

  std::unordered_map<const void*, std::unordered_set<Name>> seen_;
};

}  // namespace

Mentions mentionsOf(const ir::Function& function) {
  MentionCollector collector;
  for (const ir::Variable& local : function.locals) {
    collector.add(local.type);
    for (const ir::Expr& dimension : local.dimensions) collector.add(dimension);
  }
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) { collector.addNode(expr); });
  return std::move(collector.mentions);
}

Mentions mentionsOf(const ir::Global& global) {
  MentionCollector collector;
  collector.add(global.type);
  collector.add(global.initialiser);
  collector.add(global.destructor);
  return std::move(collector.mentions);
}

Mentions mentionsOf(const ir::Record& record) {
  MentionCollector collector;
  for (const ir::Field& field : record.fields) {
    collector.add(field.type);
    collector.add(field.initialiser);
  }
  return std::move(collector.mentions);
}

Symbols::Symbols(std::span<const std::shared_ptr<const ir::Unit>> unsorted) : units(unsorted.begin(), unsorted.end()) {
  std::erase(units, nullptr);
  std::ranges::stable_sort(units, {}, &ir::Unit::path);
  hasMain.resize(units.size());
  for (size_t index = 0; index < units.size(); ++index) {
    for (const auto& function : units[index]->functions) {
      if (function->isMain) hasMain[index] = true;
      // The C front end leaves stubs out itself, and there `mpi_init` is an ordinary name.
      const bool isStub = isFortran(function->language) && mpi::findRoutine(function->displayName.str());
      if (!isStub) functions[function->name].push_back({index, function.get()});
    }
    for (const ir::Global& global : units[index]->globals) globals[global.name].push_back({index, &global});
    for (const ir::Record& record : units[index]->records) records[record.name].push_back({index, &record});
  }
}

const Mentions& Symbols::mentionsOf(const ir::Function& function) {
  const auto [entry, isNew] = mentions_.try_emplace(&function);
  if (isNew) entry->second = project::mentionsOf(function);
  return entry->second;
}

std::unordered_set<Name> Symbols::namesReachingMpi() {
  std::unordered_map<Name, std::vector<Name>> callers;
  std::vector<Name> pending;
  for (const auto& [name, definitions] : functions) {
    for (const auto& [unit, function] : definitions) {
      if (function != definitions.front().entity && function->location == definitions.front().entity->location)
        continue;
      const Mentions& mentions = mentionsOf(*function);
      if (mentions.callsMpi) pending.push_back(name);
      for (const Name callee : mentions.functions) callers[callee].push_back(name);
    }
  }
  std::unordered_set<Name> reaching;
  while (!pending.empty()) {
    const Name name = pending.back();
    pending.pop_back();
    if (reaching.insert(name).second) pending.insert(pending.end(), callers[name].begin(), callers[name].end());
  }
  return reaching;
}

}  // namespace mpils::project
