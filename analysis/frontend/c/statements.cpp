// Statements, and the gaps between them where Clang dropped what it couldn't parse.
#include <clang/Basic/CharInfo.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/frontend/c/body_lowering.h"
#include "analysis/ir/walk.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

namespace {

/// The statement that ends `stmt`, whose semicolon is also that of `stmt`.
const Stmt* trailingStatement(const Stmt& stmt) {
  if (const auto* branch = dyn_cast<IfStmt>(&stmt)) return branch->getElse() ? branch->getElse() : branch->getThen();
  if (const auto* loop = dyn_cast<ForStmt>(&stmt)) return loop->getBody();
  if (const auto* loop = dyn_cast<WhileStmt>(&stmt)) return loop->getBody();
  if (const auto* loop = dyn_cast<CXXForRangeStmt>(&stmt)) return loop->getBody();
  if (const auto* choice = dyn_cast<SwitchStmt>(&stmt)) return choice->getBody();
  if (const auto* label = dyn_cast<SwitchCase>(&stmt)) return label->getSubStmt();
  if (const auto* label = dyn_cast<LabelStmt>(&stmt)) return label->getSubStmt();
  if (const auto* attributed = dyn_cast<AttributedStmt>(&stmt)) return attributed->getSubStmt();
  return nullptr;
}

/// Looks through what macros such as assert wrap around statements.
const Expr& withoutWrapping(const Expr& expr) {
  const Expr* bare = expr.IgnoreParens();
  if (const auto* full = dyn_cast<FullExpr>(bare)) return withoutWrapping(*full->getSubExpr());
  const auto* cast = dyn_cast<CastExpr>(bare);
  return cast && cast->getCastKind() == CK_ToVoid ? withoutWrapping(*cast->getSubExpr()) : *bare;
}

bool holdsStatements(const Expr& expr) {
  const Expr& bare = withoutWrapping(expr);
  const auto* comma = dyn_cast<BinaryOperator>(&bare);
  if (comma && comma->isCommaOp()) return holdsStatements(*comma->getRHS());
  return isa<StmtExpr>(bare) || (isa<ConditionalOperator>(bare) && bare.getType()->isVoidType());
}

}  // namespace

BodyLowering::Position BodyLowering::positionOf(const Stmt& stmt) {
  const auto* call = dyn_cast<CallExpr>(&stmt);
  const auto* expr = dyn_cast<Expr>(&stmt);
  Position position = positionOf(stmt.getSourceRange(), call   ? call->getRParenLoc()
                                                        : expr ? expr->getExprLoc()
                                                               : stmt.getBeginLoc());
  // A statement in a macro's argument may be run twice or not at all, and has no semicolon of its own.
  position.fromMacro |= stmt.getBeginLoc().isMacroID() && stmt.getEndLoc().isMacroID();
  const Stmt* last = &stmt;
  while (const Stmt* next = trailingStatement(*last)) last = next;
  const size_t end = place_.begin + position.span.end;
  const bool isClosed = isa<CompoundStmt, CXXTryStmt>(last) && !last->getEndLoc().isMacroID();
  if (isClosed || end == 0 || end > text_.size() || text_[end - 1] == ';') return position;
  const size_t next = skipBlanks(text_, end);
  if (next < place_.end && text_[next] == ';') position.span.end += next + 1 - end;
  return position;
}

ir::Span BodyLowering::interiorOf(const Stmt& body) {
  const Position whole = positionOf(body);
  const bool hasBraces = isa<CompoundStmt>(body) && !whole.fromMacro && whole.span.end - whole.span.begin >= 2;
  if (!hasBraces) return whole.span;
  const bool isClosed = text_[place_.begin + whole.span.end - 1] == '}';
  return {whole.span.begin + 1, whole.span.end - (isClosed ? 1 : 0)};
}

