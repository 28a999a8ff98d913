// What is shared by all the functions of a file while they are lowered: types, link names, and what is still to do.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclCXX.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/DenseSet.h>

#include <deque>

#include "analysis/frontend/c/lowered.h"
#include "analysis/frontend/c/source_map.h"

namespace mpils::frontend {

/// The classes of the C++ library that the IR has a form for.
enum class LibraryClass : uint8_t {
  None,
  Vector,  ///< Also initializer_list.
  String,
  Array,
  UniquePointer,
  SharedPointer,
  Iterator,  ///< Of a vector or string.
  Pair,
  Complex,
  Stream,
  Other,  ///< Any other class of the toolchain's headers that has constructors or methods.
};

class UnitLowering {
 public:
  UnitLowering(clang::ASTContext& context, SourceMap& sources, Instantiator& instantiator, Lowered& result);

  void lowerRoot(const clang::Decl& declaration);
  void lowerPending();

  // Each gives the link name, and sees that the definition is lowered if the project has one.
  Name use(const clang::FunctionDecl& function);
  Name use(const clang::VarDecl& global);
  /// Sees that the virtual methods of a class that comes to exist are lowered.
  void useOverriders(const clang::CXXRecordDecl& record);
  /// False if the name is taken already.
  bool claim(Name name) { return result.definedNames.insert(name).second; }
  void add(ir::PlacedFunction function);

  // names.cpp
  Name linkName(const clang::FunctionDecl& function);
  Name linkName(const clang::VarDecl& global);
  Name linkName(const clang::RecordDecl& record);
  std::string displayName(const clang::NamedDecl& declaration) const;

  // types.cpp
  ir::Type lower(clang::QualType type);
  LibraryClass classify(clang::QualType type);
  /// The first template argument of a library class, with its typedefs if they can be found.
  clang::QualType elementOf(clang::QualType type) const;
  int64_t offsetOf(const clang::FieldDecl& field) const;
  int64_t offsetOfBase(const clang::CXXRecordDecl& derived, const clang::CXXBaseSpecifier& base) const;

  bool isInProject(const clang::Decl& declaration) { return originOf(declaration) == Origin::Project; }
  Origin originOf(const clang::Decl& declaration) { return sources.originOf(declaration.getLocation()); }

  clang::ASTContext& context;
  SourceMap& sources;
  Instantiator& instantiator;
  Lowered& result;
  const bool isCxx;
  const ir::Type intType, sizeType, boolType, charType, voidType;

 private:
  void lowerFunction(const clang::FunctionDecl& function);
  void lowerGlobal(const clang::VarDecl& global);
  void noteTemplate(const clang::Decl& pattern);
  void enqueue(const clang::Decl& declaration);

  std::string scopedName(const clang::NamedDecl& declaration);
  std::string spell(clang::QualType type) const;

  ir::Type lowerUncached(clang::QualType type);
  ir::Type lowerScalar(clang::QualType type);
  ir::Type lowerRecordType(clang::QualType type, const clang::RecordDecl& record);
  LibraryClass classifyUncached(const clang::CXXRecordDecl& record);
  void lowerRecord(const clang::RecordDecl& record);
  std::vector<std::pair<const clang::CXXMethodDecl*, const clang::CXXMethodDecl*>> overridersOf(
      const clang::CXXRecordDecl& record) const;

  clang::PrintingPolicy policy_;
  std::deque<const clang::Decl*> pending_;
  llvm::DenseSet<const clang::Decl*> seen_;
  llvm::DenseMap<const clang::Decl*, Name> names_;
  llvm::DenseMap<const void*, ir::Type> types_;
  llvm::DenseMap<const clang::Decl*, LibraryClass> classes_;
};

/// Empty for operators, constructors and what has no name.
inline llvm::StringRef identifierOf(const clang::NamedDecl& declaration) {
  return declaration.getIdentifier() ? declaration.getName() : llvm::StringRef();
}

/// Whether Clang can be asked for its size and offsets.
inline bool hasLayout(const clang::RecordDecl& record) {
  const clang::RecordDecl* definition = record.getDefinition();
  return definition && definition->isCompleteDefinition() && !definition->isInvalidDecl() &&
         !definition->isDependentType();
}

}  // namespace mpils::frontend
