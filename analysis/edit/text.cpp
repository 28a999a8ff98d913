// The text of expressions, calls and new statements.
#include <algorithm>
#include <charconv>
#include <sstream>
#include <utility>

#include "analysis/edit/datatype.h"
#include "analysis/edit/state.h"
#include "analysis/ir/walk.h"

namespace mpils::edit {
namespace {

using ir::ExprKind;
using ir::Op;
using mpi::Role;

struct Comparison {
  Op op;
  std::string_view inC, inFortran, dotted;
};

constexpr Comparison comparisons[] = {
    {Op::Equal, "==", "==", ".eq."},     {Op::NotEqual, "!=", "/=", ".ne."}, {Op::Less, "<", "<", ".lt."},
    {Op::LessEqual, "<=", "<=", ".le."}, {Op::Greater, ">", ">", ".gt."},    {Op::GreaterEqual, ">=", ">=", ".ge."},
    {Op::And, "&&", ".and.", ".and."},   {Op::Or, "||", ".or.", ".or."},
};

/// Whether `goal` lies under `exprs` and shares its text with nothing but conversions.
bool ownsText(const std::vector<ir::Expr>& exprs, const ir::Expr& goal, ir::Span outer) {
  for (const ir::Expr& expr : exprs) {
    const bool wraps = expr.kind == ExprKind::Cast || expr.isImplicit;
    if (&expr != &goal && !ownsText(expr.operands, goal, wraps ? outer : expr.span)) continue;
    const auto sharesText = [&](const ir::Expr& other) { return &other != &expr && other.span == goal.span; };
    return outer != goal.span && std::ranges::none_of(exprs, sharesText);
  }
  return false;
}

bool usesErrorArgument(const ir::Function& function) {
  bool uses = function.binding != ir::Binding::UseMpiF08;
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) { uses |= errorArgumentOf(expr) != nullptr; });
  return uses;
}

std::vector<std::string> inRoutineOrder(Editor& editor, const mpi::Routine& routine, const Arguments& arguments) {
  std::vector<std::string> ordered;
  for (const mpi::Parameter& parameter : routine.parameters) {
    if (parameter.onlyInC) {
      if (!editor.isFortran()) ordered.emplace_back("NULL");
    } else if (const auto given = arguments.find(parameter.role); given != arguments.end()) {
      ordered.push_back(given->second);
    } else if (parameter.role == Role::Status || parameter.role == Role::Statuses) {
      ordered.push_back(editor.constant(parameter.role == Role::Status ? "MPI_STATUS_IGNORE" : "MPI_STATUSES_IGNORE"));
    } else if (parameter.role == Role::Info) {
      ordered.push_back(editor.constant("MPI_INFO_NULL"));
    } else {
      editor.fail();
    }
  }
  return ordered;
}

std::string commentLines(const std::string& words, const std::string& indent, const Style& style) {
  const bool isC = !isFortran(style.language);
  const size_t closing = isC ? 3 : 0;
  std::string text, line = indent + (isC ? "/*" : "!");
  std::istringstream stream(words);
  bool hasWord = false;
  for (std::string word; stream >> word; hasWord = true) {
    if (hasWord && line.size() + 1 + word.size() + closing > style.columnLimit)
      text += std::exchange(line, indent + (isC ? " *" : "!")) + style.lineEnding;
    // A name such as `*/` from the user's code must not end the comment.
    for (size_t at = word.find("*/"); at != std::string::npos; at = word.find("*/")) word.insert(at + 1, " ");
    line += " " + word;
  }
  return text + line + (isC ? " */" : "") + style.lineEnding;
}

/// The macro that most of the function's MPI calls are checked with, as in `CHECK(MPI_Send(...));`, or nothing.
std::string checkingMacroOf(const Scan& scan, const ir::PlacedFunction& function) {
  std::map<std::string, int> uses;
  int calls = 0;
  ir::forEachStmt(function->body, [&](const ir::Stmt& stmt) {
    const ir::Expr* call = soleMpiCall(stmt);
    if (!call || call->fromMacro) return;
    ++calls;
    const Location whole = function.locate(stmt.span), inner = function.locate(call->span);
    const std::string_view word = scan.wordAt(whole.begin);
    const auto codeBetween = [&](size_t begin, size_t end) {
      std::string code = begin <= end && end <= scan.text().size() ? scan.flatten(begin, end).value_or("") : "";
      std::erase(code, ' ');
      return code;
    };
    if (call == &stmt.exprs.front() && codeBetween(whole.begin + word.size(), inner.begin) == "(" &&
        codeBetween(inner.end, whole.end) == ");")
      ++uses[std::string(word)];
  });
  const auto most = std::ranges::find_if(uses, [&](const auto& use) { return 2 * use.second > calls; });
  return most == uses.end() ? "" : most->first;
}

