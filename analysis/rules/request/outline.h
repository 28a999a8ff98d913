// A function's statements in the order of their text, for arguments of the form "whenever this runs, so does that".
#pragma once

#include <optional>
#include <vector>

#include "analysis/flow/facts.h"

namespace mpils::rules {

/// The statements from `begin` up to `end`, which is not included.
struct Stretch {
  size_t begin = 0;
  size_t end = 0;
};

/// Two statements of which one runs whenever the other does, pass for pass in loops that count alike.
struct Pairing {
  Stretch stretch;  ///< All that may run between them.
  /// The variables of the loops that count alike, the first statement's and the second's.
  std::vector<std::pair<const ir::Expr*, const ir::Expr*>> counters;
  bool isLinked = true;          ///< False if each has a guard or loop that the other lacks.
  bool firstIsNarrower = false;  ///< The first has guards or loops that the second lacks.
};

class Outline {
 public:
  /// A branch, case or loop around a statement.
  struct Level {
    size_t item = 0;
    bool isOtherwise = false;

    friend bool operator==(const Level&, const Level&) = default;
  };
  struct Item {
    const ir::Stmt* stmt = nullptr;
    std::vector<Level> levels;  ///< Outermost first.
    size_t end = 0;             ///< The first item that is not nested in it.
    std::vector<flow::NodeId> nodes;
  };

  Outline(const flow::Facts& facts, const ir::Function& function);

  const std::vector<Item>& items() const { return items_; }
  /// Empty if they exclude each other, or a jump may part them.
  std::optional<Pairing> pair(size_t first, size_t second) const;
  /// Pairs a statement with itself in the next pass of the loop at that depth of its levels.
  std::optional<Pairing> pairAcrossPasses(size_t item, size_t depth) const;
  /// Whether the first statement's `left` has the value of the second's `right`, provided that `ignored` has.
  bool agree(const Pairing& pairing, const ir::Expr& left, const ir::Expr& right,
             const ir::Expr* ignored = nullptr) const;

  template <class Test>
  bool anyNode(Stretch stretch, Test test) const {
    for (size_t index = stretch.begin; index < stretch.end; ++index) {
      for (const flow::NodeId node : items_[index].nodes) {
        if (test(node)) return true;
      }
    }
    return false;
  }

 private:
  void add(const std::vector<ir::Stmt>& body, const std::vector<Level>& levels);
  std::optional<Pairing> link(size_t first, size_t second, size_t depth, Stretch stretch) const;
  bool runAlike(Pairing& pairing, Level left, Level right) const;
  bool mayJump(Stretch stretch, size_t first, size_t second) const;

  const flow::Facts& facts_;
  const ir::Function& function_;
  const flow::Cfg& cfg_;
  std::vector<Item> items_;
};

}  // namespace mpils::rules