void BodyLowering::lower(const Stmt& stmt, Stmts& out) {
  const llvm::SaveAndRestore deeper(depth_, depth_ + 1);
  const llvm::SaveAndRestore moved(here_, positionOf(stmt));
  deepest_ = std::max(deepest_, depth_);
  if (depth_ > maxSourceNesting) {
    function_.hasErrors = true;
    out.push_back(statement(ir::StmtKind::Opaque));
    return;
  }
  const llvm::SaveAndRestore inside(isInStatement_, true);
  auto outer = std::exchange(cleanups_, {});
  const size_t before = out.size();
  dispatch(stmt, out);
  if (!cleanups_.empty()) endTemporaries(before, out);
  cleanups_ = std::move(outer);
  if (out.size() == before + 1 && out.back().span == here_.span) out.back().isImplicit = false;
}

void BodyLowering::dispatch(const Stmt& stmt, Stmts& out) {
  using enum ir::StmtKind;
  if (const auto* expr = dyn_cast<Expr>(&stmt)) return lowerEffects(*expr, out);
  if (const auto* branch = dyn_cast<IfStmt>(&stmt)) {
    addScoped(
        {branch->getInit(), branch->getConditionVariableDeclStmt()}, [&](Stmts& rest) { lowerIf(*branch, rest); }, out);
  } else if (const auto* declarations = dyn_cast<DeclStmt>(&stmt)) {
    for (const Decl* declaration : declarations->decls()) {
      if (const auto* variable = dyn_cast<VarDecl>(declaration)) lowerDeclaration(*variable, out);
    }
  } else if (const auto* attempt = dyn_cast<CXXTryStmt>(&stmt)) {
    lowerTry(*attempt, out);
  } else if (isa<CompoundStmt>(stmt)) {
    ir::Stmt block = statement(Block);
    setBody(block, &stmt);
    out.push_back(std::move(block));
  } else if (const auto* loop = dyn_cast<ForStmt>(&stmt)) {
    ir::Stmt block = statement(Block);
    block.bodyIsBare = true;
    block.bodySpan = here_.span;
    if (loop->getInit()) lower(*loop->getInit(), block.body);
    for (ir::Stmt& initial : block.body) initial.isImplicit = true;
    block.body.push_back(lowerLoop(While, lowerCondition(loop->getConditionVariable(), loop->getCond()), loop->getInc(),
                                   loop->getBody()));
    out.push_back(std::move(block));
  } else if (const auto* loop = dyn_cast<WhileStmt>(&stmt)) {
    out.push_back(
        lowerLoop(While, lowerCondition(loop->getConditionVariable(), loop->getCond()), nullptr, loop->getBody()));
  } else if (const auto* loop = dyn_cast<DoStmt>(&stmt)) {
    out.push_back(lowerLoop(DoWhile, lower(*loop->getCond()), nullptr, loop->getBody()));
  } else if (const auto* loop = dyn_cast<CXXForRangeStmt>(&stmt)) {
    lowerRangeFor(*loop, out);
  } else if (const auto* choice = dyn_cast<SwitchStmt>(&stmt)) {
    addScoped(
        {choice->getInit(), choice->getConditionVariableDeclStmt()}, [&](Stmts& rest) { lowerSwitch(*choice, rest); },
        out);
  } else if (const auto* label = dyn_cast<SwitchCase>(&stmt)) {
    if (!directCases_.contains(label) && strayCases_) {
      const std::string name = "#case" + std::to_string(here_.span.begin) + "." + std::to_string(strayCases_->size());
      strayCases_->push_back(caseOf(*label));
      strayCases_->back().body.push_back(jump(Goto, name));
      out.push_back(jump(Label, name));
    }
    lower(*label->getSubStmt(), out);
  } else if (const auto* label = dyn_cast<LabelStmt>(&stmt)) {
    out.push_back(jump(Label, label->getName()));
    out.back().span = positionOf(label->getIdentLoc(), {}).span;
    lower(*label->getSubStmt(), out);
  } else if (const auto* leap = dyn_cast<GotoStmt>(&stmt)) {
    function_.hasErrors |= !leap->getLabel()->getStmt();
    out.push_back(leap->getLabel()->getStmt() ? jump(Goto, leap->getLabel()->getName()) : statement(Opaque));
  } else if (const auto* exit = dyn_cast<ReturnStmt>(&stmt)) {
    lowerReturn(*exit, out);
  } else if (const auto* attributed = dyn_cast<AttributedStmt>(&stmt)) {
    lower(*attributed->getSubStmt(), out);
  } else if (isa<BreakStmt, ContinueStmt>(stmt)) {
    out.push_back(statement(isa<BreakStmt>(stmt) ? Break : Continue));
  } else if (const auto* assembly = dyn_cast<AsmStmt>(&stmt)) {
    Exprs written;
    for (const Expr* output : assembly->outputs()) written.push_back(address(*output));
    out.push_back(statement(Expression, listOf(unknown(unit_.voidType, std::move(written), Name("asm")))));
  } else if (!isa<NullStmt>(stmt)) {
    out.push_back(statement(Opaque));
  }
}

