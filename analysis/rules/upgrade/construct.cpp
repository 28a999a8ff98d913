#include "analysis/rules/upgrade/construct.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/edit/editor.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"

namespace mpils::rules {
namespace {

using edit::Body;
using mpi::Role;
using Group = std::vector<ir::Site>;

bool isWait(const ir::Expr& call) {
  const mpi::Operation operation = ir::routineOf(call)->operation;
  return operation == mpi::Operation::Wait || operation == mpi::Operation::WaitAll;
}

class Builder {
 public:
  Builder(const flow::Facts& facts, const Group& group)
      : facts_(facts), function_(*group.front().function), cfg_(facts.cfg(function_)), made_{.function = &function_} {
    for (const ir::Site& call : group) made_.calls.push_back(call.expr);
    std::ranges::sort(made_.calls, {}, &ir::Expr::span);
  }

  /// `loopsOut` is how many loops around the calls are taken to be part of it.
  std::optional<Construct> build(int loopsOut) {
    const ir::Stmt* top =
        std::ranges::all_of(made_.calls, [&](auto* call) { return addCall(*call); }) ? topOf(loopsOut) : nullptr;
    if (!top) return std::nullopt;
    const Body& body = cfg_.siblingsOf(*top);
    findStepVariables(body);
    if (facts_.guardOf(function_, *top).kind == flow::GuardKind::OneRank || !cover(body)) return std::nullopt;
    for (Piece& piece : made_.pieces) {
      if (made_.pieces.size() > 1) stripGuards(piece);
      for (const ir::Stmt& stmt : piece.stmts) collect(stmt, piece);
    }
    if (!describeBuffers() || !haveOneOperator()) return std::nullopt;
    for (Piece& piece : made_.pieces) findLeads(piece);
    return std::move(made_);
  }

 private:
  bool isData(const ir::Expr& expr) const { return made_.indexOf(expr) < made_.variables.size(); }
  bool isOwnCall(const ir::Expr* call) const { return std::ranges::count(made_.calls, call) > 0; }
  void addVariable(const ir::Expr& expr) {
    if (!isData(expr)) made_.variables.push_back({baseOf(expr)});
  }

  bool addCall(const ir::Expr& call) {
    const ir::Expr& model = *made_.calls.front();
    const ir::Stmt* stmt = cfg_.stmtOf(call);
    if (!stmt || edit::soleMpiCall(*stmt) != &call || ir::routineOf(call)->form == mpi::Form::Persistent ||
        ir::buffersOf(call).empty() || !ir::argumentOf(call, Role::Comm) ||
        !ir::isSameExpr(*ir::argumentOf(call, Role::Comm), *ir::argumentOf(model, Role::Comm)))
      return false;
    return std::ranges::all_of(ir::buffersOf(call), [&](const ir::BufferArgument& buffer) {
      if (!baseOf(*buffer.address) || !ir::isSameExpr(*buffer.type, *ir::buffersOf(model).front().type)) return false;
      addVariable(*buffer.address);
      return true;
    });
  }

  /// A statement of the innermost body that holds all calls, or the loop around that.
  const ir::Stmt* topOf(int loopsOut) const {
    const ir::Stmt *top = cfg_.stmtOf(*made_.calls.front()), &last = *cfg_.stmtOf(*made_.calls.back());
    const auto holdsLast = [&](const ir::Stmt& stmt) { return cfg_.encloses(stmt, last); };
    while (std::ranges::none_of(cfg_.siblingsOf(*top), holdsLast)) top = cfg_.parentOf(*top);
    for (; top && loopsOut > 0; --loopsOut) top = cfg_.loopAround(*top);
    while (top && cfg_.parentOf(*top) && cfg_.parentOf(*top)->span == top->span) top = cfg_.parentOf(*top);
    return top;
  }

  /// Adds the variables that received data flows into.
  void findStepVariables(const Body& body) {
    const int32_t begin = std::ranges::find_if(body, [&](const ir::Stmt& stmt) { return holdsCall(stmt); })->span.begin;
    std::set<size_t> received;
    for (const ir::Expr* call : made_.calls) {
      if (receivesMessage(*call)) received.insert(made_.indexOf(*ir::buffersOf(*call).back().address));
    }
    ir::forEachStmt(body, [&](const ir::Stmt& stmt) {
      const auto step = stmt.span.begin >= begin ? dataStepOf(stmt) : std::nullopt;
      const auto isReceived = [&](const ir::Expr* from) {
        return received.contains(made_.indexOf(*from)) && isData(*from);
      };
      if (step && std::ranges::any_of(step->from, isReceived)) addVariable(*step->to);
    });
  }

