// Where a value may come from, by way of any number of copies, arguments and results.
//
// The search is flow-insensitive and field-based: it ignores the order of statements, and takes a field to be one place
// for all objects of its type. So it needs no `main`, and gets past what stops a run. It misses what is written to a
// record as a whole, as by a broadcast of its bytes.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_node_map.hpp>
#include <mutex>
#include <set>

#include "analysis/flow/facts.h"
#include "analysis/flow/writes.h"

namespace mpils::flow {

struct Origin {
  ir::Site site;                      ///< A value that is no copy, or a call or update that writes.
  const ir::Expr* address = nullptr;  ///< Through which that call writes.
  bool isArgument = false;            ///< It is written in a call, so it holds for that caller alone.
  std::optional<Holder> holder;       ///< In which the value is first stored.

  /// The MPI routine that writes it, or null.
  const mpi::Routine* routine() const;
  /// Its role in that call.
  mpi::Role role() const;
  std::optional<int64_t> constant() const;
};

struct Origins {
  std::vector<Origin> known;
  std::vector<Holder> outside;    ///< Filled by code that is not at hand.
  bool mayBeOverwritten = false;  ///< Its address is given to such code, or the search was cut short.

  bool isClosed() const { return outside.empty() && !mayBeOverwritten && !known.empty(); }
  /// Whether it is only ever a result of that routine, or a constant that stands in for it, as in a serial build.
  bool isResultOf(mpi::Operation operation) const;
  /// Empty unless it is closed, and all are integers or MPI's constants.
  std::optional<std::set<int64_t>> constants() const;
};

/// Thread-safe.
class OriginIndex {
 public:
  explicit OriginIndex(const Facts& facts);
  static const OriginIndex& of(const Facts& facts);

  Origins originsOf(ir::Site value) const;
  const Origins& originsOf(const Holder& holder) const;
  /// What one write leaves in its holder. Nothing, if it only lends the address to code that reads.
  const Origins& originsOf(const Write& write) const;
  std::vector<const Write*> writesTo(const Holder& holder) const;
  /// The writes that a local may have seen last when `node` runs. A null one stands for the function's entry.
  std::vector<const Write*> writesReaching(const Holder& local, NodeId node) const;
  /// The same for what a local pointer is set to. Empty if other code may set it.
  std::vector<const Write*> pointingsReaching(const Holder& local, NodeId node) const;
  /// All that a call may run. Empty if that is not known.
  std::vector<const ir::Function*> calleesOf(ir::Site call) const;

 private:
  class Search;

  /// The pointer or parameter that a write only hands an address to.
  std::optional<Holder> borrowerOf(const Write& write) const;

  const Facts& facts_;
  boost::unordered_flat_map<const ir::Function*, std::shared_ptr<const Writes>> byFunction_;
  std::vector<std::unique_ptr<Writes>> initialisers_;
  boost::unordered_flat_map<Holder, std::vector<const Write*>> shared_;
  boost::unordered_flat_map<Name, std::vector<Name>> overriders_;
  mutable std::mutex mutex_;
  mutable boost::unordered_node_map<Holder, Origins> known_;
  mutable boost::unordered_node_map<Holder, Origins> writtenThrough_;
  mutable boost::unordered_node_map<const Write*, Origins> written_;
};

}  // namespace mpils::flow
