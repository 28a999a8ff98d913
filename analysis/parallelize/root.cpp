// Rank 0 alone meets the outside world. What it learns there, from a file or from a clock, it tells the others, so that
// all ranks keep the same scalars and take the same branches.
#include <algorithm>

#include "analysis/edit/datatype.h"
#include "analysis/flow/library.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/syntax.h"
#include "analysis/parallelize/updates.h"
#include "analysis/parallelize/writer.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::parallelize {

using ir::Builtin;
using ir::Expr;
using ir::ExprKind;
using ir::Stmt;
using ir::StmtKind;
using ir::TypeKind;

namespace {

/// C's generators give every rank the same numbers. Fortran's may seed itself.
bool differsByRank(const Expr& expr) {
  if (expr.builtin != Builtin::Varying || expr.name.str().ends_with("sleep")) return false;
  return !flow::isGenerator(expr) || expr.name == "random_number";
}

bool opensStream(const Expr& expr) {
  return expr.builtin == Builtin::FileControl && expr.name.str().starts_with("fopen");
}

bool meetsWorld(const Expr& expr, Language language) {
  return isForRoot(expr, language) || differsByRank(expr) || opensStream(expr);
}

bool endsProgram(const Stmt& root) {
  bool found = false;
  ir::forEachExpr(root,
                  [&](const Expr& expr) { found |= expr.builtin == Builtin::Exit || expr.builtin == Builtin::Abort; });
  return found;
}

bool isFailure(const Expr& exit) { return !exit.operands.empty() && ir::literalOf(exit.operands[0]).value_or(0) != 0; }

/// Whether all that it does is to print.
bool onlyPrints(const Stmt& stmt) {
  if (stmt.kind == StmtKind::Expression) {
    const Expr& root = ir::withoutCasts(stmt.exprs[0]);
    return root.builtin == Builtin::Output || (root.builtin == Builtin::FileControl && root.name == "fflush");
  }
  const bool isFrame = stmt.kind == StmtKind::Block || stmt.kind == StmtKind::If || stmt.kind == StmtKind::DoWhile;
  return isFrame && !stmt.body.empty() && std::ranges::none_of(stmt.exprs, hasEffects) &&
         std::ranges::all_of(stmt.body, onlyPrints) && std::ranges::all_of(stmt.otherwise, onlyPrints);
}

/// A member has the span of its group's name.
bool isInNamelist(const ir::Function& function, const Expr& place) {
  return isFortran(function.language) && place.fromMacro;
}

/// The name of a whole variable that has no text of its own at `place`, if the function surely sees it by that name.
std::string variableOf(const ir::Program& program, const ir::Function& function, const Expr& place) {
  const Expr& whole = isInNamelist(function, place) && place.kind == ExprKind::Deref ? place.operands[0] : place;
  if (whole.kind == ExprKind::Local) return function.locals[whole.integer].name.str();
  if (!isInNamelist(function, place)) return {};
  const ir::Global* global = whole.kind == ExprKind::Global ? program.global(whole.name) : nullptr;
  if (global && global->location.path == program.locate(function).path &&
      program.locate(function).contains(global->location.begin))
    return global->displayName.str();
  std::string name;
  ir::forEachExpr(function.body, [&](const Expr& other) {
    if (!other.fromMacro && ir::isPlace(other) && ir::isSameExpr(other, place))
      name = ir::textOf(program, function, other.span);
  });
  return std::ranges::all_of(name, isWordCharacter) ? name : "";
}

/// How many statements from the first on come from one text.
size_t sameTextLength(std::span<const Stmt> rest) {
  size_t length = 1;
  while (length < rest.size() && rest[length].span == rest.front().span) ++length;
  return length;
}

}  // namespace

void Writer::keepOnRoot(const ir::Function& function, const std::vector<Stmt>& body) {
  for (std::span rest(body); !rest.empty();) {
    if (const size_t guarded = guardOutputs(function, rest)) {
      rest = rest.subspan(guarded);
      continue;
    }
    const Stmt& stmt = rest.front();
    writeStatement(function, rest);
    if (!(stmt.fromMacro && endsProgram(stmt))) {
      keepOnRoot(function, stmt.body);
      keepOnRoot(function, stmt.otherwise);
    }
    rest = rest.subspan(1);
  }
}

