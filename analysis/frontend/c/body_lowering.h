// Lowers one function, or one global's initialiser. Its methods are spread over the files named below.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>

#include "analysis/frontend/c/unit_lowering.h"

namespace mpils::frontend {

using Exprs = std::vector<ir::Expr>;
using Stmts = std::vector<ir::Stmt>;
using MaybeExpr = std::optional<ir::Expr>;

/// A braced list would copy each tree, and so cost time quadratic in the depth.
template <class... Each>
Exprs listOf(Each... each) {
  Exprs all;
  all.reserve(sizeof...(each));
  (all.push_back(std::move(each)), ...);
  return all;
}

/// A call in any of Clang's forms, with a method's object set apart.
struct CallParts {
  const clang::Expr& whole;
  const clang::FunctionDecl* callee = nullptr;
  llvm::StringRef name;
  const clang::Expr* object = nullptr;  ///< May be a pointer to the object.
  llvm::ArrayRef<const clang::Expr*> arguments;
  ir::Type type;  ///< Of the result, or of what it refers to.

  clang::OverloadedOperatorKind op() const { return callee ? callee->getOverloadedOperator() : clang::OO_None; }
  /// How many arguments are not defaults.
  size_t written() const;
  const clang::Expr& operator[](size_t index) const { return *arguments[index]; }
};

class BodyLowering {
 public:
  BodyLowering(UnitLowering& unit, const clang::DeclaratorDecl& owner);

  ir::PlacedFunction lowerFunction(const clang::FunctionDecl& function, Name name) &&;
  ir::Global lowerGlobal(const clang::VarDecl& global, Name name) &&;

 private:
  struct Position {
    ir::Span span;
    bool fromMacro = false;
  };

  // body_lowering.cpp: frames, positions and the making of nodes. New nodes are implicit, and lie at `here_`.
  void addParameters(const clang::FunctionDecl& function);
  size_t addLocal(const clang::VarDecl& variable);
  ir::Expr temporary(ir::Type type);
  void finishFunction();
  Position positionOf(clang::SourceRange range, clang::SourceLocation anchor);
  ir::Type lower(clang::QualType type) { return unit_.lower(type); }
  ir::Expr node(ir::ExprKind kind, ir::Type type, Exprs operands = {}, Name name = {}) const;
  ir::Expr unknown(ir::Type type, Exprs operands = {}, Name name = {}) const;
  ir::Expr absent() const { return node(ir::ExprKind::Absent, {}); }
  ir::Expr integer(int64_t value, ir::Type type) const;
  ir::Expr mpiConstant(const mpi::Constant& constant) const;
  ir::Expr local(size_t index) const;
  ir::Expr builtin(ir::Builtin which, llvm::StringRef name, ir::Type type, Exprs operands) const;
  ir::Expr binary(ir::Op op, ir::Type type, ir::Expr left, ir::Expr right) const;
  ir::Expr assign(ir::Expr place, ir::Expr value, ir::Op op = ir::Op::None) const;
  ir::Expr postAssign(ir::Expr place, ir::Expr value, ir::Op op) const;
  /// Stores `value` and yields what the place held before.
  ir::Expr exchange(ir::Expr place, ir::Expr value);
  ir::Expr sequence(Exprs steps) const;
  ir::Expr convert(ir::Expr value, ir::Type type) const;
  ir::Expr deref(ir::Expr pointer) const;
  ir::Expr index(ir::Expr base, ir::Expr subscript) const;
  ir::Expr addressOf(ir::Expr value) const;
  /// As addressOf, for what C++ counts as an lvalue though the IR doesn't, such as `c ? a : b`.
  ir::Expr addressOfLvalue(ir::Expr value) const;
  /// The value itself if it is a place, else a temporary that holds it.
  ir::Expr asPlace(ir::Expr value) const;
  ir::Expr member(ir::Expr record, Name name, int64_t offset, ir::Type type) const;
  ir::Expr member(ir::Expr record, const clang::FieldDecl& field);
  ir::Expr bytesOf(ir::Expr count, ir::Type element) const;
  /// Lets `use` copy a value freely, evaluating it only once if it has effects.
  ir::Expr once(ir::Expr value, llvm::function_ref<ir::Expr(const ir::Expr&)> use);
  ir::Stmt statement(ir::StmtKind kind, Exprs exprs = {}) const;

