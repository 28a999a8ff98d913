#include "analysis/parallelize/writer.h"

#include <algorithm>
#include <sstream>

#include "analysis/edit/imports.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/syntax.h"
#include "analysis/parallelize/threads.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::parallelize {

using ir::Stmt;
using ir::StmtKind;

namespace {

constexpr std::string_view commentMark = "mpils_note_";

/// MPI_Init may come after it.
bool isPlainDeclaration(const Stmt& stmt) {
  bool isPlain = stmt.kind == StmtKind::Declare;
  ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
    using enum ir::Builtin;
    isPlain &= expr.kind != ir::ExprKind::Call && (expr.builtin == None || expr.builtin == Pure);
  });
  return isPlain;
}

bool leaves(const Stmt& stmt) {
  const ir::Builtin builtin = stmt.kind == StmtKind::Expression ? stmt.exprs[0].builtin : ir::Builtin::None;
  return stmt.kind == StmtKind::Return || stmt.kind == StmtKind::Goto || builtin == ir::Builtin::Exit ||
         builtin == ir::Builtin::Abort;
}

/// Whether the function, its host or a module has a variable of that name.
bool mayHide(const Plan& plan, const ir::Function& function, const std::string& name) {
  const ir::Program& program = plan.facts.program();
  const auto declares = [&](const ir::Function* scope) {
    return program.locate(*scope).path == program.locate(function).path &&
           program.locate(*scope).contains(program.locate(function).begin) &&
           std::ranges::count(scope->locals, Name(name), &ir::Variable::name) > 0;
  };
  return std::ranges::any_of(program.functions, declares) ||
         std::ranges::any_of(program.globals, [&](const auto& entry) { return entry.second->displayName == name; });
}

bool isJumpedTo(const ir::Function& function, const Stmt& label) {
  bool found = false;
  ir::forEachStmt(function.body,
                  [&](const Stmt& stmt) { found |= stmt.kind == StmtKind::Goto && stmt.label == label.label; });
  return found;
}

}  // namespace

Writer::Writer(const Plan& plan)
    : plan_(plan),
      program_(plan.facts.program()),
      isFortran_(isFortran(plan.entry.language)),
      helpers_(program_, plan.build, plan.entry, plan.isWide) {}

edit::Editor& Writer::editorOf(const ir::Function& function) {
  return editors_.try_emplace(&function, program_, function).first->second;
}

void Writer::refuse(const ir::Function& function, ir::Span span, const std::string& what) {
  const std::string reason = plan_.words.line(function, span) + " " + what;
  if (std::ranges::find(refusals_, reason) == refusals_.end()) refusals_.push_back(reason);
}

std::string Writer::apply(const std::string& function, const std::vector<std::string>& arguments) const {
  return function + "(" + joined(arguments) + ")";
}

edit::Snippet Writer::call(const std::string& routine, const std::vector<std::string>& arguments) {
  return edit::statement((isFortran_ ? helpers_.word("call ") : "") + apply(routine, arguments));
}

edit::Snippet Writer::mpi(mpi::Operation operation, std::vector<std::string> arguments) {
  if (isFortran_) arguments.push_back(helpers_.use("ierr"));
  return call(helpers_.word(rules::routineFor(operation).name), arguments);
}

edit::Snippet Writer::comment(std::string words) {
  // The author's text must not end the comment.
  for (size_t at = words.find("*/"); at != words.npos; at = words.find("*/")) words.insert(at + 1, " ");
  comments_.push_back(std::move(words));
  return edit::statement(std::string(commentMark) + std::to_string(comments_.size() - 1));
}