/// Code in other files can't be changed. It may still report an error and stop, which every rank then does.
void Writer::checkForeign(const ir::Function& function) {
  const flow::Cfg& cfg = plan_.facts.cfg(function);
  ir::forEachStmt(function.body, [&](const Stmt& stmt) {
    for (const Expr& root : stmt.exprs) {
      ir::forEachExpr(root, [&](const Expr& expr) {
        const bool isLastWord = expr.builtin == Builtin::Output && endsProgram(cfg.siblingsOf(stmt).back());
        if (meetsWorld(expr, function.language) && !isLastWord)
          refuse(function, expr.span,
                 "calls " + quoted(expr.name.str()) + ", which only rank 0 should do, but only one file is changed");
      });
    }
  });
}

bool Writer::isPlainOutput(const ir::Function& function, const Stmt& stmt) const {
  const Stmt* parent = plan_.facts.cfg(function).parentOf(stmt);
  if (parent && (parent->fromMacro || isForBlock(*parent))) return false;
  return (stmt.kind == StmtKind::Expression || stmt.fromMacro) && onlyPrints(stmt);
}

/// Puts output statements that follow each other under one test, and returns how many.
size_t Writer::guardOutputs(const ir::Function& function, std::span<const Stmt> rest) {
  const edit::Scan& scan = helpers_.scan();
  const auto hasOwnLines = [&](const Stmt& stmt) {
    const Location place = program_.locate(function, stmt.span);
    return scan.text().find_first_not_of(" \t", scan.lineStart(place.begin)) == place.begin &&
           !scan.hasCode(place.end + stmt.fromMacro, scan.lineEnd(place.end));
  };
  size_t length = 0;
  while (length < rest.size()) {
    const auto part = rest.subspan(length, sameTextLength(rest.subspan(length)));
    if (!std::ranges::all_of(part, [&](const Stmt& stmt) { return isPlainOutput(function, stmt); })) break;
    const Stmt& next = part.front();
    if (length > 0 && (anchors_.contains(&next) || !callsToLift(plan_.facts, function, next).empty() ||
                       !hasOwnLines(next) || !hasOwnLines(rest.front()) ||
                       scan.has(edit::ByteClass::Directive, program_.locate(function, rest.front().span).begin,
                                program_.locate(function, next.span).end)))
      break;
    length += part.size();
  }
  const auto run = rest.first(length);
  if (std::ranges::none_of(run, [&](const Stmt& stmt) { return stmt.fromMacro || mustLiftCalls(function, stmt); }))
    return 0;
  liftCalls(function, run.front());
  for (const Stmt& stmt : run) {
    ir::forEachStmt(stmt, [&](const Stmt& inner) {
      if (&inner != &stmt && (anchors_.contains(&inner) || !callsToLift(plan_.facts, function, inner).empty()))
        editorOf(function).fail();
      for (const Expr& root : inner.exprs)
        checkRootOnly(function, inner,
                      inner.kind == StmtKind::Expression ? ir::withoutCasts(root).operands : inner.exprs);
    });
  }
  guard(function, run.front(), run.back());
  return length;
}

void Writer::guard(const ir::Function& function, const Stmt& first, const Stmt& last) {
  Editor& editor = editorOf(function);
  const edit::Scan& scan = helpers_.scan();
  const edit::Style& style = helpers_.style();
  const size_t origin = program_.locate(function).begin, begin = program_.locate(function, first.span).begin;
  size_t end = program_.locate(function, last.span).end;
  if (!isFortran_ && scan.text()[end - 1] != ';' && scan.text().substr(scan.codeFrom(end)).starts_with(';'))
    end = scan.codeFrom(end) + 1;
  const auto insert = [&](size_t at, const std::string& text) {
    editor.replaceSpan({int32_t(at - origin), int32_t(at - origin)}, text);
  };
  const std::string test = editor.keyword("if") + " (" + isRoot(editor) + ")";

  const Stmt* parent = plan_.facts.cfg(function).parentOf(first);
  const bool isBare =
      parent && (parent->body.data() == &first ? parent->bodyIsBare
                                               : parent->otherwise.data() == &first && parent->otherwiseIsBare);
  if (isBare && (isFortran_ ? parent->kind == StmtKind::If : scan.wordAt(scan.codeFrom(end)) == "else"))
    editor.insertAfter(first, {});

  const bool hasOwnLines =
      scan.text().find_first_not_of(" \t", scan.lineStart(begin)) == begin && !scan.hasCode(end, scan.lineEnd(end));
  const bool isOne = &first == &last && (first.kind == StmtKind::Expression || first.kind == StmtKind::DoWhile);
  const bool fits = scan.lineEnd(begin) >= end && end - scan.lineStart(begin) + test.size() < style.columnLimit;
  const bool canShift = scan.flatten(begin, end).has_value();
  if (isOne && (fits || !hasOwnLines || (isBare && isFortran_))) {
    if (isFortran_ && !canShift) editor.fail();
    return insert(begin, test + " ");
  }
  if (!hasOwnLines) {
    if (isFortran_) editor.fail();
    insert(begin, test + " { ");
    return insert(end, " }");
  }
  const std::string indent = edit::indentationAt(scan, begin, function.language);
  const std::string opening = isFortran_             ? " " + editor.keyword("then")
                              : style.braceOnOwnLine ? style.lineEnding + indent + "{"
                                                     : " {";
  // In fixed form, columns matter.
  const std::string unit = function.language == Language::FortranFixed || !canShift ? "" : style.indentUnit;
  insert(begin, test + opening + style.lineEnding + indent + unit);
  for (size_t line = scan.nextLineStart(begin); line < end && !unit.empty(); line = scan.nextLineStart(line)) {
    if (scan.lineEnd(line) > line) insert(line, unit);
  }
  insert(scan.lineEnd(end),
         style.lineEnding + indent + (isFortran_ ? editor.keyword(style.joinedEnd ? "endif" : "end if") : "}"));
}

