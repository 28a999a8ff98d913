// A program with a slice in place of each function. It has no positions and no text, so nothing that a run concludes
// from it can depend on either.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>

#include "analysis/flow/facts.h"
#include "analysis/ranks/slice/slice.h"

namespace mpils::ranks {

/// An ir::LostCall by the slice that holds it.
struct LostCall {
  const mpi::Routine* routine = nullptr;
  bool isBroken = false;                ///< Lost to a parse error, not switched off.
  const ir::Function* owner = nullptr;  ///< Null if it lies in no function of the program.
};

/// Immutable, so runs may share it across threads.
class SlicedProgram {
 public:
  /// The facts' program must outlive it.
  explicit SlicedProgram(const flow::Facts& facts, Formulas formulas = Formulas::CutDown);

  const ir::Program& code() const { return code_; }
  const ir::Program& original() const { return original_; }
  const std::vector<LostCall>& lostCalls() const { return lostCalls_; }
  /// Those whose construction or destruction communicates, in order. The others are made on first use.
  const std::vector<const ir::Global*>& eagerGlobals() const { return eagerGlobals_; }
  bool hasErrors() const { return hasErrors_; }
  /// Whether MPI_Init is in none of its functions, while files that were left out may have it.
  bool mayLackInit() const { return mayLackInit_; }
  /// Of all that a run may depend on besides the slices that it enters.
  uint64_t environmentHash() const { return environmentHash_; }

  /// Of all that a run of one function by itself may depend on while it is in `function`, besides that slice.
  uint64_t surroundingsOf(const ir::Function& function) const;
  const flow::Facts& facts() const { return facts_; }

  /// Of one of the functions of `code`.
  const std::shared_ptr<const Slice>& sliceBehind(const ir::Function& function) const {
    return entries_.at(&function).slice;
  }
  bool has(const ir::Function& function) const { return entries_.contains(&function); }
  std::vector<std::shared_ptr<const Slice>> slices() const;

  /// With its callees.
  const Traits& traitsOf(const ir::Function& function) const { return entries_.at(&function).traits; }
  /// Null unless the function is a kernel: it loops over data or reads the clock, and all that its callers can notice
  /// of it is real numbers in places that they can name.
  const flow::Summary* kernelOf(const ir::Function& function) const { return entries_.at(&function).kernel.get(); }
  bool holdsOnlyReals(ir::Type type) const;
  Traits traitsOf(const ir::Expr& expr) const;
  /// Of whatever the call may lead to, without its arguments.
  Traits traitsOfCallees(const ir::Expr& call) const;
  /// Whether the call only reads, as `mesh.size()` does.
  bool isGetter(const ir::Expr& call) const;
  bool isOverridden(Name method) const { return overriders_.contains(method); }
  bool endsProgram(const std::vector<ir::Stmt>& body) const;

 private:
  struct Entry {
    std::shared_ptr<const Slice> slice;
    Traits traits;
    bool endsProgram = false;
    bool isGetter = false;
    std::shared_ptr<const flow::Summary> kernel;
    std::vector<Entry*> callers;
    mutable uint64_t surroundings = 0;  ///< Worked out on first use.
  };

  void findIndirectCallees();
  void findTraits();
  void findEndings();
  void findEagerGlobals();
  void hashEnvironment(Formulas formulas);
  template <class Visit>
  void forEachCallee(const ir::Expr& call, Visit visit) const;
  Traits resolve(const OwnTraits& own) const;
  bool isKernel(const Entry& entry, const flow::Summary& summary) const;

  const flow::Facts& facts_;
  const ir::Program& original_;
  ir::Program code_;
  boost::unordered_flat_map<const ir::Function*, Entry> entries_;
  boost::unordered_flat_map<Name, std::vector<Name>> overriders_;
  boost::unordered_flat_map<size_t, std::vector<Name>> referencedByArity_;
  std::vector<LostCall> lostCalls_;
  std::vector<const ir::Global*> eagerGlobals_;
  bool hasErrors_ = false;
  bool mayLackInit_ = false;
  uint64_t environmentHash_ = 0;
};

}  // namespace mpils::ranks
