// Finds the bytes of one rank's memory that the regions of a summary stand for.
#pragma once

#include <functional>
#include <span>
#include "analysis/flow/summary.h"
#include "analysis/ranks/machine/memory.h"
#include "analysis/ranks/machine/shape.h"
#include "analysis/ranks/slice/sliced_program.h"

namespace mpils::ranks {

class Footprint {
 public:
  struct Piece {
    Value start;
    int64_t bytes = unknownSize;
  };
  using Pieces = boost::container::small_vector<Piece, 4>;

  /// `addressOf` gives that of a global.
  Footprint(const SlicedProgram& program, const Memory& memory, const Shapes& shapes, std::span<const Value> arguments,
            std::function<Value(const ir::Global&)> addressOf)
      : program_(program), memory_(memory), shapes_(shapes), arguments_(arguments), addressOf_(std::move(addressOf)) {}

  /// Adds those of a global region, or of one behind a parameter. False if they can't be told.
  bool add(const flow::Region& region, Pieces& pieces) const;

 private:
  bool addFields(const flow::Region& field, const Piece& records, Pieces& pieces) const;
  bool addTarget(const flow::Region& target, const Value& pointer, Pieces& pieces) const;
  bool forEachElement(const Piece& piece, int64_t size, const std::function<bool(const Value&)>& visit) const;

  const SlicedProgram& program_;
  const Memory& memory_;
  const Shapes& shapes_;
  std::span<const Value> arguments_;
  std::function<Value(const ir::Global&)> addressOf_;
};

}  // namespace mpils::ranks
