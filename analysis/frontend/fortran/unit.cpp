#include "analysis/frontend/fortran/unit.h"

#include <algorithm>
#include <utility>

#include "analysis/base/change.h"
#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/calls.h"
#include "analysis/frontend/fortran/data.h"
#include "analysis/frontend/fortran/expressions.h"
#include "analysis/frontend/fortran/finalization.h"
#include "analysis/frontend/fortran/fold.h"
#include "analysis/frontend/fortran/lifting.h"
#include "analysis/frontend/fortran/statements.h"
#include "analysis/frontend/fortran/storage.h"
#include "analysis/frontend/fortran/supplied.h"

namespace mpils::fortran {

using ir::Expr;
using ir::ExprKind;
using ir::Stmt;

namespace {

using Initialisers = std::unordered_map<const Symbol*, Expr>;

/// As it goes in a Global or a Field, where no Local means anything.
Expr detached(Expr value) {
  relocate(value, {});
  modifyExprs(value, [](Expr& part) {
    if (part.kind == ExprKind::Local) part = {.type = part.type};
  });
  return value;
}

bool definesStatementFunction(Environment& environment, const Stmt& stmt) {
  if (stmt.kind != ir::StmtKind::Expression) return false;
  const Symbol* symbol = environment.find(stmt.exprs[0].operands[0].operands[0].name);
  return symbol && symbol->statementFunction == stmt.exprs.data();
}

ir::Unit shiftedPart(ir::Unit part, Name path, int64_t distance) {
  for (auto& function : part.functions) {
    if (function.location.path == path) function.location = shifted(function.location, distance);
  }
  for (ir::Global& global : part.globals) {
    if (global.location.path == path) global.location = shifted(global.location, distance);
  }
  return part;
}

class UnitBuilder {
 public:
  UnitBuilder(Project& project, const ParsedFile& file) : project_(project), file_(file) {}

  ir::Unit build(ResolvedProcedures& procedures) && {
    unit_ = {.path = file_.path,
             .language = file_.language,
             .lostCalls = file_.lostCalls,
             .includes = file_.includes,
             .notes = file_.notes,
             .errorCount = file_.errorCount};
    earlier_ = std::exchange(procedures, {});
    for (const Scope& scope : file_.scopes) addScope(scope, nullptr, procedures);
    return std::move(unit_);
  }

 private:
  void addScope(const Scope& scope, Environment* host, ResolvedProcedures& procedures) {
    if (scope.kind == ScopeKind::Interface) return;
    const auto environment = [&]() -> Environment& {
      return host ? host->child(scope) : *project_.environment(file_, scope);
    };
    if (!isProcedure(scope)) {
      std::vector<Stmt> unused;
      addDeclarations(environment(), unused);
      for (const Scope& child : scope.children) addScope(child, &environment(), procedures);
      return;
    }
    std::shared_ptr<const ir::Unit> part = earlierPart(scope);
    if (!part) part = std::make_shared<ir::Unit>(UnitBuilder(project_, file_).buildFamily(environment()));
    addPart(*part);
    if (scope.revision.number != 0) procedures.entries[scope.revision.number] = {scope.location, std::move(part)};
  }

  std::shared_ptr<const ir::Unit> earlierPart(const Scope& scope) const {
    const auto known = earlier_.entries.find(scope.revision.number);
    if (known == earlier_.entries.end()) return nullptr;
    const auto& [location, part] = known->second;
    if (location == scope.location) return part;
    return std::make_shared<ir::Unit>(
        shiftedPart(*part, location.path, int64_t{scope.location.begin} - location.begin));
  }

  void addPart(const ir::Unit& part) {
    unit_.functions.insert(unit_.functions.end(), part.functions.begin(), part.functions.end());
    unit_.records.insert(unit_.records.end(), part.records.begin(), part.records.end());
    for (const ir::Global& global : part.globals) addGlobal(global);
    for (const std::string& note : part.notes) addNote(note);
    unit_.errorCount += part.errorCount;
  }

