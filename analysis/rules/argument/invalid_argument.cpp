#include "analysis/ranks/world/arguments.h"
#include "analysis/rules/argument/constant_arguments.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

std::optional<int64_t> lowestValue(Role role) {
  switch (role) {
    case Role::SendCount:
    case Role::RecvCount:
    case Role::Count:
    case Role::TargetCount:
    case Role::RequestCount:
    case Role::WindowSize:
    case Role::Color:
    case Role::Partitions: return 0;
    case Role::DisplacementUnit: return 1;
    default: return std::nullopt;
  }
}

class InvalidArgument : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    if (call.operation() == mpi::Operation::Other) return;
    for (size_t index = 0; index < call.routine.parameters.size(); ++index) {
      if (call.isSignificant(index)) checkValue(call, index);
    }
    call.forEachBuffer([&](const Buffer& buffer) {
      if (isDefinite(buffer.count) && buffer.count.bits < 0)
        reject(call, "a count is " + std::to_string(buffer.count.bits));
    });
    if (call.routine.category == mpi::Category::Datatype && call.routine.has(Role::Count) &&
        call.routine.has(Role::NewType))
      checkBlocks(call);
    if (call.routine.has(Role::Requests)) checkArrayLengths(call, call.argument(Role::RequestCount));
    if (call.operation() == mpi::Operation::CartCreate && call.comm) checkGrid(call);
  }

 private:
  void reject(const Call& call, const std::string& what) const {
    refuse({what + " on " + rankName(call.rank), {call.party()}});
  }

  void checkValue(const Call& call, size_t index) const {
    const mpi::Parameter& parameter = call.routine.parameters[index];
    const Value& value = call.arguments[index];
    if (!isDefinite(value)) return;
    const bool isOneResult = parameter.direction != mpi::Direction::In && !parameter.isArray && !parameter.onlyInC &&
                             parameter.type != mpi::ValueType::Choice && parameter.type != mpi::ValueType::Status;
    if (isOneResult && value.bits == 0)
      reject(call, quoted(call, index) + ", where MPI stores a result, is a null pointer");
    const auto lowest = lowestValue(parameter.role);
    const bool isUndefinedColour = parameter.role == Role::Color && call.is(Role::Color, mpi::Meaning::Undefined);
    if (lowest && !parameter.isAddress() && value.bits < *lowest && !isUndefinedColour) {
      reject(call, quoted(call, index) + " must be at least " + std::to_string(*lowest) + ", but is " +
                       std::to_string(value.bits));
    }
    if (parameter.role == Role::LockType && !value.is(mpi::findConstant("MPI_LOCK_SHARED")->value) &&
        !value.is(mpi::findConstant("MPI_LOCK_EXCLUSIVE")->value)) {
      reject(call, quoted(call, index) + " is neither MPI_LOCK_SHARED nor MPI_LOCK_EXCLUSIVE");
    }
  }

  void checkArrayLengths(const Call& call, const Value& count) const {
    for (size_t index = 0; index < call.routine.parameters.size() && isDefinite(count); ++index) {
      const Value& array = call.arguments[index];
      if (!call.routine.parameters[index].isArray || !ranks::isLive(array) || !array.isExactAddress()) continue;
      const ranks::Object& object = *array.object;
      const int64_t width = ranks::widthAt(call, index);
      if (object.size == ranks::unknownSize || (object.sizeTaints & ranks::taint::assumed) != 0 ||
          array.bits + count.bits * width <= object.size)
        continue;
      reject(call, quoted(call, index) + " has room for " + std::to_string((object.size - array.bits) / width) +
                       " elements, but the count is " + std::to_string(count.bits));
    }
  }

  void checkBlocks(const Call& call) const {
    if (call.operation() == mpi::Operation::TypeContiguous) return;
    checkArrayLengths(call, call.argument(Role::Count));
    constexpr int64_t mostChecked = 64;
    for (int64_t block = 0; block < std::min(call.integer(Role::Count).value_or(0), mostChecked); ++block) {
      const Value length = ranks::blockLength(world(), call, block);
      if (isDefinite(length) && length.bits < 0) reject(call, "a block length is " + std::to_string(length.bits));
    }
  }

  void checkGrid(const Call& call) const {
    int64_t places = 1;
    const auto lengths = ranks::integersAt(world(), call, "dims", call.integer("ndims"));
    for (size_t axis = 0; lengths && axis < lengths->size(); ++axis) {
      const Value length = ranks::valueAt(world(), call, "dims", static_cast<int64_t>(axis));
      places *= std::clamp<int64_t>(length.bits, 1, world().size() + 1);
      if (isDefinite(length) && length.bits < 1)
        reject(call, "a dimension of the grid is " + std::to_string(length.bits));
      if (places <= std::ssize(call.comm->members)) continue;
      if (!isDefinite(length) || length.detail != 0) return;
      if (world().scenario().isRankCountGiven) reject(call, "the grid has more places than the communicator has ranks");
      world().end(ranks::Outcome::Ending::TooFewRanks);
      return;
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::InvalidArgument,
    .family = Family::Argument,
    .what = "A negative count or size, a null pointer for a result, an array that is too short, or an impossible grid "
            "or lock type.",
    .why = "MPI aborts the program, or writes to the wrong place.",
    .example = "MPI_Send(a, -1, MPI_INT, 1, 0, MPI_COMM_WORLD);",
    .remedy = "Correct the argument.",
    .check = findBadCounts,
    .monitor = monitorOf<InvalidArgument>,
    .basis = ranks::Basis::Call,
}};

}  // namespace
}  // namespace mpils::rules
