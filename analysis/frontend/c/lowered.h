// What passes between parsing and lowering. Keeping it free of Clang's AST keeps each side's headers off the other.
#pragma once

#include <set>
#include <span>
#include <unordered_set>

#include "analysis/ir/unit.h"

namespace clang {
class ASTContext;
class CXXDestructorDecl;
class CXXRecordDecl;
class Decl;
class Expr;
class FunctionDecl;
class QualType;
}  // namespace clang

namespace mpils::frontend {

class SourceMap;

/// A type name that nothing declares stands for an integer of this width, which no real program uses.
constexpr unsigned unknownTypeBits = 61;

/// The work that the skipped bodies of library templates would have made Clang do.
class Instantiator {
 public:
  virtual ~Instantiator() = default;
  /// Gives a template instance or an implicit member its body, if it can have one.
  virtual void define(const clang::FunctionDecl& function) = 0;
  virtual const clang::CXXDestructorDecl* destructorOf(const clang::CXXRecordDecl& record) = 0;
  /// `type(arguments...)` as if written at `at`, or null if that is an error.
  virtual const clang::Expr* construct(clang::QualType type, std::span<const clang::Expr* const> arguments,
                                       const clang::Expr& at) = 0;
};

struct ParseError {
  Location location;
  bool isSyntax = false;
  bool wantsStatement = false;  ///< Clang found something else where a statement or expression must begin.
  std::string message;
  bool hintsAtPointerHandles = false;  ///< It, or one of its notes.
  bool involvesToolchain = false;      ///< Likewise: a standard header's macro or declaration.
};

/// Accumulates a unit: first the preamble's share, which is kept between edits, and then the rest.
struct Lowered {
  ir::Unit unit;
  std::unordered_set<Name> definedNames;  ///< Of functions and globals.
  std::unordered_set<Name> recordNames;
  std::vector<ParseError> errors;
  std::vector<Location> inactiveRanges;
  std::set<std::string> missingHeaders;
  std::set<std::string> undeclaredNames;
  std::set<Location> mpiCallees;      ///< Where each lowered MPI call names its routine.
  std::vector<Location> soundRanges;  ///< Definitions from which nothing was lost, lowered or not.
  std::vector<Location> templates;
  std::vector<ir::LostCall> hiddenCalls;  ///< Lost in ways that the text doesn't show.
  bool seesMpi = false;
  // What decides whether a function can be reused after an edit elsewhere.
  std::unordered_set<Name> selfContained;  ///< Functions whose bodies no other declaration depends on.
  std::vector<Location> lineNumbers;       ///< Where the IR holds a __LINE__.
  std::set<std::string> guessedTypes;
  bool hasErrorsInInstances = false;
};

/// Adds the project's own definitions among `declarations`, and all that they need.
void lowerDeclarations(clang::ASTContext& context, SourceMap& sources, Instantiator& instantiator,
                       std::span<const clang::Decl* const> declarations, Lowered& result);

}  // namespace mpils::frontend
