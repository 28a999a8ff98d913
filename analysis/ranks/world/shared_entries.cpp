#include "analysis/ranks/world/shared_entries.h"

#include <cmath>
#include <map>

#include "analysis/ir/walk.h"
#include "analysis/mpi/plans.h"

namespace mpils::ranks {
namespace {

constexpr int64_t mostEntries = 4096;
constexpr int64_t mostAxes = 8;

/// An id, or a point's coordinates in units of a grid. Equal keys are surely copies.
using Key = std::vector<int64_t>;

bool isCertain(const Value& value) { return value.isNumber() && (value.taints & taint::guessed) == 0; }

class Keys {
 public:
  Keys(World& world, const Call& call) : memory_(world.memory(call.rank)), call_(call) {}

  int64_t count() const {
    const Value n = argument("n");
    return n.isInteger() && isCertain(n) ? std::min(n.bits, mostEntries) : 0;
  }

  std::optional<Key> of(int64_t entry) const {
    return mpi::planStepOf(call_.routine) == mpi::PlanStep::FromIds ? idOf(entry) : cellOf(entry);
  }

 private:
  Value argument(std::string_view name) const { return call_.argument(name); }

  Value element(std::string_view array, int64_t index, int64_t width, ir::TypeKind kind) const {
    const Value address = argument(array);
    return address.isExactAddress() ? memory_.load(address.plus(index * width), width, kind) : Value();
  }

  std::optional<Key> idOf(int64_t entry) const {
    // Fortran may pass default integers.
    const ir::Expr& ids = call_.site.expr->operands[call_.routine.positionOf("ids")];
    const bool isShort = ir::innermostElement(ids.type->element)->size == 4;
    const Value id = element("ids", entry, isShort ? 4 : 8, ir::TypeKind::Signed);
    return id.isInteger() && isCertain(id) ? std::optional(Key{id.bits}) : std::nullopt;
  }

  /// The cells are so small that any two points in one are within the tolerance. A few pairs across a wall are missed.
  std::optional<Key> cellOf(int64_t entry) const {
    const Value dim = argument("dim");
    const Value tolerance = argument("tolerance");
    if (!dim.isInteger() || dim.bits < 1 || dim.bits > mostAxes || !isCertain(tolerance)) return std::nullopt;
    const double side = tolerance.asReal() / static_cast<double>(2 * dim.bits);
    Key key;
    for (int64_t axis = 0; axis < dim.bits; ++axis) {
      const Value x = element("xyz", entry * dim.bits + axis, 8, ir::TypeKind::Real);
      const Value period = element("period", axis, 8, ir::TypeKind::Real);
      if (!isCertain(x)) return std::nullopt;
      const bool wraps = isCertain(period) && period.asReal() > 0;
      const double position = wraps ? std::remainder(x.asReal(), period.asReal()) : x.asReal();
      const double cell = side > 0 ? std::round(position / side) : position;
      if (!std::isfinite(cell)) return std::nullopt;
      key.push_back(std::bit_cast<int64_t>(cell == 0 ? 0.0 : cell));
    }
    return key;
  }

  Memory& memory_;
  const Call& call_;
};

}  // namespace

std::vector<std::vector<int>> findSharedEntries(World& world, const Gathering& creation) {
  std::map<Key, std::vector<std::pair<size_t, int>>> copies;
  std::vector<std::vector<int>> shared(creation.arrivals.size());
  for (size_t member = 0; member < shared.size(); ++member) {
    const Keys keys(world, creation.call(member));
    for (int entry = 0; entry < keys.count(); ++entry) {
      if (std::optional<Key> key = keys.of(entry)) copies[std::move(*key)].emplace_back(member, entry);
    }
  }
  for (const auto& [key, holders] : copies) {
    if (holders.size() < 2) continue;
    for (const auto& [member, entry] : holders) shared[member].push_back(entry);
  }
  for (std::vector<int>& entries : shared) std::ranges::sort(entries);
  return shared;
}

}  // namespace mpils::ranks
