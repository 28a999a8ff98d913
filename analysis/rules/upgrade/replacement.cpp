#include "analysis/rules/upgrade/replacement.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/upgrade/blocks.h"
#include "analysis/rules/upgrade/broadcast_loop.h"
#include "analysis/rules/upgrade/pattern.h"
#include "analysis/rules/upgrade/steering.h"
#include "analysis/rules/upgrade/uneven_blocks.h"

namespace mpils::rules {
namespace {

using edit::Arguments;
using mpi::Operation;
using mpi::Role;

class Replacement {
 public:
  Replacement(const Context& context, const Construct& construct, Partners partners)
      : facts_(context.facts),
        partners_(partners),
        construct_(construct),
        function_(*construct.function),
        editor_(context.program, function_),
        parts_(construct.pieces.size()) {}

  std::vector<Fix> fixesFor(const std::vector<Execution>& executions) {
    std::vector<Fix> fixes;
    if (executions.empty() || !std::ranges::all_of(executions, [&](const Execution& each) { return add(each); }))
      return fixes;
    if (routine().has(Role::Root)) root_ = rootText();
    for (size_t index = 0; index < parts_.size(); ++index) {
      const Piece& piece = construct_.pieces[index];
      editor_.replace(piece.stmts.front(), codeFor(piece, parts_[index]));
      for (const ir::Stmt& stmt : piece.stmts.subspan(1)) {
        if (stmt.kind != ir::StmtKind::Label) editor_.remove(stmt);
      }
    }
    offer(fixes, editor_, "Replace with " + std::string(routine().name), false);
    return fixes;
  }

  const mpi::Routine& routine() const { return routineFor(*operation_); }
  const ir::Expr* namedRoot() const { return namedRoot_; }

 private:
  /// What the ranks that run one piece pass.
  struct Parts {
    std::optional<Part> atRoot, atOthers;
  };

  bool isUsed(Process process, size_t variable) {
    const auto [entry, isNew] = uses_.try_emplace({process, variable});
    if (isNew) entry->second = findUse(process, variable);
    return entry->second;
  }

  bool findUse(Process process, size_t variable) {
    const ir::Expr& base = *construct_.variables[variable].base;
    const bool isPointer = base.type->kind == ir::TypeKind::Pointer;
    if (!reads_.contains(variable))
      reads_[variable] = construct_.readsOutside(
          facts_, isPointer ? facts_.targetOf(function_, base) : facts_.regionOf(function_, base));
    Values values(facts_, process);
    return !reads_[variable].isComplete || std::ranges::any_of(reads_[variable].sites, [&](const ir::Site& read) {
      const flow::Guard guard = facts_.guardOf(read);
      const ir::Stmt* stmt = facts_.cfg(*read.function).stmtOf(*read.expr);
      const bool isForAnother =
          guard.kind == flow::GuardKind::OneRank && guard.rank.number().value_or(process.rank) != process.rank;
      return !isForAnother && (!stmt || values.mayRun(*read.function, *stmt));
    });
  }

  /// False unless the execution is the same collective, with the same arguments, as those before it.
  bool add(const Execution& execution) {
    const int size = static_cast<int>(execution.size());
    const auto isUsedThere = [&](int rank, size_t variable) { return isUsed({rank, size}, variable); };
    const auto isUsedAnywhere = [&](int /*rank*/, size_t variable) {
      return std::ranges::any_of(std::views::iota(0, size), [&](int rank) { return isUsedThere(rank, variable); });
    };
    // A tree leaves partial results on the way, and is a reduction only if just the root's is used.
    auto pattern = patternOf(construct_, execution, partners_, isUsedAnywhere);
    if (!pattern) pattern = patternOf(construct_, execution, partners_, isUsedThere);
    // A collective is one even if nothing uses its result yet.
    if (!pattern)
      pattern = patternOf(construct_, execution, partners_, [](int /*rank*/, size_t /*variable*/) { return true; });
    if (!pattern || operation_.value_or(pattern->operation) != pattern->operation) return false;
    operation_ = pattern->operation;
    if (pattern->root) roots_.insert({*pattern->root, size});
    for (int rank = 0; rank < size; ++rank) {
      Parts& parts = parts_[execution[rank].piece];
      std::optional<Part>& part = rank == pattern->root ? parts.atRoot : parts.atOthers;
      if (part.value_or(pattern->parts[rank]) != pattern->parts[rank]) return false;
      part = pattern->parts[rank];
    }
    return true;
  }

