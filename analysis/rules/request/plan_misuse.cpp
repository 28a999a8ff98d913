#include "analysis/ranks/world/plans.h"
#include "analysis/rules/monitoring.h"
#include "analysis/rules/request/fixes.h"

namespace mpils::rules {
namespace {

using mpi::PlanStep;
using mpi::Role;

bool isSupported(const mpi::Constant& type) {
  const bool isNumber = type.elementClass == mpi::ElementClass::Signed || type.elementClass == mpi::ElementClass::Real;
  return isNumber && (type.bytes == 4 || type.bytes == 8);
}

Value componentsOf(const Call& call) { return call.argument("components"); }

class PlanMisuse : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    const PlanStep step = mpi::planStepOf(call.routine);
    if (step == PlanStep::None || mpi::createsPlan(step)) return;
    const ranks::Handle* plan = ranks::planOf(world(), call);
    const Value value = ranks::planValueOf(world(), call);
    const std::string name = quoted(call, 0);
    if (value.isUndefined() || (isDefinite(value) && value.is(0))) {
      if (step == PlanStep::Free && (value.is(0) || isFortran(call.site.function->language))) return;
      return object(call, "passes " + name + ", which holds no plan");
    }
    if (plan && plan->freer) {
      return object(call, "uses the plan " + name + " after " + callAt(*plan->freer, call.site), plan->freer,
                    "it is freed here");
    }
    if (plan && step != PlanStep::Query && !world().memory(call.rank).hasEscaped(value.bits)) checkOrder(call, *plan);
    if (mpi::movesValues(step)) checkArguments(call);
  }

  void onJoin(const Call& earlier, const Call& later) override {
    if (!mpi::movesValues(mpi::planStepOf(later.routine)) || !mpi::makeOneCollective(earlier.routine, later.routine))
      return;
    const mpi::Constant* first = ranks::specialOf(earlier.argument(Role::Datatype));
    const mpi::Constant* second = ranks::specialOf(later.argument(Role::Datatype));
    const auto differ = [&](const std::string& own, const std::string& other) {
      object(later,
             "passes " + own + ", but " + rankName(earlier.rank) + " passes " + other + " on " +
                 lineOf(earlier.site, later.site),
             &earlier, rankName(earlier.rank) + " passes " + other + " here");
    };
    const Value own = componentsOf(later);
    const Value other = componentsOf(earlier);
    if (first && second && (first->bytes != second->bytes || first->elementClass != second->elementClass)) {
      differ(std::string(second->name), std::string(first->name));
    } else if (isDefinite(own) && isDefinite(other) && own.bits != other.bits) {
      differ(std::to_string(own.bits) + " for `components`", std::to_string(other.bits));
    }
  }

 private:
  void checkOrder(const Call& call, const ranks::Handle& plan) const {
    const PlanStep step = mpi::planStepOf(call.routine);
    const bool continues = step == PlanStep::End || step == PlanStep::Progress;
    if (continues && !plan.request) {
      object(call, "calls " + call.name() + " with no exchange in flight on " + quoted(call, 0));
    } else if (!continues && plan.request) {
      const Call& begin = *plan.request->creator;
      object(call, "calls " + call.name() + " before the " + callAt(begin, call.site) + " has been ended", &begin,
             "the exchange in flight begins here");
    }
  }

  void checkArguments(const Call& call) const {
    const mpi::Constant* type = ranks::specialOf(call.argument(Role::Datatype));
    const mpi::Constant* op = ranks::specialOf(call.argument(Role::Op));
    const Value components = componentsOf(call);
    if (type && type->handle == mpi::HandleKind::Datatype && !isSupported(*type)) {
      object(call,
             "passes " + std::string(type->name) + ", but a plan takes only signed integers and reals of 4 or 8 bytes");
    } else if (op && op->reduction > mpi::Reduction::Prod) {
      object(call,
             "passes " + std::string(op->name) + ", but a plan takes only MPI_SUM, MPI_PROD, MPI_MIN and MPI_MAX");
    } else if (isDefinite(components) && components.bits < 1) {
      object(call, "passes " + std::to_string(components.bits) + " for `components`, which must be at least 1");
    }
  }

  // The library returns an error code, which the program may be after, so none of these is certain.
  void object(const Call& call, const std::string& deed, const Call* other = nullptr,
              const std::string& note = {}) const {
    std::vector parties{call.party()};
    if (other) parties.push_back(other->party(note));
    complain({.text = rankName(call.rank) + " " + deed, .parties = std::move(parties), .isCertain = false});
  }
};

const Registration registration{Rule{
    .id = RuleId::PlanMisuse,
    .family = Family::Request,
    .what = "A call of the exchange library on a plan that doesn't exist or is in the wrong state, or with a type, "
            "operation or number of components that the library or the other ranks don't take.",
    .why = "The call returns an error and exchanges nothing.",
    .example = "mpils_plan plan;\n"
               "int64_t id = 0;\n"
               "mpils_plan_from_ids(MPI_COMM_WORLD, 1, &id, &plan);\n"
               "mpils_exchange_begin(plan, &x, 1, MPI_DOUBLE, MPI_SUM);\n"
               "mpils_plan_free(&plan);",
    .remedy = "End each exchange before the next call on its plan, and pass the same arguments on all ranks.",
    .monitor = monitorOf<PlanMisuse>,
    .fixes = {endOtherExchange},
}};

}  // namespace
}  // namespace mpils::rules