  // expressions.cpp
  ir::Expr lower(const clang::Expr& expr);
  ir::Expr lowerOrAbsent(const clang::Expr* expr) { return expr ? lower(*expr) : absent(); }
  ir::Expr place(const clang::Expr& expr);
  ir::Expr address(const clang::Expr& expr);
  void markWritten(ir::Expr& lowered, const clang::Expr& source);
  ir::Expr dispatch(const clang::Expr& expr);
  MaybeExpr lowerTransparent(const clang::Expr& expr);
  MaybeExpr lowerLiteral(const clang::Expr& expr);
  MaybeExpr fold(const clang::Expr& expr);
  ir::Expr lowerReference(const clang::ValueDecl& target, const clang::Expr& use);
  ir::Expr lowerVariable(const clang::VarDecl& variable, const clang::Expr& use);
  ir::Expr lowerFunctionReference(const clang::FunctionDecl& function);
  ir::Expr lowerThis();
  ir::Expr lowerMember(const clang::MemberExpr& access);
  ir::Expr lowerSubscript(const clang::ArraySubscriptExpr& subscript);
  ir::Expr lowerElement(const clang::Expr& base, const clang::Expr& position);
  ir::Expr lowerSizeof(const clang::UnaryExprOrTypeTraitExpr& query);
  ir::Expr sizeOf(clang::QualType type);
  ir::Expr lowerList(const clang::Expr& list, llvm::ArrayRef<clang::Expr*> elements, const clang::Expr* filler);
  ir::Expr zero(ir::Type type) const;
  /// What to store in a `type`: an address if that is a reference.
  ir::Expr initialiser(const clang::Expr& value, clang::QualType type);

  // operators.cpp
  ir::Expr lowerUnary(const clang::UnaryOperator& unary);
  ir::Expr lowerBinary(const clang::BinaryOperator& binary);
  ir::Expr lowerAssignment(const clang::Expr& target, ir::Expr value, ir::Op op, bool yieldsOld);
  ir::Expr lowerConditional(const clang::AbstractConditionalOperator& conditional);
  ir::Expr lowerCast(const clang::CastExpr& cast);
  ir::Expr lowerRead(const clang::Expr& operand);
  ir::Expr lowerBaseCast(const clang::CastExpr& cast);
  ir::Expr decay(ir::Expr array) const;

  // calls.cpp
  ir::Expr lowerCall(const clang::CallExpr& call);
  ir::Expr lowerDirectCall(const CallParts& call, const clang::MemberExpr* access);
  ir::Expr lowerMpiCall(const mpi::Routine& routine, const clang::Expr& callee,
                        llvm::ArrayRef<const clang::Expr*> arguments);
  Exprs lowerArguments(llvm::ArrayRef<const clang::Expr*> arguments, const clang::FunctionProtoType* prototype,
                       bool endsTemporaries = false);
  Exprs operandsOf(const CallParts& call);
  ir::Expr objectOf(const CallParts& call);
  ir::Expr objectAddress(const CallParts& call);
  /// Gives a call node the type that the callee returns, and follows that if it is a reference.
  ir::Expr resultOf(ir::Expr call, const clang::Expr& source);

  // faulty_code.cpp
  /// A Global of the unknown type that nothing defines.
  ir::Expr lowerUndeclaredName();
  MaybeExpr lowerUnknownMember(const clang::Expr& base, bool isArrow, llvm::StringRef name);
  MaybeExpr lowerFaultyOperation(llvm::ArrayRef<const clang::Expr*> parts);
  ir::Expr lowerUnresolvedCall(const clang::Expr& whole, const clang::Expr& callee,
                               llvm::ArrayRef<const clang::Expr*> arguments);
  ir::Expr lowerRecovery(const clang::RecoveryExpr& recovery);
  /// An Unknown that keeps the effects of the children and may write those that are places.
  ir::Expr lowerUnmodelled(const clang::Expr& expr);
  /// An operand of unknown use, which Clang has not converted.
  ir::Expr looseOperand(const clang::Expr& operand);

