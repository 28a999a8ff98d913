#include "analysis/ranks/world/arguments.h"
#include "analysis/ranks/world/chapters.h"

namespace mpils::ranks {
namespace {

using mpi::Meaning;
using mpi::Role;
using Op = mpi::Operation;
using Group = std::vector<int>;

bool contains(const Group& group, int rank) { return std::ranges::find(group, rank) != group.end(); }

Value positionIn(const Group& group, int rank) {
  const auto found = std::ranges::find(group, rank);
  return (found == group.end() ? specialValue(Meaning::Undefined) : Value::integer(found - group.begin()))
      .with(taint::computed | taint::ranked);
}

/// The members that the call lists, one by one or in ranges; empty if that is unknown or invalid.
std::optional<Group> listedMembers(World& world, const Call& call, const Group& group) {
  const bool hasRanges = call.operation() == Op::GroupRangeIncl || call.operation() == Op::GroupRangeExcl;
  const auto count = call.integer("n");
  const auto numbers =
      integersAt(world, call, hasRanges ? "ranges" : "ranks", count && hasRanges ? std::optional(*count * 3) : count);
  if (!numbers) return std::nullopt;
  Group listed;
  for (size_t at = 0; at < numbers->size(); at += hasRanges ? 3 : 1) {
    const int64_t last = (*numbers)[hasRanges ? at + 1 : at];
    const int64_t stride = hasRanges ? (*numbers)[at + 2] : 1;
    for (int64_t index = (*numbers)[at]; stride > 0 ? index <= last : index >= last; index += stride) {
      if (index < 0 || index >= std::ssize(group) || contains(listed, group[index])) return std::nullopt;
      listed.push_back(group[index]);
    }
  }
  return listed;
}

std::optional<Group> derivedGroup(World& world, const Call& call, Group group) {
  const Op operation = call.operation();
  auto other = operation <= Op::GroupRangeExcl ? listedMembers(world, call, group)
                                               : groupOf(world, call.rank, call.argument("group2"));
  if (!other || operation == Op::GroupIncl || operation == Op::GroupRangeIncl) return other;
  if (operation == Op::GroupUnion) {
    for (const int rank : *other) {
      if (!contains(group, rank)) group.push_back(rank);
    }
  } else {
    std::erase_if(group, [&](int rank) { return contains(*other, rank) != (operation == Op::GroupIntersection); });
  }
  return group;
}

void translateRanks(World& world, const Call& call, const Group& from) {
  const auto to = groupOf(world, call.rank, call.argument("group2"));
  const auto ranks = integersAt(world, call, "ranks1", call.integer("n"));
  if (!to || !ranks) {
    forgetResults(world, call);
    return;
  }
  for (int64_t index = 0; index < std::ssize(*ranks); ++index) {
    const int64_t rank = (*ranks)[index];
    setResult(world, call, "ranks2",
              rank >= 0 && rank < std::ssize(from) ? positionIn(*to, from[rank]) : Value::integer(rank), index);
  }
}

}  // namespace

void giveGroup(World& world, const Call& call, std::optional<std::vector<int>> group) {
  if (group && group->empty()) {
    setResult(world, call, Role::NewGroup, specialValue(Meaning::GroupEmpty));
    return;
  }
  Handle handle{.kind = mpi::HandleKind::Group, .creator = &call};
  handle.group = std::move(group);
  const Value created = world.newHandle(handle);
  setResult(world, call, Role::NewGroup, created);
}

void performGroupCall(World& world, const Call& call) {
  if (call.operation() == Op::GroupFree) {
    freeHandle(world, call, Role::Group);
    return;
  }
  const auto group = groupOf(world, call.rank, call.argument(Role::Group));
  if (!group) {
    forgetResults(world, call);
  } else if (call.operation() == Op::GroupRank) {
    setResult(world, call, Role::Rank, positionIn(*group, call.rank));
  } else if (call.operation() == Op::GroupSize) {
    setResult(world, call, Role::Size, Value::integer(std::ssize(*group), taint::computed));
  } else if (call.operation() == Op::GroupTranslateRanks) {
    translateRanks(world, call, *group);
  } else {
    giveGroup(world, call, derivedGroup(world, call, *group));
  }
}

}  // namespace mpils::ranks
