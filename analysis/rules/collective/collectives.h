// Which collectives code may make, and which it surely makes, itself or through helpers, pointers and virtual calls.
#pragma once

#include <boost/unordered/unordered_flat_set.hpp>

#include "analysis/rules/support/evidence.h"

namespace mpils::rules {

/// The calls that lead to a collective, outermost first. The last is the MPI call.
using CallPath = std::vector<ir::Site>;

/// Whether all members have to make the call, in the same order as their other collectives.
bool needsAllMembers(const ir::Expr& call);
/// Whether a helper is given a message just before a return. Its collective then tells the other ranks of the error,
/// and meets whichever like it they come to next.
bool isErrorReport(const flow::Facts& facts, ir::Site call);
/// An argument of the path's MPI call, as far out as it is handed down unchanged.
ir::Site outermost(const flow::Facts& facts, const CallPath& path, ir::Site argument);

/// For one thread.
class Collectives {
 public:
  Collectives(const flow::Facts& facts, EvidenceFinder& evidence);

  bool mayBeIn(const ir::Function& function) const { return collecting_.contains(&function); }
  bool mayBeAt(const ir::Function& function, flow::NodeId node) const;
  /// Whether the node calls code that is not at hand, which may make any.
  bool isHiddenAt(const ir::Function& function, flow::NodeId node) const;
  /// One that the node makes, errors and runs with one rank aside. Else empty.
  CallPath surelyAt(const ir::Function& function, flow::NodeId node);
  /// The same for the ways from one node up to another.
  CallPath surelyBetween(const ir::Function& function, flow::NodeId from, flow::NodeId to);
  /// Adds the functions with collectives that the node may lead to.
  void addCallees(const ir::Function& function, flow::NodeId node, std::set<const ir::Function*>& callees) const;

 private:
  const CallPath& surelyIn(const ir::Function& function);
  bool isExcused(const ir::Function& function, flow::NodeId branch, size_t side);
  void addCallees(ir::Site call, std::set<const ir::Function*>& callees) const;

  const flow::Facts& facts_;
  const flow::OriginIndex& origins_;
  EvidenceFinder& evidence_;
  boost::unordered_flat_set<const ir::Function*> collecting_;
  boost::unordered_node_map<const ir::Function*, CallPath> sure_;
};

}  // namespace mpils::rules