  // objects.cpp
  ir::Expr lowerConstruct(const clang::CXXConstructExpr& construct);
  ir::Expr constructOne(const clang::CXXConstructExpr& construct, clang::QualType type);
  /// Initialises storage that no Declare stands for. An Assign would build elsewhere and copy, leaving `this` stale.
  ir::Expr buildAt(ir::Expr place, ir::Expr value) const;
  ir::Expr lowerNew(const clang::CXXNewExpr& creation);
  ir::Expr allocateArray(ir::Expr count, clang::QualType element, const clang::Expr* initial);
  ir::Expr lowerDelete(const clang::CXXDeleteExpr& deletion);
  ir::Expr deleteObject(ir::Expr pointer, clang::QualType pointee, bool isArray);
  bool needsDestruction(clang::QualType type, int depth = 0);
  MaybeExpr destroy(const ir::Expr& object, clang::QualType type, bool isVirtual = false);
  /// Names what destroying a `type` may call, for where the objects can't be followed.
  void addDestructorReferences(clang::QualType type, Exprs& operands, int depth = 0);
  /// The address of what a project's function gets by reference. A temporary is destroyed when the statement ends.
  ir::Expr boundAddress(const clang::Expr& object);
  void endTemporaries(size_t firstStatement, Stmts& out);
  void destroyParameters(const clang::FunctionDecl& function);
  ir::Expr lowerLambda(const clang::LambdaExpr& lambda);
  void lowerInitialisers(const clang::CXXConstructorDecl& constructor, Stmts& out);
  MaybeExpr lowerInitialiser(const clang::CXXCtorInitializer& initial, const clang::CXXRecordDecl& record);
  ir::Expr initialiseBase(ir::Expr base, const clang::Expr& value);
  void destroyParts(const clang::CXXRecordDecl& record, Stmts& out);
  /// Calls a made-up function that runs `step` on `count` elements from `first`, since an expression can't loop.
  /// `step` gets that function's lowering, an element, and its copy of `extra`, which is the result in the end.
  using ElementStep = llvm::function_ref<ir::Expr(BodyLowering&, ir::Expr element, ir::Expr extra)>;
  ir::Expr forEachElement(const std::string& purpose, ir::Expr first, ir::Expr count, ir::Expr extra, ElementStep step);

  // c_library.cpp
  MaybeExpr lowerCLibraryCall(const CallParts& call);
  ir::Expr lowerStream(const clang::Expr& stream);
  /// A library call without a model: pure if it can write nothing, else unknown.
  ir::Expr lowerOpaqueCall(const CallParts& call);
  void addCallbacks(llvm::ArrayRef<const clang::Expr*> arguments, Exprs& operands);

  // std_containers.cpp
  MaybeExpr lowerLibraryMethod(const CallParts& call);
  MaybeExpr lowerSequenceAccess(const CallParts& call, LibraryClass kind);
  MaybeExpr lowerVectorChange(const CallParts& call, clang::QualType element);
  MaybeExpr lowerPointerMethod(const CallParts& call, LibraryClass kind);
  MaybeExpr lowerIteratorMethod(const CallParts& call);
  MaybeExpr lowerLibraryConstruct(const CallParts& call, clang::QualType type);
  MaybeExpr createVector(const CallParts& call, clang::QualType type);
  ir::Expr takePointer(const clang::Expr& source, ir::Type type);
  ir::Expr replacePointer(const CallParts& call, LibraryClass kind, ir::Expr value);
  ir::Expr emplace(const CallParts& call, clang::QualType type);
  /// What a container fills new elements with; nothing if zeroes will do.
  MaybeExpr defaultElement(const CallParts& call, clang::QualType type);
  ir::Expr dataOf(ir::Expr container) const;
  ir::Expr lengthOf(ir::Expr container) const;
  clang::QualType objectType(const CallParts& call) const;

  // std_functions.cpp
  MaybeExpr lowerStdFunction(const CallParts& call);
  MaybeExpr lowerStdUtility(const CallParts& call);
  MaybeExpr lowerStdOperator(const CallParts& call);
  MaybeExpr lowerStdAlgorithm(const CallParts& call);
  MaybeExpr lowerForEach(const CallParts& call);
  MaybeExpr lowerStreamCall(const CallParts& call);
  ir::Expr continueStream(ir::Builtin direction, const clang::Expr& stream, Exprs operands);

