// Turns Flang's parse tree into a ParsedFile's scopes. It matches on nodes directly: parser::Walk is slow to compile.
#pragma once

#include <deque>
#include <type_traits>
#include <unordered_set>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/parsed.h"
#include "analysis/frontend/fortran/parser/cache.h"
#include "analysis/frontend/fortran/parser/origins.h"
#include "flang/Parser/parse-tree.h"

namespace mpils::flang {

using fortran::Declaration;
using fortran::Scope;
using ir::Expr;
using ir::ExprKind;
using ir::Stmt;
using ir::StmtKind;
using Body = std::vector<Stmt>;

template <class T>
concept Indirect = requires(T node) { node.value(); } && !requires(T node) { node.has_value(); };
template <class T>
concept Constrained = requires { typename T::ConstraintTrait; };
template <class T>
concept Wrapping = requires { typename T::WrapperTrait; };
template <class T>
concept Choosing = requires { typename T::UnionTrait; };
template <class T>
concept Statement = requires(T node) { node.statement; };
template <class T, class... Choices>
concept OneOf = (std::is_same_v<T, Choices> || ...);

inline std::string_view view(fp::CharBlock text) { return {text.begin(), text.size()}; }
inline Name nameOf(const fp::Name& name) { return Name(view(name.source)); }
inline Name nameOf(const std::optional<fp::Name>& name) { return name ? nameOf(*name) : Name(); }

/// An active include line that was not followed.
struct Gap {
  Trail trail;
  bool isMpi = false;
};

class Reader {
 public:
  /// What reading turned up besides scopes. Pointers are into the cooked text.
  struct Findings {
    std::unordered_set<const char*> appliedNames;  ///< The end of each name that is called or subscripted.
    std::vector<const char*> lostLines;
    std::vector<std::shared_ptr<const KnownProcedure>> procedures;
    size_t reused = 0;
  };

  /// `pristine` is the cooked text before the interiors of `reuses` were blanked.
  Reader(const Origins& origins, const Source& main, std::deque<Gap> gaps, const Reuses& reuses,
         std::string_view pristine)
      : origins_(origins),
        main_(main),
        reuses_(reuses),
        pristine_(pristine),
        gaps_(std::move(gaps)),
        cursor_(origins.cooked().data()) {}

  std::vector<Scope> read(const fp::Program& program);

  Findings findings;

 private:
  /// A construct that EXIT or CYCLE can name.
  struct Target {
    Name name;
    bool isLoop = false;
    Name exitLabel;
    Name cycleLabel;
  };

  /// The state of the program unit, procedure or interface body that is being read.
  struct Frame {
    Scope* procedure = nullptr;
    Scope* scope = nullptr;  ///< The same, or a construct inside it.
    const Source* home = nullptr;
    bool isExecuting = false;
    int32_t declarationsEnd = 0;
    int madeUpLabels = 0;
    std::vector<Target> targets;
    std::vector<Scope> entries;  ///< Only their own statements are filled in.
  };

  /// The spans of a statement with and without its label.
  struct Heading {
    ir::Span whole;
    ir::Span span;
    bool isForeign = false;
    Name label;
  };

  // units.cpp
  template <class T>
  void unit(const T& node, std::vector<Scope>& out);
  template <class T>
  void programUnit(const T& node, std::vector<Scope>& out);
  template <class T>
  void unitBody(const T& node, Scope& scope);
  void open(Scope& scope, const char* first, std::string_view last);
  void header(const fp::ProgramStmt& node);
  void header(const fp::ModuleStmt& node);
  void header(const fp::SubmoduleStmt& node);
  void header(const fp::BlockDataStmt& node);
  void header(const fp::MpSubprogramStmt& node);
  void header(const fp::SubroutineStmt& node);
  void header(const fp::FunctionStmt& node);
  bool reuse(const char* start, std::vector<Scope>& out);
  void remember(const Scope& scope, std::string_view heading, std::string_view end, size_t firstInner);
  void entry(const fp::EntryStmt& node, Body& out);
  void setIdentity(fortran::ScopeKind kind, const fp::Name& name);
  void prefixes(const std::list<fp::PrefixSpec>& specs);
  void interfaceBody(const fp::InterfaceBody& node);
  Heading pass(fp::CharBlock source, std::optional<fp::Label> label);
  template <Statement T>
  Heading pass(const T& node) {
    return pass(node.source, node.label);
  }
  void passGaps(const char* at);
  Stmt lostStatement();
  ir::Span span(std::string_view text, bool* isForeign = nullptr) const;

