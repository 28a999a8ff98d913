#include "analysis/frontend/c/unit_lowering.h"

#include <clang/AST/ASTLambda.h>
#include <clang/AST/DeclFriend.h>

#include "analysis/frontend/c/body_lowering.h"
#include "analysis/frontend/c/mpi_header.h"

namespace mpils::frontend {

using namespace clang;

void lowerDeclarations(ASTContext& context, SourceMap& sources, Instantiator& instantiator,
                       std::span<const Decl* const> declarations, Lowered& result) {
  UnitLowering unit(context, sources, instantiator, result);
  for (const Decl* declaration : declarations) unit.lowerRoot(*declaration);
  unit.lowerPending();
}

UnitLowering::UnitLowering(ASTContext& context, SourceMap& sources, Instantiator& instantiator, Lowered& result)
    : context(context),
      sources(sources),
      instantiator(instantiator),
      result(result),
      isCxx(context.getLangOpts().CPlusPlus),
      intType(ir::scalarType(ir::TypeKind::Signed, 4, "int")),
      sizeType(ir::scalarType(ir::TypeKind::Unsigned, 8, "unsigned long")),
      boolType(ir::scalarType(ir::TypeKind::Bool, 1, "bool")),
      charType(ir::scalarType(ir::TypeKind::Character, 1, "char")),
      voidType(ir::scalarType(ir::TypeKind::Void, 0)),
      policy_(context.getLangOpts()) {
  policy_.SuppressTagKeyword = true;
  policy_.PrintAsCanonical = true;
  policy_.Bool = true;
}

void UnitLowering::lowerRoot(const Decl& declaration) {
  if (declaration.isImplicit() || !isInProject(declaration)) return;
  if (isa<TemplateDecl>(declaration) || declaration.isTemplated()) {
    noteTemplate(declaration);
  } else if (const auto* function = dyn_cast<FunctionDecl>(&declaration)) {
    if (function->doesThisDeclarationHaveABody() || function->isDefaulted()) use(*function);
  } else if (const auto* variable = dyn_cast<VarDecl>(&declaration)) {
    use(*variable);
  } else if (const auto* befriended = dyn_cast<FriendDecl>(&declaration)) {
    if (befriended->getFriendDecl()) lowerRoot(*befriended->getFriendDecl());
  } else if (isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(declaration)) {
    for (const Decl* member : llvm::to_vector(cast<DeclContext>(declaration).decls())) lowerRoot(*member);
  }
}

/// A template's MPI calls run only in its instances, so those of an unused one are not lost.
void UnitLowering::noteTemplate(const Decl& pattern) {
  const Location place = sources.locate(pattern.getSourceRange());
  const auto isInside = [&](const ParseError& error) {
    return error.location.path == place.path && place.contains(error.location.begin);
  };
  result.templates.push_back(place);
  if (llvm::none_of(result.errors, isInside)) result.soundRanges.push_back(place);
}

void UnitLowering::enqueue(const Decl& declaration) {
  if (seen_.insert(&declaration).second) pending_.push_back(&declaration);
}

void UnitLowering::lowerPending() {
  while (!pending_.empty()) {
    const Decl* declaration = pending_.front();
    pending_.pop_front();
    if (const auto* function = dyn_cast<FunctionDecl>(declaration)) lowerFunction(*function);
    if (const auto* variable = dyn_cast<VarDecl>(declaration)) lowerGlobal(*variable);
    if (const auto* record = dyn_cast<RecordDecl>(declaration)) lowerRecord(*record);
  }
}

Name UnitLowering::use(const FunctionDecl& function) {
  enqueue(function);
  return linkName(function);
}

Name UnitLowering::use(const VarDecl& global) {
  enqueue(global);
  return linkName(global);
}

void UnitLowering::useOverriders(const CXXRecordDecl& record) {
  for (const auto& [method, overrider] : overridersOf(record)) use(*overrider);
}

void UnitLowering::add(ir::PlacedFunction function) { result.unit.functions.push_back(std::move(function)); }

void UnitLowering::lowerFunction(const FunctionDecl& function) {
  const Name name = linkName(function);
  if (function.isDependentContext() || result.definedNames.contains(name)) return;
  if (!function.hasBody() && isInProject(function)) instantiator.define(function);
  const FunctionDecl* definition = &function;
  // Other files that have a trivial member declared but not defined call it all the same.
  const bool isSynthesised = function.isDefaulted() && (function.isTrivial() || isa<CXXDestructorDecl>(function));
  if (!function.doesThisDeclarationHaveABody() && !function.hasBody(definition) && !isSynthesised) return;
  if (!isInProject(*definition) || definition->hasSkippedBody() || (!definition->getBody() && !isSynthesised)) return;
  if (definition->isGlobal() && !isa<CXXMethodDecl>(definition) && routineNamed(identifierOf(*definition))) {
    result.soundRanges.push_back(sources.locate(definition->getSourceRange()));
    return;
  }
  claim(name);
  if (!definition->isTemplateInstantiation() && !definition->isConstexpr() && !definition->isDefaulted() &&
      !definition->getParentFunctionOrMethod() && !isLambdaMethod(definition) &&
      !definition->getDeclaredReturnType()->getContainedAutoType()) {
    result.selfContained.insert(name);
  }
  add(BodyLowering(*this, *definition).lowerFunction(*definition, name));
}

void UnitLowering::lowerGlobal(const VarDecl& global) {
  const VarDecl* definition = global.getDefinition();
  if (!definition) definition = global.getActingDefinition();
  if (!definition && global.isStaticDataMember()) definition = global.getInitializingDeclaration();
  if (definition && definition->isThisDeclarationADefinition() == VarDecl::DeclarationOnly && !definition->hasInit()) {
    return;
  }
  if (!definition || definition->isInvalidDecl() || !isInProject(*definition)) return;
  const Name name = linkName(*definition);
  if (claim(name)) result.unit.globals.push_back(BodyLowering(*this, *definition).lowerGlobal(*definition, name));
}

}  // namespace mpils::frontend
