// MPI datatypes as flattened type maps. What is too large or not known is left out, piece by piece.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/mpi/constant.h"
#include "analysis/ranks/machine/value.h"

namespace mpils::ranks {

struct ByteRange {
  int64_t begin = 0;
  int64_t end = 0;

  bool overlaps(const ByteRange& other) const { return begin < other.end && other.begin < end; }
  friend bool operator==(const ByteRange&, const ByteRange&) = default;
};

bool overlap(const std::vector<ByteRange>& first, const std::vector<ByteRange>& second);

/// Adjacent elements of one predefined type.
struct Block {
  const mpi::Constant* basic = nullptr;
  int64_t count = 0;
  int64_t offset = 0;
};

struct Datatype {
  struct Bounds {
    ByteRange nominal;  ///< From the lower bound, over one extent.
    ByteRange data;
  };

  const mpi::Constant* predefined = nullptr;
  std::optional<std::vector<Block>> signature;  ///< Offsets are 0.
  std::optional<std::vector<Block>> layout;
  std::optional<Bounds> bounds;
  std::optional<int64_t> size;
  bool isResized = false;
  Taints taints = 0;

  std::optional<int64_t> extent() const;
  /// The one predefined type that it is made of, or null.
  const mpi::Constant* soleElement() const;
};

const Datatype& predefinedType(const mpi::Constant& constant);
const Datatype& unknownType();
Datatype emptyType();

/// `count` copies, `stride` bytes apart.
Datatype repeated(const Datatype& type, std::optional<int64_t> count, std::optional<int64_t> stride);
void append(Datatype& whole, const Datatype& part, std::optional<int64_t> displacement);
/// Pads the extent to the alignment of its widest element, as C pads a struct.
void align(Datatype& type);

/// Synonyms such as MPI_DOUBLE and MPI_REAL8 are alike.
bool areAlike(const mpi::Constant& left, const mpi::Constant& right);

struct ElementClash {
  const mpi::Constant* sent = nullptr;
  const mpi::Constant* expected = nullptr;
};

/// The first place where two signatures disagree, as far as both reach. Raw bytes agree with anything.
std::optional<ElementClash> findClash(const Datatype& sent, int64_t sentCount, const Datatype& expected,
                                      int64_t expectedCount);

/// "3 × MPI_INT", or a size in bytes for a derived type.
std::string describeData(const Datatype& type, int64_t count);

}  // namespace mpils::ranks