void Writer::fillComments(Edit& edit) const {
  const edit::Style& style = helpers_.style();
  std::string& text = edit.text;
  for (size_t at = text.find(commentMark); at != text.npos; at = text.find(commentMark, at + 1)) {
    const size_t end = text.find_first_of("\r\n", at), next = text.find('\n', at) + 1;
    const size_t number = std::strtoul(text.c_str() + at + commentMark.size(), nullptr, 10);
    if (end == text.npos || number >= comments_.size()) continue;
    const std::string indent = text.substr(next, text.find_first_not_of(" \t", next) - next);
    const size_t lineStart = text.rfind('\n', at) + 1;
    const bool startsLine = text.find_first_not_of(" \t", lineStart) == at &&
                            (lineStart > 0 || helpers_.scan().lineStart(edit.where.begin) == edit.where.begin);
    // A Fortran label needs a statement.
    std::string lines = isFortran_ && !startsLine ? helpers_.word("continue") + style.lineEnding + indent : "";
    std::string line = isFortran_ ? "!" : "/*";
    std::istringstream words(comments_[number] + (isFortran_ ? "" : " */"));
    for (std::string word; words >> word; line += " " + word) {
      if (line.size() > 2 && word != "*/" && indent.size() + line.size() + word.size() >= style.columnLimit)
        lines += std::exchange(line, isFortran_ ? "!" : "  ") + style.lineEnding + indent;
    }
    text.replace(at, end - at, lines + line);
  }
}

std::string Writer::index(const std::string& text) const {
  return plan_.isWide ? apply(helpers_.word("int"), {text, "8"}) : text;
}

std::string Writer::bytesOf(const std::string& variable, const std::string& count) const {
  const std::string one = apply(helpers_.word("storage_size"), {variable}) + " / 8";
  return count == "1" ? one : one + " * " + (count.find_first_of("+-/") == count.npos ? count : "(" + count + ")");
}

/// Loops that cut their own range just before they run can share one variable.
std::string Writer::blocksOf(SplitId split) {
  const auto isOwn = [&](const SplitCall& call) {
    const Kernel& kernel = plan_.trace.kernels[plan_.parts.splits[split].kernels.front()];
    return call.split == split && call.anchor.stmt == &writtenStatement(plan_.facts, *kernel.function, *kernel.stmt);
  };
  return helpers_.blocks(!plan_.parts.splits[split].hasArrays && std::ranges::any_of(plan_.splitCalls, isOwn) ? none
                                                                                                              : split);
}

std::string Writer::isRoot(Editor& editor, bool holds) {
  return editor.compare(helpers_.use("rank"), holds ? ir::Op::Equal : ir::Op::NotEqual, "0");
}

std::vector<Edit> Writer::write() {
  start();
  for (const SplitCall& split : plan_.splitCalls) {
    const std::string thickness = std::to_string(plan_.parts.splits[split.split].thickness);
    const std::string cut = apply(helpers_.use("split_rows"), {index(split.first), index(split.last), thickness});
    editorOf(*split.anchor.function)
        .insertBefore(*split.anchor.stmt, {edit::statement(blocksOf(split.split) + " = " + cut)});
    anchors_.insert(split.anchor.stmt);
  }
  for (const Exchange& exchange : plan_.exchanges) writeExchange(exchange);
  std::set<const Stmt*> written;
  for (uint32_t id = 0; id < plan_.trace.kernels.size(); ++id) {
    const Kernel& kernel = plan_.trace.kernels[id];
    if (written.insert(kernel.stmt).second) writeKernel(editorOf(*kernel.function), id, *textOf(id));
  }
  for (const ir::Function* function : program_.functions) {
    if (std::ranges::find(plan_.trace.frames, function) == plan_.trace.frames.end()) continue;
    if (program_.locate(*function).path == plan_.words.path)
      keepOnRoot(*function, function->body);
    else
      checkForeign(*function);
  }
  finish();

  std::vector<Edit> edits;
  for (const ir::Function* function : program_.functions) {
    const auto editor = editors_.find(function);
    if (editor == editors_.end()) continue;
    if (isFortran_) addUse(*function, edits);
    const auto changes = editor->second.finish();
    if (!changes && refusals_.empty())
      refuse(*function, function->nameSpan, "starts a function whose layout leaves no room for the new code");
    if (changes && isFortran_) checkIntrinsics(*function, *changes);
    if (changes) edits.insert(edits.end(), changes->begin(), changes->end());
  }
  for (Edit& edit : edits) fillComments(edit);
  std::ranges::move(objectionsOfThreads(plan_, edits), std::back_inserter(refusals_));
  const std::vector<Edit> definitions = helpers_.definitions();
  edits.insert(edits.begin(), definitions.begin(), definitions.end());
  std::ranges::stable_sort(edits, {}, [](const Edit& edit) { return edit.where.begin; });
  return refusals_.empty() ? edits : std::vector<Edit>();
}

