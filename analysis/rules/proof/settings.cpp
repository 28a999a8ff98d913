#include "analysis/rules/proof/settings.h"

#include <algorithm>
#include <map>

#include "analysis/flow/outside.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Stmt;

class Hider {
 public:
  Hider(ir::Function& function, const std::vector<Settings::Use>& uses) : function_(function), uses_(uses) {}

  void run() {
    hideIn(function_.body);
    function_.body.insert(function_.body.begin(), preamble_.begin(), preamble_.end());
  }

 private:
  void hideIn(std::vector<Stmt>& body) {
    for (Stmt& stmt : body) {
      if (stmt.kind != ir::StmtKind::Case) std::ranges::for_each(stmt.exprs, [&](Expr& expr) { hide(expr); });
      hideIn(stmt.body);
      hideIn(stmt.otherwise);
    }
  }

  void hide(Expr& expr) {
    for (Expr& operand : expr.operands) hide(operand);
    if (expr.kind != ExprKind::Integer && expr.kind != ExprKind::Real && expr.kind != ExprKind::MpiConstant) return;
    const auto use = std::ranges::lower_bound(uses_, expr.span.begin, {}, &Settings::Use::offset);
    if (use == uses_.end() || use->offset >= expr.span.end) return;
    const auto [entry, isNew] =
        variables_.try_emplace({use->name, expr.kind, expr.integer, expr.real}, function_.locals.size());
    const Expr variable{.kind = ExprKind::Local,
                        .fromMacro = expr.fromMacro,
                        .isImplicit = expr.isImplicit,
                        .span = expr.span,
                        .type = expr.type,
                        .integer = entry->second};
    if (isNew) define(use->name, variable, expr);
    expr = variable;
  }

  void define(Name name, const Expr& variable, const Expr& value) {
    function_.locals.push_back({.name = name, .type = value.type, .isImplicit = true});
    const Expr chosen{
        .kind = ExprKind::Sequence, .type = value.type, .name = Name(flow::buildSetting), .operands = {value}};
    Stmt stmt{.kind = ir::StmtKind::Declare,
              .isImplicit = true,
              .span = {function_.bodySpan.begin, function_.bodySpan.begin},
              .exprs = {variable, chosen}};
    if (isFortran(function_.language)) {
      stmt.kind = ir::StmtKind::Expression;
      stmt.exprs = {{.kind = ExprKind::Assign, .type = value.type, .operands = {variable, chosen}}};
    }
    preamble_.push_back(std::move(stmt));
  }

  ir::Function& function_;
  const std::vector<Settings::Use>& uses_;
  std::map<std::tuple<Name, ExprKind, int64_t, double>, int64_t> variables_;
  std::vector<Stmt> preamble_;
};

}  // namespace

Settings::Settings(const ir::Program& program, const Builds& builds) : program_(program) {
  std::multimap<std::string, std::string, std::less<>> users;
  std::vector<std::string> pending;
  for (const auto& [path, file] : builds.files()) {
    for (const auto* definitions : {&file->macros(), &file->constants()}) {
      for (const edit::Macro& definition : *definitions) {
        const bool ignoresCase = file->isFortran() && definitions == &file->constants();
        const std::string name = ignoresCase ? lowerCase(definition.name) : std::string(definition.name);
        if (builds.presenceOf(file->conditionsAt(definition.begin)) == edit::Presence::Sometimes)
          pending.push_back(name);
        for (const edit::Token& token : file->tokens(definition.begin, definition.end)) {
          if (!token.isWord()) continue;
          users.emplace(token.text, name);
          if (ignoresCase) users.emplace(lowerCase(token.text), name);
        }
      }
    }
  }
  while (!pending.empty()) {
    const auto [name, isNew] = names_.insert(std::move(pending.back()));
    pending.pop_back();
    for (auto [user, end] = users.equal_range(*name); isNew && user != end; ++user) pending.push_back(user->second);
  }
}

std::vector<Settings::Use> Settings::usesIn(const ir::Function& function) const {
  std::vector<Use> uses;
  const auto file = names_.empty() ? nullptr : directivesOf(program_, function);
  if (!file) return uses;
  for (const size_t start : file->scan().words(program_.locate(function).begin, program_.locate(function).end)) {
    const std::string_view word = file->scan().wordAt(start);
    auto name = names_.find(word);
    if (name == names_.end() && file->isFortran()) name = names_.find(lowerCase(word));
    if (name != names_.end()) uses.push_back({int32_t(start - program_.locate(function).begin), Name(*name)});
  }
  return uses;
}

void hideValues(ir::Function& function, const std::vector<Settings::Use>& uses) { Hider(function, uses).run(); }

}  // namespace mpils::rules