  // declarations.cpp
  void specification(const fp::SpecificationPart& part);
  void passDeclaration(const Heading& heading);
  template <class T>
  void declare(const T& node);
  void declare(const fp::UseStmt& node);
  void declare(const fp::ImplicitStmt& node);
  void declare(const fp::TypeDeclarationStmt& node);
  void declare(const fp::ProcedureDeclarationStmt& node);
  void declare(const fp::AccessStmt& node);
  void declare(const fp::CommonStmt& node);
  void declare(const fp::NamelistStmt& node);
  void declare(const fp::EquivalenceStmt& node);
  void declare(const fp::DataStmt& node);
  void declare(const fp::EnumDef& node);
  void declare(const fp::DerivedTypeDef& node);
  void declare(const fp::InterfaceBlock& node);
  void declare(const fp::Statement<Fortran::common::Indirection<fp::StmtFunctionStmt>>& node);
  template <class T>
  void declareAttributes(const T& node);
  void components(const fp::ComponentDefStmt& node, fortran::DerivedType& type);
  void bindings(const fp::TypeBoundProcBinding& node, fortran::DerivedType& type);
  Declaration& add(const fp::Name& name, uint32_t attributes);
  Declaration named(Declaration shared, const fp::Name& name) const;
  template <class T>
  void apply(const T& node, Declaration& declaration);
  template <class T>
  Declaration entity(const T& node, const Declaration& shared);
  template <class T>
  fortran::TypeSpec typeSpec(const T& node);
  Expr kind(const std::optional<fp::KindSelector>& selector, int parts = 1);
  fortran::TypeSpec declaredType(const fp::DeclarationTypeSpec& node);
  fortran::TypeSpec guardType(const fp::TypeGuardStmt& node);
  void declareAmongStatements(const fp::ExecutionPartConstruct& node);
  Name bindName(const fp::LanguageBindingSpec& spec, Name otherwise);
  static Name genericName(const fp::GenericSpec& spec);

  // expressions.cpp
  template <class T>
  Expr expr(const T& node) {
    if constexpr (Indirect<T>) {
      return expr(node.value());
    } else if constexpr (Constrained<T>) {
      return expr(node.thing);
    } else if constexpr (Wrapping<T>) {
      return expr(node.v);
    } else if constexpr (Choosing<T>) {
      return std::visit([this](const auto& choice) { return this->expr(choice); }, node.u);
    } else if constexpr (std::is_same_v<T, uint64_t>) {
      return {.kind = ExprKind::Integer, .integer = static_cast<int64_t>(node)};
    } else {
      return {};
    }
  }
  template <class T>
  Expr expr(const std::optional<T>& node) {
    return node ? expr(*node) : fortran::absent();
  }
  template <class T>
  std::vector<Expr> exprs(const std::list<T>& nodes) {
    std::vector<Expr> result;
    result.reserve(nodes.size());
    for (const T& node : nodes) result.push_back(expr(node));
    return result;
  }
  template <class Bounds, class Item>
  Expr impliedDo(const Bounds& bounds, const std::list<Item>& items) {
    Expr result =
        fortran::node(ExprKind::Sequence, expr(bounds.name), expr(bounds.lower), expr(bounds.upper), expr(bounds.step));
    for (const Item& item : items) result.operands.push_back(expr(item));
    result.span = {result.operands.back().span.begin, result.operands[2].span.end};
    return result;
  }
  Expr expr(const fp::Expr& node);
  Expr expr(const fp::Name& node);
  Expr expr(const fp::Designator& node);
  Expr expr(const fp::StructureComponent& node);
  Expr expr(const fp::ArrayElement& node);
  Expr expr(const fp::Substring& node);
  Expr expr(const fp::SubscriptTriplet& node);
  Expr expr(const fp::Call& node);
  Expr expr(const fp::ActualArgSpec& node);
  Expr expr(const fp::StructureConstructor& node);
  Expr expr(const fp::AcSpec& node);
  Expr expr(const fp::AcImpliedDo& node);
  Expr expr(const fp::DataImpliedDo& node);
  Expr expr(const fp::InputImpliedDo& node);
  Expr expr(const fp::OutputImpliedDo& node);
  Expr expr(const fp::DataStmtValue& node);
  Expr expr(const fp::IntLiteralConstant& node);
  Expr expr(const fp::SignedIntLiteralConstant& node);
  Expr expr(const fp::RealLiteralConstant& node);
  Expr expr(const fp::SignedRealLiteralConstant& node);
  Expr expr(const fp::ComplexLiteralConstant& node);
  Expr expr(const fp::CharLiteralConstant& node);
  Expr expr(const fp::HollerithLiteralConstant& node);
  Expr expr(const fp::LogicalLiteralConstant& node);
  Expr expr(const fp::BOZLiteralConstant& node);
  template <class T>
  Expr operation(const T& node);
  Expr integerLiteral(fp::CharBlock digits, const std::optional<fp::KindParam>& kind);
  Expr placed(Expr expr, std::string_view text) const;
  std::string_view textOf(const fp::DataRef& node) const;
  std::string_view textOf(const fp::StructureComponent& node) const;
  std::string_view withBrackets(std::string_view text) const;