/// Fortran reserves no names.
void Writer::checkIntrinsics(const ir::Function& function, const std::vector<Edit>& changes) {
  for (const std::string intrinsic : {"dble", "int", "kind", "size", "sqrt", "ubound"}) {
    const auto callsIn = [&](std::string_view text) {
      const std::string lower = lowerCase(text);
      int count = 0;
      for (size_t at = 0; (at = lower.find(intrinsic + "(", at)) != lower.npos; ++at)
        count += at == 0 || !isWordCharacter(lower[at - 1]);
      return count;
    };
    const auto addsCall = [&](const Edit& edit) {
      return callsIn(edit.text) >
             callsIn(helpers_.scan().text().substr(edit.where.begin, edit.where.end - edit.where.begin));
    };
    if (mayHide(plan_, function, intrinsic) && std::ranges::any_of(changes, addsCall))
      refuse(function, function.nameSpan,
             "starts code that needs the intrinsic " + quoted(intrinsic) + ", but a variable has that name: rename it");
  }
}

void Writer::start() {
  const ir::Function& main = plan_.entry;
  const auto first = std::ranges::find_if(
      main.body, [](const Stmt& stmt) { return stmt.span.begin < stmt.span.end && !isPlainDeclaration(stmt); });
  if (first == main.body.end()) return refuse(main, main.nameSpan, "starts a program that does nothing");
  std::vector<std::string> arguments;
  if (!isFortran_) arguments = {"NULL", "NULL"};
  if (!isFortran_ && main.parameterCount >= 2 &&
      ir::textOf(program_, main, {0, main.bodySpan.begin}).find("const") == std::string::npos)
    arguments = {"&" + main.locals[0].name.str(), "&" + main.locals[1].name.str()};
  const std::string address = isFortran_ ? "" : "&";
  edit::Snippet init = mpi(mpi::Operation::Init, arguments);
  if (hasThreads(plan_.build)) {
    arguments.insert(arguments.end(), {"MPI_THREAD_FUNNELED", address + helpers_.use("provided")});
    if (isFortran_) arguments.push_back(helpers_.use("ierr"));
    init = call(helpers_.word("MPI_Init_thread"), arguments);
  }
  // `int n = 5, *u = make(n);` is one text and several statements.
  auto anchor = first;
  while (anchor != main.body.begin() && std::prev(anchor)->span.end > anchor->span.begin) --anchor;
  editorOf(main).insertBefore(*anchor,
                              {init, mpi(mpi::Operation::CommRank, {"MPI_COMM_WORLD", address + helpers_.use("rank")}),
                               mpi(mpi::Operation::CommSize, {"MPI_COMM_WORLD", address + helpers_.use("nranks")})});
}

void Writer::writeExchange(const Exchange& exchange) {
  const Transfer& transfer = exchange.need.transfer;
  constexpr std::array routines{"gather_rows", "broadcast_rows", "exchange_halo", "exchange_periodic_halo"};
  const NamedArray& array = exchange.array;
  std::vector<std::string> sizes = exchange.sizes;
  for (std::string& size : sizes) size = helpers_.word(size);
  // Rows are sent as bytes, whatever kinds the compiler's flags give them.
  if (isFortran_) sizes[0] = bytesOf(array.text, sizes[0]);
  std::vector<std::string> arguments{(array.isReadOnly ? "(void *)" : "") + array.text, index(sizes[0]),
                                     index(sizes[1]), index(sizes[2]), blocksOf(exchange.split)};
  if (transfer.kind == Transfer::Kind::Rows) arguments.insert(arguments.end(), {index(sizes[3]), index(sizes[4])});
  if (transfer.kind >= Transfer::Kind::Halo)
    arguments.insert(arguments.end(), {std::to_string(transfer.below), std::to_string(transfer.above)});
  std::string why = describe(plan_, exchange.need, array.text, exchange.anchor.function);
  std::erase(why, '`');
  const std::string routine = helpers_.use(routines[size_t(transfer.kind)], {}, array.isTable);
  editorOf(*exchange.anchor.function).insertBefore(*exchange.anchor.stmt, {comment(why), call(routine, arguments)});
  anchors_.insert(exchange.anchor.stmt);
}