  bool holdsCall(const ir::Stmt& stmt) const {
    return std::ranges::any_of(made_.calls,
                               [&](const ir::Expr* call) { return cfg_.encloses(stmt, *cfg_.stmtOf(*call)); });
  }

  std::optional<DataStep> ownStep(const ir::Stmt& stmt) const {
    auto step = dataStepOf(stmt);
    return step && isData(*step->to) ? step : std::nullopt;
  }

  /// Whether the statement only makes the calls, works out their arguments and takes steps with their data.
  bool isPlumbing(const ir::Stmt& stmt) const {
    if (const ir::Expr* call = edit::soleMpiCall(stmt)) return isOwnCall(call) || isWait(*call);
    if (ownStep(stmt) || (stmt.kind == ir::StmtKind::Declare && stmt.exprs.size() == 1)) return true;
    const auto isPlain = [&](const ir::Expr& expr) {
      const flow::Effects& effects = facts_.effectsOf(function_, expr);
      return effects.does == flow::Behaviour() && std::ranges::none_of(made_.variables, [&](const auto& variable) {
               return mentions(expr, *variable.base) &&
                      (isReceived(*variable.base) || mayWrite(effects, *variable.base));
             });
    };
    const auto isInner = [&](const ir::Stmt& inner) { return isPlumbing(inner); };
    return stmt.kind != ir::StmtKind::Opaque && std::ranges::all_of(stmt.exprs, isPlain) &&
           std::ranges::all_of(stmt.body, isInner) && std::ranges::all_of(stmt.otherwise, isInner);
  }

  /// A variable that is only sent, such as the rank, may also steer the calls.
  bool isReceived(const ir::Expr& base) const {
    const auto isSent = [&](const ir::Expr* call) {
      return sendsMessage(*call) && ir::isSameExpr(*baseOf(*ir::buffersOf(*call).front().address), base);
    };
    const auto isTaken = [&](const ir::Expr* call) {
      return receivesMessage(*call) && ir::isSameExpr(*baseOf(*ir::buffersOf(*call).back().address), base);
    };
    return std::ranges::any_of(made_.calls, isTaken) || std::ranges::none_of(made_.calls, isSent);
  }

  bool mayWrite(const flow::Effects& effects, const ir::Expr& base) const {
    const bool isPointer = base.type->kind == ir::TypeKind::Pointer;
    return facts_.mayWrite(effects, {facts_.regionOf(function_, base)}) ||
           (isPointer && facts_.mayWrite(effects, {facts_.targetOf(function_, base)}));
  }

  /// Whether nothing else uses the counters, statuses and requests that the statements set.
  bool leavesNoTrace(std::span<const ir::Stmt> stmts) const {
    Construct trial = made_;
    trial.pieces = {{stmts}};
    return std::ranges::all_of(stmts, [&](const ir::Stmt& stmt) {
      const flow::Effects& effects = facts_.effectsOf(function_, stmt);
      const auto isForgotten = [&](const flow::Access& write) {
        if (write.expr && (isData(*write.expr) || isErrorCode(*write.expr))) return true;
        const flow::Trace reads = trial.readsOutside(facts_, write.region);
        return reads.isComplete && reads.sites.empty();
      };
      return !effects.mayLeave && (stmt.kind != ir::StmtKind::Declare || !isMentionedAfter(stmt, stmts)) &&
             std::ranges::all_of(effects.writes, isForgotten);
    });
  }

  bool isMentionedAfter(const ir::Stmt& declaration, std::span<const ir::Stmt> stmts) const {
    const Body& body = cfg_.siblingsOf(declaration);
    return std::any_of(stmts.data() + stmts.size(), body.data() + body.size(),
                       [&](const ir::Stmt& later) { return mentions(later, declaration.exprs.front()); });
  }

  bool isErrorCode(const ir::Expr& written) const {
    const ir::Stmt* stmt = cfg_.stmtOf(written);
    const ir::Expr* call = stmt ? edit::soleMpiCall(*stmt) : nullptr;
    if (!call) return false;
    const ir::Expr* error = edit::errorArgumentOf(*call);
    const ir::Expr& root = stmt->exprs.front();
    return (error && mentions(*error, written)) ||
           (root.kind == ir::ExprKind::Assign && &written == root.operands.data());
  }

