// The hover of a call of the program's own: what it communicates, and with whom.
#include "analysis/base/markdown.h"
#include "analysis/flow/calls.h"
#include "analysis/ide/features/wrappers.h"
#include "analysis/ide/hover/parts.h"
#include "analysis/ir/walk.h"

namespace mpils::hover {
namespace {

using mpi::Role;

constexpr size_t maxCalls = 8;

std::string describe(const rules::Context& context, const features::WrappedCall& wrapped) {
  const ir::Expr& call = *wrapped.call.expr;
  const auto part = [&](const std::string& words, Role role) {
    const ir::Expr* argument = ir::argumentOf(call, role);
    const bool isInPlace =
        argument && ir::constantOf(*argument) && ir::constantOf(*argument)->meaning == mpi::Meaning::InPlace;
    return argument && !isInPlace ? words + codeOf(context, features::argumentAsPassed(wrapped, *argument)) : "";
  };
  const std::string sent = part(" ", Role::SendBuffer), received = part(" into ", Role::RecvBuffer);
  const std::string buffers = part(" ", Role::Buffer) + sent + part(" to rank ", Role::Destination) + received;
  return buffers + part(" from rank ", Role::Source) + part(" at rank ", Role::TargetRank) + part(" with ", Role::Op) +
         part(", root ", Role::Root) + part(", on ", Role::Comm);
}

}  // namespace

std::string describeWrapperCall(const rules::Context& context, ir::Site call) {
  const std::vector<features::WrappedCall> wrapped = features::callsWrappedBy(context.facts, call);
  if (wrapped.empty()) return "";
  const ir::Span name = features::calleeSpanOf(context.program, call);
  std::string text = markdown::code(ir::textOf(context.program, *call.function, name)) + " **communicates**:\n";
  std::vector<ir::Site> sites;
  for (const features::WrappedCall& each : wrapped) {
    sites.push_back(each.call);
    const std::string what = describe(context, each);
    if (sites.size() <= maxCalls)
      text += "\n- " + callAt(context, each.call, call) + (what.starts_with(' ') ? ":" : "") + what;
  }
  if (sites.size() > maxCalls) text += "\n- and " + std::to_string(sites.size() - maxCalls) + " more";
  // Runs don't tell the callers of a wrapper apart.
  const bool isOnlyCaller = context.facts.callersOf(*context.facts.calleeOf(*call.expr)).size() == 1;
  return text + (isOnlyCaller ? transferTable(context, sites, call) : "");
}

}  // namespace mpils::hover