void Writer::liftCalls(const ir::Function& function, const Stmt& stmt) {
  for (const Expr* call : callsToLift(plan_.facts, function, stmt)) {
    Editor& editor = editorOf(function);
    const ir::Function* callee = call->kind == ExprKind::Call ? program_.function(call->name) : nullptr;
    const std::string name =
        editor.declare({(callee ? callee->displayName : call->name).str() + "_result", call->type}, stmt);
    editor.insertBefore(stmt, {edit::statement(name + " = " + editor.text(*call))});
    editor.replaceExpr(*call, name);
  }
}

/// The other ranks skip the arguments too, so those must change nothing.
void Writer::checkRootOnly(const ir::Function& function, const Stmt& stmt, const std::vector<Expr>& arguments) {
  const std::vector<const Expr*> lifted = callsToLift(plan_.facts, function, stmt);
  const std::function<void(const Expr&)> check = [&](const Expr& expr) {
    if (std::ranges::find(lifted, &expr) != lifted.end()) return;
    const ir::Function* callee = expr.kind == ExprKind::Call ? program_.function(expr.name) : nullptr;
    bool changes = expr.kind == ExprKind::Assign || expr.kind == ExprKind::PostAssign ||
                   expr.kind == ExprKind::IndirectCall || flow::isGenerator(expr) || expr.builtin == Builtin::Input ||
                   (stmt.kind == StmtKind::Return && meetsWorld(expr, function.language)) ||
                   expr.builtin == Builtin::Format || (expr.kind == ExprKind::Unknown && expr.name == "strtok");
    if (callee) {
      flow::Behaviour does = plan_.facts.summaryOf(*callee).does;
      does.allocates = false;
      changes = !plan_.facts.summaryOf(*callee).writes.empty() || does != flow::Behaviour();
    }
    if (changes)
      refuse(function, expr.span,
             "runs on rank 0 alone or after MPI_Finalize, but " + plan_.words.quote({&function, &expr}) +
                 " in it changes what all ranks need");
    std::ranges::for_each(expr.operands, check);
  };
  std::ranges::for_each(arguments, check);
}

void Writer::writeStatement(const ir::Function& function, std::span<const Stmt> rest) {
  const Stmt& stmt = rest.front();
  if (stmt.fromMacro && endsProgram(stmt)) {
    ir::forEachExpr(stmt, [&](const Expr& expr) {
      if ((meetsWorld(expr, function.language) && expr.builtin != Builtin::Output) ||
          (expr.builtin == Builtin::Exit && !isFailure(expr)))
        refuse(function, stmt.span, "calls " + quoted(expr.name.str()) + " inside a macro, where it can't be changed");
    });
    return;
  }
  const Expr* root = stmt.exprs.empty() ? nullptr : &ir::withoutCasts(stmt.exprs[0]);
  const Stmt* parent = plan_.facts.cfg(function).parentOf(stmt);
  const bool standsAlone = stmt.kind == StmtKind::Expression && !stmt.fromMacro && !(parent && isForBlock(*parent));
  if ((stmt.kind == StmtKind::Return && function.isMain) || (standsAlone && root->builtin == Builtin::Exit))
    return endProgram(function, stmt);
  if (!standsAlone || !meetsWorld(*root, function.language) || opensStream(*root)) {
    liftCalls(function, stmt);
    for (const Expr& expr : stmt.exprs) writeNested(function, stmt, expr);
    return;
  }
  std::vector<Stored> stored = storedBy(function, *root);
  // Fortran's IOSTAT= is an assignment of its own.
  for (const Stmt& companion : rest.subspan(1, sameTextLength(rest) - 1)) {
    const bool assigns = companion.kind == StmtKind::Expression && companion.exprs[0].kind == ExprKind::Assign;
    if (const auto status = assigns ? storedAt(function, companion.exprs[0].operands[0]) : std::nullopt)
      stored.push_back(*status);
    else
      refuse(function, stmt.span, "may jump on an error or at the end of the file, which only rank 0 would see");
  }
  const bool isGuarded = isForRoot(*root, function.language);
  if (isGuarded) {
    liftCalls(function, stmt);
    checkRootOnly(function, stmt, root->operands);
    guard(function, stmt, stmt);
  }
  broadcast(function, stmt, stored, isGuarded ? "only rank 0 does input and output" : "would differ from rank to rank");
}