ir::Stmt BodyLowering::jump(ir::StmtKind kind, StringRef label) const {
  ir::Stmt result = statement(kind);
  result.label = Name(label);
  return result;
}

void BodyLowering::lowerBody(const Stmt* body, Stmts& out) {
  if (const auto* compound = dyn_cast_or_null<CompoundStmt>(body)) {
    lowerCompound(*compound, [&](const Stmt*) -> Stmts& { return out; });
  } else if (body) {
    lower(*body, out);
    // Clang leaves an empty statement in place of a bare body that it dropped.
    const ir::Span span = positionOf(*body).span;
    const bool isDropped = isa<NullStmt>(body) && !text_.substr(place_.begin + span.begin).starts_with(";");
    if (isDropped) addLostCode({span.begin, std::max(span.end, here_.span.end)}, out);
  }
}

void BodyLowering::setBody(ir::Stmt& parent, const Stmt* body) {
  if (!body) return;
  parent.bodyIsBare = !isa<CompoundStmt>(body) || body->getBeginLoc().isMacroID();
  parent.bodySpan = interiorOf(*body);
  lowerBody(body, parent.body);
}

/// `sink` is told of each child before it is lowered, or given null for lost code, and says where to put it.
void BodyLowering::lowerCompound(const CompoundStmt& compound, llvm::function_ref<Stmts&(const Stmt*)> sink) {
  const ir::Span interior = errors_.empty() ? ir::Span() : interiorOf(compound);
  int32_t reached = interior.begin;
  for (const Stmt* child : compound.body()) {
    if (!errors_.empty()) {
      const ir::Span span = positionOf(*child).span;
      addLostCode({reached, span.begin}, sink(nullptr));
      reached = std::max(reached, span.end);
    }
    lower(*child, sink(child));
  }
  if (!errors_.empty()) addLostCode({reached, interior.end}, sink(nullptr));
}

void BodyLowering::addLostCode(ir::Span gap, Stmts& out) {
  if (llvm::none_of(errors_, [&](ir::Span error) { return gap.begin <= error.begin && error.begin < gap.end; })) return;
  const size_t base = place_.begin;
  gap.begin = skipBlanks(text_, base + gap.begin) - base;
  const StringRef lost = text_.slice(base + gap.begin, base + gap.end).rtrim();
  if (lost.empty()) return;
  const llvm::SaveAndRestore moved(here_, Position{{gap.begin, gap.begin + int32_t(lost.size())}, false});
  llvm::DenseSet<StringRef> words;
  for (StringRef rest = lost; !rest.empty();) {
    const StringRef word = rest.take_while([](char c) { return isAsciiIdentifierContinue(c); });
    if (!word.empty()) words.insert(word);
    rest = rest.drop_front(std::max<size_t>(word.size(), 1));
  }
  Exprs written;
  for (const auto [position, variable] : llvm::enumerate(function_.locals)) {
    if (variable.name.empty() || !words.contains(variable.name.str())) continue;
    written.push_back(variable.isReference ? deref(local(position)) : local(position));
  }
  function_.hasErrors = true;
  out.push_back(statement(ir::StmtKind::Opaque, std::move(written)));
}

