// What the tracer needs to know of a body before it runs it.
#pragma once

#include <boost/unordered/unordered_node_map.hpp>

#include "analysis/flow/facts.h"

namespace mpils::fields {

struct Outline {
  bool communicates = false;
  bool hasMessages = false;
  bool touchesReals = false;  ///< Elements of arrays of them, maybe in a callee.
  bool hasLoops = false;
  bool ends = false;   ///< Its last statement ends the program.
  bool jumps = false;  ///< Its last statement is a jump.
};

/// How a loop's body uses its counter.
struct CounterUse {
  bool mayIndex = false;
  bool indexesTable = false;  ///< An array of integers.
};

CounterUse useOf(const ir::Expr& counter, const std::vector<ir::Stmt>& body);

class Outlines {
 public:
  explicit Outlines(const flow::Facts& facts) : facts_(facts) {}

  const Outline& of(const std::vector<ir::Stmt>& body);

 private:
  const flow::Facts& facts_;
  boost::unordered_node_map<const void*, Outline> known_;
};

}  // namespace mpils::fields