  /// A procedure with its internal ones.
  ir::Unit buildFamily(Environment& environment) && {
    std::vector<Draft> family;
    family.push_back(draft(environment));
    for (const Scope& child : environment.scope().children) {
      if (child.kind != ScopeKind::Interface) family.push_back(draft(environment.child(child)));
    }
    for (Draft& member : family) {
      std::vector<Stmt> prologue;
      addDeclarations(*member.environment, prologue);
      for (Stmt& stmt : prologue) stmt.span = {member.function.bodySpan.begin, member.function.bodySpan.begin};
      member.function.body.insert(member.function.body.begin(), prologue.begin(), prologue.end());
    }
    finishProcedures(family);
    for (Draft& member : family) {
      unit_.errorCount += member.environment->undeclaredNames;
      unit_.functions.push_back({ir::intern(std::move(member.function)), member.environment->scope().location});
    }
    return std::move(unit_);
  }

  Draft draft(Environment& environment) {
    const Scope& scope = environment.scope();
    ir::Function function{.name = environment.linkName(),
                          .displayName = scope.name.empty() ? Name("main") : scope.name,
                          .language = file_.language,
                          .binding = environment.binding(),
                          .nameSpan = scope.nameSpan,
                          .bodySpan = scope.bodySpan,
                          .isMain = scope.kind == ScopeKind::Program,
                          .hasErrors = scope.hasErrors};
    Symbol* result = environment.result();
    function.returnType = result ? storedType(*result) : ir::scalarType(ir::TypeKind::Void, 0);
    for (const Stmt& stmt : scope.statementFunctions) {
      if (definesStatementFunction(environment, stmt)) {
        function.bodySpan.begin = std::max(function.bodySpan.begin, stmt.span.end);
      } else {
        lowerBody(environment, {&stmt, 1}, function.body);
      }
    }
    lowerBody(environment, scope.body, function.body);
    const bool reachesEnd = function.body.empty() || function.body.back().kind != ir::StmtKind::Return;
    if (reachesEnd) finalizeVariables(environment, scope.bodySpan.end, function.body);
    if (result && reachesEnd) {
      function.body.push_back(returnStatement(environment, {scope.bodySpan.end, scope.bodySpan.end}));
      function.body.back().isImplicit = true;
    }
    return {&environment, std::move(function)};
  }

  /// After the code, which shows what is a function and declares names implicitly.
  void addDeclarations(Environment& environment, std::vector<Stmt>& prologue) {
    Initialisers initialisers = initialisersFromData(environment);
    for (size_t i = 0; i < environment.symbols().size(); ++i) {
      Symbol& symbol = *environment.symbols()[i];
      if (symbol.derived) addRecord(symbol);
      if (symbol.isDummy) storageOf(symbol);
      const bool isVariable = symbol.isData() || (symbol.isProcedure() && symbol.has(Pointer));
      if (!isVariable || (symbol.has(Associated) && symbol.value)) continue;
      if (symbol.has(Parameter) && typeOf(symbol)->rank == 0 && isLiteral(valueOf(symbol))) continue;
      if (!initialisers.contains(&symbol)) initialisers[&symbol] = declaredValue(symbol);
      addVariable(symbol, initialisers[&symbol], prologue);
    }
    for (auto& [name, block] : environment.commons) addCommon(environment, block, initialisers);
    for (Environment* construct : environment.constructs()) addDeclarations(*construct, prologue);
    noteMissingModules(environment.scope());
  }

  static Expr declaredValue(Symbol& symbol) {
    if (symbol.has(Parameter)) return valueOf(symbol);
    // An ALLOCATABLE dummy with INTENT(OUT) is deallocated on entry.
    if (symbol.has(Associated) ||
        (symbol.isDummy && (symbol.has(IntentIn) || !symbol.has(IntentOut) || symbol.has(Optional)))) {
      return absent();
    }
    return initialValue(*symbol.owner, symbol.declaration, storedType(symbol));
  }