/// A call whose result is used stays where it is, inside a helper that hands its result to all ranks.
void Writer::writeNested(const ir::Function& function, const Stmt& stmt, const Expr& expr) {
  if (expr.builtin == Builtin::Exit && !isFailure(expr))
    refuse(function, expr.span, "ends the program inside an expression");
  const bool isRootOnly = isForRoot(expr, function.language);
  if (!isRootOnly) {
    for (const Expr& operand : expr.operands) writeNested(function, stmt, operand);
  }
  if (!meetsWorld(expr, function.language)) return;
  Editor& editor = editorOf(function);
  const auto insert = [&](int32_t at, const std::string& text) { editor.replaceSpan({at, at}, text); };
  const bool isLine = expr.name == "fgets";
  if (isRootOnly) checkRootOnly(function, stmt, expr.operands);
  if (!isRootOnly && (isFortran_ || expr.type->kind == TypeKind::Real)) {
    const bool isAssigned =
        stmt.kind == StmtKind::Declare || (stmt.kind == StmtKind::Expression && stmt.exprs[0].kind == ExprKind::Assign);
    const auto target =
        !isAssigned ? std::nullopt
                    : storedAt(function, stmt.kind == StmtKind::Declare ? stmt.exprs[0] : stmt.exprs[0].operands[0]);
    std::vector<Stored> stored = storedBy(function, expr);
    if (target) stored.push_back(*target);
    if (target) return broadcast(function, stmt, stored, "would differ from rank to rank");
  } else if (!isFortran_ && !expr.fromMacro && opensStream(expr)) {
    const auto nameLength = int32_t(expr.name.str().size());
    return editor.replaceSpan({expr.span.begin, expr.span.begin + nameLength}, helpers_.use("open_on_root"));
  } else if (!isFortran_ && !expr.fromMacro && (isLine || ir::isInteger(expr.type))) {
    std::vector<Stored> stored = storedBy(function, expr);
    if (stored.empty()) stored.push_back({"NULL", "0", "MPI_BYTE"});
    std::string opening = isLine ? "("
                          : expr.type->size == 8 && expr.type->kind == TypeKind::Signed
                              ? ""
                              : "(" + expr.type->name.str() + ")";
    std::string closing = isLine ? " != NULL" : isRootOnly ? " : 0" : "";
    for (const Stored& each : stored) {
      opening += helpers_.use("from_root") + "(";
      closing +=
          ", " + each.address + ", " +
          (each.datatype == "MPI_BYTE"
               ? each.count
               : "sizeof " + (each.address.starts_with('&') ? each.address.substr(1) : "*(" + each.address + ")")) +
          ")";
    }
    insert(expr.span.begin, opening + (isRootOnly ? isRoot(editor) + (isLine ? " && " : " ? ") : ""));
    return insert(expr.span.end, closing + (isLine ? " ? " + stored.front().address + " : NULL)" : ""));
  }
  refuse(function, expr.span,
         "uses the result of " + quoted(expr.name.str()) + " where it can't be handed from rank 0 to the others");
}

void Writer::endProgram(const ir::Function& function, const Stmt& stmt) {
  if (stmt.span.begin == stmt.span.end) return;
  const bool fails = !stmt.exprs.empty() && (ir::literalOf(stmt.exprs[0]).value_or(0) != 0 || isFailure(stmt.exprs[0]));
  if (stmt.fromMacro || isPure(program_, function)) {
    if (!fails) refuse(function, stmt.span, "ends the program where MPI_Finalize can't be added");
    return;
  }
  liftCalls(function, stmt);
  checkRootOnly(function, stmt, stmt.kind == StmtKind::Return ? stmt.exprs : ir::withoutCasts(stmt.exprs[0]).operands);
  editorOf(function).insertBefore(stmt, {mpi(mpi::Operation::Finalize, {})});
}