  // statements.cpp
  void block(const fp::Block& nodes, Body& out);
  template <class T>
  void execute(const T& node, Body& out);
  void execute(const fp::DoConstruct& node, Body& out);
  void execute(const fp::IfConstruct& node, Body& out);
  void execute(const fp::CaseConstruct& node, Body& out);
  void execute(const fp::AssociateConstruct& node, Body& out);
  void execute(const fp::BlockConstruct& node, Body& out);
  void execute(const fp::WhereConstruct& node, Body& out);
  void execute(const fp::ForallConstruct& node, Body& out);
  template <class T>
  void selectVariant(const T& node, Body& out);
  Heading labelledDo(fp::Block::const_iterator& at, fp::Block::const_iterator end, Body& out);
  Heading step(fp::Block::const_iterator& at, fp::Block::const_iterator end, Body& out);
  Heading begin(const Heading& heading, Body& out);
  Stmt loop(const std::optional<fp::LoopControl>& control, Stmt shell);
  Stmt concurrent(const fp::ConcurrentHeader& header, Stmt shell);
  Stmt enclose(Scope construct, Stmt shell);
  Stmt withSelector(Expr value, Stmt tests);
  Expr caseCondition(const fp::CaseSelector& selector, const Expr& value);
  void leave(Body& out);
  void endCycle(Body& body) const;
  static Stmt chain(Body branches, Body otherwise, const Stmt& shell);
  static Stmt shell(StmtKind kind, const Heading& first, const Heading& last);
  static Expr selector(ir::Span span);
  static void mask(Body& body, const Expr& condition);

  // actions.cpp
  void action(const fp::ActionStmt& node, const Heading& heading, Body& out);
  template <class T>
  void act(const T& node, Body& out);
  void act(const fp::AssignmentStmt& node, Body& out);
  void act(const fp::PointerAssignmentStmt& node, Body& out);
  void act(const fp::ForallAssignmentStmt& node, Body& out);
  void act(const fp::WhereStmt& node, Body& out);
  void act(const fp::ForallStmt& node, Body& out);
  void act(const fp::CallStmt& node, Body& out);
  void act(const fp::IfStmt& node, Body& out);
  void act(const fp::ArithmeticIfStmt& node, Body& out);
  void act(const fp::ComputedGotoStmt& node, Body& out);
  void act(const fp::StopStmt& node, Body& out);
  void act(const fp::AllocateStmt& node, Body& out);
  void act(const fp::DeallocateStmt& node, Body& out);
  Stmt jump(const std::optional<fp::Name>& name, bool isExit);
  Expr statusOf(const fp::StatOrErrmsg& node);
  static void place(Body stmts, const Heading& heading, Body& out);
  static Name labelName(fp::Label label) { return Name(std::to_string(label)); }
  static Stmt gotoIf(Expr condition, Name label);

  // io.cpp
  struct Transfer;
  bool transfer(const fp::ActionStmt& node, Body& out);
  template <class T>
  void specify(const T& node, Transfer& transfer);
  template <class T>
  void dataTransfer(const T& node, Transfer& transfer);

  const Origins& origins_;
  const Source& main_;
  const Reuses& reuses_;
  std::string_view pristine_;
  std::deque<Gap> gaps_;
  const char* cursor_;  ///< The end of the last statement read.
  Heading latest_;      ///< That statement, if it was executable.
  Frame frame_;
  bool lacksMacros_ = false;
  bool inInterface_ = false;
  int exprDepth_ = 0;
  int stmtDepth_ = 0;
};

}  // namespace mpils::flang
