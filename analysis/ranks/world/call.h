// One MPI call as a rank made it, with its buffers worked out from the roles of its arguments.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/ranks/machine/memory.h"
#include "analysis/ranks/report.h"
#include "analysis/ranks/world/datatype.h"

namespace mpils::ranks {

struct Communicator;
struct Window;

struct Buffer {
  mpi::Role role = mpi::Role::Other;  ///< Of the argument that gave the address.
  Value address;
  Value count;
  const Datatype* type = &unknownType();
  bool isWritten = false;
  bool isInPlace = false;              ///< It stands for part of the call's other buffer.
  int64_t variableSize = unknownSize;  ///< Of the variable that the argument names.

  std::optional<int64_t> bytes() const;
  /// The offsets in its object that it covers, in the order of its elements.
  std::optional<std::vector<ByteRange>> ranges() const;
  std::optional<ByteRange> hull() const;
  /// Whether its size follows from the program alone, and not from a stand-in for an input.
  bool isDefinite() const {
    return ((count.taints | type->taints | address.taints) & (taint::assumed | taint::guessed)) == 0;
  }
};

struct Call {
  const mpi::Routine& routine;
  ir::Site site;
  int rank = 0;
  std::vector<Value> arguments;  ///< At least one for each parameter.
  std::vector<ir::Site> callers;
  Taints control = 0;
  uint32_t pastGuesses = 0;
  bool isSure = false;  ///< Made among two ranks or more, with nothing in doubt and nothing guessed on the way.
  Communicator* comm = nullptr;  ///< Also that of its window; null if not known.
  Window* window = nullptr;
  /// In a collective, one for each peer where they differ, else one for all.
  std::vector<Buffer> sends;
  std::vector<Buffer> receives;

  mpi::Operation operation() const { return routine.operation; }
  std::string name() const { return std::string(routine.name); }
  /// Undefined if the routine has no such parameter.
  const Value& argument(mpi::Role role) const {
    static const Value absent;
    return routine.has(role) ? arguments[*routine.indexOf(role)] : absent;
  }
  const Value& argument(std::string_view name) const { return arguments[routine.positionOf(name)]; }
  /// Of the argument with that role, or else of the call.
  ir::Site siteOf(mpi::Role role) const;
  std::optional<int64_t> integer(mpi::Role role) const { return argument(role).asInteger(); }
  std::optional<int64_t> integer(std::string_view name) const { return argument(name).asInteger(); }
  bool is(mpi::Role role, mpi::Meaning meaning) const;
  /// False for an argument that counts only on a root which this rank isn't, or that MPI_IN_PLACE makes moot.
  bool isSignificant(size_t index) const;
  bool isRoot() const;

  template <class Visit>
  void forEachBuffer(Visit&& visit) const {
    for (const auto* side : {&sends, &receives}) {
      for (const Buffer& buffer : *side) {
        if (!buffer.isInPlace) visit(buffer);
      }
    }
  }

  Party party(std::string note = {}) const { return {rank, site, callers, {}, {}, std::move(note), pastGuesses}; }
};

/// The handle or special value that `value` is, or null.
const mpi::Constant* specialOf(const Value& value);
inline bool means(const Value& value, mpi::Meaning meaning) {
  const mpi::Constant* constant = specialOf(value);
  return constant && constant->meaning == meaning;
}
Value specialValue(mpi::Meaning meaning, mpi::HandleKind kind = mpi::HandleKind::None);

/// The data in a buffer, packed.
Contents pack(const Memory& memory, const Buffer& buffer);
/// Stores `bytes` of packed data. If their number or places are unknown, the buffer becomes unknown.
void unpack(Memory& memory, const Buffer& buffer, const Contents& data, std::optional<int64_t> bytes, Taints taints);
void forget(Memory& memory, const Buffer& buffer, const Value& opaque);

}  // namespace mpils::ranks