  /// With the waits and the combining that follow the last call.
  bool tryPiece(const Body& body, size_t begin, size_t end) {
    const auto finishes = [&](const ir::Stmt& stmt) {
      bool found = false;
      ir::forEachStmt(stmt, [&](const ir::Stmt& inner) {
        const auto step = ownStep(inner);
        found |= edit::soleMpiCall(inner) || (step && step->op != ir::Op::None);
      });
      return found && !holdsCall(stmt) && isPlumbing(stmt);
    };
    while (end < body.size() && finishes(body[end])) ++end;
    const auto stmts = std::span(body).subspan(begin, end - begin);
    if (!std::ranges::all_of(stmts, [&](const ir::Stmt& stmt) { return isPlumbing(stmt); }) || !leavesNoTrace(stmts))
      return false;
    made_.pieces.push_back({stmts});
    return true;
  }

  bool cover(const Body& body) {
    std::vector<size_t> holders;
    for (size_t index = 0; index < body.size(); ++index) {
      if (holdsCall(body[index])) holders.push_back(index);
    }
    if (holders.empty() || tryPiece(body, holders.front(), holders.back() + 1)) return true;
    return std::ranges::all_of(holders, [&](size_t index) {
      const ir::Stmt& stmt = body[index];
      if (holders.size() > 1 && tryPiece(body, index, index + 1)) return true;
      return !edit::soleMpiCall(stmt) && cover(stmt.body) && cover(stmt.otherwise);
    });
  }

  /// `if (rank > 0) send` and a later `if (rank == 0) receive` are one piece for each rank, inside the guards.
  static void stripGuards(Piece& piece) {
    while (piece.stmts.size() == 1 && piece.stmts[0].kind == ir::StmtKind::If && piece.stmts[0].otherwise.empty())
      piece.stmts = piece.stmts[0].body;
  }

  void collect(const ir::Stmt& stmt, Piece& piece) {
    if (const auto step = ownStep(stmt)) {
      for (const ir::Expr* from : step->from) addVariable(*from);
      return made_.steps.push_back(*step);
    }
    if (const ir::Expr* call = edit::soleMpiCall(stmt); isOwnCall(call))
      std::ranges::copy(ir::buffersOf(*call), std::back_inserter(piece.buffers));
    for (const ir::Stmt& inner : stmt.body) collect(inner, piece);
    for (const ir::Stmt& inner : stmt.otherwise) collect(inner, piece);
  }

  /// A count that grows from round to round is a multiple of one block, or starts as one.
  const ir::Expr* unitOf(const ir::Expr& count) const {
    const ir::Expr& bare = ir::withoutCasts(count);
    if (made_.isSteady(facts_, count) || bare.op != ir::Op::Multiply) return &count;
    const auto steady =
        std::ranges::find_if(bare.operands, [&](const ir::Expr& side) { return made_.isSteady(facts_, side); });
    return steady == bare.operands.end() ? nullptr : &*steady;
  }

  bool describeBuffers() {
    std::map<size_t, const ir::Expr*> addresses;
    for (Piece& piece : made_.pieces) {
      piece.unit = unitOf(*piece.buffers.front().count);
      if (!piece.unit || facts_.spreadOf(function_, *piece.unit).differs() ||
          !made_.isSteady(facts_, *piece.buffers.front().type))
        return false;
      for (const ir::BufferArgument& buffer : piece.buffers) {
        const size_t index = made_.indexOf(*buffer.address);
        const ir::Expr& first = *addresses.emplace(index, buffer.address).first->second;
        made_.variables[index].isBlocked |=
            !ir::isSameExpr(first, *buffer.address) || !made_.isSteady(facts_, *buffer.address);
      }
    }
    // A step takes a variable from its start, so messages must too. A copy of a given length takes the first block.
    const auto isWholeInMessages = [&](const ir::Expr* place) {
      const auto address = addresses.find(made_.indexOf(*place));
      return address == addresses.end() ||
             (!made_.variables[address->first].isBlocked && isStartOfVariable(function_, *address->second));
    };
    return made_.isSteady(facts_, *ir::argumentOf(*made_.calls.front(), Role::Comm)) &&
           std::ranges::all_of(made_.steps, [&](const DataStep& step) {
             const auto fits = [&](const ir::Expr* place) {
               const bool copiesBlock = step.op == ir::Op::None && step.from.size() == 1 && step.length;
               return isWholeInMessages(place) || (copiesBlock && made_.variables[made_.indexOf(*place)].isBlocked);
             };
             return fits(step.to) && std::ranges::all_of(step.from, fits);
           });
  }

  bool haveOneOperator() {
    for (const DataStep& step : made_.steps) {
      if (step.op == ir::Op::None) continue;
      if (made_.op != ir::Op::None && made_.op != step.op) return false;
      made_.op = step.op;
    }
    return true;
  }

