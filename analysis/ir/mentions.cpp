#include "analysis/ir/mentions.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include "analysis/ir/unit.h"
#include "analysis/ir/walk.h"

namespace mpils::ir {
namespace {

class MentionCollector {
 public:
  void add(Type type) {
    if (std::exchange(latestType_, type) == type) return;
    while (type->element != Type()) type = type->element;
    if (type->kind == TypeKind::Record) note(mentions.records, type->name);
  }

  void addNode(const Expr& expr) {
    using enum ExprKind;
    add(expr.type);
    if (expr.kind == Call || expr.kind == Construct || expr.kind == FunctionRef) note(mentions.functions, expr.name);
    if (expr.kind == Construct) note(mentions.constructed, expr.type->name);
    if (expr.kind == Global) note(mentions.globals, expr.name);
    mentions.callsMpi |= expr.kind == MpiCall;
    mentions.callsAnything |= expr.kind == MpiCall || expr.kind == Call || expr.kind == Construct;
  }

  void add(const Expr& root) {
    forEachExpr(root, [this](const Expr& expr) { addNode(expr); });
  }

  Mentions mentions;

 private:
  void note(std::vector<Name>& names, Name name) {
    if (seen_.emplace(&names, name).second) names.push_back(name);
  }

  boost::unordered_flat_set<std::pair<const void*, Name>> seen_;
  Type latestType_;
};

}  // namespace

Mentions mentionsOf(const Function& function) {
  MentionCollector collector;
  for (const Variable& local : function.locals) {
    collector.add(local.type);
    for (const Expr& dimension : local.dimensions) collector.add(dimension);
  }
  forEachExpr(function.body, [&](const Expr& expr) { collector.addNode(expr); });
  return std::move(collector.mentions);
}

Mentions mentionsOf(const Global& global) {
  MentionCollector collector;
  collector.add(global.type);
  collector.add(global.initialiser);
  collector.add(global.destructor);
  return std::move(collector.mentions);
}

Mentions mentionsOf(const Record& record) {
  MentionCollector collector;
  for (const Field& field : record.fields) {
    collector.add(field.type);
    collector.add(field.initialiser);
  }
  return std::move(collector.mentions);
}

}  // namespace mpils::ir
