#include "analysis/parallelize/unseen.h"

#include <algorithm>

#include "analysis/edit/hooks.h"
#include "analysis/ir/walk.h"

namespace mpils::parallelize {
namespace {

using ir::Builtin;
using ir::Expr;
using ir::ExprKind;
using Reasons = std::vector<std::string>;

/// Whether the procedure does no more than release what it is given.
bool onlyReleases(const ir::Program& program, const std::string& name) {
  bool isFound = false, doesMore = false;
  for (const auto& unit : program.units) {
    for (const auto& function : unit->functions) {
      if (lowerCase(function->displayName.str()) != name) continue;
      isFound = true;
      ir::forEachExpr(function->body, [&](const Expr& expr) {
        doesMore |= expr.kind == ExprKind::Call || expr.kind == ExprKind::IndirectCall ||
                    expr.kind == ExprKind::Global ||
                    (expr.kind == ExprKind::Builtin && expr.builtin != Builtin::Free && expr.builtin != Builtin::Pure);
      });
    }
  }
  return isFound && !doesMore;
}

void findHooks(const Plan& plan, const BuildFile& file, Reasons& reasons) {
  using Kind = edit::Hook::Kind;
  const edit::Scan& scan = file.scan;
  const auto releases = [&](size_t at) { return onlyReleases(plan.facts.program(), lowerCase(scan.wordAt(at))); };
  for (const edit::Hook& hook : edit::hooksIn(scan, isFortran(file.language))) {
    const auto refuse = [&](const std::string& what) {
      reasons.push_back(plan.build.line(file, hook.offset) + " " + what);
    };
    if (hook.kind == Kind::Final &&
        !std::ranges::all_of(scan.words(hook.offset + hook.word.size(), scan.lineEnd(hook.offset)), releases))
      refuse("names a FINAL procedure, whose calls can't be followed");
    if (hook.kind == Kind::DefinedIo) refuse("defines input or output for a type, and those calls can't be followed");
    if (hook.kind == Kind::Attribute)
      refuse("has the attribute " + parallelize::quoted(hook.word) +
             ", which runs code without a call that could be followed");
    if (hook.kind == Kind::Weak) refuse("is weak, so the linker may put other code in its place");
  }
}

void findClashes(const Plan& plan, const BuildFile& file, Reasons& reasons) {
  std::set<std::string> clashes;
  for (const size_t start : file.scan.words(0, file.scan.text().size())) {
    const std::string word = lowerCase(file.scan.wordAt(start));
    const bool isMpis =
        word == "mpi" || (word.starts_with("mpi_") && (mpi::findRoutine(word) || mpi::findConstant(upperCase(word))));
    if (isMpis && file.scan.isCode(start) && clashes.insert(word).second) {
      reasons.push_back(plan.build.line(file, start) + " uses the name " + parallelize::quoted(word) +
                        ", which MPI's module has too: rename it");
    }
  }
}

/// `%n` stores how much has been printed.
bool storesCount(const Expr& output) {
  bool found = false;
  ir::forEachExpr(output, [&](const Expr& part) {
    const std::string_view format = part.kind == ExprKind::String ? part.name.str() : std::string_view();
    for (size_t at = format.find('%'); at < format.size(); at = format.find('%', at + 1)) {
      at = std::min(format.find_first_not_of("hlzjt", at + 1), format.size());
      found |= format.substr(at).starts_with('n');
    }
  });
  return found;
}

/// The IR has an implied DO as a section, and its counter keeps the value that it had.
void findCounters(const Plan& plan, const ir::Function& function, const ir::Stmt& stmt, Reasons& reasons) {
  const std::string text = lowerCase(ir::textOf(plan.facts.program(), function, stmt.span));
  const edit::Scan scan(text, Language::FortranFree, true);
  for (const size_t start : scan.words(0, text.size())) {
    const std::string_view word = scan.wordAt(start);
    const size_t before = scan.codeEndBefore(start);
    const std::string_view after = std::string_view(text).substr(scan.codeFrom(start + word.size()));
    if (before == 0 || text[before - 1] != ',' || !after.starts_with('=') || after.starts_with("==")) continue;
    // A keyword such as `unit=` is followed by one value, and a counter by two.
    if (after.find(',') > after.find(')') && after.find('(') > after.find(')')) continue;
    const bool isInControlList =
        !text.starts_with("print") && text.find(')') > start && text[scan.codeFrom(scan.wordAt(0).size())] == '(';
    const Expr* counter = nullptr;
    ir::forEachExpr(function.body, [&](const Expr& expr) {
      if (ir::isPlace(expr) && ir::isInteger(expr.type) &&
          lowerCase(ir::textOf(plan.facts.program(), function, expr.span)) == word)
        counter = &expr;
    });
    if (!counter || isInControlList) continue;
    const flow::NodeId node = plan.facts.cfg(function).nodeOf(stmt);
    const flow::Trace reads = plan.facts.readsAfter(function, node, plan.facts.regionOf(function, *counter));
    if (!reads.sites.empty())
      reasons.push_back(plan.words.line(reads.sites.front()) + " may read the value that the implied DO on " +
                        plan.words.line(function, stmt.span) + " leaves in " + parallelize::quoted(word) +
                        ", which can't be followed");
  }
}

void findInStatements(const Plan& plan, const ir::Function& function, Reasons& reasons) {
  const auto isErrno = [](const Expr& expr) { return expr.name == "__errno_location"; };
  // Since it was last cleared, every rank has run the same calls.
  bool isErrnoShared = false;
  ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
    const Expr* root = stmt.kind == ir::StmtKind::Expression ? &ir::withoutCasts(stmt.exprs[0]) : nullptr;
    const Builtin builtin = root ? root->builtin : Builtin::None;
    if (isFortran(function.language)) {
      if (builtin == Builtin::Output || builtin == Builtin::Input || builtin == Builtin::Format)
        findCounters(plan, function, stmt, reasons);
      return;
    }
    if (std::ranges::count(plan.trace.kernels, &stmt, &Kernel::stmt) > 0) isErrnoShared = false;
    if (root && root->kind == ExprKind::Assign && root->operands[0].kind == ExprKind::Deref &&
        isErrno(root->operands[0].operands[0]))
      isErrnoShared = true;
    for (const Expr& top : stmt.exprs) {
      ir::forEachExpr(top, [&](const Expr& expr) {
        if (expr.builtin == Builtin::Output && storesCount(expr))
          reasons.push_back(plan.words.line(function, expr.span) +
                            " prints with `%n`, which would store on rank 0 alone");
        const bool isReport =
            builtin == Builtin::Output || builtin == Builtin::Exit || stmt.kind == ir::StmtKind::Return;
        if (isErrno(expr) && !isErrnoShared && !isReport)
          reasons.push_back(plan.words.line(function, expr.span) +
                            " reads `errno`, which would differ from rank to rank");
      });
    }
  });
}

}  // namespace

std::vector<std::string> findUnseenEffects(const Plan& plan) {
  Reasons reasons;
  for (const BuildFile& file : plan.build.files) findHooks(plan, file, reasons);
  if (isFortran(plan.build.files.front().language)) findClashes(plan, plan.build.files.front(), reasons);
  for (const ir::Function* function : plan.facts.program().functions) findInStatements(plan, *function, reasons);
  return reasons;
}

}  // namespace mpils::parallelize
