#include <algorithm>

#include "analysis/base/lexer.h"
#include "analysis/frontend/fortran/parser/reader.h"
#include "analysis/ir/walk.h"

namespace mpils::flang {
namespace {

using fortran::ScopeKind;

void dropLabelsExcept(Body& body, const std::unordered_set<Name>& targets) {
  std::erase_if(body, [&](const Stmt& stmt) { return stmt.kind == StmtKind::Label && !targets.contains(stmt.label); });
  for (Stmt& stmt : body) {
    dropLabelsExcept(stmt.body, targets);
    dropLabelsExcept(stmt.otherwise, targets);
  }
}

/// Most labels only end a DO or mark a FORMAT, and would make the code look unstructured.
void dropUnusedLabels(Scope& scope) {
  std::unordered_set<Name> targets;
  const auto addTarget = [&](const Stmt& stmt) {
    if (stmt.kind == StmtKind::Goto) targets.insert(stmt.label);
  };
  ir::forEachStmt(scope.statementFunctions, addTarget);
  ir::forEachStmt(scope.body, addTarget);
  dropLabelsExcept(scope.body, targets);
  dropLabelsExcept(scope.statementFunctions, targets);
}

/// An ENTRY is a copy of its procedure that starts with a jump.
Scope enteredAt(const Scope& entry, Scope procedure) {
  procedure.parent = std::exchange(procedure.name, entry.name);
  procedure.nameSpan = entry.nameSpan;
  procedure.dummies = entry.dummies;
  procedure.bindName = entry.bindName;
  if (!procedure.result.empty()) procedure.result = entry.result;
  const ir::Span start = {procedure.bodySpan.begin, procedure.bodySpan.begin};
  Body& first = procedure.statementFunctions;
  first.insert(first.begin(), {.kind = StmtKind::Goto, .isImplicit = true, .span = start, .label = entry.name});
  dropUnusedLabels(procedure);
  return procedure;
}

std::string_view nextLine(std::string_view cooked, const char* from) {
  const size_t begin = std::min(cooked.find_first_not_of(" ;\n", from - cooked.data()), cooked.size());
  return cooked.substr(begin, cooked.find('\n', begin) - begin);
}

}  // namespace

ir::Span Reader::span(std::string_view text, bool* isForeign) const {
  const auto extent = frame_.home ? origins_.extent(text, *frame_.home) : std::nullopt;
  if (isForeign) *isForeign = !extent || extent->isForeign;
  if (!extent) return {};
  const auto base = static_cast<int32_t>(frame_.procedure->location.begin);
  return {static_cast<int32_t>(extent->begin) - base, static_cast<int32_t>(extent->end) - base};
}

void Reader::passGaps(const char* at) {
  if (gaps_.empty()) return;
  for (const Trail here = origins_.trail(at); !gaps_.empty() && gaps_.front().trail.precedes(here); gaps_.pop_front()) {
    const Gap& gap = gaps_.front();
    if (!frame_.scope) {
      lacksMacros_ |= !gap.isMpi;
      continue;
    }
    if (gap.isMpi) {
      frame_.scope->uses.push_back({.module = Name(fortran::mpifHeader)});
    } else if (frame_.isExecuting && frame_.scope == frame_.procedure) {
      frame_.procedure->hasErrors = true;
    } else {
      frame_.scope->lacksDeclarations = true;
    }
    const auto home = std::ranges::find(gap.trail.files, frame_.home);
    if (home == gap.trail.files.end() || frame_.isExecuting) continue;
    const SourceText& text = frame_.home->text();
    const uint32_t line = text.lineOf(gap.trail.offsets[home - gap.trail.files.begin()]);
    frame_.declarationsEnd = text.lineStart(line) + text.line(line).size() - frame_.procedure->location.begin;
  }
}

/// Every statement goes through here, in order, which tells where include lines and lost statements are.
Reader::Heading Reader::pass(fp::CharBlock source, std::optional<fp::Label> label) {
  std::string_view text = view(source);
  Heading heading;
  if (text.find_first_not_of(" \n") == std::string_view::npos) {
    const int32_t end = span({cursor_ - (cursor_ != origins_.cooked().data()), cursor_}).end;
    return {.whole = {end, end}, .span = {end, end}, .isForeign = true};
  }
  text.remove_prefix(text.find_first_not_of(" \n"));
  passGaps(&text.front());
  cursor_ = source.end();
  heading.whole = heading.span = span(text, &heading.isForeign);
  if (label) {
    heading.label = labelName(*label);
    heading.span = span(text.substr(std::min(text.find_first_not_of("0123456789 "), text.size())), &heading.isForeign);
  }
  return heading;
}

Stmt Reader::lostStatement() {
  const std::string_view line = nextLine(origins_.cooked(), cursor_);
  const Heading heading = pass(fp::CharBlock(line.data(), line.size()), {});
  frame_.procedure->hasErrors = true;
  findings.lostLines.push_back(line.data());
  Stmt lost = shell(StmtKind::Opaque, heading, heading);
  for (const std::string_view word : fortranNamesIn(line)) lost.exprs.push_back(fortran::identifier(word, span(word)));
  return lost;
}

void Reader::open(Scope& scope, const char* first, std::string_view last) {
  const std::string_view text(first, std::max(first, last.empty() ? first : last.data() + last.size()));
  const Trail start = origins_.trail(first);
  const Trail finish = origins_.trail(last);
  const auto shared = std::ranges::mismatch(start.files, finish.files).in1;
  frame_ = {.procedure = &scope, .scope = &scope, .home = shared == start.files.begin() ? &main_ : shared[-1]};
  const Extent extent = origins_.extent(text, *frame_.home).value_or(Extent{});
  scope.location = {frame_.home->path(), extent.begin, extent.end};
  scope.lacksDeclarations = lacksMacros_;
}

void Reader::setIdentity(ScopeKind kind, const fp::Name& name) {
  frame_.scope->kind = kind;
  frame_.scope->name = nameOf(name);
  frame_.scope->nameSpan = span(view(name.source));
}

void Reader::header(const fp::ProgramStmt& node) { setIdentity(ScopeKind::Program, node.v); }
void Reader::header(const fp::ModuleStmt& node) { setIdentity(ScopeKind::Module, node.v); }
void Reader::header(const fp::BlockDataStmt&) { frame_.scope->kind = ScopeKind::BlockData; }

void Reader::header(const fp::SubmoduleStmt& node) {
  const auto& [parent, name] = node.t;
  const auto& [module, submodule] = parent.t;
  setIdentity(ScopeKind::Submodule, name);
  frame_.scope->name = Name(module.ToString() + ':' + name.ToString());
  frame_.scope->parent = Name(module.ToString() + (submodule ? ':' + submodule->ToString() : ""));
}

void Reader::header(const fp::MpSubprogramStmt& node) {
  setIdentity(ScopeKind::Subroutine, node.v);
  frame_.scope->attributes |= fortran::Separate;
  frame_.scope->inheritsDummies = true;
}

void Reader::prefixes(const std::list<fp::PrefixSpec>& specs) {
  Scope& scope = *frame_.scope;
  for (const fp::PrefixSpec& spec : specs) {
    if (std::holds_alternative<fp::PrefixSpec::Elemental>(spec.u)) scope.attributes |= fortran::Elemental;
    if (std::holds_alternative<fp::PrefixSpec::Module>(spec.u)) scope.attributes |= fortran::Separate;
    if (const auto* type = std::get_if<fp::DeclarationTypeSpec>(&spec.u); type && !scope.result.empty()) {
      scope.declarations.push_back({.name = scope.result, .span = scope.nameSpan, .type = declaredType(*type)});
    }
  }
}

void Reader::header(const fp::SubroutineStmt& node) {
  const auto& [specs, name, dummies, binding] = node.t;
  setIdentity(ScopeKind::Subroutine, name);
  prefixes(specs);
  for (const fp::DummyArg& dummy : dummies) {
    if (const auto* named = std::get_if<fp::Name>(&dummy.u)) frame_.scope->dummies.push_back(add(*named, 0).name);
  }
  if (binding) frame_.scope->bindName = bindName(*binding, nameOf(name));
}

void Reader::header(const fp::FunctionStmt& node) {
  const auto& [specs, name, dummies, suffix] = node.t;
  setIdentity(ScopeKind::Function, name);
  frame_.scope->result = add(suffix && suffix->resultName ? *suffix->resultName : name, 0).name;
  prefixes(specs);
  for (const fp::Name& dummy : dummies) frame_.scope->dummies.push_back(add(dummy, 0).name);
  if (suffix && suffix->binding) frame_.scope->bindName = bindName(*suffix->binding, nameOf(name));
}

void Reader::entry(const fp::EntryStmt& node, Body& out) {
  const auto& [name, dummies, suffix] = node.t;
  Scope& entry = frame_.entries.emplace_back();
  entry.name = nameOf(name);
  entry.nameSpan = span(view(name.source));
  entry.result = suffix && suffix->resultName ? nameOf(suffix->resultName) : entry.name;
  if (suffix && suffix->binding) entry.bindName = bindName(*suffix->binding, entry.name);
  for (const fp::DummyArg& dummy : dummies) {
    if (const auto* named = std::get_if<fp::Name>(&dummy.u)) entry.dummies.push_back(nameOf(*named));
  }
  out.push_back({.kind = StmtKind::Label, .span = entry.nameSpan, .label = entry.name});
}

bool Reader::reuse(const char* start, std::vector<Scope>& out) {
  const auto found = reuses_.find(start);
  if (found == reuses_.end() || inInterface_ || found->second.procedure->lacksMacros != lacksMacros_) return false;
  const Reuse& known = found->second;
  cursor_ = start + known.procedure->cooked.size();
  while (!gaps_.empty() && gaps_.front().trail.precedes(origins_.trail(cursor_ - 1))) gaps_.pop_front();
  out.push_back(relocated(known));
  findings.procedures.push_back(known.procedure);
  ++findings.reused;
  return true;
}

/// Only a procedure whose first and last statements have lines to themselves can be blanked between them.
void Reader::remember(const Scope& scope, std::string_view heading, std::string_view end, size_t firstInner) {
  if (end.empty() || end.data() <= heading.data() || scope.hasErrors || scope.location.path != main_.path()) return;
  const size_t begin = heading.data() - origins_.cooked().data();
  const std::string_view text = pristine_.substr(begin, end.data() + end.size() - heading.data());
  if (text.find('\n') != heading.size() || text.find(';', text.rfind('\n')) != std::string_view::npos) return;
  auto& procedures = findings.procedures;
  KnownProcedure known{.cooked = std::string(text),
                       .written = std::string(main_.text().slice(scope.location.begin, scope.location.end)),
                       .lacksMacros = lacksMacros_,
                       .scope = scope,
                       .inner = {procedures.begin() + firstInner, procedures.end()}};
  procedures.resize(firstInner);
  procedures.push_back(std::make_shared<const KnownProcedure>(std::move(known)));
}

template <class T>
void Reader::unitBody(const T& node, Scope& scope) {
  constexpr size_t parts = std::tuple_size_v<decltype(node.t)>;
  const auto& declarations = std::get<1>(node.t);
  if constexpr (requires { declarations.value(); }) {
    specification(declarations.value());
  } else {
    specification(declarations);
  }
  if constexpr (parts == 5) block(std::get<fp::ExecutionPart>(node.t).v, scope.body);

  std::optional<Heading> closing;
  if constexpr (parts > 3) {
    if (const auto& contained = std::get<parts - 2>(node.t)) {
      closing = pass(std::get<0>(contained->t));
      for (const auto& procedure : std::get<1>(contained->t)) unit(procedure, scope.children);
    }
  }
  const Heading end = pass(std::get<parts - 1>(node.t));
  begin(end, scope.body);
  scope.bodySpan = {frame_.declarationsEnd, std::max(frame_.declarationsEnd, closing.value_or(end).whole.begin)};
}

template <class T>
void Reader::programUnit(const T& node, std::vector<Scope>& out) {
  const auto& first = std::get<0>(node.t);
  const auto& last = std::get<std::tuple_size_v<decltype(node.t)> - 1>(node.t);
  const auto* heading = [&] {
    if constexpr (OneOf<T, fp::MainProgram>) {
      return first ? &*first : nullptr;
    } else {
      return &first;
    }
  }();
  const char* start = nextLine(origins_.cooked(), heading ? heading->source.begin() : cursor_).data();
  if (heading) passGaps(start);

  if (reuse(start, out)) return;

  const size_t firstInner = findings.procedures.size();
  Scope scope;
  Frame outer = std::move(frame_);
  open(scope, start, last.source.empty() ? origins_.cooked() : view(last.source));
  if (heading) {
    frame_.declarationsEnd = pass(*heading).span.end;
    header(heading->statement);
  }
  unitBody(node, scope);
  const std::vector<Scope> entries = std::exchange(frame_, std::move(outer)).entries;
  for (const Scope& entry : entries) out.push_back(enteredAt(entry, scope));
  dropUnusedLabels(scope);
  constexpr bool hasStatements = std::tuple_size_v<decltype(node.t)> == 5;
  if (hasStatements && heading && entries.empty())
    remember(scope, {start, heading->source.end()}, view(last.source), firstInner);
  out.push_back(std::move(scope));
}

template <class T>
void Reader::unit(const T& node, std::vector<Scope>& out) {
  if constexpr (Indirect<T>) {
    unit(node.value(), out);
  } else if constexpr (OneOf<T, fp::CompilerDirective, fp::OpenACCRoutineConstruct>) {
    pass(node.source, {});
  } else if constexpr (Choosing<T>) {
    std::visit([&](const auto& choice) { unit(choice, out); }, node.u);
  } else {
    programUnit(node, out);
  }
}

void Reader::interfaceBody(const fp::InterfaceBody& node) {
  const bool wasInInterface = std::exchange(inInterface_, true);
  unit(node, frame_.scope->children);
  inInterface_ = wasInInterface;
  frame_.scope->children.back().kind = ScopeKind::Interface;
}

std::vector<Scope> Reader::read(const fp::Program& program) {
  std::vector<Scope> scopes;
  for (const fp::ProgramUnit& node : program.v) unit(node, scopes);
  return scopes;
}

}  // namespace mpils::flang
