#include "analysis/parallelize/syntax.h"

#include <algorithm>
#include <set>

#include "analysis/edit/scan.h"
#include "analysis/flow/library.h"
#include "analysis/ir/walk.h"

namespace mpils::parallelize {
namespace {

using ir::Builtin;
using ir::Expr;
using ir::ExprKind;

bool hasWork(const ir::Program& program, const ir::Function& function, std::set<const ir::Function*>& seen) {
  if (!seen.insert(&function).second) return false;
  bool found = false;
  ir::forEachStmt(function.body,
                  [&](const ir::Stmt& stmt) { found |= ir::isLoop(stmt) || stmt.kind == ir::StmtKind::Goto; });
  ir::forEachExpr(function.body, [&](const Expr& expr) {
    const ir::Function* callee = expr.kind == ExprKind::Call ? program.function(expr.name) : nullptr;
    found = found || expr.builtin == Builtin::CopyMemory || expr.builtin == Builtin::SetMemory ||
            (expr.kind == ExprKind::Assign && expr.operands[0].type->rank > 0) || wholeFoldOf(expr) != ir::Op::None ||
            (callee && hasWork(program, *callee, seen));
  });
  return found;
}

/// Visits the operands that are evaluated whenever `expr` is.
template <class Visit>
void forEachCertainOperand(const Expr& expr, Visit&& visit) {
  const bool branches = expr.kind == ExprKind::Conditional || expr.kind == ExprKind::Sequence ||
                        (expr.kind == ExprKind::Binary && (expr.op == ir::Op::And || expr.op == ir::Op::Or));
  if (expr.kind == ExprKind::Unknown || flow::isInquiry(expr)) return;
  for (const Expr& operand : expr.operands) {
    visit(operand);
    if (branches) return;
  }
}

void collectCalls(const Expr& expr, std::vector<const Expr*>& calls) {
  forEachCertainOperand(expr, [&](const Expr& operand) { collectCalls(operand, calls); });
  if (expr.kind == ExprKind::Call) calls.push_back(&expr);
}

bool isNoticeable(const flow::Facts& facts, const ir::Function& callee) {
  const flow::Effects& summary = facts.summaryOf(callee);
  return parallelize::hasWork(facts.program(), callee) || !summary.writes.empty() || summary.does != flow::Behaviour();
}

void collectLifted(const flow::Facts& facts, const Expr& expr, std::vector<const Expr*>& calls) {
  const ir::Function* callee = expr.kind == ExprKind::Call ? facts.program().function(expr.name) : nullptr;
  const ir::TypeKind kind = expr.type->kind;
  const bool isNumber = kind == ir::TypeKind::Real || kind == ir::TypeKind::Signed || kind == ir::TypeKind::Unsigned;
  const bool isWanted = callee ? isNoticeable(facts, *callee) : flow::isGenerator(expr);
  if (isWanted && isNumber && !expr.fromMacro) return calls.push_back(&expr);
  forEachCertainOperand(expr, [&](const Expr& operand) { collectLifted(facts, operand, calls); });
}

}  // namespace

bool hasWork(const ir::Program& program, const ir::Function& function) {
  std::set<const ir::Function*> seen;
  return hasWork(program, function, seen);
}

std::vector<const Expr*> certainCalls(const Expr& expr) {
  std::vector<const Expr*> calls;
  collectCalls(expr, calls);
  return calls;
}

bool isForRoot(const Expr& expr, Language language) {
  if (expr.builtin == Builtin::Input) return !flow::readsText(expr);
  if (expr.builtin == Builtin::Varying) return expr.name == "system" || expr.name == "execute_command_line";
  if (expr.builtin != Builtin::FileControl) return expr.builtin == Builtin::Output;
  return isFortran(language) || !(expr.name == "fopen" || expr.name == "fopen64" || expr.name == "fclose" ||
                                  expr.name == "fflush" || expr.name == "setbuf" || expr.name == "setvbuf");
}

bool mustLiftCalls(const ir::Function& function, const ir::Stmt& stmt) {
  if (stmt.kind == ir::StmtKind::Return) return function.isMain;
  bool found = false;
  for (const Expr& root : stmt.exprs) {
    ir::forEachExpr(
        root, [&](const Expr& expr) { found |= isForRoot(expr, function.language) || expr.builtin == Builtin::Exit; });
  }
  return found;
}

std::vector<const Expr*> callsToLift(const flow::Facts& facts, const ir::Function& function, const ir::Stmt& stmt) {
  std::vector<const Expr*> calls;
  const bool isSimple = stmt.kind == ir::StmtKind::Expression || stmt.kind == ir::StmtKind::Return;
  if (isSimple && !stmt.exprs.empty() && !stmt.fromMacro && mustLiftCalls(function, stmt) &&
      !hasImpliedDo(facts.program(), function, stmt.span))
    collectLifted(facts, stmt.exprs.front(), calls);
  return calls;
}

bool hasImpliedDo(const ir::Program& program, const ir::Function& function, ir::Span span) {
  if (!isFortran(function.language)) return false;
  const std::string_view text = ir::textOf(program, function, span);
  const edit::Scan scan(text, Language::FortranFree, true);
  // Only the control list of a READ or WRITE has keywords before the first closing parenthesis.
  const size_t items = lowerCase(scan.wordAt(0)) == "write" ? text.find(')') : 0;
  for (size_t at = items; at < text.size(); ++at) {
    if (text[at] == '=' && (scan.at(at) == edit::ByteClass::Code || function.language == Language::FortranFixed) &&
        scan.at(at) != edit::ByteClass::String)
      return true;
  }
  return false;
}

ir::Op wholeFoldOf(const Expr& expr) {
  if (expr.builtin != Builtin::Pure || expr.type->kind == ir::TypeKind::Array || expr.operands.empty() ||
      expr.operands[0].type->rank == 0)
    return ir::Op::None;
  const bool isNumber = expr.type->kind == ir::TypeKind::Real || expr.type->kind == ir::TypeKind::Signed;
  return !isNumber ? ir::Op::None : expr.name == "norm2" ? ir::Op::Add : flow::foldOf(expr);
}

std::optional<ir::Span> subscriptSpan(const ir::Program& program, ir::Site site, size_t position) {
  const Language language = site.function->language;
  const std::string_view file = program.source(program.locate(*site.function).path)->bytes();
  const edit::Scan scan(file, language, language == Language::FortranFixed && edit::usesWideFixedForm(file));
  const Location place = program.locate(site);
  std::vector<size_t> separators;
  int depth = 0;
  // The expression may itself stand in parentheses.
  size_t begin = place.begin;
  while (begin < place.end && file[begin] == '(') begin = scan.codeFrom(begin + 1);
  for (size_t at = begin; at < place.end && depth >= 0; ++at) {
    const char letter = scan.at(at) == edit::ByteClass::Code ? file[at] : ' ';
    if (letter == '(' && depth == 0) separators.clear();
    depth -= letter == ')' || letter == ']';
    if ((depth == 0 && (letter == '(' || letter == ')')) || (depth == 1 && letter == ',')) separators.push_back(at);
    depth += letter == '(' || letter == '[';
  }
  if (position + 1 >= separators.size()) return std::nullopt;
  const size_t origin = program.locate(*site.function).begin;
  return ir::Span{int32_t(scan.codeFrom(separators[position] + 1) - origin),
                  int32_t(scan.codeEndBefore(separators[position + 1]) - origin)};
}

bool holdsPointers(const ir::Program& program, ir::Type type) {
  const ir::Type element = ir::innermostElement(type);
  const ir::Record* record = element->kind == TypeKind::Record ? program.record(element->name) : nullptr;
  if (!record) return element->kind == TypeKind::Pointer;
  return std::ranges::any_of(record->fields,
                             [&](const ir::Field& field) { return holdsPointers(program, field.type); });
}

bool isForBlock(const ir::Stmt& stmt) {
  return stmt.kind == ir::StmtKind::Block && !stmt.body.empty() && ir::isLoop(stmt.body.back()) &&
         stmt.body.back().span == stmt.span;
}

}  // namespace mpils::parallelize
