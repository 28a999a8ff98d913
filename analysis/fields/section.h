// The cells that a loop nest or an array section touches: a start, and a stride for each axis.
#pragma once

#include <span>

#include "analysis/ir/polynomial.h"
#include "analysis/ir/program.h"

namespace mpils::fields {

using ArrayId = uint32_t;

/// One execution of a loop, or one dimension of a section or datatype. Its number is an ir::Atom that counts from 0.
struct Axis {
  int64_t count = 0;
  bool isShare = false;  ///< Its bounds depend on the rank, or on the number of ranks.
  bool isOpen = true;    ///< Its loop is still running.
  const ir::Function* function = nullptr;
  const ir::Expr* first = nullptr;  ///< The bounds as written, or null.
  const ir::Expr* limit = nullptr;
  int limitOffset = 0;
  const ir::Expr* counter = nullptr;  ///< Of a loop that goes up by one.
};

/// A value for some axes.
using Point = boost::container::small_vector<std::pair<ir::Atom, int64_t>, 4>;

/// Axes that the point leaves out count as 0.
int64_t valueAt(const ir::Poly& steps, const Point& point);

struct Section {
  ArrayId array = 0;
  int64_t start = 0;  ///< In bytes, as are the next two.
  ir::Poly steps;     ///< Linear in axes, without a constant.
  int64_t width = 0;
  bool isVague = false;  ///< Somewhere in the array.

  int64_t at(const Point& point) const { return start + valueAt(steps, point); }
  /// Where it touches that byte. A vague one touches all, at no point in particular.
  std::optional<Point> find(int64_t offset, std::span<const Axis> axes) const;
  /// Its first byte, and the one after its last.
  std::pair<int64_t, int64_t> bounds(std::span<const Axis> axes) const;
};

}  // namespace mpils::fields