  /// The peers of the calls, and what the rank is compared with around them.
  std::vector<const ir::Expr*> namedRanks() const {
    std::vector<const ir::Expr*> named;
    const flow::Cfg& cfg = facts_.cfg(function_);
    for (const ir::Expr* call : construct_.calls) {
      for (const Role role : {Role::Source, Role::Destination}) {
        if (const ir::Expr* peer = ir::argumentOf(*call, role); peer && !ir::constantOf(*peer)) named.push_back(peer);
      }
    }
    for (const ir::Expr* call : construct_.calls) {
      for (const ir::Stmt* outer = cfg.stmtOf(*call); outer; outer = cfg.parentOf(*outer)) {
        const ir::Expr* test = outer->kind == ir::StmtKind::If ? &ir::withoutCasts(outer->exprs[0]) : nullptr;
        if (test && (test->op == ir::Op::Equal || test->op == ir::Op::NotEqual) &&
            facts_.spreadOf(function_, ir::withoutCasts(test->operands[0])).meaning == flow::Meaning::Rank)
          named.push_back(&test->operands[1]);
      }
    }
    return named;
  }

  std::string rootText() {
    for (const ir::Expr* named : namedRanks()) {
      const auto mayBeRoot = [&](Process root) {
        const ValueSet values = Values(facts_, Process{(root.rank + 1) % root.size, root.size}).of(function_, *named);
        return !values || values->contains(root.rank);
      };
      const auto seesIt = [&](const Piece& piece) {
        return isVisible(facts_, {&function_, named}, function_, piece.stmts.front());
      };
      const bool isSetInArm = construct_.pieces.size() > 1 &&
                              facts_.spreadOf(function_, *named).kind != flow::SpreadKind::Same && !literalOf(*named);
      if (construct_.isSteady(facts_, *named) && !facts_.spreadOf(function_, *named).differs() && !isSetInArm &&
          std::ranges::all_of(roots_, mayBeRoot) && std::ranges::all_of(construct_.pieces, seesIt))
        return editor_.text(*(namedRoot_ = named));
    }
    // A number will do only if no input takes part in choosing the root.
    const int root = roots_.begin()->rank;
    const auto dependsOnInput = [&](const ir::Expr* named) {
      const flow::Spread spread = facts_.spreadOf(function_, *named);
      return spread.fromArguments || spread.fromInput;
    };
    if (std::ranges::any_of(roots_, [&](Process each) { return each.rank != root; }) ||
        std::ranges::any_of(namedRanks(), dependsOnInput))
      editor_.fail();
    return std::to_string(root);
  }

  /// What passes one block of the variable, or with `isAll` all its blocks.
  std::string addressOf(const Piece& piece, size_t variable, bool isAll) {
    std::vector<ir::BufferArgument> uses = piece.buffers;
    std::erase_if(uses,
                  [&](const ir::BufferArgument& buffer) { return construct_.indexOf(*buffer.address) != variable; });
    if (uses.empty()) return wholeVariable(variable);
    if (!isPassedInPlace(facts_, function_, *uses[0].address) && isAll) editor_.fail();
    if (isAll) return wholeArray(editor_, uses[0]);
    std::erase_if(uses, [&](const ir::BufferArgument& use) { return !construct_.isSteady(facts_, *use.address); });
    const auto differs = [&](const ir::BufferArgument& use) { return !ir::isSameExpr(*use.address, *uses[0].address); };
    if (!uses.empty() && std::ranges::none_of(uses, differs)) return editor_.text(*uses[0].address);
    editor_.fail();
    return {};
  }