std::optional<Writer::Stored> Writer::storedAt(const ir::Function& function, const Expr& place) {
  Editor& editor = editorOf(function);
  const ir::Type element = ir::innermostElement(place.type);
  const std::string text = editor.canQuote(place) && !isInNamelist(function, place)
                               ? editor.text(place)
                               : variableOf(program_, function, place);
  const bool isMadeUp = place.kind == ExprKind::Local && function.locals[place.integer].isImplicit;
  if (isMadeUp || hasEffects(place) || text.empty()) return std::nullopt;
  const mpi::Constant* datatype =
      element->kind == TypeKind::Pointer ? nullptr : edit::predefinedDatatypeFor(element, function.language);
  if (!isFortran_) {
    const std::string address = editor.addressOf(text, place.type);
    if (element->kind == TypeKind::Pointer) return std::nullopt;
    return datatype && place.type->kind != TypeKind::Array ? Stored{address, "1", std::string(datatype->name)}
                                                           : Stored{address, "sizeof " + text, "MPI_BYTE"};
  }
  if (place.kind == ExprKind::Deref && place.operands[0].kind == ExprKind::Local) {
    const std::vector<Expr>& dimensions = function.locals[place.operands[0].integer].dimensions;
    if (!dimensions.empty() && dimensions.back().operands[1].kind == ExprKind::Unknown) return std::nullopt;
  }
  if (!datatype) return std::nullopt;
  const std::string count = place.type->rank > 0 ? apply(helpers_.word("size"), {text}) : "1";
  return Stored{text, helpers_.mpiInteger(element->kind == TypeKind::Character ? bytesOf(text, count) : count),
                helpers_.datatypeOf(text, element)};
}

std::vector<Writer::Stored> Writer::storedBy(const ir::Function& function, const Expr& call) {
  std::vector<Stored> stored;
  if (call.builtin == Builtin::Output) return stored;
  const auto argument = [&](size_t position) {
    const auto span = subscriptSpan(program_, {&function, &call}, position);
    return span ? std::string(ir::textOf(program_, function, *span)) : "";
  };
  if (!isFortran_ && (call.name == "fread" || call.name == "fgets") && !argument(1).empty() &&
      !hasEffects(call.operands[1]))
    return {{argument(0), call.name == "fgets" ? argument(1) : "(size_t)(" + argument(1) + ") * (" + argument(2) + ")",
             "MPI_BYTE"}};
  const size_t skipped = call.builtin == Builtin::Input ? 1 : call.builtin == Builtin::FileControl ? 2 : 0;
  for (const Expr& operand : std::span(call.operands).subspan(std::min(skipped, call.operands.size()))) {
    const Expr& bare = ir::withoutCasts(operand);
    if (bare.type->kind != TypeKind::Pointer && bare.kind != ExprKind::AddressOf) continue;
    if (operand.isConstAddress || bare.kind == ExprKind::Integer) continue;
    std::optional<Stored> one = bare.kind == ExprKind::AddressOf ? storedAt(function, bare.operands[0]) : std::nullopt;
    const ir::Type target = bare.type->element;
    const bool isScanned =
        call.name.str().ends_with("scanf") && target->kind != TypeKind::Character && !hasEffects(bare);
    if (const mpi::Constant* datatype =
            isScanned && !one ? edit::predefinedDatatypeFor(target, function.language) : nullptr)
      one = Stored{editorOf(function).text(bare), "1", std::string(datatype->name)};
    if (one && (isFortran_ || !call.name.str().ends_with("read")))
      stored.push_back(*one);
    else
      refuse(
          function, call.span,
          "fills " + plan_.words.quote({&function, &bare}) + ", and how much to hand to the other ranks can't be told");
  }
  return stored;
}

void Writer::broadcast(const ir::Function& function, const Stmt& stmt, const std::vector<Stored>& stored,
                       const std::string& why) {
  if (stored.empty()) return;
  std::vector<std::string> names;
  Code code;
  for (const Stored& each : stored) {
    names.push_back(each.address.substr(each.address.starts_with('&')));
    code.push_back(mpi(mpi::Operation::Bcast,
                       {each.address, each.count, each.datatype, helpers_.mpiInteger("0"), "MPI_COMM_WORLD"}));
  }
  code.insert(code.begin(), comment(joined(names) + ": " + why));
  editorOf(function).insertAfter(stmt, code);
}

}  // namespace mpils::parallelize
