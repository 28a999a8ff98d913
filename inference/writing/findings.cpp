#include "inference/writing/findings.h"

#include <cmath>

#include "analysis/rules/rule.h"

namespace mpils::inference {
namespace {

constexpr rules::Rule missingCall{
    .id = RuleId::SuspectedMissingCall,
    .family = Family::Data,
    .what = "The model expects an MPI call here, and the checker can neither confirm that nor rule it out.",
    .why =
        "In the programs that the model learnt from, code like this nearly always has that call. Without it, ranks "
        "may hang or go on with stale data.",
    .example = "if (rank == 0) read_input(&n);\nsolve(n);",
    .remedy = "Check the call's arguments, then insert it. The fix is a guess, and is never applied automatically.",
};

constexpr rules::Rule wrongArgument{
    .id = RuleId::SuspectedWrongArgument,
    .family = Family::Argument,
    .what = "The model expects another buffer, count, peer, tag or root in this call.",
    .why = "A call that was copied and only partly edited compiles, and then moves the wrong data.",
    .example = "MPI_Send(top, n, MPI_DOUBLE, up, 0, comm);\nMPI_Send(bottom, n, MPI_DOUBLE, up, 1, comm);",
    .remedy = "Compare the argument with the one that the model expects. The fix is never applied automatically.",
};

constexpr rules::Rule unnecessaryCall{
    .id = RuleId::SuspectedUnnecessaryCall,
    .family = Family::Redundant,
    .what = "The model takes this call for a repetition of an earlier one.",
    .why = "Communication that changes nothing still costs time.",
    .example = "MPI_Bcast(&n, 1, MPI_INT, 0, comm);\nprepare(n);\nMPI_Bcast(&n, 1, MPI_INT, 0, comm);",
    .remedy = "Remove it if no rank's data changes in between. The fix is a guess, so it is not safe.",
};

constexpr rules::Rule possibleOverlap{
    .id = RuleId::SuspectedOverlap,
    .family = Family::Upgrade,
    .what = "Code like this usually has a nonblocking call here, and computes before it waits.",
    .why = "Work that needs nothing from a message can go on while the message travels.",
    .example = "MPI_Recv(halo, n, MPI_DOUBLE, up, 0, comm, &status);\nupdate_interior(u);",
    .remedy = "There is no fix. Where the checker can prove the change safe, nonblocking-overlap offers one.",
};

const rules::Registration registrations[] = {rules::Registration(missingCall), rules::Registration(wrongArgument),
                                             rules::Registration(unnecessaryCall),
                                             rules::Registration(possibleOverlap)};

Finding finding(const rules::Rule& rule, Severity severity, const std::string& message, float confidence,
                Location location) {
  const int percent = std::min(99, static_cast<int>(std::floor(100 * confidence)));
  return {rule.id,
          rule.family,
          severity,
          mpils::Origin::Model,
          message + " (the model is " + std::to_string(percent) + "% sure)",
          location};
}

Finding withFix(Finding finding, std::string title, std::vector<Edit> edits) {
  if (!edits.empty()) finding.fixes.push_back({std::move(title), false, std::move(edits)});
  return finding;
}

}  // namespace

std::string callText(mpi::RoutineId routine, const std::vector<std::string>& arguments) {
  std::string text = std::string(mpi::routine(routine).name) + "(";
  for (const std::string& argument : arguments) text += (&argument == &arguments.front() ? "" : ", ") + argument;
  return text + ")";
}

Finding findingFor(const Proposal& proposal, Writer writer) {
  const std::string call = callText(proposal.call.routine, writer.insert(proposal));
  const Location neighbour = writer.neighbourOf(proposal.gap);
  const std::string side = writer.placeOf(proposal.gap) <= neighbour.begin ? "before" : "after";
  return withFix(finding(missingCall, Severity::Info, call + " may be missing " + side + " this line",
                         proposal.confidence, neighbour),
                 "Insert " + std::string(mpi::routine(proposal.call.routine).name), writer.finish());
}

Finding findingFor(const Dispute& dispute, const AnchoredSketch& function, Writer writer) {
  const ir::Expr& call = *function.steps[dispute.step].call;
  const mpi::Routine& routine = mpi::routine(call.integer);
  const std::string name(routine.name);
  const Location location = writer.locate(call.span);
  if (dispute.verdict == Verdict::CouldOverlap) {
    return finding(possibleOverlap, Severity::Hint, "This " + name + " might overlap with the work after it",
                   dispute.confidence, location);
  }
  if (dispute.verdict == Verdict::Unnecessary) {
    writer.remove(dispute.step);
    return withFix(
        finding(unnecessaryCall, Severity::Hint, "This " + name + " may be unnecessary", dispute.confidence, location),
        "Remove " + name, writer.finish());
  }
  const std::string parameter(routine.parameters[dispute.parameter].name);
  const std::string expected = writer.replaceArgument(dispute);
  const std::string message =
      "The " + parameter + " of this " + name + " may be wrong" + (expected.empty() ? "" : "; expected " + expected);
  return withFix(finding(wrongArgument, Severity::Info, message, dispute.confidence, location),
                 "Pass " + expected + " as " + parameter, writer.finish());
}

}  // namespace mpils::inference