  std::string wholeVariable(size_t variable) {
    const ir::Expr& base = *construct_.variables[variable].base;
    const bool isReference = base.kind == ir::ExprKind::Local && function_.locals[base.integer].isReference;
    const std::string name = base.kind == ir::ExprKind::Member || editor_.canQuote(base)
                                 ? editor_.text(base)
                                 : nameOf(facts_.program(), function_, base);
    return editor_.addressOf(
        base.kind == ir::ExprKind::Local && !editor_.isFortran() ? function_.locals[base.integer].name.str() : name,
        isReference ? base.type->element : base.type);
  }

  /// The step by which `out` takes in a received value.
  const DataStep* stepInto(size_t out) const {
    const auto found = std::ranges::find_if(construct_.steps, [&](const DataStep& step) {
      return step.op != ir::Op::None && construct_.indexOf(*step.to) == out &&
             (construct_.indexOf(*step.from[0]) == out) != (construct_.indexOf(*step.from[1]) == out);
    });
    return found == construct_.steps.end() ? nullptr : &*found;
  }

  std::string operatorText() const {
    using enum ir::Op;
    const ir::Op op = construct_.op;
    return editor_.constant(op == Add ? "MPI_SUM" : op == Multiply ? "MPI_PROD" : op == Min ? "MPI_MIN" : "MPI_MAX");
  }

  /// Without the buffer that only the root has, on the other ranks.
  Arguments argumentsFor(const Piece& piece, Part part, bool isRoot) {
    const std::string count = editor_.text(*piece.unit), type = editor_.text(*piece.buffers.front().type);
    Arguments arguments{{Role::Root, root_},
                        {Role::Op, operatorText()},
                        {Role::Comm, editor_.text(*ir::argumentOf(*construct_.calls.front(), Role::Comm))}};
    for (const Role role : {Role::Count, Role::SendCount, Role::RecvCount}) arguments[role] = count;
    for (const Role role : {Role::Datatype, Role::SendType, Role::RecvType}) arguments[role] = type;
    if (operation_ == Operation::Bcast) {
      arguments[Role::Buffer] = addressOf(piece, isRoot ? *part.in : *part.out, false);
      return arguments;
    }
    const bool scatters = operation_ == Operation::Scatter, reduces = construct_.op != ir::Op::None;
    const std::string inPlace = editor_.constant("MPI_IN_PLACE");
    if (part.in)
      arguments[Role::SendBuffer] =
          part.in == part.out && !scatters
              ? inPlace
              : addressOf(piece, *part.in,
                          scatters || operation_ == Operation::Alltoall || operation_ == Operation::NeighborAlltoall);
    if (part.out) arguments[Role::RecvBuffer] = addressOf(piece, *part.out, !scatters && !reduces);
    if (scatters && !part.out) arguments[Role::RecvBuffer] = inPlace;
    return arguments;
  }

  edit::Code codeFor(const Piece& piece, Parts parts) {
    if (!parts.atRoot && !parts.atOthers) return {};
    const DataStep* last = nullptr;
    if (parts.atOthers && parts.atOthers->addsToOut) {
      last = stepInto(*parts.atOthers->out);
      if (!last) return editor_.fail(), edit::Code();
      parts.atOthers->out = construct_.indexOf(*last->from[construct_.indexOf(*last->from[0]) == parts.atOthers->out]);
    }
    const Arguments atRoot = parts.atRoot ? argumentsFor(piece, *parts.atRoot, true) : Arguments();
    if (!parts.atOthers) return {editor_.call(routine(), atRoot)};
    Arguments atOthers = argumentsFor(piece, *parts.atOthers, false);
    atOthers.insert(atRoot.begin(), atRoot.end());
    // The other ranks' second buffer is not looked at, and they may not have the root's.
    const std::string none = editor_.isFortran() ? editor_.constant("MPI_BOTTOM") : "NULL";
    if (operation_ != Operation::Bcast) atOthers.insert({{Role::SendBuffer, none}, {Role::RecvBuffer, none}});
    if (last) return {editor_.call(routine(), atOthers), edit::copyOf(*last->stmt)};
    if (!parts.atRoot || atRoot == atOthers) return {editor_.call(routine(), atOthers)};
    if (operation_ != Operation::Bcast && atOthers[Role::SendBuffer] == atOthers[Role::RecvBuffer])
      atOthers[parts.atOthers->in ? Role::RecvBuffer : Role::SendBuffer] = none;
    RankTable table(facts_, {4, 5});
    const auto rank = table.rankAt(editor_, piece.stmts.front(), table.all());
    if (!rank) editor_.fail();
    return {edit::guarded(editor_.compare(rank.value_or(""), ir::Op::Equal, root_), {editor_.call(routine(), atRoot)},
                          {editor_.call(routine(), atOthers)})};
  }

