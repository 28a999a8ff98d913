#include "analysis/ranks/world/objects.h"

namespace mpils::ranks {

Party Operation::party(std::string note) const {
  Party result = call->party(std::move(note));
  if (peer >= 0) result.peer = peer;
  if (tag.isInteger() && tag.bits >= 0) result.tag = tag.bits;
  return result;
}

std::vector<int64_t> Topology::coordinatesOf(int64_t member) const {
  std::vector<int64_t> coordinates(dimensions.size());
  for (size_t axis = dimensions.size(); axis-- > 0; member /= dimensions[axis])
    coordinates[axis] = member % dimensions[axis];
  return coordinates;
}

int Topology::memberAt(const std::vector<int64_t>& coordinates) const {
  int64_t member = 0;
  for (size_t axis = 0; axis < dimensions.size(); ++axis) {
    const int64_t length = dimensions[axis];
    const int64_t wrapped = (coordinates[axis] % length + length) % length;
    if (wrapped != coordinates[axis] && !periodic[axis]) return noRank;
    member = member * length + wrapped;
  }
  return static_cast<int>(member);
}

std::span<const int> Communicator::localGroup(int rank) const {
  if (!isInter()) return members;
  const bool isInFirst = static_cast<size_t>(memberOf(rank)) < firstGroupSize;
  return isInFirst ? std::span(members).first(firstGroupSize) : std::span(members).subspan(firstGroupSize);
}

std::span<const int> Communicator::peerGroup(int rank) const {
  if (!isInter()) return members;
  return localGroup(localGroup(rank).data() == members.data() ? members.back() : members.front());
}

int Communicator::rankOf(int rank) const {
  const auto group = localGroup(rank);
  return static_cast<int>(std::ranges::find(group, rank) - group.begin());
}

}  // namespace mpils::ranks
