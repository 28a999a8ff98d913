// The symbol table of one scope, and the search for a name through USE and host association.
// Types and values are worked out when first asked for, so declarations may come in any order.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "analysis/frontend/fortran/parsed.h"

namespace mpils::fortran {

class Environment;
class Project;

/// One name. It may be a generic, a procedure and a type at once.
struct Symbol {
  Declaration declaration;       ///< All that the scope's statements say.
  Environment* owner = nullptr;  ///< Null for what MPI or the standard supplies.
  const Scope* procedure = nullptr;
  const DerivedType* derived = nullptr;
  const NameGroup* namelist = nullptr;
  const ir::Expr* statementFunction = nullptr;
  std::vector<Name> specifics;
  std::optional<Name> common;  ///< The block that holds it, also by EQUIVALENCE.
  ir::Binding binding = ir::Binding::None;
  bool isDummy = false;
  bool isTypeName = false;
  bool isCalled = false;
  bool isPlaced = false;      ///< The search for its storage has begun.
  bool isUnresolved = false;  ///< Nothing at hand declares it, and implicit typing can't be trusted.

  std::optional<ir::Type> type;     ///< Of the entity, not of a pointer to it.
  std::optional<ir::Expr> value;    ///< Of a constant, or what a name merely stands for.
  std::optional<ir::Expr> storage;  ///< A Local, a Global or a Member of a COMMON block.

  Name name() const { return declaration.name; }
  bool has(uint32_t attributes) const { return (declaration.attributes & attributes) != 0; }
  bool isProcedure() const { return procedure || isCalled || has(External | Intrinsic); }
  bool isData() const { return !isProcedure() && !isTypeName && !namelist && !statementFunction && specifics.empty(); }
};

/// A local of the procedure being built, in order of first use.
struct Slot {
  Symbol* symbol = nullptr;
  bool isCaptured = false;  ///< It is the host's, and arrives as a hidden argument.
};

struct CommonBlock {
  ir::Expr global;
  std::vector<Symbol*> members;
};

class Environment {
 public:
  Environment(Project& project, const ParsedFile& file, const Scope& scope, Environment* host);
  Environment(const Environment&) = delete;

  Project& project() const { return project_; }
  const ParsedFile& file() const { return file_; }
  const Scope& scope() const { return scope_; }
  Environment* host() const { return host_; }
  /// Itself, or for a construct the procedure around it.
  Environment& procedure();
  /// Of a procedure, interface body or construct inside it.
  Environment& child(const Scope& scope);
  /// Those directly inside it that have been opened.
  const std::vector<Environment*>& constructs() const { return constructs_; }
  bool isModule() const { return fortran::isModule(scope_); }
  Name linkName() const { return linkName_; }
  /// The link name of a variable or type that it declares.
  Name qualify(Name name) const;

  const std::vector<Symbol*>& symbols() const { return ordered_; }
  const std::vector<Symbol*>& dummies() const { return dummies_; }
  Symbol* result() const { return result_; }
  Symbol& declare(Name name);

  Symbol* find(Name name);
  /// Every visible generic of that name, since they add up.
  std::vector<Symbol*> findGenerics(Name name);
  /// As find, but declares an unknown name as a variable, or as unresolved.
  Symbol& variable(Name name);
  /// Whether a module or include that is missing could declare `name`.
  bool mayHide(Name name);
  /// Null under IMPLICIT NONE. `where` is set to the scope that the rule is written in.
  const TypeSpec* implicitType(Name name, Environment** where);
  ir::Binding binding();

  std::vector<Slot> slots;
  std::map<Name, CommonBlock> commons;
  /// Names that stand for values for the moment: a statement function's dummies, an implied DO's variable.
  std::vector<std::pair<Name, ir::Expr>> substitutions;
  std::vector<ir::Expr> counters;  ///< Of the DO loops around the statement being resolved.
  uint32_t undeclaredNames = 0;

 private:
  void declareEntities(const Scope& source);
  void declareGroups();
  void declareStatementFunctions();
  void merge(const Declaration& declaration);
  Name chooseLinkName() const;
  bool isPrivate(Name name) const;
  Symbol* findHere(Name name);
  Symbol* findIn(const Use& use, Name name);
  void collectGenerics(Name name, std::vector<Symbol*>& found, std::vector<std::pair<Environment*, Name>>& seen);
  bool hasMissingParts();

  Project& project_;
  const ParsedFile& file_;
  const Scope& scope_;
  Environment* host_;
  Name linkName_;
  std::unordered_map<Name, Symbol> symbols_;
  std::unordered_map<Name, Symbol*> imported_;
  std::unordered_map<Name, uint32_t> access_;
  std::unordered_map<const Scope*, std::unique_ptr<Environment>> children_;
  std::vector<Environment*> constructs_;
  std::vector<Symbol*> ordered_;
  std::vector<Symbol*> dummies_;
  Symbol* result_ = nullptr;
  std::optional<bool> hasMissingParts_;
};

}  // namespace mpils::fortran