  const flow::Facts& facts_;
  Partners partners_;
  const Construct& construct_;
  const ir::Function& function_;
  edit::Editor editor_;
  std::optional<Operation> operation_;
  std::vector<Parts> parts_;  ///< By piece.
  Processes roots_;
  std::string root_;
  const ir::Expr* namedRoot_ = nullptr;
  std::map<size_t, flow::Trace> reads_;
  std::map<std::pair<Process, size_t>, bool> uses_;
};

/// MPI's operators work on predefined datatypes only.
bool canBeReplaced(const Context& context, const Construct& construct) {
  return !construct.function->hasErrors &&
         (construct.op == ir::Op::None ||
          Values(context.facts).constantOf(*construct.function, *construct.pieces[0].buffers[0].type));
}

/// What no construct covers, because the blocks are uneven or the loop sends other things too.
std::vector<Replaceable> replaceStars(const Context& context, const std::set<const ir::Expr*>& replaced) {
  std::vector<Star> stars = findStars(context);
  std::erase_if(stars, [&](const Star& star) { return replaced.contains(star.hub.expr); });
  std::vector<Replaceable> found;
  for (auto first = stars.begin(); first != stars.end();) {
    const auto end =
        std::find_if(first, stars.end(), [&](const Star& star) { return star.loop.loop != first->loop.loop; });
    auto replaceable = asBroadcasts(context, {first, end});
    if (!replaceable) replaceable = asUnevenBlocks(context, *first);
    if (replaceable) found.emplace_back(std::move(*replaceable)).root = first->root;
    first = end;
  }
  return found;
}

}  // namespace

std::vector<ir::Site> Replaceable::sites() const {
  std::vector<ir::Site> all;
  for (const ir::Expr* call : calls) all.push_back({send.function, call});
  return all;
}

std::vector<Replaceable> findReplaceable(const Context& context, Partners partners, const ir::Expr* call) {
  std::vector<Replaceable> found;
  if (!context.runs.faults.empty()) return found;
  std::vector<Construct> constructs = findConstructs(context, partners);
  std::erase_if(constructs, [&](const Construct& construct) {
    return (call && std::ranges::count(construct.calls, call) == 0) || !canBeReplaced(context, construct);
  });
  const auto executions = replay(context, constructs);
  std::set<const ir::Expr*> replaced;
  for (size_t index = 0; index < constructs.size(); ++index) {
    const Construct& construct = constructs[index];
    if (replaced.contains(construct.calls.front())) continue;
    Replacement replacement(context, construct, partners);
    std::vector<Fix> fixes = replacement.fixesFor(executions[index]);
    if (fixes.empty()) continue;
    replaced.insert(construct.calls.begin(), construct.calls.end());
    const ir::Expr* send = *std::ranges::find_if(construct.calls, [](auto* each) { return sendsMessage(*each); });
    found.push_back({{construct.function, send},
                     construct.calls,
                     &replacement.routine(),
                     std::move(fixes),
                     replacement.namedRoot()});
  }
  for (Replaceable& each :
       partners == Partners::AllRanks ? replaceStars(context, replaced) : std::vector<Replaceable>()) {
    if (!call || std::ranges::count(each.calls, call) > 0) found.push_back(std::move(each));
  }
  std::erase_if(found, [&](const Replaceable& each) { return !isSteeredByRanksAlone(context.facts, each); });
  return found;
}

}  // namespace mpils::rules
