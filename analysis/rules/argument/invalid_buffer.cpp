#include "analysis/ranks/world/world.h"
#include "analysis/rules/argument/constant_arguments.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

using mpi::Role;

class InvalidBuffer : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    call.forEachBuffer([&](const Buffer& buffer) {
      // A derived type may hold absolute addresses, with a null buffer as their base.
      if (buffer.bytes() > 0 && buffer.type->predefined && (buffer.count.taints & ranks::taint::guessed) == 0)
        check(call, buffer.role, buffer.address);
    });
    if (call.operation() == mpi::Operation::WinCreate && call.integer(Role::WindowSize) > 0)
      check(call, Role::WindowBase, call.argument(Role::WindowBase));
    if (call.is(Role::SendBuffer, mpi::Meaning::InPlace) && call.integer(Role::Root) && call.comm && !call.isRoot()) {
      refuse({rankName(call.rank) + " passes MPI_IN_PLACE, which only the root may do", {call.party()}});
    }
  }

 private:
  void check(const Call& call, Role role, const Value& address) const {
    std::string flaw;
    if (address.is(0) && isDefinite(address)) {
      flaw = isFortran(call.site.function->language) ? " is not allocated" : " is a null pointer";
    } else if (address.isUndefined()) {
      flaw = " is a pointer that has not been set";
    } else if (ranks::means(address, mpi::Meaning::InPlace)) {
      flaw = " can't be used for this buffer";
    } else if (address.isExactAddress() && !ranks::isLive(address) && !address.maybeNull) {
      flaw = " points to memory that has been released";
    } else {
      return;
    }
    refuse({quoted(call, *call.routine.indexOf(role)) + flaw + " on " + rankName(call.rank), {call.party()}});
  }
};

const Registration registration{Rule{
    .id = RuleId::InvalidBuffer,
    .family = Family::Argument,
    .what = "A buffer that is a null or unset pointer, is not allocated, has been freed, or is MPI_IN_PLACE where that "
            "has no meaning.",
    .why = "The program crashes inside MPI, or corrupts memory.",
    .example = "double *all = NULL;\n"
               "MPI_Allgather(&x, 1, MPI_DOUBLE, all, 1, MPI_DOUBLE, MPI_COMM_WORLD);",
    .remedy = "Allocate the buffer on every rank on which the call uses it.",
    .check = findSharedInPlace,
    .monitor = monitorOf<InvalidBuffer>,
}};

}  // namespace
}  // namespace mpils::rules
