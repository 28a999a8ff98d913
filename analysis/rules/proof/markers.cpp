#include "analysis/rules/proof/markers.h"

#include <algorithm>

#include "analysis/flow/outside.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::Stmt;
using ir::StmtKind;
using ir::TypeKind;
using Use = Mention::Use;

/// C and Fortran agree on it.
std::string keyOf(std::string_view name) {
  name.remove_prefix(name.find_last_of(":~") + 1);
  return lowerCase(name.substr(0, name.find_last_not_of('_') + 1));
}

bool isNumber(ir::Type type) { return type->kind >= TypeKind::Bool && type->kind <= TypeKind::Handle; }

Expr wrapped(ExprKind kind, ir::Type type, Expr operand) {
  return {.kind = kind, .isImplicit = true, .type = type, .operands = {std::move(operand)}};
}

Expr placeOfLocal(const ir::Function& function, size_t index) {
  const ir::Variable& variable = function.locals[index];
  Expr local{.kind = ExprKind::Local, .isImplicit = true, .type = variable.type, .integer = int64_t(index)};
  return variable.isReference ? wrapped(ExprKind::Deref, variable.type->element, std::move(local)) : local;
}

Stmt statementAt(int32_t offset, StmtKind kind, std::vector<Expr> exprs = {}) {
  return {.kind = kind, .isImplicit = true, .span = {offset, offset}, .exprs = std::move(exprs)};
}

/// Returns whether the offset is in the middle of a statement or of a header, which is then marked on all sides.
bool insertAt(std::vector<Stmt>& body, int32_t offset, const std::vector<Stmt>& code) {
  const auto put = [&](std::vector<Stmt>& into, size_t index) {
    into.insert(into.begin() + std::ptrdiff_t(index), code.begin(), code.end());
  };
  const auto isAround = [&](const Stmt& stmt) { return stmt.span.begin < offset && offset < stmt.span.end; };
  const auto around = std::find_if(body.rbegin(), body.rend(), isAround);
  if (around == body.rend()) {
    put(body, std::ranges::find_if(body, [&](const Stmt& stmt) { return stmt.span.begin >= offset; }) - body.begin());
    return false;
  }
  Stmt& stmt = *around;
  const size_t index = &stmt - body.data();
  if (stmt.kind == StmtKind::Switch) {
    const auto arm =
        std::find_if(stmt.body.rbegin(), stmt.body.rend(), [&](const Stmt& each) { return each.span.begin < offset; });
    if (arm != stmt.body.rend()) return insertAt(arm->body, offset, code);
  } else if (stmt.otherwiseSpan.end > 0 && offset >= stmt.otherwiseSpan.begin) {
    return insertAt(stmt.otherwise, offset, code);
  } else if (stmt.bodySpan.end > 0 && offset >= stmt.bodySpan.begin && offset <= stmt.bodySpan.end) {
    return insertAt(stmt.body, offset, code);
  } else if (stmt.kind != StmtKind::Expression && stmt.kind != StmtKind::Declare) {
    put(stmt.body, 0);
  }
  put(body, index + 1);
  put(body, index);
  return true;
}

}  // namespace

/// The statements that stand for one passage.
class Markers::Marker {
 public:
  Marker(const Markers& markers, const ir::Function& function, const Location& whole, const UnreadPassage& passage,
         bool exposesAll)
      : function_(function), exposesAll_(exposesAll || passage.reading.takesAddresses) {
    const int64_t begin = std::max(passage.extent.begin, whole.begin) - whole.begin;
    span_ = {int32_t(begin), int32_t(begin)};
    std::vector<std::pair<const Mention*, std::vector<Expr>>> named;
    for (const Mention& mention : passage.reading.mentions) {
      named.emplace_back(&mention, markers.placesNamed(function, mention));
      const bool isVariable = !named.back().second.empty();
      callsCode_ |=
          mention.isCalled && !(isVariable && isFortran(function.language)) && !mpi::findRoutine(mention.name);
      hasStrangers_ |= !isVariable && !mention.isMember && mention.use == Use::Any && !mpi::findRoutine(mention.name);
      namesMpi_ |= mpi::findRoutine(mention.name) != nullptr;
    }
    for (const auto& [mention, places] : named) {
      for (const Expr& place : places) add(place, *mention);
    }
    // A method names its object's members without saying so, and a replaced function does what it likes.
    const bool isReplaced = passage.extent.begin <= whole.begin;
    for (size_t index = 0; index < function.parameterCount; ++index) {
      const bool isObject = index == 0 && function.language == Language::Cxx && function.locals[0].name == "this";
      if (isReplaced || isObject)
        add(placeOfLocal(function, index), {.use = isReplaced || touchesGlobals() ? Use::Any : Use::Printed}, false);
    }
    hasStrangers_ |= isReplaced;
  }

  bool mayCall() const { return callsCode_ || namesMpi_; }

  std::vector<Stmt> statementsAt(int32_t offset) const {
    std::vector<Stmt> code{statementAt(offset, StmtKind::Expression, {call()})};
    if (!escapes_.empty())
      code.push_back(statementAt(offset, StmtKind::Expression, {{.kind = ExprKind::List, .operands = escapes_}}));
    return code;
  }