  void addVariable(Symbol& symbol, const Expr& initialiser, std::vector<Stmt>& prologue) {
    const Expr& storage = storageOf(symbol);
    Environment& owner = *symbol.owner;
    if (storage.kind == ExprKind::Local && !isAbsent(initialiser)) {
      Expr value = initialiser;
      if (value.span == ir::Span{}) value.span = symbol.declaration.span;
      prologue.push_back(
          implicitStatement(assign(pointerOf(placeOf(owner, symbol, symbol.declaration.span)), std::move(value))));
    }
    // The type can't hold a length that varies, but the procedure reads it on entry.
    const Expr& length = symbol.declaration.type.length;
    if (storage.kind == ExprKind::Local && !isAbsent(length) && length.kind != ExprKind::Unknown) {
      if (Expr value = lower(owner, length); !integerValue(value))
        prologue.push_back(implicitStatement(std::move(value)));
    }
    if (storage.kind != ExprKind::Global) return;
    addGlobal({.name = storage.name,
               .displayName = symbol.name(),
               .type = storage.type,
               .location = locate(owner, symbol.declaration.span),
               .isConstant = symbol.has(Parameter),
               .isVolatile = symbol.has(Volatile),
               .initialiser = detached(initialiser)});
  }

  static Location locate(Environment& environment, ir::Span span) {
    const Location& base = environment.procedure().scope().location;
    return {base.path, base.begin + span.begin, base.begin + span.end};
  }

  void addCommon(Environment& environment, CommonBlock& block, const Initialisers& initialisers) {
    if (block.members.empty() || storageOf(*block.members[0]).kind != ExprKind::Member) return;
    ir::Global global{.name = block.global.name,
                      .displayName = block.global.name,
                      .type = block.global.type,
                      .location = locate(environment, block.members[0]->declaration.span)};
    ir::Record record{.name = environment.qualify(global.name)};
    Expr values{.kind = ExprKind::List};
    bool isInitialised = false;
    for (Symbol* member : block.members) {
      const Expr& storage = storageOf(*member);
      const auto value = initialisers.find(member);
      if (storage.kind != ExprKind::Member) break;
      record.fields.push_back({member->name(), storage.type, storage.integer});
      const bool hasValue = value != initialisers.end() && !isAbsent(value->second);
      values.operands.push_back(hasValue ? value->second : zeroOf(storage.type));
      isInitialised |= hasValue;
    }
    if (isInitialised) {
      values.type = global.type =
          ir::Type({.kind = ir::TypeKind::Record, .size = global.type->size, .name = record.name});
      global.initialiser = detached(std::move(values));
      unit_.records.push_back(std::move(record));
    }
    addGlobal(std::move(global));
  }

  /// Several procedures may name one COMMON block.
  void addGlobal(ir::Global global) {
    const auto [entry, isNew] = globalIndices_.try_emplace(global.name, unit_.globals.size());
    if (isNew) return unit_.globals.push_back(std::move(global));
    ir::Global& known = unit_.globals[entry->second];
    const auto weight = [](const ir::Global& one) { return std::pair(!isAbsent(one.initialiser), one.type->size); };
    if (weight(global) > weight(known)) known = std::move(global);
  }

  void addRecord(Symbol& symbol) {
    const RecordLayout* layout = layoutOf(project_, typeOf(symbol));
    if (!layout) return;
    ir::Record record{.name = typeOf(symbol)->name, .overriders = overridersOf(*layout)};
    for (const Component& component : layout->components) {
      const ir::Type type = componentType(component);
      record.fields.push_back({component.declaration->name, type, component.offset,
                               detached(initialValue(*component.home, *component.declaration, type))});
    }
    unit_.records.push_back(std::move(record));
  }

  void noteMissingModules(const Scope& scope) {
    for (const Use& use : scope.uses) {
      if (isSuppliedModule(use.module) || project_.definition(use.module, file_)) continue;
      addNote("the module '" + use.module.str() +
              "' was not found: put its source in the project, or build once if the build generates it");
    }
  }

  void addNote(const std::string& note) {
    if (std::ranges::find(unit_.notes, note) == unit_.notes.end()) unit_.notes.push_back(note);
  }

  Project& project_;
  const ParsedFile& file_;
  ResolvedProcedures earlier_;
  ir::Unit unit_;
  std::unordered_map<Name, size_t> globalIndices_;
};

}  // namespace

ir::Unit buildUnit(Project& project, const ParsedFile& file, ResolvedProcedures& procedures) {
  return UnitBuilder(project, file).build(procedures);
}

}  // namespace mpils::fortran
