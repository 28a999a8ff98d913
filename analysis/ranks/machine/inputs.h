// Integers from the command line and from files. Each gets a concrete witness, so that tables built from it can be
// computed, and a term, so that another witness can be found that takes a branch the other way.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/ir/program.h"
#include "analysis/ranks/machine/value.h"

namespace mpils::ranks {

/// The inputs that differ from their first witness, by key.
using Witnesses = std::map<uint64_t, int64_t>;

class Inputs {
 public:
  enum class Kind : uint8_t { ArgumentCount, Number, Option, FileStatus };

  struct Input {
    uint64_t key = 0;
    Kind kind = Kind::Number;
    ir::Site site;  ///< Empty for the argument count, and for what may not be read at all.
    int64_t value = 0;
    std::string variable;    ///< That it is read into, if that is known.
    bool isDefault = false;  ///< The value that the program has without being given one.
  };

  struct Branch {
    uint32_t term = 0;
    bool isTaken = false;
    bool isGuard = false;  ///< One of its arms ends the program.
    const ir::Stmt* stmt = nullptr;
  };

  Inputs(Witnesses witnesses, int rankCount) : witnesses_(std::move(witnesses)), rankCount_(rankCount) {}

  /// The same key gives the same input on every rank. Without a default, a small number that divides evenly is taken.
  Value read(uint64_t key, Kind kind, ir::Site site, std::optional<int64_t> byDefault, std::string variable = {});
  /// The term of `left op right`, at least one of which has one; 0 if it grows too large.
  uint32_t combine(ir::Op op, const Value& left, const Value& right);
  void recordBranch(const Value& condition, const ir::Stmt& stmt, bool isGuard);

  const std::vector<Input>& all() const { return inputs_; }
  const std::vector<Branch>& branches() const { return branches_; }
  /// Witnesses under which the branch goes the other way, and the earlier guards still hold.
  std::optional<Witnesses> flip(size_t branch) const;

 private:
  struct Term {
    ir::Op op = ir::Op::None;
    uint32_t left = 0;  ///< For a leaf, 1 + the index of its input, or 0 for the constant.
    uint32_t right = 0;
    int64_t constant = 0;
    int size = 1;
  };

  uint32_t add(const Term& term);
  std::optional<int64_t> evaluate(uint32_t term, const std::vector<int64_t>& values) const;
  void collect(uint32_t term, std::vector<size_t>& inputs, std::vector<int64_t>& constants) const;
  bool satisfies(size_t branch, const std::vector<int64_t>& values, bool onlyGuards) const;

  Witnesses witnesses_;
  int rankCount_;
  std::vector<Input> inputs_;
  std::vector<Term> terms_{1};
  std::unordered_map<uint64_t, uint32_t> termsByHash_;
  std::vector<Branch> branches_;
  std::unordered_map<const ir::Stmt*, int> recorded_;
};

}  // namespace mpils::ranks