void BodyLowering::lowerEffects(const Expr& expr, Stmts& out) {
  const Expr& bare = withoutWrapping(expr);
  if (const auto* thrown = dyn_cast<CXXThrowExpr>(&bare); thrown && lowerCaughtThrow(*thrown, out)) return;
  if (!holdsStatements(expr)) {
    ir::Expr effect = lower(bare);
    if (effect.kind == Kind::Integer || effect.kind == Kind::Absent) return;
    if (effect.kind == Kind::Deref && effect.isImplicit) effect = ir::Expr(std::move(effect.operands.front()));
    // An object that is made and not named dies at once.
    if (bare.isPRValue() && needsDestruction(bare.getType())) {
      const ir::Expr object = temporary(effect.type);
      effect = sequence(listOf(buildAt(object, std::move(effect)), destroy(object, bare.getType()).value_or(object)));
    }
    out.push_back(statement(ir::StmtKind::Expression, listOf(std::move(effect))));
  } else if (const auto* block = dyn_cast<StmtExpr>(&bare)) {
    ir::Stmt scope = statement(ir::StmtKind::Block);
    lowerBody(block->getSubStmt(), scope.body);
    scope.bodyIsBare = true;
    out.push_back(std::move(scope));
  } else if (const auto* choice = dyn_cast<ConditionalOperator>(&bare)) {
    ir::Stmt branch = statement(ir::StmtKind::If, listOf(lower(*choice->getCond())));
    branch.bodyIsBare = branch.otherwiseIsBare = true;
    lowerEffects(*choice->getTrueExpr(), branch.body);
    lowerEffects(*choice->getFalseExpr(), branch.otherwise);
    out.push_back(std::move(branch));
  } else {
    lowerEffects(*cast<BinaryOperator>(bare).getLHS(), out);
    lowerEffects(*cast<BinaryOperator>(bare).getRHS(), out);
  }
}

ir::Expr BodyLowering::lowerStatementExpression(const StmtExpr& expr) {
  const ir::Type type = lower(expr.getType());
  if (isGlobalInitialiser_) return unknown(type);
  const CompoundStmt& block = *expr.getSubStmt();
  const auto* result = block.body_empty() ? nullptr : dyn_cast<Expr>(block.body_back());
  Stmts body;
  for (const Stmt* stmt : block.body()) {
    if (stmt != result) lower(*stmt, body);
  }
  if (result) body.push_back(statement(ir::StmtKind::Expression, listOf(lower(*result))));
  Exprs written;
  ir::forEachExpr(body, [&](const ir::Expr& each) {
    if (each.kind == Kind::MpiCall || each.kind == Kind::Call || each.kind == Kind::Assign ||
        each.kind == Kind::PostAssign) {
      written.push_back(each);
    }
  });
  if (MaybeExpr flat = asExpression(std::move(body))) return std::move(*flat);
  // It loops or jumps, so all that is kept is what it may touch.
  Exprs operands;
  for (ir::Expr& each : written) {
    if (each.kind == Kind::MpiCall) {
      unit_.result.hiddenCalls.push_back(
          {.routine = mpi::RoutineId(each.integer), .location = ir::locate(place_, each.span)});
    }
    if (each.kind == Kind::Call) operands.push_back(node(Kind::FunctionRef, {}, {}, each.name));
    if (each.kind == Kind::Assign || each.kind == Kind::PostAssign)
      each.operands = listOf(addressOf(each.operands.front()));
    for (ir::Expr& operand : each.operands) {
      if (operand.type->kind == ir::TypeKind::Pointer && !hasEffects(operand)) operands.push_back(std::move(operand));
    }
  }
  return unknown(type, std::move(operands));
}