  /// Goes back from the piece for as long as it is plain what the variables hold.
  void findLeads(Piece& piece) {
    const Body& body = cfg_.siblingsOf(piece.stmts.front());
    std::vector<flow::Effects> between;
    for (size_t index = piece.stmts.data() - body.data(); made_.op != ir::Op::None && index-- > 0;) {
      const flow::Effects& effects = facts_.effectsOf(function_, body[index]);
      if (effects.mayBeEntered) break;
      const auto isKept = [&](const ir::Expr* place) {
        return std::ranges::none_of(between,
                                    [&](const flow::Effects& later) { return mayWrite(later, *baseOf(*place)); });
      };
      const auto step = ownStep(body[index]);
      if (step && step->op == ir::Op::None && isKept(step->to) && std::ranges::all_of(step->from, isKept)) {
        for (const ir::Expr* from : step->from) addVariable(*from);
        piece.leads.insert(piece.leads.begin(), *step);
      }
      between.push_back(effects);
    }
  }

  const flow::Facts& facts_;
  const ir::Function& function_;
  const flow::Cfg& cfg_;
  Construct made_;
};

void join(std::vector<Group>& groups, const ir::Site& one, const ir::Site& other) {
  const auto groupOf = [&](const ir::Site& call) -> size_t {
    const auto found =
        std::ranges::find_if(groups, [&](const Group& group) { return std::ranges::count(group, call) > 0; });
    if (found != groups.end()) return found - groups.begin();
    groups.push_back({call});
    return groups.size() - 1;
  };
  const size_t kept = groupOf(one), merged = groupOf(other);
  if (kept == merged) return;
  groups[kept].insert(groups[kept].end(), groups[merged].begin(), groups[merged].end());
  groups.erase(groups.begin() + merged);
}

bool shareBuffer(const ir::Site& left, const ir::Site& right) {
  return left.function == right.function &&
         std::ranges::any_of(ir::buffersOf(*left.expr), [&](const ir::BufferArgument& one) {
           return baseOf(*one.address) &&
                  std::ranges::any_of(ir::buffersOf(*right.expr), [&](const ir::BufferArgument& other) {
                    return mentions(*other.address, *baseOf(*one.address));
                  });
         });
}

/// The calls that talk to each other. Before them come those that also share buffers, as the phases of one algorithm
/// do.
std::vector<Group> groupsOf(const ranks::Report& runs) {
  std::vector<Group> talking;
  std::set<std::pair<const ir::Expr*, const ir::Expr*>> seen;
  for (const ranks::Transfer& transfer : runs.transfers) {
    if (seen.emplace(transfer.send.expr, transfer.receive.expr).second) join(talking, transfer.send, transfer.receive);
  }
  std::vector<Group> groups = talking;
  for (const Group& one : talking) {
    for (const Group& other : talking) {
      const auto shares = [&](const ir::Site& call) {
        return shareBuffer(call, other.front()) || shareBuffer(call, other.back());
      };
      if (&one < &other && std::ranges::any_of(one, shares)) join(groups, one.front(), other.front());
    }
  }
  std::erase_if(groups, [&](const Group& group) { return std::ranges::count(talking, group) > 0; });
  groups.insert(groups.end(), talking.begin(), talking.end());
  std::erase_if(groups, [](const Group& group) {
    return std::ranges::any_of(group, [&](const ir::Site& call) { return call.function != group.front().function; });
  });
  return groups;
}

struct Reach {
  bool linksAllRanks = true;
  bool hasHub = true;  ///< One rank talks with every other.
};

Reach reachOf(const ranks::Report& runs, const Group& group) {
  Reach reach;
  for (const int size : runs.finishedRankCounts) {
    std::vector<std::set<int>> partners(size);
    for (const ranks::Transfer& transfer : runs.transfers) {
      if (transfer.rankCount != size || std::ranges::count(group, transfer.send) == 0 || transfer.from == transfer.to)
        continue;
      partners[transfer.from].insert(transfer.to);
      partners[transfer.to].insert(transfer.from);
    }
    std::set<int> reached{0};
    for (int round = 0; round < size; ++round) {
      for (const int rank : std::set(reached)) reached.insert(partners[rank].begin(), partners[rank].end());
    }
    reach.linksAllRanks &= std::ssize(reached) == size;
    reach.hasHub &= std::ranges::any_of(partners, [&](const auto& others) { return std::ssize(others) == size - 1; });
  }
  return reach;
}

/// Without a hub, data reaches all ranks only if some pass on what they receive. A halo exchange doesn't.
bool relays(const flow::Facts& facts, const Construct& construct) {
  const auto isPassedOn = [&](const ir::BufferArgument& in, const ir::BufferArgument& out) {
    return in.isWritten && out.role != Role::RecvBuffer &&
           construct.indexOf(*in.address) == construct.indexOf(*out.address) &&
           (ir::isSameExpr(*in.address, *out.address) || !construct.isSteady(facts, *in.address));
  };
  return !construct.steps.empty() || std::ranges::any_of(construct.pieces, [&](const Piece& piece) {
    return std::ranges::any_of(piece.buffers, [&](const ir::BufferArgument& in) {
      return std::ranges::any_of(piece.buffers, [&](const ir::BufferArgument& out) { return isPassedOn(in, out); });
    });
  });
}

/// A neighbourhood collective takes two arrays, and has no in-place form.
bool fillsOneArray(const Construct& construct) {
  return construct.variables.size() == 2 && construct.steps.empty() && construct.pieces.size() == 1;
}

}  // namespace

size_t Construct::indexOf(const ir::Expr& expr) const {
  const ir::Expr* base = baseOf(expr);
  return std::ranges::find_if(variables,
                              [&](const Variable& each) { return base && ir::isSameExpr(*each.base, *base); }) -
         variables.begin();
}

bool Construct::holds(const flow::Cfg& cfg, const ir::Stmt& stmt) const {
  return std::ranges::any_of(pieces, [&](const Piece& piece) {
    return std::ranges::any_of(piece.stmts, [&](const ir::Stmt& outer) { return cfg.encloses(outer, stmt); });
  });
}

bool Construct::isSteady(const flow::Facts& facts, const ir::Expr& expr) const {
  const flow::Effects& own = facts.effectsOf(*function, expr);
  return own.writes.empty() && std::ranges::all_of(pieces, [&](const Piece& piece) {
           return std::ranges::none_of(piece.stmts, [&](const ir::Stmt& stmt) {
             return facts.conflict(facts.effectsOf(*function, stmt), own);
           });
         });
}

flow::Trace Construct::readsOutside(const flow::Facts& facts, const flow::Region* region) const {
  flow::Trace outside{.isComplete = region != nullptr};
  const flow::Cfg& cfg = facts.cfg(*function);
  for (flow::NodeId id = 0; region && id < cfg.nodes().size(); ++id) {
    if (!cfg[id].stmt || !holds(cfg, *cfg[id].stmt) || !facts.mayWrite(facts.effectsOf(*function, id), {region}))
      continue;
    const flow::Trace reads = facts.readsAfter(*function, id, region);
    outside.isComplete &= reads.isComplete;
    std::ranges::copy_if(reads.sites, std::back_inserter(outside.sites), [&](const ir::Site& read) {
      const ir::Stmt* reader = facts.cfg(*read.function).stmtOf(*read.expr);
      const bool frees = reader && !reader->exprs.empty() && reader->exprs[0].builtin == ir::Builtin::Free;
      return !frees && (!reader || read.function != function || !holds(cfg, *reader));
    });
  }
  return outside;
}

bool mayUseTopology(const flow::Facts& facts, const ir::Expr& call) {
  const ir::Expr* comm = ir::argumentOf(call, Role::Comm);
  return comm && !ir::constantOf(*comm) && std::ranges::any_of(facts.mpiCalls(), [](const ir::Site& each) {
           return ir::routineOf(*each.expr)->category == mpi::Category::Topology &&
                  ir::routineOf(*each.expr)->has(Role::NewComm);
         });
}

std::vector<Construct> findConstructs(const Context& context, Partners partners) {
  std::vector<Construct> constructs;
  for (const Group& group : groupsOf(context.runs)) {
    const Reach reach = reachOf(context.runs, group);
    const bool isForAll = partners == Partners::AllRanks;
    if (isForAll ? !reach.linksAllRanks : !mayUseTopology(context.facts, *group.front().expr)) continue;
    for (int loopsOut = 0; loopsOut <= 1; ++loopsOut) {
      auto construct = Builder(context.facts, group).build(loopsOut);
      const auto isKnown = [&](const Construct& other) {
        return other.calls == construct->calls && other.pieces[0].stmts.data() == construct->pieces[0].stmts.data();
      };
      if (construct && (isForAll ? reach.hasHub || relays(context.facts, *construct) : fillsOneArray(*construct)) &&
          std::ranges::none_of(constructs, isKnown))
        constructs.push_back(std::move(*construct));
    }
  }
  return constructs;
}

}  // namespace mpils::rules
