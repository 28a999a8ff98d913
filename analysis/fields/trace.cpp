#include "analysis/fields/trace.h"

#include <algorithm>

#include "analysis/fields/tracer/tracer.h"

namespace mpils::fields {
namespace {

/// Larger programs spend the tracer's budget before their first time step.
constexpr size_t mostFunctions = 150;

bool isWorthTracing(const flow::Facts& facts) {
  const ir::Program& program = facts.program();
  return program.entry && program.functions.size() <= mostFunctions && !facts.mpiCalls().empty() &&
         std::ranges::none_of(program.lostCalls, [](const ir::LostCall& lost) {
           return mpi::routine(lost.routine).has(mpi::Role::RecvBuffer);
         });
}

}  // namespace

Trace traceInteriorRank(const flow::Facts& facts, const ir::Expr* watched) {
  if (!isWorthTracing(facts)) return {};
  // The middle of a line, a square and a cube.
  for (const int rankCount : {3, 9, 27}) {
    Tracer tracer(facts, rankCount / 2, rankCount, watched);
    if (tracer.run() != Tracer::Ending::AtEdge) return std::move(tracer).take();
  }
  return {};
}

Trace traceRoot(const flow::Facts& facts, int rankCount) {
  Tracer tracer(facts, 0, rankCount, nullptr);
  if (isWorthTracing(facts)) tracer.run();
  return std::move(tracer).take();
}

const Trace& traceOf(const flow::Facts& facts) {
  return facts.derived(+[](const flow::Facts& given) { return traceInteriorRank(given); });
}

}  // namespace mpils::fields