  /// What follows is then reached by ranks that aren't known, with values that aren't.
  std::vector<Stmt> jumpAt(int32_t offset) const {
    Stmt branch = statementAt(offset, StmtKind::If, {{.kind = ExprKind::Unknown}});
    branch.body = {statementAt(offset, StmtKind::Opaque), statementAt(offset, StmtKind::Expression, {call()}),
                   statementAt(offset, StmtKind::Return, {{.kind = ExprKind::Unknown}})};
    return {std::move(branch)};
  }

 private:
  bool touchesGlobals() const { return callsCode_ || hasStrangers_; }

  Expr call() const {
    return {.kind = touchesGlobals() ? ExprKind::Call : ExprKind::Unknown,
            .isImplicit = true,
            .span = span_,
            .name = Name(flow::unreadCode),
            .operands = operands_};
  }

  void add(const Expr& place, const Mention& mention, bool mayEscape = true) {
    const bool isRead =
        (mention.use == Use::Printed && !callsCode_) || (mention.use == Use::Operand && isNumber(place.type));
    const bool isPointer = place.type->kind == TypeKind::Pointer;
    Expr address = wrapped(ExprKind::AddressOf, ir::pointerTo(place.type), place);
    const bool isOneNumber =
        isNumber(place.type) || (mention.isSubscripted && isNumber(ir::innermostElement(place.type->element)) &&
                                 place.type->element->kind != TypeKind::Array);
    const bool handsOn = !isFortran(function_.language) && !isOneNumber;
    if (mayEscape && !isRead && (exposesAll_ || handsOn)) escapes_.push_back(isPointer ? place : address);
    address.isConstAddress = isRead || (isPointer && mention.isSubscripted);
    operands_.push_back(std::move(address));
    if (!isPointer) return;
    operands_.push_back(place);
    operands_.back().isConstAddress = isRead;
  }

  const ir::Function& function_;
  bool exposesAll_;
  ir::Span span_;
  bool callsCode_ = false;
  bool hasStrangers_ = false;  ///< It may change something that has no place in the IR.
  bool namesMpi_ = false;
  std::vector<Expr> operands_;
  std::vector<Expr> escapes_;
};

Markers::Markers(const ir::Program& program) {
  for (const auto& [name, global] : program.globals)
    globals_[global->displayName].push_back({.kind = ExprKind::Global, .type = global->type, .name = name});
  for (const ir::Function* function : program.functions) {
    functions_[keyOf(function->displayName.str())].push_back(function);
    if (!isFortran(function->language)) continue;
    ir::forEachExpr(function->body, [&](const Expr& expr) {
      if (expr.kind != ExprKind::Member || !expr.operands[0].name.str().starts_with('/')) return;
      std::vector<Expr>& known = globals_[expr.name];
      const auto isSame = [&](const Expr& other) {
        return other.integer == expr.integer && !other.operands.empty() &&
               other.operands[0].name == expr.operands[0].name;
      };
      if (std::ranges::none_of(known, isSame)) known.push_back(expr);
    });
  }
}

std::vector<Expr> Markers::placesNamed(const ir::Function& function, const Mention& mention) const {
  std::vector<Expr> places;
  if (mention.isMember) return places;
  for (size_t index = 0; index < function.locals.size(); ++index) {
    if (function.locals[index].name == mention.name) places.push_back(placeOfLocal(function, index));
  }
  const auto globals = globals_.find(Name(mention.name));
  // In C, a local's scope may be one block.
  if (globals != globals_.end() && (places.empty() || !isFortran(function.language)))
    places.insert(places.end(), globals->second.begin(), globals->second.end());
  return places;
}

std::span<const ir::Function* const> Markers::functionsNamed(std::string_view word) const {
  const auto found = functions_.find(keyOf(word));
  return found == functions_.end() ? std::span<const ir::Function* const>() : found->second;
}

bool Markers::mayCall(const ir::PlacedFunction& function, const UnreadPassage& passage) const {
  return Marker(*this, *function, function.location, passage, false).mayCall();
}

void Markers::mark(ir::Function& function, const Location& whole, std::span<const UnreadPassage> passages) const {
  const int32_t length = whole.end - whole.begin;
  const auto offsetOf = [&](uint32_t place) {
    return int32_t(std::clamp<int64_t>(int64_t{place} - whole.begin, 0, length));
  };
  for (const UnreadPassage& passage : passages) {
    const int32_t begin = offsetOf(passage.extent.begin), end = offsetOf(passage.extent.end);
    // Declarations, internal procedures and lambdas take effect elsewhere than where they stand.
    const bool isApart = begin > 0 && (end <= function.bodySpan.begin || begin >= function.bodySpan.end);
    const Marker marker(*this, function, whole, passage, isApart && begin >= function.bodySpan.end);
    const bool mayJump = passage.reading.mayJump && !isApart;
    bool isMidway = insertAt(function.body, begin, marker.statementsAt(begin));
    if (!passage.isInactive) isMidway |= insertAt(function.body, end, marker.statementsAt(end));
    if (isMidway && function.language == Language::Cxx)
      insertAt(function.body, begin, Marker(*this, function, whole, passage, true).statementsAt(begin));
    if (mayJump) insertAt(function.body, begin, marker.jumpAt(begin));
    if (!passage.reading.isWhole && !isApart) insertAt(function.body, 0, marker.jumpAt(0));
  }
}

}  // namespace mpils::rules