void Writer::finish() {
  const ir::Function& main = plan_.entry;
  const auto isCode = [&](const Stmt& stmt) {
    return stmt.kind == StmtKind::Label ? isJumpedTo(main, stmt) : stmt.span.begin < stmt.span.end;
  };
  const auto last = std::find_if(main.body.rbegin(), main.body.rend(), isCode);
  if (last == main.body.rend() || leaves(*last)) return;
  // On a line of its own before the end, so that it follows every label and every block that the other edits close.
  const edit::Scan& scan = helpers_.scan();
  const size_t end = program_.locate(main, main.bodySpan).end, line = scan.lineStart(end);
  const std::string finalize = mpi(mpi::Operation::Finalize, {}).text + (isFortran_ ? "" : ";");
  const bool hasRoom = line >= program_.locate(main, last->span).end && !scan.hasCode(line, end);
  if (!hasRoom && isFortran_) return refuse(main, last->span, "leaves no room for MPI_Finalize");
  const std::string indent = edit::indentationAt(scan, program_.locate(main, last->span).begin, main.language);
  const auto at = int32_t((hasRoom ? line : end) - program_.locate(main).begin);
  editorOf(main).replaceSpan({at, at},
                             hasRoom ? indent + finalize + helpers_.style().lineEnding : " " + finalize + " ");
}

void Writer::addUse(const ir::Function& function, std::vector<Edit>& edits) {
  const std::string module = lowerCase(helpers_.use("distribution"));
  if (const auto use = edit::useModule(program_, function, module)) {
    edits.insert(edits.end(), use->begin(), use->end());
  } else if (function.nameSpan.begin == function.nameSpan.end) {
    // A main program needs no heading.
    const auto line = uint32_t(helpers_.scan().lineStart(program_.locate(function).begin));
    const std::string indent = edit::indentationAt(helpers_.scan(), line, function.language);
    edits.push_back({{program_.locate(function).path, line, line},
                     indent + helpers_.word("use " + module) + helpers_.style().lineEnding});
  } else {
    refuse(function, function.nameSpan, "leaves no room for a USE statement");
  }
}

std::string describe(const Plan& plan, const Need& need, const std::string& array, const ir::Function* reader) {
  const Transfer& transfer = need.transfer;
  std::string read = plan.words.quote(need.site);
  if (read == quoted(array)) read = "its next use";
  if (reader && reader != need.site.function) read += " in " + need.site.function->displayName.str();
  const bool isElement = plan.trace.symbols.number(plan.parts.layouts.at(transfer.object).rowBytes) ==
                         ir::innermostElement(need.site.expr->type)->size;
  const std::string row = isElement ? "element" : "row";
  const std::string start = quoted(array) + ": " + read;
  if (transfer.kind == Transfer::Kind::Gather) return start + " needs the " + row + "s that other ranks wrote";
  if (transfer.kind == Transfer::Kind::Rows)
    return start + " needs " + (transfer.from == transfer.to ? (isElement ? "an " : "a ") + row : row + "s") +
           " that only one rank has";
  const std::string side = transfer.below == 0   ? "the next block"
                           : transfer.above == 0 ? "the previous block"
                                                 : "the neighbouring blocks";
  return start + " reaches " + counted(std::max(transfer.below, transfer.above), row) + " into " + side +
         (transfer.kind == Transfer::Kind::Ring ? ", wrapping around" : "");
}

}  // namespace mpils::parallelize
