#include "analysis/ranks/world/arguments.h"
#include "analysis/rules/argument/constant_arguments.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

bool isChecked(const mpi::Parameter& parameter) {
  using enum mpi::HandleKind;
  const mpi::HandleKind kind = parameter.handle;
  return parameter.role != Role::Other && parameter.direction != mpi::Direction::Out && !parameter.isArray &&
         (kind == Comm || kind == Datatype || kind == Op || kind == Group || kind == Window);
}

/// Libraries accept any datatype for no elements.
bool describesNothing(const Call& call, Role role) {
  return (role == Role::SendType && call.argument(Role::SendCount).is(0)) ||
         (role == Role::RecvType && call.argument(Role::RecvCount).is(0));
}

class InvalidHandle : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (call.operation() == mpi::Operation::ConvertHandle || call.operation() == mpi::Operation::Abort) return;
    for (size_t index = 0; index < call.routine.parameters.size(); ++index) {
      const mpi::Parameter& parameter = call.routine.parameters[index];
      if (!isChecked(parameter) || !call.isSignificant(index) || describesNothing(call, parameter.role)) continue;
      if (const auto flaw = flawOf(call, ranks::valueAt(world(), call, index), parameter)) {
        refuse({quoted(call, index) + " " + *flaw + " on " + rankName(call.rank), {call.party()}});
      }
    }
  }

 private:
  std::optional<std::string> flawOf(const Call& call, const Value& value, const mpi::Parameter& parameter) const {
    const std::string kind = nameOf(parameter.handle);
    if (value.isUndefined()) return "has not been given a " + kind;
    if (!isDefinite(value) || world().find(call.rank, value, parameter.handle)) return std::nullopt;
    const mpi::Constant* constant = ranks::specialOf(value);
    if (!constant || constant->handle != parameter.handle) return "is not a " + kind;
    if (constant->meaning == mpi::Meaning::NullHandle) return "is " + std::string(constant->name);
    const bool isFreed = parameter.direction == mpi::Direction::InOut &&
                         call.operation() != mpi::Operation::TypeCommit &&
                         constant->meaning != mpi::Meaning::GroupEmpty;
    return isFreed ? std::optional("is the predefined " + std::string(constant->name) + ", which can't be freed,")
                   : std::nullopt;
  }
};

const Registration registration{Rule{
    .id = RuleId::InvalidHandle,
    .family = Family::Argument,
    .what = "A communicator, datatype, operator, group or window that is null, was never set, or is of another kind.",
    .why = "MPI aborts the program.",
    .example = "MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 0, 0, &workers);\n"
               "MPI_Barrier(workers);",
    .remedy = "Pass a valid handle, or skip the call on ranks that have none.",
    .check = findNullHandles,
    .monitor = monitorOf<InvalidHandle>,
    .basis = ranks::Basis::Rank,
}};

}  // namespace
}  // namespace mpils::rules
