#include "analysis/ide/features/wrappers.h"

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>

#include "analysis/flow/names.h"
#include "analysis/ir/buffers.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::features {

std::vector<WrappedCall> callsWrappedBy(const flow::Facts& facts, ir::Site call) {
  constexpr size_t deepest = 3;
  std::vector<WrappedCall> found;
  std::vector<std::vector<ir::Site>> paths{{call}};
  std::set<const ir::Function*> seen;
  for (size_t next = 0; next < paths.size(); ++next) {
    const std::vector<ir::Site> path = paths[next];
    const ir::Function* callee = facts.calleeOf(*path.back().expr);
    if (!callee || !facts.summaryOf(*callee).does.communicates || !seen.insert(callee).second) continue;
    for (const ir::Expr* inner : callee->contents.mpiCalls) {
      const mpi::Routine& routine = *ir::routineOf(*inner);
      const bool communicates = routine.category == mpi::Category::Collective || rules::sendsMessage(*inner) ||
                                rules::receivesMessage(*inner) || routine.has(mpi::Role::TargetRank);
      if (communicates) found.push_back({{callee, inner}, path});
    }
    for (const ir::Expr* inner :
         path.size() < deepest ? std::span(callee->contents.calls) : std::span<const ir::Expr* const>())
      paths.emplace_back(path).push_back({callee, inner});
  }
  return found;
}

ir::Site argumentAsPassed(const WrappedCall& wrapped, const ir::Expr& argument) {
  ir::Site site{wrapped.call.function, &argument};
  for (const ir::Site& call : std::views::reverse(wrapped.path)) {
    const ir::Expr* base = rules::baseOf(*site.expr);
    bool isWhole =
        base && (flow::isAddress(*site.expr) || rules::parameterOf(*site.function, ir::withoutCasts(*site.expr)));
    ir::forEachExpr(*site.expr, [&](const ir::Expr& part) {
      isWhole &= part.kind != ir::ExprKind::Index && part.kind != ir::ExprKind::Binary;
    });
    const bool isParameter =
        isWhole && base->kind == ir::ExprKind::Local && base->integer < site.function->parameterCount;
    const ir::Expr* passed = isParameter ? flow::Names::argumentFor(*call.expr, base->integer) : nullptr;
    if (!passed || passed->span == call.expr->span) break;
    site = {call.function, passed};
  }
  return site;
}

std::span<const ir::Site> callsOfWrapperAround(const flow::Facts& facts, ir::Site call) {
  const bool isHandedOn = std::ranges::any_of(ir::buffersOf(*call.expr), [&](const ir::BufferArgument& buffer) {
    const ir::Expr* base = rules::baseOf(*buffer.address);
    return base && base->kind == ir::ExprKind::Local && base->integer < call.function->parameterCount;
  });
  return isHandedOn ? facts.callersOf(*call.function) : std::span<const ir::Site>();
}

ir::Span calleeSpanOf(const ir::Program& program, ir::Site call) {
  if (call.expr->fromMacro || call.expr->isImplicit) return {};
  std::string_view text = ir::textOf(program, *call.function, call.expr->span);
  text = text.substr(0, text.find('('));
  text = text.substr(0, text.find_last_not_of(" \t") + 1);
  const auto isLetter = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_'; };
  const int32_t end = call.expr->span.begin + int32_t(text.size());
  return {end - int32_t(std::find_if_not(text.rbegin(), text.rend(), isLetter) - text.rbegin()), end};
}

}  // namespace mpils::features
