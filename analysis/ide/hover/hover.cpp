#include "analysis/ide/hover/hover.h"

#include <algorithm>
#include <cctype>

#include "analysis/base/markdown.h"
#include "analysis/ide/features/wrappers.h"
#include "analysis/ide/hover/parts.h"
#include "analysis/ir/walk.h"

namespace mpils::hover {

using ir::Expr;
using ir::ExprKind;
using ir::Span;

namespace {

bool isNameLetter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_'; }

/// The part of an expression's text that names it: a call's routine, a variable, the last field of a path.
Span nameSpanOf(const ir::Program& program, ir::Site site) {
  const Expr& expr = *site.expr;
  const std::string_view text = ir::textOf(program, *site.function, expr.span);
  if (expr.kind == ExprKind::MpiCall) {
    return {expr.span.begin, expr.span.begin + int32_t(std::ranges::find_if_not(text, isNameLetter) - text.begin())};
  }
  if (expr.kind == ExprKind::Call) return features::calleeSpanOf(program, site);
  const bool isVariable =
      expr.kind == ExprKind::Local || expr.kind == ExprKind::Global || expr.kind == ExprKind::Member;
  if (!isVariable || expr.fromMacro) return {};
  return {expr.span.end - int32_t(std::find_if_not(text.rbegin(), text.rend(), isNameLetter) - text.rbegin()),
          expr.span.end};
}

std::optional<Hover> hoverIn(const rules::Context& context, const ir::Function& function, int32_t offset) {
  ir::Site found;
  Span name;
  // Parents come first, and one whose name ends where its operand's does is the one that was written.
  ir::forEachExpr(function.body, [&](const Expr& expr) {
    if (found || offset < expr.span.begin || offset >= expr.span.end) return;
    name = nameSpanOf(context.program, {&function, &expr});
    if (name.begin <= offset && offset < name.end) found = {&function, &expr};
  });
  if (!found) return std::nullopt;
  std::string markdown = found.expr->kind == ExprKind::MpiCall ? describeCall(context, found)
                         : found.expr->kind == ExprKind::Call  ? describeWrapperCall(context, found)
                                                               : describeVariable(context, found);
  if (markdown.empty()) return std::nullopt;
  return Hover{std::move(markdown), context.program.locate(function, name)};
}

}  // namespace

std::string lineOf(const rules::Context& context, ir::Site site, ir::Site reader) {
  return markdown::escape(
      ir::describeLine(context.program, context.program.locate(site), context.program.locate(reader).path));
}

std::string codeOf(const rules::Context& context, ir::Site site) {
  return markdown::code(ir::textOf(context.program, *site.function, site.expr->span));
}

std::string callAt(const rules::Context& context, ir::Site call, ir::Site reader) {
  return markdown::code(ir::routineOf(*call.expr)->name) + " on " + lineOf(context, call, reader);
}

std::optional<Hover> hoverAt(const rules::Context& context, Name path, uint32_t offset) {
  // Internal procedures, lambdas and the instances of a template share text, so several may hold the offset.
  for (const ir::Function* function : context.program.functions) {
    if (context.program.locate(*function).path != path || !context.program.locate(*function).contains(offset)) continue;
    if (auto hover = hoverIn(context, *function, offset - context.program.locate(*function).begin)) return hover;
  }
  return std::nullopt;
}

}  // namespace mpils::hover
