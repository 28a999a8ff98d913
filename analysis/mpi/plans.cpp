#include "analysis/mpi/plans.h"

#include "analysis/mpi/rows.h"
#include "analysis/mpi/words.h"

namespace mpils::mpi {
namespace {

using enum PlanStep;

struct PlanRow {
  PlanStep step;
  const char* name;
  const char* parameters;
  uint16_t traits = Plain;
};

constexpr const char* exchange = "plan:other &values/plan components type/plan op";

constexpr PlanRow planRows[] = {
    {FromIds, "plan_from_ids", "comm n:count ids:choice >plan:other", Together},
    {FromPoints, "plan_from_points", "comm n:count dim xyz:choice tolerance:double period:choice >plan:other",
     Together},
    {SetTransport, "plan_set_transport", "plan:other transport", Together},
    {SetOwned, "plan_set_owned", "plan:other owned:choice", Together},
    {Free, "plan_free", "&plan:other", Together},
    {Exchange, "exchange", exchange, Together},
    {Exchange, "exchange_values", exchange, Together | OnlyFortran},
    {FromOwner, "exchange_from_owner", "plan:other &values/plan components type/plan", Together},
    {Begin, "exchange_begin", exchange, Together},
    {Progress, "exchange_progress", "plan:other >done:logical"},
    {End, "exchange_end", "plan:other", Together},
    {Query, "plan_get_transport", "plan:other >transport"},
    {Query, "plan_neighbor_count", "plan:other >count:int"},
    {Query, "plan_neighbor", "plan:other neighbor >rank:int >shared:count"},
    {Query, "plan_neighbor_indices", "plan:other neighbor >indices:count[]"},
    {Query, "plan_first_copies", "plan:other >first:count[]"},
};

constexpr std::string_view enumerations[] = {
    "AUTO BLOCKING NONBLOCKING PERSISTENT NEIGHBOR ONE_SIDED",
    "SUCCESS ERR_ARGUMENT ERR_COORDINATE ERR_CHAIN ERR_OWNER ERR_STATE ERR_MEMORY ERR_MPI",
};

}  // namespace

std::vector<Row> libraryRows() {
  std::vector<Row> rows;
  for (const PlanRow& row : planRows) rows.push_back({row.name, Operation::Other, row.parameters, 10, row.traits});
  return rows;
}

PlanStep planStepOf(const Routine& routine) {
  const size_t first = routines().size();
  return routine.id < first ? None : planRows[routine.id - first].step;
}

const Routine& planRoutine(PlanStep step) { return *std::ranges::find(planRoutines(), step, planStepOf); }

bool makeOneCollective(const Routine& left, const Routine& right) {
  // An exchange in two halves sends what one in a single call does.
  const auto stepOf = [](const Routine& each) { return planStepOf(each) == Begin ? Exchange : planStepOf(each); };
  return left.operation == right.operation && left.form == right.form && stepOf(left) == stepOf(right);
}

bool hasPlanPrefix(std::string_view word) { return IgnoringCase()(word.substr(0, planPrefix.size()), planPrefix); }

std::string_view planHeader() {
  return
#include "plan_header.inc"
      ;
}

std::optional<int> planConstant(std::string_view name) {
  std::optional<int> value;
  if (!hasPlanPrefix(name)) return value;
  for (const std::string_view enumeration : enumerations) {
    int next = 0;
    forEachWord(enumeration, [&](std::string_view word) {
      if (IgnoringCase()(word, name.substr(planPrefix.size()))) value = next;
      ++next;
    });
  }
  return value;
}

}  // namespace mpils::mpi