  // statements.cpp
  void lower(const clang::Stmt& stmt, Stmts& out);
  void dispatch(const clang::Stmt& stmt, Stmts& out);
  Position positionOf(const clang::Stmt& stmt);
  ir::Span interiorOf(const clang::Stmt& body);
  void lowerBody(const clang::Stmt* body, Stmts& out);
  void setBody(ir::Stmt& parent, const clang::Stmt* body);
  void lowerCompound(const clang::CompoundStmt& compound, llvm::function_ref<Stmts&(const clang::Stmt*)> sink);
  void addLostCode(ir::Span gap, Stmts& out);
  void lowerEffects(const clang::Expr& expr, Stmts& out);
  ir::Expr lowerStatementExpression(const clang::StmtExpr& expr);
  MaybeExpr asExpression(Stmts body);
  void lowerDeclaration(const clang::VarDecl& variable, Stmts& out);
  void lowerStaticLocal(const clang::VarDecl& variable, Stmts& out);
  ir::Expr lowerCondition(const clang::VarDecl* variable, const clang::Expr* condition);
  void addScoped(llvm::ArrayRef<const clang::Stmt*> preludes, llvm::function_ref<void(Stmts&)> rest, Stmts& out);
  void lowerIf(const clang::IfStmt& branch, Stmts& out);
  ir::Stmt lowerLoop(ir::StmtKind kind, ir::Expr condition, const clang::Expr* step, const clang::Stmt* body);
  void lowerRangeFor(const clang::CXXForRangeStmt& loop, Stmts& out);
  void lowerSwitch(const clang::SwitchStmt& choice, Stmts& out);
  ir::Stmt caseOf(const clang::SwitchCase& label);
  void lowerReturn(const clang::ReturnStmt& exit, Stmts& out);
  ir::Stmt jump(ir::StmtKind kind, llvm::StringRef label) const;

  // exceptions.cpp
  void lowerTry(const clang::CXXTryStmt& attempt, Stmts& out);
  /// False if no handler of this function catches it.
  bool lowerCaughtThrow(const clang::CXXThrowExpr& thrown, Stmts& out);
  ir::Expr lowerThrow(const clang::CXXThrowExpr& thrown);

  UnitLowering& unit_;
  clang::ASTContext& context_;
  const clang::DeclaratorDecl& owner_;
  ir::Function function_;
  Location place_;        ///< Of the function or global.
  llvm::StringRef text_;  ///< Of the whole file.
  Position here_;
  int depth_ = 0;
  int deepest_ = 0;
  bool isGlobalInitialiser_ = false;
  bool isInDestructor_ = false;
  bool hasDestructorExit_ = false;
  clang::QualType returnType_;
  std::vector<ir::Span> errors_;
  std::vector<size_t> temporaries_;
  /// For the current statement's temporaries: a pointer that is set once one is built, and what destroys it if so.
  std::vector<std::pair<ir::Expr, ir::Expr>> cleanups_;
  bool isInStatement_ = false;
  std::vector<std::pair<Name, std::string>> handlers_;  ///< Types and labels. The last is tried first.
  size_t handlerCount_ = 0;
  Stmts* strayCases_ = nullptr;  ///< Of the innermost switch: jumps to labels nested in its other statements.
  llvm::DenseSet<const clang::Stmt*> directCases_;
  llvm::DenseMap<const clang::ValueDecl*, size_t> locals_;
  llvm::DenseMap<const clang::ValueDecl*, clang::FieldDecl*> captures_;
  clang::FieldDecl* capturedThis_ = nullptr;
  bool hasThis_ = false;
};

/// Clang's nesting at which lowering gives up, so that its own recursion is bounded.
constexpr int maxSourceNesting = 240;

/// The name of a free function, whether or not Clang found it.
llvm::StringRef calleeName(const clang::Expr& callee);
bool hasEffects(const ir::Expr& expr);
ir::Op opOf(clang::BinaryOperatorKind kind);
/// Whether nothing can be written through an argument of this type.
bool pointsToConst(clang::QualType type);

}  // namespace mpils::frontend
