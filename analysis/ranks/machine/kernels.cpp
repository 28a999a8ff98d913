// Most of a numerical code is kernels, whose calls only make real numbers unknown. A large program applies their
// summaries instead of running them.
#include <algorithm>

#include "analysis/ranks/machine/footprint.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {

std::optional<Value> Process::applyKernel(const ir::Function& function, const ir::Expr& call,
                                          std::span<const Value> arguments) {
  const flow::Summary* kernel = budget_.sweepsNumerics() ? program_.kernelOf(function) : nullptr;
  if (!kernel) return std::nullopt;
  const flow::Effects& effects = kernel->effects;
  // Monitors must see its MPI calls once, and a few numbers that it sets may describe the problem.
  const bool isNew = !hasEntered(function);
  if (isNew && (effects.does.callsMpi || effects.does.ends || function.returnType->kind != ir::TypeKind::Void))
    return std::nullopt;
  const auto isSmall = [](const Footprint::Piece& piece) {
    constexpr int64_t fewNumbers = shortLoop * sizeof(double);
    return piece.bytes != unknownSize && piece.bytes <= fewNumbers;
  };
  const auto isWatched = [](const Footprint::Piece& piece) { return piece.start.object->watchers > 0; };

  const Footprint footprint(program_, memory_, shapes_, arguments, [&](auto& global) { return globalAddress(global); });
  Footprint::Pieces written;
  for (const flow::Access& write : effects.writes) {
    if (!footprint.add(*write.region, written)) return std::nullopt;
  }
  if ((isNew && std::ranges::any_of(written, isSmall)) || std::ranges::any_of(written, isWatched)) return std::nullopt;
  for (const flow::Access& read : host_.watchesMemoryOf(*this) ? effects.reads : std::span<const flow::Access>()) {
    Footprint::Pieces pieces;
    if (!read.region || !footprint.add(*read.region, pieces) || std::ranges::any_of(pieces, isWatched))
      return std::nullopt;
  }
  step(1 + 2 * written.size());
  const Value unknown = fresh(call, taint::ranked | storeTaints());
  for (size_t index = 0; index < written.size(); ++index)
    memory_.fill(written[index].start, written[index].bytes, 1, derive(unknown, index));
  return unknown;
}

}  // namespace mpils::ranks
