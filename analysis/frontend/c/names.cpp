// Link names. They are spelled out rather than mangled: people read them, and Clang's mangler needs error-free code.
#include <llvm/Support/raw_ostream.h>

#include "analysis/frontend/c/mpi_header.h"
#include "analysis/frontend/c/unit_lowering.h"

namespace mpils::frontend {

using namespace clang;

std::string UnitLowering::spell(QualType type) const {
  return withIntegerHandles(type.getCanonicalType().getAsString(policy_));
}

std::string UnitLowering::displayName(const NamedDecl& declaration) const {
  const auto* method = dyn_cast<CXXMethodDecl>(&declaration);
  if (!method) return declaration.getNameAsString();
  if (method->getParent()->isLambda()) return "lambda";
  return method->getParent()->getNameAsString() + "::" + method->getNameAsString();
}

std::string UnitLowering::scopedName(const NamedDecl& declaration) {
  std::string own;
  llvm::raw_string_ostream out(own);
  const auto* record = dyn_cast<RecordDecl>(&declaration);
  const bool isNameless = record && !record->getIdentifier();
  if (isNameless && record->getTypedefNameForAnonDecl()) {
    out << record->getTypedefNameForAnonDecl()->getName();
  } else if (!isNameless) {
    declaration.getNameForDiagnostic(out, policy_, /*Qualified=*/false);
    own = withIntegerHandles(own);
  }
  const Location place = sources.locate(declaration.getLocation());
  const DeclContext* scope = declaration.getDeclContext()->getRedeclContext();
  const bool isLocalExtern = declaration.isLocalExternDecl();
  if (const auto* function = dyn_cast<FunctionDecl>(scope); function && !isLocalExtern) {
    // Counting from the function keeps the name through edits elsewhere.
    const int64_t offset = int64_t{place.begin} - sources.locate(function->getLocation()).begin;
    return linkName(*function).str() + "::" + own + "#" + std::to_string(offset);
  }
  if (own.empty()) {
    // The variable or field that it is the type of names it, since edits would change an offset.
    const auto* user = dyn_cast_or_null<DeclaratorDecl>(declaration.getNextDeclInContext());
    const auto* owner = dyn_cast<RecordDecl>(declaration.getLexicalDeclContext());
    if (owner) {
      const int64_t offset = int64_t{place.begin} - sources.locate(owner->getLocation()).begin;
      return linkName(*owner).str() + "::#" + std::to_string(offset);
    }
    if (user && user->getIdentifier()) own = "(type of " + user->getName().str() + ")";
  }
  if (own.empty()) own = "(unnamed at " + place.path.str() + "+" + std::to_string(place.begin) + ")";
  if (!isCxx) return own;
  if (const auto* owner = dyn_cast<RecordDecl>(scope)) return linkName(*owner).str() + "::" + own;
  for (scope = scope->getEnclosingNamespaceContext(); !scope->isTranslationUnit(); scope = scope->getParent()) {
    const auto* space = dyn_cast<NamespaceDecl>(scope);
    if (space && !space->isInline() && !space->isAnonymousNamespace()) own = space->getName().str() + "::" + own;
  }
  return own;
}

Name UnitLowering::linkName(const FunctionDecl& function) {
  if (const Name known = names_.lookup(&function); !known.empty()) return known;
  std::string name;
  if (!isCxx || function.isMain() || (function.isExternC() && function.getIdentifier())) {
    name = function.getNameAsString();
  } else {
    name = scopedName(function) + "(";
    const auto* prototype = function.getType()->getAs<FunctionProtoType>();
    llvm::ListSeparator comma;
    for (const QualType parameter : prototype ? prototype->getParamTypes() : ArrayRef<QualType>()) {
      name += StringRef(comma).str() + spell(parameter.getUnqualifiedType());
    }
    name += prototype && prototype->isConst() ? ") const" : ")";
    if (prototype && prototype->getRefQualifier() == RQ_RValue) name += " &&";
  }
  const bool isPrivate = function.getCanonicalDecl()->getStorageClass() == SC_Static && !isa<CXXMethodDecl>(function);
  if (isPrivate || function.isInAnonymousNamespace()) name += "@" + result.unit.path.str();
  return names_[&function] = Name(name);
}

Name UnitLowering::linkName(const VarDecl& global) {
  const VarDecl& first = *global.getCanonicalDecl();
  if (const Name known = names_.lookup(&first); !known.empty()) return known;
  const bool isPlain = !first.isStaticLocal() && (!isCxx || first.isExternC());
  std::string name = isPlain ? first.getNameAsString() : scopedName(first);
  if (!first.isStaticLocal() && !first.isExternallyVisible()) name += "@" + result.unit.path.str();
  return names_[&first] = Name(name);
}

Name UnitLowering::linkName(const RecordDecl& record) {
  const RecordDecl& definition = record.getDefinition() ? *record.getDefinition() : record;
  if (const Name known = names_.lookup(&definition); !known.empty()) return known;
  std::string name = scopedName(definition);
  if (definition.isInAnonymousNamespace()) name += "@" + result.unit.path.str();
  return names_[&definition] = Name(name);
}

}  // namespace mpils::frontend
