#include "analysis/frontend/fortran/data.h"

#include <map>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/expressions.h"
#include "analysis/frontend/fortran/fold.h"
#include "analysis/frontend/fortran/types.h"

namespace mpils::fortran {

using ir::Expr;
using ir::ExprKind;

namespace {

class DataReader {
 public:
  explicit DataReader(Environment& environment) : environment_(environment) {}

  void read(const DataSet& set) {
    values_.clear();
    next_ = 0;
    for (const Expr& value : set.values) {
      const bool repeats = value.kind == ExprKind::Keyword;
      const auto count = repeats ? integerValue(lower(environment_, value.operands[1])) : 1;
      if (!count) break;
      values_.push_back({lower(environment_, repeats ? value.operands[0] : value), *count});
    }
    // Once the count is lost, so are all later objects.
    bool isInStep = true;
    for (const Expr& object : set.objects) {
      isInStep = isInStep && fill(object);
      if (!isInStep) giveUpOn(object);
    }
  }

  std::unordered_map<const Symbol*, Expr> finish() && {
    std::unordered_map<const Symbol*, Expr> initialisers;
    for (auto& [symbol, contents] : contents_) {
      const ir::Type type = typeOf(*symbol);
      Expr& result = initialisers[symbol] = {.type = type};
      if (contents.isLost) continue;
      if (type->rank == 0) {
        result = std::move(contents.elements[0]);
        continue;
      }
      result.kind = ExprKind::List;
      for (auto& [index, value] : contents.elements) {
        result.operands.resize(index, zeroOf(type->element));
        result.operands.push_back(std::move(value));
      }
    }
    return initialisers;
  }

 private:
  struct Run {
    Expr value;
    int64_t count = 0;
  };
  struct Contents {
    std::map<int64_t, Expr> elements;
    bool isLost = false;
  };

  /// Gives the next values to `count` elements from `index` on.
  bool store(Symbol& symbol, int64_t index, int64_t count) {
    Contents& contents = contents_[&symbol];
    const ir::Type type = typeOf(symbol);
    while (count > 0) {
      while (next_ < values_.size() && values_[next_].count <= 0) ++next_;
      if (next_ == values_.size()) return false;
      Run& run = values_[next_];
      const int64_t taken = std::min(count, run.count);
      const Expr value = converted(run.value, ir::innermostElement(type));
      const bool isZero =
          (value.kind == ExprKind::Integer || value.kind == ExprKind::Real) && value.integer == 0 && value.real == 0;
      if (!isZero || type->rank == 0) {
        contents.isLost |= index + taken > maxListLength;
        for (int64_t i = 0; i < taken && !contents.isLost; ++i) contents.elements[index + i] = value;
      }
      run.count -= taken;
      count -= taken;
      index += taken;
    }
    return true;
  }

  bool fill(const Expr& object) {
    if (object.kind == ExprKind::Sequence) {
      return unroll(environment_, object,
                    [&](const Expr& item) { return ++steps_ < 64 * maxListLength && fill(item); });
    }
    const Expr& root = object.kind == ExprKind::Apply ? object.operands[0] : object;
    Symbol* symbol = root.kind == ExprKind::Identifier ? environment_.find(root.name) : nullptr;
    if (!symbol) return false;
    if (&root == &object) return elementCount(typeOf(*symbol)) && store(*symbol, 0, *elementCount(typeOf(*symbol)));
    const auto index = flatIndex(typeOf(*symbol), lowerAll(environment_, std::span(object.operands).subspan(1)));
    return index && store(*symbol, *index, 1);
  }

  void giveUpOn(const Expr& object) {
    if (object.kind == ExprKind::Identifier) {
      if (Symbol* symbol = environment_.find(object.name)) contents_[symbol].isLost = true;
    } else if (object.kind == ExprKind::Sequence) {
      for (const Expr& item : std::span(object.operands).subspan(impliedDoItems)) giveUpOn(item);
    } else if (!object.operands.empty()) {
      giveUpOn(object.operands[0]);
    }
  }

  Environment& environment_;
  std::unordered_map<Symbol*, Contents> contents_;
  std::vector<Run> values_;
  size_t next_ = 0;
  int64_t steps_ = 0;
};

}  // namespace

Expr zeroOf(ir::Type type) {
  switch (type->kind) {
    case ir::TypeKind::Signed:
    case ir::TypeKind::Bool:
    case ir::TypeKind::Pointer: return integer(0, type);
    case ir::TypeKind::Real: return {.kind = ExprKind::Real, .type = type};
    case ir::TypeKind::Array:
    case ir::TypeKind::Record: return {.kind = ExprKind::List, .type = type};
    default: return {.type = type};
  }
}

std::unordered_map<const Symbol*, Expr> initialisersFromData(Environment& environment) {
  DataReader reader(environment);
  for (const DataSet& set : environment.scope().data) reader.read(set);
  return std::move(reader).finish();
}

}  // namespace mpils::fortran
