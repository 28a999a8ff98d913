// Fresh names and their declarations.
#include <algorithm>
#include <set>

#include "analysis/edit/state.h"
#include "analysis/ir/walk.h"

namespace mpils::edit {
namespace {

using ir::TypeKind;

std::string handleTypeName(mpi::HandleKind handle) {
  using enum mpi::HandleKind;
  switch (handle) {
    case Comm: return "MPI_Comm";
    case Datatype: return "MPI_Datatype";
    case Op: return "MPI_Op";
    case Request: return "MPI_Request";
    case Group: return "MPI_Group";
    case Window: return "MPI_Win";
    case File: return "MPI_File";
    case Info: return "MPI_Info";
    case Errhandler: return "MPI_Errhandler";
    case Message: return "MPI_Message";
    case Session: return "MPI_Session";
    case None: break;
  }
  return {};
}

std::string typeInC(ir::Type type) {
  if (type->kind == TypeKind::Handle) return handleTypeName(type->handle);
  if (type->kind == TypeKind::Status) return "MPI_Status";
  if (type->kind == TypeKind::Record) return {};
  if (!type->name.empty()) return type->name.str();
  if (type->kind == TypeKind::Signed && type->size == 4) return "int";
  return type->kind == TypeKind::Real && type->size == 8 ? "double" : "";
}

std::string typeInFortran(const Editor& editor, ir::Type type) {
  const bool isF08 = editor.function().binding == ir::Binding::UseMpiF08;
  const auto withKind = [&](std::string_view word, int64_t kind) {
    return editor.keyword(word) + (kind == 4 ? "" : "(" + std::to_string(kind) + ")");
  };
  switch (type->kind) {
    case TypeKind::Handle:
    case TypeKind::Status:
      return isF08 ? editor.keyword("type") + "(" + typeInC(type) + ")" : editor.keyword("integer");
    case TypeKind::Signed: return withKind("integer", type->size);
    case TypeKind::Bool: return withKind("logical", type->size);
    case TypeKind::Real: return type->size == 8 ? editor.keyword("double precision") : withKind("real", type->size);
    case TypeKind::Complex: return withKind("complex", type->size / 2);
    default: return {};
  }
}

std::string declarationInFortran(const Editor& editor, const Declaration& declaration, const std::string& name,
                                 bool doubleColon) {
  std::string text = typeInFortran(editor, declaration.type);
  if (text.empty()) return text;
  std::string shape = declaration.extent;
  if (declaration.type->kind == TypeKind::Status && editor.function().binding != ir::Binding::UseMpiF08)
    shape = editor.constant("MPI_STATUS_SIZE") + (shape.empty() ? "" : ", " + shape);
  if (shape.starts_with(':')) text += ", " + editor.keyword("allocatable");
  if (declaration.isAsynchronous) text += ", " + editor.keyword("asynchronous");
  text += doubleColon || text.find(',') != std::string::npos ? " :: " : " ";
  return text + name + (shape.empty() ? "" : "(" + shape + ")");
}

/// By how much the line at `start` changes the nesting of preprocessor conditionals.
int conditionalNesting(const Scan& scan, size_t start) {
  const std::vector<size_t> words = scan.words(start, scan.lineEnd(start));
  if (words.empty() || scan.at(words[0]) != ByteClass::Directive) return 0;
  if (scan.text()[scan.text().find_first_not_of(" \t", start)] != '#') return 0;
  const std::string_view word = scan.wordAt(words[0]);
  return word.starts_with("if") ? 1 : word == "endif" ? -1 : 0;
}

}  // namespace

std::string Editor::freshName(std::string_view wish) {
  State& state = *state_;
  std::set<std::string> taken(state.newNames.begin(), state.newNames.end());
  const std::string stem = lowerCase(wish);
  const auto take = [&](std::string_view name) {
    if (lowerCase(name.substr(0, stem.size())) == stem) taken.insert(lowerCase(name));
  };
  // What other functions of the file call their variables is free; what lies between them is not.
  std::vector<Location> others;
  for (const ir::Function* other : state.program.functions) {
    const Location& place = state.program.locate(*other);
    take(other->displayName.str());
    if (place.path == state.program.locate(function()).path &&
        !place.contains(state.program.locate(function()).begin) &&
        !state.program.locate(function()).contains(place.begin))
      others.push_back(place);
  }
  std::ranges::sort(others, {}, &Location::begin);
  size_t from = 0;
  const auto takeWordsUpTo = [&](size_t end) {
    for (const size_t start : state.scan.words(from, end)) take(state.scan.wordAt(start));
  };
  for (const Location& other : others) {
    takeWordsUpTo(other.begin);
    from = std::max<size_t>(from, other.end);
  }
  takeWordsUpTo(state.scan.text().size());
  for (const ir::Variable& local : function().locals) take(local.name.str());
  for (const auto& [name, global] : state.program.globals) {
    take(global->displayName.str());
    if (const ir::Record* common = isFortran() ? state.program.record(global->type->name) : nullptr) {
      for (const ir::Field& field : common->fields) take(field.name.str());
    }
  }
  std::string name(wish);
  for (int suffix = 2; taken.contains(lowerCase(name)); ++suffix) name = std::string(wish) + std::to_string(suffix);
  state.newNames.push_back(lowerCase(name));
  return isFortran() ? inCase(name, state.style.variables) : name;
}

void Editor::specify(const std::string& specification) {
  State& state = *state_;
  const Scan& scan = state.scan;
  const size_t bodyBegin = state.beginOf(function().bodySpan);
  if (!isFortran() || function().bodySpan.begin <= 0 || bodyBegin > scan.text().size()) return fail();
  const size_t last = scan.codeEndBefore(bodyBegin), first = scan.codeFrom(bodyBegin);
  if (last == 0 || !state.endsLine(last)) return fail();
  // The last declaration may be one that the preprocessor can leave out.
  size_t place = scan.nextLineStart(last);
  int depth = 0, lowest = 0;
  for (size_t line = place; line < scan.lineStart(first); line = scan.nextLineStart(line)) {
    depth += conditionalNesting(scan, line);
    if (depth >= lowest) continue;
    lowest = depth;
    place = scan.nextLineStart(line);
  }
  state.change(place, place, State::Order::Declaration,
               state.render({statement(specification)}, state.indentation(first)));
}

std::string Editor::declare(const Declaration& declaration, const ir::Stmt& user) {
  State& state = *state_;
  std::string name = freshName(declaration.name);
  if (isFortran()) {
    const std::string text = declarationInFortran(*this, declaration, name, state.style.doubleColon);
    text.empty() ? fail() : specify(text);
    return name;
  }
  const std::string type = typeInC(declaration.type);
  const auto cursor = state.anchor(user);
  if (type.empty() || !cursor) {
    fail();
    return name;
  }
  const Code code{statement(type + " " + name + (declaration.extent.empty() ? "" : "[" + declaration.extent + "]"))};
  // Among the function's opening declarations, as C89 requires, unless the user lies under a directive that they don't.
  const Body& body = function().body;
  size_t opening = 0;
  while (opening < cursor->steps().front().index && body[opening].kind == ir::StmtKind::Declare) ++opening;
  const ir::Stmt& neighbour = body[opening == 0 ? 0 : opening - 1];
  const bool isConstantSize = std::ranges::all_of(declaration.extent, [](char c) { return c >= '0' && c <= '9'; });
  if (!isConstantSize || !state.isInText(neighbour.span) ||
      state.scan.has(ByteClass::Directive, state.beginOf(neighbour.span), state.beginOf(cursor->stmt().span)))
    state.insertBefore(*cursor, code, State::Order::Declaration);
  else if (opening > 0)
    insertAfter(neighbour, code);
  else if (const auto top = state.anchor(neighbour))
    state.insertBefore(*top, code, State::Order::Declaration);
  return name;
}

std::string Editor::errorVariable() {
  State& state = *state_;
  ir::forEachExpr(function().body, [&](const ir::Expr& expr) {
    const ir::Expr* error = errorArgumentOf(expr);
    if (!error || !state.errorVariable.empty() || !state.isWritten(*error)) return;
    bool isAlwaysThere = true;
    ir::forEachExpr(*error, [&](const ir::Expr& part) {
      isAlwaysThere &= part.kind != ir::ExprKind::Index &&
                       (part.kind != ir::ExprKind::Local || !function().locals[part.integer].isOptional);
    });
    if (isAlwaysThere) state.errorVariable = text(*error);
  });
  if (state.errorVariable.empty() && !function().body.empty())
    state.errorVariable = declare({"ierr", ir::scalarType(TypeKind::Signed, 4)}, function().body.front());
  if (state.errorVariable.empty()) fail();
  return state.errorVariable;
}

}  // namespace mpils::edit