MaybeExpr BodyLowering::asExpression(Stmts body) {
  Exprs steps;
  bool isFlat = true;
  for (ir::Stmt& stmt : body) {
    if (stmt.kind == ir::StmtKind::Expression) {
      steps.push_back(std::move(stmt.exprs.front()));
    } else if (stmt.kind == ir::StmtKind::Declare) {
      temporaries_.push_back(stmt.exprs.front().integer);
      const bool hasValue = stmt.exprs.size() > 1 && stmt.exprs[1].kind != Kind::Absent;
      if (hasValue) steps.push_back(assign(std::move(stmt.exprs[0]), std::move(stmt.exprs[1])));
    } else {
      MaybeExpr then = asExpression(std::move(stmt.body));
      MaybeExpr otherwise = asExpression(std::move(stmt.otherwise));
      isFlat &= then && otherwise && (stmt.kind == ir::StmtKind::If || stmt.kind == ir::StmtKind::Block);
      if (!isFlat) continue;
      steps.push_back(stmt.kind == ir::StmtKind::Block
                          ? std::move(*then)
                          : node(Kind::Conditional, unit_.voidType,
                                 listOf(std::move(stmt.exprs.front()), std::move(*then), std::move(*otherwise))));
    }
  }
  return isFlat ? MaybeExpr(sequence(std::move(steps))) : std::nullopt;
}

void BodyLowering::lowerDeclaration(const VarDecl& variable, Stmts& out) {
  if (variable.isStaticLocal()) return lowerStaticLocal(variable, out);
  if (!variable.hasLocalStorage()) return;
  const QualType type = variable.getType();
  const size_t position = addLocal(variable);
  for (QualType level = type; type->isVariablyModifiedType() && level->isArrayType();) {
    const ArrayType* array = context_.getAsArrayType(level);
    const auto* varying = dyn_cast<VariableArrayType>(array);
    const auto* fixed = dyn_cast<ConstantArrayType>(array);
    const ir::Type wide = lower(context_.LongTy);
    ir::Expr count = varying && varying->getSizeExpr() ? lower(*varying->getSizeExpr())
                     : fixed                           ? integer(fixed->getSExtSize(), wide)
                                                       : unknown(wide);
    ir::Expr last = binary(ir::Op::Subtract, wide, convert(std::move(count), wide), integer(1, wide));
    function_.locals[position].dimensions.push_back(
        node(Kind::Section, {}, listOf(integer(0, wide), std::move(last), absent())));
    level = array->getElementType();
  }
  ir::Expr name = local(position);
  if (!function_.locals[position].isImplicit) name.span = function_.locals[position].span;
  name.isImplicit = function_.locals[position].isImplicit;
  Exprs exprs = listOf(name);
  ir::Expr value = variable.getInit()         ? initialiser(*variable.getInit(), type)
                   : variable.isInvalidDecl() ? unknown({})
                                              : absent();
  // Compilers build the object that a function returns in the caller's memory, and never destroy it here.
  MaybeExpr destructor =
      variable.isNRVOVariable() || variable.isInvalidDecl() ? std::nullopt : destroy(local(position), type);
  const Expr* bound = type->isReferenceType() && variable.getInit() ? variable.getInit() : nullptr;
  if (const auto* full = dyn_cast_or_null<FullExpr>(bound)) bound = full->getSubExpr();
  // A reference keeps a temporary alive, and ends it.
  if (isa_and_nonnull<MaterializeTemporaryExpr>(bound)) destructor = destroy(deref(local(position)), bound->getType());
  if (value.kind != Kind::Absent || destructor) exprs.push_back(std::move(value));
  if (destructor) exprs.push_back(std::move(*destructor));
  out.push_back(statement(ir::StmtKind::Declare, std::move(exprs)));
  if (const auto* decomposition = dyn_cast<DecompositionDecl>(&variable)) {
    for (const BindingDecl* binding : decomposition->bindings()) {
      if (binding->getHoldingVar()) lowerDeclaration(*binding->getHoldingVar(), out);
    }
  }
}

