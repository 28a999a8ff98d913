#include "analysis/frontend/fortran/io.h"

#include <algorithm>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/expressions.h"
#include "analysis/frontend/fortran/fold.h"
#include "analysis/frontend/fortran/storage.h"
#include "analysis/frontend/fortran/types.h"
#include "analysis/ir/walk.h"

namespace mpils::fortran {

using ir::Builtin;
using ir::Expr;
using ir::ExprKind;

namespace {

bool mentions(const Expr& expr, Name name) {
  bool found = false;
  ir::forEachExpr(expr, [&](const Expr& part) { found |= part.kind == ExprKind::Identifier && part.name == name; });
  return found;
}

/// Turns the subscripts that an implied DO runs through into sections.
void widen(Environment& environment, Expr& item, const Expr& loop, bool toWholeArray) {
  if (item.kind != ExprKind::Apply && item.kind != ExprKind::Member) return;
  const Name variable = loop.operands[0].name;
  Expr& base = item.operands[0];
  widen(environment, base, loop, toWholeArray);
  const Symbol* symbol = base.kind == ExprKind::Identifier ? environment.find(base.name) : nullptr;
  const bool isFunction =
      base.kind == ExprKind::Identifier && !toWholeArray && (!symbol || symbol->declaration.dimensions.empty());
  if (item.kind == ExprKind::Member || isFunction) return;
  if (toWholeArray) {
    item = Expr(std::move(base));
    return;
  }
  for (Expr& subscript : std::span(item.operands).subspan(1)) {
    if (!mentions(subscript, variable)) continue;
    subscript = subscript.kind == ExprKind::Identifier
                    ? node(ExprKind::Section, loop.operands[1], loop.operands[2], loop.operands[3])
                    : section(absent(), absent());
  }
}

/// Unresolved, and with implied DOs taken apart.
std::vector<Expr> itemsOf(Environment& environment, std::span<const Expr> list, bool isInput) {
  std::vector<Expr> items;
  for (const Expr& item : list) {
    if (item.kind == ExprKind::Keyword) continue;
    if (item.kind != ExprKind::Sequence) {
      items.push_back(item);
      continue;
    }
    for (Expr& inner : itemsOf(environment, std::span(item.operands).subspan(impliedDoItems), isInput)) {
      widen(environment, inner, item, isInput);
      modifyExprs(inner, [&](Expr& part) {
        if (part.kind == ExprKind::Identifier && part.name == item.operands[0].name) part = item.operands[1];
      });
      items.push_back(std::move(inner));
    }
  }
  return items;
}

/// The variables of a NAMELIST group, or else the format if it is a value.
void addFormat(Environment& environment, const Expr& format, bool isInput, std::vector<Expr>& operands) {
  const Symbol* group = format.kind == ExprKind::Identifier ? environment.find(format.name) : nullptr;
  if (!group || !group->namelist) return;
  for (const NameGroup& part : group->owner->scope().namelists) {
    for (const Name name : part.name == group->name() ? std::span(part.members) : std::span<const Name>()) {
      Symbol& member = group->owner->variable(name);
      if (!member.isData() || member.has(Parameter)) continue;
      Expr place = placeOf(environment, member, format.span);
      place.fromMacro = true;
      operands.push_back(isInput ? addressOf(std::move(place)) : std::move(place));
    }
  }
}

bool isStandardUnit(const Expr& unit, bool isInput) {
  const auto number = integerValue(unit);
  return isInput ? number == 5 : number == 6 || number == 0;
}

}  // namespace

const Expr* specifier(const Expr& statement, std::string_view name) {
  for (const Expr& operand : statement.operands) {
    if (operand.kind == ExprKind::Keyword && operand.name == name) return operand.operands.data();
  }
  return nullptr;
}

void lowerTransfer(Environment& environment, const Expr& source, std::vector<ir::Stmt>& out) {
  const auto given = [&](std::string_view name) {
    const Expr* value = specifier(source, name);
    return value ? lower(environment, *value) : absent();
  };
  const bool isInput = source.builtin == Builtin::Input;
  const bool isOutput = source.builtin == Builtin::Output;
  Expr call = builtin(source.builtin, source.name.str(), {});
  Expr unit = given("unit");
  if (source.builtin == Builtin::FileControl) {
    call.operands.push_back(given("file"));
  } else if (ir::innermostElement(unit.type)->kind == ir::TypeKind::Character) {
    unit = addressOf(std::move(unit));
    unit.isConstAddress = isInput;
    if (isOutput) call.builtin = Builtin::Format;
  } else if (isStandardUnit(unit, isInput)) {
    unit = absent();
  }
  call.operands.push_back(std::move(unit));
  if (const Expr* format = specifier(source, "fmt")) addFormat(environment, *format, isInput, call.operands);
  for (const Expr& item : itemsOf(environment, source.operands, isInput)) {
    call.operands.push_back(isInput ? addressOf(lowerTarget(environment, item)) : lower(environment, item));
  }

  std::vector<ir::Stmt> results;
  for (const Expr& option : source.operands) {
    const bool isStatus = option.name == "iostat";
    if (option.kind != ExprKind::Keyword || !(isStatus || option.name == "out" || option.name == "newunit")) continue;
    Expr place = lowerTarget(environment, option.operands[0]);
    if (source.builtin == Builtin::FileControl) {
      call.operands.push_back(addressOf(std::move(place)));
    } else {
      Expr value = isOutput && isStatus ? integer(0, place.type) : Expr{.span = place.span, .type = place.type};
      results.push_back(implicitStatement(assign(std::move(place), std::move(value))));
    }
  }
  out.push_back(statement(std::move(call)));
  std::ranges::move(results, std::back_inserter(out));
}

}  // namespace mpils::fortran