std::string withOffset(const std::string& base, int64_t amount) {
  return amount == 0 ? base : base + (amount > 0 ? " + " : " - ") + std::to_string(std::abs(amount));
}

/// The name and the number of `n + 1` or `n-1`.
std::optional<std::pair<std::string, int64_t>> splitSum(std::string text) {
  std::erase(text, ' ');
  const size_t sign =
      std::ranges::find_if_not(text, [](unsigned char letter) { return std::isalnum(letter) || letter == '_'; }) -
      text.begin();
  int64_t number = 0;
  if (sign == 0 || sign + 1 >= text.size() || (text[sign] != '+' && text[sign] != '-')) return std::nullopt;
  const auto [end, error] = std::from_chars(text.data() + sign + 1, text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || text[sign + 1] == '0') return std::nullopt;
  return std::pair(text.substr(0, sign), text[sign] == '+' ? number : -number);
}

}  // namespace

const ir::Expr* errorArgumentOf(const ir::Expr& call) {
  const mpi::Routine* routine = ir::routineOf(call);
  if (!routine || !routine->returnsErrorCode || call.operands.size() != routine->parameters.size() + 1) return nullptr;
  return call.operands.back().kind == ExprKind::Absent ? nullptr : &call.operands.back();
}

bool Editor::State::isInText(ir::Span span) const {
  return span.begin >= 0 && span.begin < span.end && endOf(span) <= scan.text().size();
}

bool Editor::State::isWritten(const ir::Expr& expr) const {
  if (!isInText(expr.span) || expr.kind == ExprKind::Absent) return false;
  if (!expr.fromMacro) return true;
  const auto cursor = Cursor::of(ir::Site{&function, &expr});
  return cursor && !cursor->stmt().fromMacro && expr.kind != ExprKind::MpiCall &&
         ownsText(cursor->stmt().exprs, expr, cursor->stmt().span);
}

std::string Editor::State::keyword(std::string_view word) const { return inCase(word, style.keywords); }

std::string Editor::State::endKeyword(std::string_view construct) const {
  return style.joinedEnd ? keyword("end" + std::string(construct)) : keyword("end") + " " + keyword(construct);
}

std::string Editor::State::callText(const mpi::Routine& routine, const std::vector<std::string>& arguments) const {
  std::string text =
      style.routines == LetterCase::Mixed ? std::string(routine.name) : inCase(routine.name, style.routines);
  const std::string padding = style.spaceInsideParentheses && !arguments.empty() ? " " : "";
  text += (style.spaceBeforeArguments ? " (" : "(") + padding;
  for (const std::string& argument : arguments) {
    if (&argument != &arguments.front()) text += style.spaceAfterComma ? ", " : ",";
    text += argument;
  }
  return text + padding + ")";
}

std::string Editor::State::renderCopy(const Snippet& copy, const std::string& indent) {
  const size_t begin = beginOf(copy.original->span), end = endOf(*copy.original);
  if (!isInText(copy.original->span) || scan.has(ByteClass::Directive, begin, end)) {
    failed = true;
    return {};
  }
  const bool isFixed = function.language == Language::FortranFixed;
  const std::string oldIndent = indentation(begin);
  std::string text = indent;
  for (size_t at = begin; at < end;) {
    const auto substitution =
        std::ranges::find(copy.substitutions, at, [&](const auto& each) { return beginOf(each.span); });
    if (substitution != copy.substitutions.end()) {
      failed |= !isInText(substitution->span);
      text += substitution->text;
      at = std::max(at + 1, endOf(substitution->span));
    } else if (isFixed && scan.at(at) == ByteClass::Margin && at >= scan.lineStart(at) + fixedFormWidth) {
      ++at;
    } else {
      text += scan.text()[at++];
      if (text.back() == '\n' && scan.at(at - 1) == ByteClass::Newline && scan.lineEnd(at) > at &&
          scan.text().substr(at).starts_with(oldIndent)) {
        text += indent;
        at += oldIndent.size();
      }
    }
  }
  if (endsLine(end) && scan.has(ByteClass::Comment, end, scan.lineEnd(end)))
    text += scan.text().substr(end, scan.lineEnd(end) - end);
  return text + style.lineEnding;
}