void BodyLowering::lowerStaticLocal(const VarDecl& variable, Stmts& out) {
  const Name name = unit_.use(variable);
  if (!unit_.isCxx || !variable.getInit() || variable.hasConstantInitialization()) return;
  const ir::Expr guard = node(Kind::Global, unit_.boolType, {}, Name(name.str() + "#guard"));
  if (unit_.claim(guard.name)) {
    unit_.result.unit.globals.push_back(
        {.name = guard.name, .type = guard.type, .location = ir::locate(place_, here_.span)});
  }
  ir::Expr value = initialiser(*variable.getInit(), variable.getType());
  if (value.kind == Kind::Absent) return;
  ir::Stmt first =
      statement(ir::StmtKind::If, listOf(binary(ir::Op::Equal, unit_.boolType, guard, zero(unit_.boolType))));
  first.bodyIsBare = true;
  ir::Expr storage = node(Kind::Global, lower(variable.getType()), {}, name);
  first.body.push_back(statement(ir::StmtKind::Expression, listOf(assign(guard, integer(1, unit_.boolType)))));
  first.body.push_back(statement(ir::StmtKind::Expression, listOf(buildAt(std::move(storage), std::move(value)))));
  out.push_back(std::move(first));
}

ir::Expr BodyLowering::lowerCondition(const VarDecl* variable, const Expr* condition) {
  if (!variable || !variable->getInit()) return lowerOrAbsent(condition);
  const size_t position = addLocal(*variable);
  temporaries_.push_back(position);
  ir::Expr start = assign(local(position), initialiser(*variable->getInit(), variable->getType()));
  return sequence(listOf(std::move(start), lowerOrAbsent(condition)));
}

void BodyLowering::addScoped(ArrayRef<const Stmt*> preludes, llvm::function_ref<void(Stmts&)> rest, Stmts& out) {
  ir::Stmt block = statement(ir::StmtKind::Block);
  for (const Stmt* prelude : preludes) {
    if (prelude) lower(*prelude, block.body);
  }
  if (block.body.empty()) return rest(out);
  for (ir::Stmt& prelude : block.body) prelude.isImplicit = true;
  block.bodyIsBare = true;
  block.bodySpan = here_.span;
  rest(block.body);
  out.push_back(std::move(block));
}

void BodyLowering::lowerIf(const IfStmt& branch, Stmts& out) {
  const auto chosen = branch.isConstexpr() ? branch.getNondiscardedCase(context_) : std::nullopt;
  ir::Expr condition = chosen             ? integer(*chosen == branch.getThen(), unit_.boolType)
                       : branch.getCond() ? lower(*branch.getCond())
                                          : integer(branch.isNegatedConsteval(), unit_.boolType);
  ir::Stmt lowered = statement(ir::StmtKind::If, listOf(std::move(condition)));
  setBody(lowered, branch.getThen());
  if (const Stmt* otherwise = branch.getElse()) {
    lowered.otherwiseIsBare = !isa<CompoundStmt>(otherwise) || otherwise->getBeginLoc().isMacroID();
    lowered.otherwiseSpan = interiorOf(*otherwise);
    lowerBody(otherwise, lowered.otherwise);
  }
  out.push_back(std::move(lowered));
}

ir::Stmt BodyLowering::lowerLoop(ir::StmtKind kind, ir::Expr condition, const Expr* step, const Stmt* body) {
  ir::Stmt loop = statement(kind, listOf(std::move(condition)));
  if (step) loop.exprs.push_back(lower(*step));
  setBody(loop, body);
  return loop;
}

