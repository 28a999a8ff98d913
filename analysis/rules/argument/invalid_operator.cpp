#include "analysis/ranks/world/world.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

/// Characters count as integers here, because every library lets them.
bool isDefinedFor(mpi::Reduction reduction, mpi::ElementClass kind) {
  using enum mpi::Reduction;
  using Class = mpi::ElementClass;
  const bool isInteger = kind == Class::Signed || kind == Class::Unsigned || kind == Class::Character;
  switch (reduction) {
    case Max:
    case Min: return isInteger || kind == Class::Real || kind == Class::Byte;
    case Sum:
    case Prod: return isInteger || kind == Class::Real || kind == Class::Complex || kind == Class::Byte;
    case LogicalAnd:
    case LogicalOr:
    case LogicalXor: return isInteger || kind == Class::Logical;
    case BitAnd:
    case BitOr:
    case BitXor: return isInteger || kind == Class::Byte;
    default: return kind == Class::Pair;
  }
}

class InvalidOperator : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    const mpi::Constant* op = ranks::specialOf(call.argument(Role::Op));
    if (!op || op->reduction == mpi::Reduction::None || call.sends.empty()) return;
    const mpi::Constant* type = call.sends.front().type->predefined;
    const std::string name(op->name);
    if (op->reduction == mpi::Reduction::Replace || op->reduction == mpi::Reduction::NoOp) {
      if (call.routine.category != mpi::Category::OneSided)
        refuse({rankName(call.rank) + " reduces with " + name + ", which is only for one-sided calls", {call.party()}});
    } else if (type && !isDefinedFor(op->reduction, type->elementClass)) {
      refuse({rankName(call.rank) + " applies " + name + " to " + std::string(type->name) +
                  ", for which it is not defined",
              {call.party()}});
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::InvalidOperator,
    .family = Family::Argument,
    .what = "A predefined operator that is not defined for the call or for its datatype.",
    .why = "MPI aborts the program.",
    .example = "MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_BAND, MPI_COMM_WORLD);",
    .remedy = "Choose an operator for the type. MPI_MAXLOC and MPI_MINLOC need a pair type such as MPI_DOUBLE_INT.",
    .monitor = monitorOf<InvalidOperator>,
    .basis = ranks::Basis::Call,
}};

}  // namespace
}  // namespace mpils::rules
