// What the interpreter of one rank needs from the run that it is part of.
#pragma once

#include <span>
#include <string>

#include <boost/unordered/unordered_flat_set.hpp>
#include "analysis/ranks/machine/inputs.h"
#include "analysis/ranks/machine/outline.h"
#include "analysis/ranks/machine/shape.h"

namespace mpils::flow {
struct Holder;
}

namespace mpils::ranks {

class MadeUpState;
class Process;

struct Access {
  ir::Site site;
  Value address;
  int64_t bytes = 0;
  bool isWrite = false;
};

/// A rank between two iterations of a communicating loop that has become costly.
struct Checkpoint {
  int64_t iteration = 0;
  std::optional<int64_t> remaining;
  const ir::Stmt* loop = nullptr;
  uint64_t startedAt = 0;  ///< The loop's start, in MPI calls of this rank.
  int depth = 0;           ///< How many communicating loops enclose it.
};

/// What a run would have needed, to follow something.
enum class Lack : uint8_t { Value, Definition, Model };

class Host {
 public:
  virtual ~Host() = default;

  virtual const SlicedProgram& program() const = 0;
  /// Whether the variable has a default that this run takes for an input.
  virtual bool isOption(const flow::Holder& holder) const = 0;
  virtual bool hasOptions() const = 0;
  /// Null unless the user has given this run. Only then are there files. An empty name is standard input.
  virtual const std::vector<std::string>* givenArguments() const = 0;
  virtual std::optional<std::string_view> givenFile(const std::string& name) = 0;
  /// Null in a run of the program.
  virtual MadeUpState* madeUp() = 0;
  virtual Outline& outline() = 0;
  virtual Inputs& inputs() = 0;
  virtual Shapes& shapes() = 0;
  /// On any rank. See Budget::beginQuietLoop.
  virtual boost::unordered_flat_set<const ir::Stmt*>& overrunLoops() = 0;

  /// May suspend the rank.
  virtual Value callMpi(Process& process, ir::Site site, std::vector<Value> arguments) = 0;
  /// Only for objects with watchers.
  virtual void accessed(Process& process, const Access& access) = 0;
  virtual void released(Process& process, ir::Site site, const Object& object) = 0;
  virtual bool hasFinalized(const Process& process) const = 0;
  /// Whether any of the rank's memory belongs to MPI at the moment.
  virtual bool watchesMemoryOf(const Process& process) = 0;
  /// Suspends the rank. True if every rank in the loop agrees to leave out its middle iterations.
  virtual bool agreesToShorten(Process& process, const Checkpoint& checkpoint) = 0;

  /// The outcome of an unknown condition, the same wherever it is asked again.
  virtual bool choose(ir::Site site, const Value& condition, bool preferred, bool isWorthFlipping) = 0;
  /// From here the ranks may be on paths that can't happen together: until all have met again, or for good.
  /// `{}` in the reason stands for the site's text.
  virtual void doubt(ir::Site site, std::string_view reason, bool isLasting, Lack lack) = 0;
  void doubt(ir::Site site, std::string_view reason, bool isLasting) { doubt(site, reason, isLasting, Lack::Value); }
  /// The program compares its rank with this number, so it expects such a rank to exist.
  virtual void namesRank(int64_t rank) = 0;
  /// Called every few thousand steps; ends the run when its budget is spent.
  virtual void spend(Process& process) = 0;
  /// The program ends itself because it can't go on.
  [[noreturn]] virtual void reject(ir::Site site) = 0;
};

}  // namespace mpils::ranks
