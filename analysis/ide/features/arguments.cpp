#include "analysis/ide/features/arguments.h"

#include <boost/algorithm/string/predicate.hpp>

#include "analysis/base/lexer.h"
#include "analysis/ide/features/calltext.h"
#include "analysis/ide/features/navigation.h"
#include "analysis/ir/walk.h"

namespace mpils::features {
namespace {

constexpr size_t maxCallLength = 4000;

bool countsPerRank(const mpi::Routine& routine, mpi::Role role) {
  using enum mpi::Operation;
  const mpi::Operation operation = routine.operation;
  const bool toEach = operation == Scatter || operation == Alltoall || operation == NeighborAlltoall;
  const bool fromEach = operation == Gather || operation == Allgather || operation == Alltoall ||
                        operation == NeighborAllgather || operation == NeighborAlltoall;
  return (role == mpi::Role::SendCount && toEach) || (role == mpi::Role::RecvCount && fromEach);
}

std::string qualifiersOf(const mpi::Routine& routine, const mpi::Parameter& parameter) {
  return std::string(countsPerRank(routine, parameter.role) ? ", per rank" : "") +
         (parameter.significance == mpi::Significance::RootOnly ? ", root only" : "");
}

std::string meaningOf(const mpi::Routine& routine, const mpi::Parameter& parameter) {
  const char* direction = parameter.direction == mpi::Direction::In    ? "read"
                          : parameter.direction == mpi::Direction::Out ? "written"
                                                                       : "read and written";
  return (parameter.isArray ? "array, " : "") + (direction + qualifiersOf(routine, parameter));
}

std::optional<CallText> openCallIn(std::string_view textBefore, bool isFortran) {
  textBefore.remove_prefix(textBefore.size() - std::min(textBefore.size(), maxCallLength));
  std::vector<CallText> calls = mpiCallsInText(textBefore, isFortran);
  std::erase_if(calls, [](const CallText& call) { return call.isClosed; });
  return calls.empty() ? std::nullopt : std::make_optional(calls.back());
}

void addHints(const SourceText& text, const ir::PlacedFunction& function, const ir::Expr& call,
              std::vector<ArgumentHint>& hints) {
  const mpi::Routine& routine = *ir::routineOf(call);
  for (size_t i = 0; i < std::min(routine.parameters.size(), call.operands.size()); ++i) {
    const ir::Expr& operand = call.operands[i];
    const mpi::Parameter& parameter = routine.parameters[i];
    const Location place = function.locate(operand.span);
    const std::string_view before = text.slice(function.locate(call.span).begin, place.begin);
    const bool hasKeyword = before.substr(0, before.find_last_not_of(' ') + 1).ends_with('=');
    // A handle's name says what it is.
    const bool isObvious = parameter.type == mpi::ValueType::Handle || parameter.type == mpi::ValueType::Status;
    if (operand.kind == ir::ExprKind::Absent || before.empty() || hasKeyword || isObvious) continue;
    const std::string label = std::string(parameter.name) + qualifiersOf(routine, parameter);
    const std::string_view written = text.slice(place.begin, place.end);
    if (!boost::iequals(written.substr(written.starts_with('&') ? 1 : 0), label)) hints.push_back({place, label});
  }
}

}  // namespace

std::vector<ArgumentHint> argumentHints(const ide::Snapshot& snapshot, Name path) {
  std::vector<ArgumentHint> hints;
  const Text text = snapshot.files->read(path).text;
  for (const ir::PlacedFunction& function : functionsIn(snapshot, path)) {
    for (const ir::Expr* call : function->contents.mpiCalls) {
      if (!call->fromMacro) addHints(*text, function, *call, hints);
    }
  }
  return hints;
}

std::optional<Signature> signatureAt(std::string_view textBefore, bool isFortran) {
  const std::optional<CallText> call = openCallIn(textBefore, isFortran);
  if (!call) return std::nullopt;
  const mpi::Routine& routine = *call->routine;
  Signature signature{.label = std::string(routine.name) + "(", .active = call->arguments.size() - 1};
  const auto add = [&](std::string_view name, std::string meaning) {
    if (!signature.parameters.empty()) signature.label += ", ";
    signature.parameters.push_back({signature.label.size(), signature.label.size() + name.size(), std::move(meaning)});
    signature.label += name;
  };
  for (const mpi::Parameter& parameter : routine.parameters) {
    if (!isFortran || !parameter.onlyInC) add(parameter.name, meaningOf(routine, parameter));
  }
  if (isFortran && routine.returnsErrorCode) add("ierror", "written; optional only with mpi_f08");
  signature.label += ")";
  return signature;
}

std::optional<size_t> routinePrefixLength(std::string_view textBefore, bool isFortran) {
  size_t begin = textBefore.size();
  while (begin > 0 && isWordCharacter(textBefore[begin - 1])) --begin;
  if (!boost::istarts_with(textBefore.substr(begin), "mpi_") || openCallIn(textBefore, isFortran)) return std::nullopt;
  std::string_view line = textBefore.substr(0, begin);
  line = line.substr(line.rfind('\n') + 1);
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  const bool startsCall = isFortran ? boost::iends_with(line, "call")
                                    : line.empty() || line.ends_with("else") ||
                                          std::string_view(";{})=:").find(line.back()) != std::string_view::npos;
  return startsCall ? std::make_optional(textBefore.size() - begin) : std::nullopt;
}

}  // namespace mpils::features