std::string Editor::State::render(const Code& code, const std::string& indent) {
  using Kind = Snippet::Kind;
  const bool fortran = mpils::isFortran(function.language);
  std::string text;
  const auto line = [&](const std::string& content) { text += indent + content + style.lineEnding; };
  for (const Snippet& snippet : code) {
    if (snippet.kind == Kind::Statement) {
      line(fortran ? snippet.text : snippet.text + ";");
      continue;
    }
    if (snippet.kind == Kind::Comment) {
      text += commentLines(snippet.text, indent, style);
      continue;
    }
    if (snippet.kind == Kind::Copy) {
      text += renderCopy(snippet, indent);
      continue;
    }
    const std::string header = snippet.kind == Kind::If ? keyword("if") + " (" + snippet.text + ")" : snippet.text;
    if (fortran) {
      line(snippet.kind == Kind::If ? header + " " + keyword("then") : header);
    } else if (style.braceOnOwnLine) {
      line(header);
      line("{");
    } else {
      line(header + " {");
    }
    text += render(snippet.body, indent + style.indentUnit);
    if (!snippet.otherwise.empty()) {
      if (fortran)
        line(keyword("else"));
      else if (style.braceOnOwnLine)
        for (const char* part : {"}", "else", "{"}) line(part);
      else
        line("} else {");
      text += render(snippet.otherwise, indent + style.indentUnit);
    }
    line(fortran ? endKeyword(snippet.kind == Kind::If ? "if" : "do") : "}");
  }
  return text;
}

std::string Editor::text(const ir::Expr& expr) {
  const State& state = *state_;
  if (state.isWritten(expr)) {
    if (auto flat = state.scan.flatten(state.beginOf(expr.span), state.endOf(expr.span))) return *flat;
  }
  if (const mpi::Constant* named = ir::constantOf(expr)) return constant(named->name);
  fail();
  return {};
}

bool Editor::canQuote(const ir::Expr& expr) const {
  const State& state = *state_;
  return ir::constantOf(expr) ||
         (state.isWritten(expr) && state.scan.flatten(state.beginOf(expr.span), state.endOf(expr.span)));
}

bool Editor::canDuplicate(const ir::Stmt& stmt) const {
  const Scan& scan = state_->scan;
  bool defines = !state_->isInText(stmt.span);
  ir::forEachStmt(stmt, [&](const ir::Stmt& inner) {
    defines |= inner.kind == ir::StmtKind::Label;
    if (defines || !isFortran() || inner.isImplicit || !state_->isInText(inner.span)) return;
    const size_t begin = state_->beginOf(inner.span), next = scan.codeFrom(begin + scan.wordAt(begin).size());
    const bool isLabelledLoop =
        ir::isLoop(inner) &&
        scan.text().substr(begin, next + 1 - begin).find_first_of("0123456789") != std::string::npos;
    defines |= isLabelledLoop || state_->hasLabel(inner) || scan.text().substr(next).starts_with(':');
  });
  return !defines;
}

std::string Editor::operand(const ir::Expr& expr) {
  const ir::Expr& bare = ir::withoutCasts(expr);
  const bool isPrimary = ir::isPlace(bare) || bare.kind == ExprKind::Call || bare.kind == ExprKind::Builtin;
  const std::string written = text(expr);
  const bool isWord = std::ranges::all_of(written, isWordCharacter);
  return isWord || (isPrimary && !written.starts_with('*') && !written.starts_with('(')) ? written
                                                                                         : "(" + written + ")";
}

std::string Editor::addressOf(const std::string& name, ir::Type type) const {
  if (isFortran() || type->kind == ir::TypeKind::Array || type->kind == ir::TypeKind::Pointer) return name;
  if (type->kind == ir::TypeKind::Vector) return name.starts_with('*') ? "(" + name + ").data()" : name + ".data()";
  return name.starts_with('*') ? name.substr(1) : "&" + name;
}

std::string Editor::addressOf(const ir::Expr& place) { return addressOf(text(place), place.type); }

std::string Editor::element(const std::string& array, int index) const {
  return isFortran() ? array + "(" + std::to_string(index + 1) + ")" : array + "[" + std::to_string(index) + "]";
}

std::string Editor::constant(std::string_view name) const {
  return state_->style.constants == LetterCase::Lower ? lowerCase(name) : std::string(name);
}

std::string Editor::keyword(std::string_view word) const { return state_->keyword(word); }

std::string Editor::compare(const std::string& left, Op op, const std::string& right) const {
  const Comparison* found = std::ranges::find(comparisons, op, &Comparison::op);
  if (found == std::end(comparisons)) {
    state_->failed = true;
    return {};
  }
  const std::string_view symbol = !isFortran()                      ? found->inC
                                  : state_->style.dottedComparisons ? found->dotted
                                                                    : found->inFortran;
  return left + " " + keyword(symbol) + " " + right;
}

std::string Editor::negation(const ir::Expr& condition) {
  const ir::Expr& bare = ir::withoutCasts(condition);
  const bool isEquality = bare.op == Op::Equal || bare.op == Op::NotEqual;
  if (isEquality && !bare.isImplicit && std::ranges::all_of(bare.operands, [&](const ir::Expr& side) {
        return ir::isInteger(side.type) && canQuote(side);
      }))
    return compare(operand(bare.operands[0]), bare.op == Op::Equal ? Op::NotEqual : Op::Equal,
                   operand(bare.operands[1]));
  return (isFortran() ? keyword(".not.") + " " : "!") + operand(condition);
}

