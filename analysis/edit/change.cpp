// Where statements go in the text, and what has to change around them.
#include <algorithm>
#include <tuple>
#include <utility>

#include "analysis/edit/state.h"
#include "analysis/edit/wrap.h"
#include "analysis/ir/walk.h"

namespace mpils::edit {
namespace {

using ir::StmtKind;

bool isForBlock(const ir::Stmt& stmt) {
  return stmt.kind == StmtKind::Block && !stmt.body.empty() && stmt.body.back().span == stmt.span;
}

bool isJump(const ir::Stmt& stmt) {
  return stmt.kind == StmtKind::Return || stmt.kind == StmtKind::Break || stmt.kind == StmtKind::Continue ||
         stmt.kind == StmtKind::Goto ||
         (stmt.kind == StmtKind::Expression && stmt.exprs.front().builtin == ir::Builtin::Exit);
}

bool hasEffect(const ir::Expr& root) {
  using enum ir::ExprKind;
  bool found = false;
  ir::forEachExpr(root, [&](const ir::Expr& expr) {
    found |= expr.kind == Assign || expr.kind == PostAssign || expr.kind == Call || expr.kind == IndirectCall ||
             expr.kind == MpiCall || expr.kind == Unknown ||
             (expr.kind == Builtin && expr.builtin != ir::Builtin::Pure);
  });
  return found;
}

bool copiesText(const Code& code) {
  return std::ranges::any_of(code, [](const Snippet& each) { return each.original || copiesText(each.body); });
}

/// Rendered lines without the indentation of the first and the terminator of the last.
std::string trimmed(const std::string& lines) {
  const size_t begin = lines.find_first_not_of(" \t");
  return begin == std::string::npos ? "" : lines.substr(begin, lines.find_last_not_of("\r\n") + 1 - begin);
}

}  // namespace

Editor::State::State(const ir::Program& program, const ir::Function& function, const Survey& survey)
    : program(program),
      function(function),
      isWide(survey.style.isWide),
      scan(survey.scan),
      style(withIndentationOf(program.placed(function), scan, survey.style)),
      failed(program.locate(function).end > scan.text().size()) {}

size_t Editor::State::endOf(const ir::Stmt& stmt) const {
  const size_t end = std::min(endOf(stmt.span), scan.text().size());
  if (mpils::isFortran(function.language) || end == 0 || scan.text()[end - 1] == ';' || scan.text()[end - 1] == '}')
    return end;
  const size_t next = scan.codeFrom(end);
  return scan.text().substr(next).starts_with(';') ? next + 1 : end;
}

void Editor::State::change(size_t begin, size_t end, Order order, std::string text) {
  const bool isPastLastLine = begin == scan.text().size() && !scan.text().ends_with('\n');
  changes.push_back({begin, end, order, isPastLastLine ? style.lineEnding + text : std::move(text)});
}

std::optional<Cursor> Editor::State::anchor(const ir::Stmt& stmt) {
  auto cursor = Cursor::of(function, stmt);
  while (cursor) {
    const auto outer = cursor->parent();
    if (!outer || !(outer->stmt().fromMacro || isForBlock(outer->stmt()) || outer->stmt().span == cursor->stmt().span))
      break;
    cursor = outer;
  }
  if (cursor && isInText(cursor->stmt().span)) {
    // The IR makes statements of Fortran's ELSE IF and CASE, which are parts of one construct.
    const std::string word = lowerCase(scan.wordAt(beginOf(cursor->stmt().span)));
    const bool isArm = cursor->stmt().kind == StmtKind::If && (word.starts_with("else") || word == "case");
    if (!isArm && cursor->stmt().kind != StmtKind::Case) return cursor;
  }
  failed = true;
  return std::nullopt;
}

bool Editor::State::isBare(const Cursor& cursor) const {
  const auto outer = cursor.parent();
  if (!outer) return false;
  // A labelled DO has room for statements, all the way to the one that ends it.
  if (mpils::isFortran(function.language) && ir::isLoop(outer->stmt()) &&
      lowerCase(scan.wordAt(beginOf(outer->stmt().span))).starts_with("do"))
    return false;
  return &cursor.siblings() == &outer->stmt().body ? outer->stmt().bodyIsBare : outer->stmt().otherwiseIsBare;
}

bool Editor::State::hasLabel(const ir::Stmt& stmt) const {
  const size_t begin = beginOf(stmt.span);
  if (!mpils::isFortran(function.language)) {
    const size_t before = scan.codeEndBefore(begin);
    return before > 0 && scan.text()[before - 1] == ':';
  }
  const std::string_view prefix = scan.text().substr(0, begin).substr(scan.lineStart(begin));
  return prefix.find_first_not_of(" \t0123456789") == prefix.npos && prefix.find_first_of("123456789") != prefix.npos &&
         !scan.has(ByteClass::Margin, scan.lineStart(begin), begin);
}

bool Editor::State::startsLine(size_t offset) const {
  return scan.text().find_first_not_of(" \t", scan.lineStart(offset)) >= offset;
}

bool Editor::State::endsLine(size_t offset) const {
  const size_t end = scan.lineEnd(offset);
  return !scan.hasCode(offset, end) && scan.at(end) == ByteClass::Newline;
}

bool Editor::State::endsLabelledLoop(const Cursor& cursor) const {
  const auto outer = cursor.parent();
  return mpils::isFortran(function.language) && outer && ir::isLoop(outer->stmt()) &&
         scan.lineStart(endOf(outer->stmt().span)) <= endOf(cursor.stmt().span) && hasLabel(cursor.stmt());
}

/// Comments and pragmas directly above a statement belong to it.
size_t Editor::State::aboveAttachedLines(size_t lineStart) const {
  size_t place = lineStart;
  for (size_t line = lineStart; line > program.locate(function).begin;) {
    const size_t end = line;
    line = scan.lineStart(line - 1);
    const std::string text = lowerCase(scan.text().substr(line, end - line));
    const size_t first = text.find_first_not_of(" \t\r\n");
    if (scan.hasCode(line, end)) break;
    if (scan.has(ByteClass::Directive, line, end)) {
      const bool isPragma = text[first] != '#' || text.find("pragma") != text.npos;
      const bool continues = line > 0 && scan.at(line - 1) == ByteClass::Directive;
      if (!(isPragma || continues) || text.find(" end") != text.npos) break;
    } else if (first == text.npos && !mpils::isFortran(function.language)) {
      if (scan.at(line) != ByteClass::Comment) break;
    } else if (first == text.npos) {
      // A Fortran directive applies across blank lines.
      const size_t code = scan.codeEndBefore(line);
      if (!scan.has(ByteClass::Directive, code, line)) break;
      continue;
    }
    if (line == 0 || scan.at(line - 1) == ByteClass::Newline) place = line;
  }
  return place;
}

Editor::State::Enclosure& Editor::State::enclosureOf(const Cursor& cursor) {
  const auto found = std::ranges::find(enclosures, &cursor.siblings().front(), &Enclosure::stmt);
  if (found != enclosures.end()) return *found;
  return enclosures.emplace_back(&cursor.siblings().front(), &cursor.parent()->stmt());
}

void Editor::State::enclose(const Enclosure& enclosure) {
  const bool fortran = mpils::isFortran(function.language);
  const size_t begin = beginOf(enclosure.stmt->span), end = endOf(*enclosure.stmt);
  const size_t headerEnd = scan.codeEndBefore(begin);
  const std::string outer = indentation(beginOf(enclosure.owner->span));
  const bool keepsLine = !fortran && startsLine(begin);
  const std::string inner = keepsLine ? indentation(begin) : outer + style.indentUnit;
  const std::string& eol = style.lineEnding;
  const std::string opening = fortran ? " " + keyword("then") : style.braceOnOwnLine ? eol + outer + "{" : " {";
  failed |= scan.has(ByteClass::Directive, headerEnd, begin);
  if (fortran) {
    const auto owner = Cursor::of(function, *enclosure.owner);
    failed |= !owner || endsLabelledLoop(*owner) || !endsLine(end) ||
              lowerCase(scan.wordAt(beginOf(enclosure.owner->span))) != "if" ||
              enclosure.owner->span.end != enclosure.stmt->span.end;
  }
  if (keepsLine) {
    change(headerEnd, headerEnd, Order::Opening, opening);
    change(scan.lineStart(begin), scan.lineStart(begin), Order::BeforeStatement, render(enclosure.before, inner));
  } else {
    std::string text = opening + eol;
    for (const std::string& comment : scan.comments(headerEnd, begin)) text += inner + comment + eol;
    change(headerEnd, begin, Order::Opening, text + render(enclosure.before, inner) + inner);
  }

  const std::string after = render(enclosure.after, inner);
  const size_t next = scan.codeFrom(end), nextLine = scan.nextLineStart(end);
  if (!endsLine(end)) {
    change(end, end, Order::Closing, eol + after + outer + "}");
  } else if (!fortran && !style.braceOnOwnLine && scan.wordAt(next) == "else" && scan.lineStart(next) == nextLine) {
    change(nextLine, nextLine, Order::Closing, after);
    change(next, next, Order::Closing, "} ");
  } else {
    change(nextLine, nextLine, Order::Closing, after + outer + (fortran ? endKeyword("if") : "}") + eol);
  }
}

void Editor::State::insertBefore(const Cursor& cursor, const Code& code, Order order) {
  if (isBare(cursor)) {
    Code& before = enclosureOf(cursor).before;
    before.insert(order == Order::Declaration ? before.begin() : before.end(), code.begin(), code.end());
    return;
  }
  const size_t begin = beginOf(cursor.stmt().span);
  const std::string indent = indentation(begin);
  const bool fortran = mpils::isFortran(function.language);
  if (startsLine(begin) || (fortran && cursor.stmt().kind == StmtKind::Label) || endsLabelledLoop(cursor)) {
    const size_t place = aboveAttachedLines(scan.lineStart(begin));
    change(place, place, order, render(code, indent));
  } else {
    // A label stays in front, so that a jump to it runs the new code too.
    change(begin, begin, order, trimmed(render(code, indent)) + style.lineEnding + indent);
  }
}

void Editor::State::insertAfter(const Cursor& cursor, const Code& code) {
  if (isBare(cursor)) {
    Code& after = enclosureOf(cursor).after;
    after.insert(after.end(), code.begin(), code.end());
    return;
  }
  const size_t begin = beginOf(cursor.stmt().span), end = endOf(cursor.stmt());
  failed |= cursor.stmt().kind == StmtKind::Label || endsLabelledLoop(cursor);
  // Nested DO loops may share their last statement.
  if (const auto outer = cursor.parent(); outer && mpils::isFortran(function.language))
    failed |= ir::isLoop(outer->stmt()) && outer->stmt().span.end == cursor.stmt().span.end;
  const std::string lines = render(code, indentation(begin));
  if (!endsLine(end))
    return change(end, end, Order::AfterStatement, style.lineEnding + indentation(begin) + trimmed(lines));
  size_t place = scan.nextLineStart(end);
  const auto closesDirective = [&](size_t line) {
    const std::string text = lowerCase(scan.text().substr(line, scan.lineEnd(line) - line));
    return scan.has(ByteClass::Directive, line, scan.lineEnd(line)) && text.find('$') != text.npos &&
           text.find(" end") != text.npos;
  };
  if (ir::isLoop(cursor.stmt()) && closesDirective(place)) place = scan.nextLineStart(place);
  change(place, place, Order::AfterStatement, lines);
}

void Editor::State::overwrite(const Cursor& cursor, const Code& code, bool keepsComments) {
  const ir::Stmt& stmt = cursor.stmt();
  const size_t begin = beginOf(stmt.span), end = endOf(stmt);
  const auto sharesText = [&](const ir::Stmt& other) {
    return &other != &stmt && other.span == stmt.span && other.kind != StmtKind::Label;
  };
  const size_t lineStart = scan.lineStart(begin);
  failed |= stmt.fromMacro || std::ranges::any_of(cursor.siblings(), sharesText) ||
            scan.has(ByteClass::Directive, aboveAttachedLines(lineStart), end);

  const bool fortran = mpils::isFortran(function.language);
  const bool isOneStatement = code.size() == 1 && code[0].kind == Snippet::Kind::Statement;
  std::string indent = indentation(begin);
  if (!code.empty() && !isOneStatement) {
    failed |= endsLabelledLoop(cursor);
    if (isBare(cursor)) {
      const ir::Stmt* owner = enclosureOf(cursor).owner;
      if (fortran || !startsLine(begin)) indent = indentation(beginOf(owner->span)) + style.indentUnit;
    }
  }
  std::string comments;
  if (keepsComments) {
    for (const std::string& comment : scan.comments(begin, end)) comments += indent + comment + style.lineEnding;
  }
  if (!comments.empty()) change(lineStart, lineStart, Order::BeforeStatement, comments);

  const bool hasTrailingComment = endsLine(end) && scan.has(ByteClass::Comment, end, scan.lineEnd(end));
  const size_t stop = hasTrailingComment && !keepsComments ? scan.lineEnd(end) : end;
  if (!code.empty()) return change(begin, stop, Order::Replacement, trimmed(render(code, indent)));
  if (isBare(cursor) || hasLabel(stmt) || (fortran && !(startsLine(begin) && endsLine(end))))
    return change(begin, stop, Order::Replacement, fortran ? keyword("continue") : isBare(cursor) ? "{}" : ";");
  if (startsLine(begin) && endsLine(end) && !(hasTrailingComment && keepsComments))
    return change(lineStart, scan.nextLineStart(end), Order::Replacement, "");
  change(begin, std::max(stop, scan.text().find_first_not_of(" \t", end)), Order::Replacement, "");
}

void Editor::State::remove(const ir::Stmt& stmt, bool keepsComments) {
  const auto cursor = anchor(stmt);
  if (!cursor) return;
  failed |= cursor->stmt().span != stmt.span;
  const auto outer = cursor->parent();
  if (outer && outer->stmt().kind == StmtKind::If && cursor->siblings().size() == 1) {
    const ir::Stmt& branch = outer->stmt();
    const size_t begin = beginOf(branch.span), end = endOf(branch);
    const bool isPlain = lowerCase(scan.wordAt(begin)) == "if" && !scan.has(ByteClass::Directive, begin, end) &&
                         (keepsComments || !scan.has(ByteClass::Comment, begin, end));
    if (isPlain && &cursor->siblings() == &branch.otherwise) return removeOtherwise(branch);
    if (isPlain && branch.otherwise.empty() && !hasEffect(branch.exprs.front())) return remove(branch, keepsComments);
  }
  overwrite(*cursor, {}, keepsComments);
}

void Editor::State::removeOtherwise(const ir::Stmt& branch) {
  if (branch.kind != StmtKind::If || branch.fromMacro || branch.otherwise.empty()) {
    failed = true;
    return;
  }
  const bool fortran = mpils::isFortran(function.language);
  const std::vector<size_t> words = scan.words(beginOf(branch.span), beginOf(branch.otherwise.front().span));
  if (words.empty() || lowerCase(scan.wordAt(words.back())) != "else") {
    failed = true;
    return;
  }
  const size_t keywordStart = words.back();
  const size_t end = fortran ? scan.nextLineStart(endOf(branch.otherwise.back())) : endOf(branch);
  const size_t begin = fortran ? scan.lineStart(keywordStart) : scan.codeEndBefore(keywordStart);
  failed |= scan.has(ByteClass::Directive, begin, end) ||
            (fortran && (!startsLine(keywordStart) || end >= endOf(branch.span)));
  const std::string indent = indentation(beginOf(branch.span));
  std::string comments;
  for (const std::string& comment : scan.comments(begin, end))
    comments += fortran ? indent + comment + style.lineEnding : style.lineEnding + indent + comment;
  failed |= !fortran && !comments.empty() && !endsLine(end);
  change(begin, end, Order::Replacement, comments);
}

Editor::Editor(const ir::Program& program, const ir::Function& function)
    : state_(std::make_unique<State>(program, function, surveyFileOf(program, function))) {}
Editor::Editor(Editor&&) noexcept = default;
Editor::~Editor() = default;

const ir::Function& Editor::function() const { return state_->function; }
void Editor::fail() { state_->failed = true; }
bool Editor::hasFailed() const { return state_->failed; }

void Editor::insertBefore(const ir::Stmt& stmt, const Code& code) {
  if (const auto cursor = state_->anchor(stmt)) state_->insertBefore(*cursor, code, State::Order::BeforeStatement);
}

void Editor::insertAfter(const ir::Stmt& stmt, const Code& code) {
  if (const auto cursor = state_->anchor(stmt)) state_->insertAfter(*cursor, code);
}

void Editor::append(const Body& body, const Code& code) {
  State& state = *state_;
  const auto isFiller = [&](const ir::Stmt& stmt) {
    return stmt.kind == StmtKind::Label || (stmt.kind == StmtKind::Block && stmt.body.empty()) ||
           !state.isInText(stmt.span) || (stmt.isImplicit && isJump(stmt));
  };
  const auto last = std::find_if_not(body.rbegin(), body.rend(), isFiller);
  if (last != body.rend()) {
    const auto cursor = state.anchor(*last);
    if (!cursor) return;
    return isJump(*last) || state.endsLabelledLoop(*cursor) ? insertBefore(*last, code) : insertAfter(*last, code);
  }
  std::optional<ir::Span> inside, whole;
  if (&body == &function().body) inside = function().bodySpan, whole = ir::Span{};
  ir::forEachStmt(function().body, [&](const ir::Stmt& stmt) {
    if (stmt.fromMacro) return;
    if (&stmt.body == &body && !stmt.bodyIsBare) inside = stmt.bodySpan, whole = stmt.span;
    if (&stmt.otherwise == &body && !stmt.otherwiseIsBare) inside = stmt.otherwiseSpan, whole = stmt.span;
  });
  if (!inside || inside->end <= 0 || state.endOf(*inside) > state.scan.text().size()) return fail();
  const size_t end = state.endOf(*inside);
  const std::string indent = state.indentation(state.beginOf(*whole));
  const std::string lines = state.render(code, indent + state.style.indentUnit);
  const size_t lineStart = state.scan.lineStart(end);
  if (lineStart > state.beginOf(*inside))
    state.change(lineStart, lineStart, State::Order::AfterStatement, lines);
  else
    state.change(end, end, State::Order::AfterStatement, state.style.lineEnding + lines + indent);
}

void Editor::remove(const ir::Stmt& stmt) { state_->remove(stmt, true); }

void Editor::replace(const ir::Stmt& stmt, const Code& code) {
  const auto cursor = state_->anchor(stmt);
  if (!cursor || cursor->stmt().span != stmt.span) return fail();
  state_->overwrite(*cursor, code, !copiesText(code));
}

void Editor::moveBefore(const ir::Stmt& stmt, const ir::Stmt& target) {
  insertBefore(target, {copyOf(stmt)});
  state_->remove(stmt, false);
}

void Editor::moveAfter(const ir::Stmt& stmt, const ir::Stmt& target) {
  insertAfter(target, {copyOf(stmt)});
  state_->remove(stmt, false);
}

void Editor::enclose(const ir::Stmt& first, const ir::Stmt& last) {
  State& state = *state_;
  const size_t begin = state.beginOf(first.span), end = state.endOf(last);
  if (isFortran() || !state.isInText(first.span) || !state.startsLine(begin) || !state.endsLine(end) ||
      state.scan.has(ByteClass::Directive, begin, end))
    return fail();
  const std::string indent = state.indentation(begin);
  const size_t top = state.scan.lineStart(begin), bottom = state.scan.nextLineStart(end);
  state.change(top, top, State::Order::Opening, indent + "{" + state.style.lineEnding);
  for (size_t line = top; line < bottom; line = state.scan.nextLineStart(line)) {
    if (state.scan.lineEnd(line) > line && state.scan.at(line - 1) != ByteClass::String)
      state.change(line, line, State::Order::BeforeStatement, state.style.indentUnit);
  }
  state.change(bottom, bottom, State::Order::Closing, indent + "}" + state.style.lineEnding);
}

void Editor::removeOtherwise(const ir::Stmt& branch) { state_->removeOtherwise(branch); }

void Editor::replaceExpr(const ir::Expr& expr, const std::string& text) {
  state_->isWritten(expr) ? replaceSpan(expr.span, text) : fail();
}

void Editor::replaceArgument(const ir::Expr& call, mpi::Role role, const std::string& text) {
  const ir::Expr* argument = ir::argumentOf(call, role);
  argument && !call.fromMacro ? replaceExpr(*argument, text) : fail();
}

void Editor::appendArgument(const ir::Expr& call, const std::string& text) {
  if (!state_->isWritten(call)) return fail();
  const Scan& scan = state_->scan;
  const size_t end = state_->endOf(call.span);
  if (scan.text()[end - 1] != ')') return state_->change(end, end, State::Order::Replacement, "(" + text + ")");
  const size_t place = scan.codeEndBefore(end - 1);
  const std::string separator = scan.text()[place - 1] == '(' ? "" : state_->style.spaceAfterComma ? ", " : ",";
  state_->change(place, place, State::Order::Replacement, separator + text);
}

void Editor::replaceSpan(ir::Span span, const std::string& text) {
  if (span.begin < 0 || span.end < span.begin || state_->endOf(span) > state_->scan.text().size()) return fail();
  state_->change(state_->beginOf(span), state_->endOf(span), State::Order::Replacement, text);
}

std::optional<std::vector<Edit>> Editor::finish() {
  State& state = *state_;
  // Bodies that end together close from the inside out, and before whatever follows their owner.
  std::ranges::stable_sort(state.enclosures, std::greater(),
                           [](const State::Enclosure& each) { return each.stmt->span.begin; });
  for (const State::Enclosure& enclosure : std::exchange(state.enclosures, {})) state.enclose(enclosure);
  if (state.failed) return std::nullopt;
  std::ranges::stable_sort(state.changes, {}, [](const State::Change& change) {
    return std::tuple(change.begin, change.end != change.begin, change.order != State::Order::Closing, change.order);
  });
  std::vector<Edit> edits;
  for (const State::Change& change : state.changes) {
    if (change.begin == change.end && change.text.empty()) continue;
    // Editors disagree on the order of edits that touch, so those become one.
    if (!edits.empty() && edits.back().where.end == change.begin) {
      edits.back().where.end = change.end;
      edits.back().text += change.text;
    } else {
      edits.push_back(
          {{state_->program.locate(function()).path, uint32_t(change.begin), uint32_t(change.end)}, change.text});
    }
  }
  return fitToColumnLimit(state.scan, state.style, edits);
}

}  // namespace mpils::edit