void BodyLowering::lowerRangeFor(const CXXForRangeStmt& source, Stmts& out) {
  const auto addLoop = [&](Stmts& rest) {
    ir::Stmt loop =
        statement(ir::StmtKind::While, listOf(source.getCond() ? lower(*source.getCond()) : unknown(unit_.boolType)));
    if (source.getInc()) loop.exprs.push_back(lower(*source.getInc()));
    lower(*source.getLoopVarStmt(), loop.body);
    for (ir::Stmt& declaration : loop.body) declaration.isImplicit = true;
    setBody(loop, source.getBody());
    rest.push_back(std::move(loop));
  };
  addScoped({source.getInit(), source.getRangeStmt(), source.getBeginStmt(), source.getEndStmt()}, addLoop, out);
}

ir::Stmt BodyLowering::caseOf(const SwitchCase& label) {
  const llvm::SaveAndRestore moved(here_,
                                   positionOf({label.getKeywordLoc(), label.getColonLoc()}, label.getKeywordLoc()));
  ir::Stmt lowered = statement(ir::StmtKind::Case);
  lowered.isImplicit = false;
  lowered.bodySpan = {here_.span.end, here_.span.end};
  const auto value = [&](const Expr& constant) {
    ir::Expr written = lower(constant);
    return ir::constantOf(written) || written.kind == Kind::Integer ? std::move(written)
                                                                    : fold(constant).value_or(written);
  };
  if (const auto* valued = dyn_cast<CaseStmt>(&label)) {
    lowered.exprs.push_back(
        valued->getRHS() ? node(Kind::Section, {}, listOf(value(*valued->getLHS()), value(*valued->getRHS()), absent()))
                         : value(*valued->getLHS()));
  }
  return lowered;
}

void BodyLowering::lowerSwitch(const SwitchStmt& choice, Stmts& out) {
  ir::Stmt lowered = statement(ir::StmtKind::Switch, listOf(lower(*choice.getCond())));
  Stmts strays;
  Stmts beforeFirstCase;
  const llvm::SaveAndRestore collecting(strayCases_, &strays);
  const auto sink = [&](const Stmt* child) -> Stmts& {
    for (; isa_and_nonnull<SwitchCase>(child); child = cast<SwitchCase>(child)->getSubStmt()) {
      directCases_.insert(child);
      lowered.body.push_back(caseOf(*cast<SwitchCase>(child)));
    }
    return lowered.body.empty() ? beforeFirstCase : lowered.body.back().body;
  };
  lowered.bodySpan = interiorOf(*choice.getBody());
  if (const auto* compound = dyn_cast<CompoundStmt>(choice.getBody())) {
    lowerCompound(*compound, sink);
  } else {
    lower(*choice.getBody(), sink(choice.getBody()));
  }
  for (ir::Stmt& each : lowered.body) {
    if (!each.body.empty()) each.span.end = each.bodySpan.end = std::max(each.span.end, each.body.back().span.end);
  }
  // What precedes the first case never runs unless it is jumped into, but its variables exist.
  for (ir::Stmt& stmt : beforeFirstCase) {
    if (stmt.kind == ir::StmtKind::Declare) {
      temporaries_.push_back(stmt.exprs.front().integer);
    } else if (!strays.empty()) {
      strays.back().body.push_back(std::move(stmt));
    }
  }
  lowered.body.insert(lowered.body.begin(), std::make_move_iterator(strays.begin()),
                      std::make_move_iterator(strays.end()));
  out.push_back(std::move(lowered));
}

void BodyLowering::lowerReturn(const ReturnStmt& exit, Stmts& out) {
  if (isInDestructor_) {
    hasDestructorExit_ = true;
    out.push_back(jump(ir::StmtKind::Goto, "#members"));
    return;
  }
  const VarDecl* named = exit.getNRVOCandidate();
  Exprs value;
  if (named && named->isNRVOVariable() && named->getType()->isRecordType() && locals_.contains(named)) {
    value.push_back(local(locals_.lookup(named)));
  } else if (exit.getRetValue()) {
    value.push_back(initialiser(*exit.getRetValue(), returnType_));
  }
  out.push_back(statement(ir::StmtKind::Return, std::move(value)));
}

}  // namespace mpils::frontend