std::string Editor::remainder(const std::string& value, const std::string& divisor) const {
  if (isFortran()) return keyword("mod") + "(" + value + ", " + divisor + ")";
  return (std::ranges::all_of(value, isWordCharacter) ? value : "(" + value + ")") + " % " + divisor;
}

std::string Editor::shifted(const ir::Expr& expr, int64_t amount) {
  const auto isDigits = [&](const ir::Expr& number) {
    return number.kind == ExprKind::Integer && canQuote(number) && text(number) == std::to_string(number.integer);
  };
  if (amount == 0) return text(expr);
  const ir::Expr* rest = &ir::withoutCasts(expr);
  if (isDigits(*rest)) return std::to_string(rest->integer + amount);
  // A front end folds `n - 1` if `n` is a constant, and leaves only the text to show the number in it.
  if (const auto sum = rest->kind == ExprKind::Integer && canQuote(*rest) ? splitSum(text(*rest)) : std::nullopt)
    return withOffset(sum->first, sum->second + amount);
  if (rest->kind == ExprKind::Binary && (rest->op == Op::Add || rest->op == Op::Subtract) &&
      isDigits(rest->operands[1]) && canQuote(rest->operands[0])) {
    amount += rest->operands[1].integer * (rest->op == Op::Add ? 1 : -1);
    rest = &rest->operands.front();
  }
  return withOffset(operand(*rest), amount);
}

std::string Editor::datatypeFor(ir::Type type) {
  if (const mpi::Constant* datatype = predefinedDatatypeFor(type, function().language)) return constant(datatype->name);
  fail();
  return {};
}

Arguments Editor::argumentsOf(const ir::Expr& call) {
  Arguments arguments;
  const mpi::Routine* routine = ir::routineOf(call);
  if (!routine) {
    fail();
    return arguments;
  }
  for (const mpi::Parameter& parameter : routine->parameters) {
    const ir::Expr* argument = parameter.role == Role::Other ? nullptr : ir::argumentOf(call, parameter.role);
    if (argument) arguments[parameter.role] = text(*argument);
  }
  return arguments;
}

Snippet Editor::call(const mpi::Routine& routine, const Arguments& arguments) {
  return callWith(routine, inRoutineOrder(*this, routine, arguments));
}

Snippet Editor::callWith(const mpi::Routine& routine, const std::vector<std::string>& arguments) {
  if (!isFortran()) {
    const std::string macro =
        routine.returnsErrorCode ? checkingMacroOf(state_->scan, state_->program.placed(function())) : "";
    const std::string text = state_->callText(routine, arguments);
    return statement(macro.empty() ? text : macro + "(" + text + ")");
  }
  if (function().binding == ir::Binding::None) fail();
  std::vector<std::string> all = arguments;
  if (routine.returnsErrorCode && usesErrorArgument(function())) all.push_back(errorVariable());
  return statement(keyword("call") + " " + state_->callText(routine, all));
}

Snippet Editor::loopBetween(const std::string& counter, const std::string& first, const std::string& last, Code body,
                            bool declaresCounter) const {
  const std::string_view lessOne = " - 1";
  const std::string test =
      last.ends_with(lessOne) ? " < " + last.substr(0, last.size() - lessOne.size()) : " <= " + last;
  std::string header = isFortran() ? keyword("do") + " " + counter + " = " + first + ", " + last
                                   : (declaresCounter ? "for (int " : "for (") + counter + " = " + first + "; " +
                                         counter + test + "; " + counter + "++)";
  return {.kind = Snippet::Kind::Loop, .text = std::move(header), .body = std::move(body)};
}

void Editor::replaceCall(const ir::Expr& call, const mpi::Routine& routine, const Arguments& arguments) {
  std::vector<std::string> ordered = inRoutineOrder(*this, routine, arguments);
  if (const ir::Expr* error = errorArgumentOf(call)) ordered.push_back(text(*error));
  if (!state_->isWritten(call)) return fail();
  const size_t begin = state_->beginOf(call.span), end = state_->endOf(call.span);
  if (state_->scan.has(ByteClass::Directive, begin, end)) return fail();
  for (const std::string& comment : state_->scan.comments(begin, end)) {
    const size_t line = state_->scan.lineStart(begin);
    state_->change(line, line, State::Order::BeforeStatement,
                   state_->indentation(begin) + comment + state_->style.lineEnding);
  }
  replaceSpan(call.span, state_->callText(routine, ordered));
}

}  // namespace mpils::edit
