#include "analysis/ir/exceptions.h"

#include <clang/AST/ExprCXX.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analysis/frontend/c/body_lowering.h"

namespace mpils::frontend {

using namespace clang;

namespace {

Name exceptionName(QualType type) {
  if (type.isNull()) return Name(ir::anyException);
  return Name(type.getNonReferenceType().getCanonicalType().getUnqualifiedType().getAsString());
}

void addWithBases(QualType type, std::vector<Name>& names) {
  names.push_back(exceptionName(type));
  const CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (!record || !record->hasDefinition()) return;
  for (const CXXBaseSpecifier& base : record->bases()) addWithBases(base.getType(), names);
}

/// Nothing for a rethrow.
std::vector<Name> typesThatCatch(const CXXThrowExpr& thrown) {
  std::vector<Name> names;
  if (thrown.getSubExpr()) addWithBases(thrown.getSubExpr()->getType(), names);
  return names;
}

}  // namespace

void BodyLowering::lowerTry(const CXXTryStmt& attempt, Stmts& out) {
  const size_t outer = handlers_.size(), first = handlerCount_;
  handlerCount_ += attempt.getNumHandlers();
  const auto labelOf = [&](size_t index) {
    return std::string(ir::handlerLabelPrefix) + std::to_string(first + index);
  };
  for (size_t index = attempt.getNumHandlers(); index-- > 0;)
    handlers_.emplace_back(exceptionName(attempt.getHandler(index)->getCaughtType()), labelOf(index));
  ir::Stmt whole = statement(ir::StmtKind::Block);
  whole.bodyIsBare = true;
  whole.bodySpan = here_.span;
  setBody(whole.body.emplace_back(statement(ir::StmtKind::Block)), attempt.getTryBlock());
  handlers_.resize(outer);

  Stmts* rest = &whole.body;
  for (size_t index = 0; index < attempt.getNumHandlers(); ++index) {
    const CXXCatchStmt& handler = *attempt.getHandler(index);
    const llvm::SaveAndRestore moved(here_, positionOf(handler.getSourceRange(), handler.getBeginLoc()));
    ir::Stmt& branch = rest->emplace_back(
        statement(ir::StmtKind::If, listOf(builtin(ir::Builtin::Caught, exceptionName(handler.getCaughtType()).str(),
                                                   lower(context_.BoolTy), {}))));
    branch.otherwiseIsBare = true;
    branch.body.push_back(jump(ir::StmtKind::Label, labelOf(index)));
    if (const VarDecl* variable = handler.getExceptionDecl()) {
      const ir::Expr caught = local(addLocal(*variable));
      branch.body.push_back(statement(ir::StmtKind::Declare, listOf(caught, unknown(caught.type))));
    }
    for (ir::Stmt& opening : branch.body) opening.span.end = opening.span.begin;
    setBody(branch, handler.getHandlerBlock());
    rest = &branch.otherwise;
  }
  out.push_back(std::move(whole));
}

bool BodyLowering::lowerCaughtThrow(const CXXThrowExpr& thrown, Stmts& out) {
  const std::vector<Name> types = typesThatCatch(thrown);
  for (const auto& [type, label] : llvm::reverse(handlers_)) {
    if (type != ir::anyException && !llvm::is_contained(types, type)) continue;
    out.push_back(jump(ir::StmtKind::Goto, label));
    return true;
  }
  return false;
}

ir::Expr BodyLowering::lowerThrow(const CXXThrowExpr& thrown) {
  Exprs types;
  for (const Name type : typesThatCatch(thrown)) types.push_back(node(ir::ExprKind::String, unit_.voidType, {}, type));
  return builtin(ir::Builtin::Abort, "throw", unit_.voidType, std::move(types));
}

}  // namespace mpils::frontend
