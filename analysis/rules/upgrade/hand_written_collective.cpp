// The messages of the rank runs say which collective a statement is; its buffers say whether MPI's can stand in.
#include <algorithm>
#include <map>
#include <set>

#include "analysis/rules/fixes/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/values.h"
#include "analysis/rules/upgrade/advice.h"
#include "analysis/rules/upgrade/blocks.h"

namespace mpils::rules {
namespace {

using mpi::Operation;
using mpi::Role;
using rewrite::Editor;
using rewrite::sameExpr;

/// With fewer ranks, a broadcast is just a message.
constexpr int fewestRanks = 3;

struct Proposal {
  Operation operation = Operation::Other;
  std::vector<Fix> fixes;
};

class Recogniser {
 public:
  /// `whole` holds both calls, which may be one Sendrecv.
  Recogniser(const Context& context, const ir::Site& send, const ir::Site& receive, const ir::Stmt& whole)
      : context_(context),
        facts_(context.facts),
        function_(*send.function),
        cfg_(facts_.cfg(function_)),
        send_(*send.expr),
        receive_(*receive.expr),
        whole_(whole) {}

  Proposal recognise() {
    if (!readBuffers() || !readMessages()) return {};
    if (&send_ == &receive_) return proposal(Operation::Allgather, &Recogniser::rewriteRing);
    const auto spreading = rootOf(&ranks::Transfer::to), collecting = rootOf(&ranks::Transfer::from);
    root_ = spreading ? *spreading : collecting.value_or(-1);
    if (spreading && sameExpr(*out_.address, *in_.address))
      return proposal(Operation::Bcast, &Recogniser::rewriteBroadcast);
    if (root_ < 0) return {};
    return proposal(spreading ? Operation::Scatter : Operation::Gather, &Recogniser::rewriteRooted);
  }

 private:
  Proposal proposal(Operation operation, bool (Recogniser::*rewrite)(Editor&, Operation)) {
    Proposal result{operation};
    Editor editor(context_.program, function_);
    if ((this->*rewrite)(editor, operation))
      offer(result.fixes, editor, "Replace with " + std::string(routineFor(operation).name), false);
    return result;
  }

  bool readBuffers() {
    if (rewrite::soleMpiCall(*cfg_.stmtOf(send_)) != &send_ ||
        rewrite::soleMpiCall(*cfg_.stmtOf(receive_)) != &receive_)
      return false;
    if (buffersOf(send_).empty() || buffersOf(receive_).empty() || !isBlockingTransfer(send_) ||
        !isBlockingTransfer(receive_))
      return false;
    out_ = buffersOf(send_).front();
    in_ = buffersOf(receive_).back();
    const ir::Expr* status = ir::argumentOf(receive_, Role::Status);
    if (keepsStatus(status) &&
        facts_.isLiveAfter(function_, cfg_.nodeOf(receive_), facts_.targetOf(function_, *status)))
      return false;
    return out_.count && in_.count && sameExpr(*out_.count, *in_.count) && sameExpr(*out_.type, *in_.type) &&
           sameExpr(comm(), *ir::argumentOf(receive_, Role::Comm)) &&
           !isConstant(ir::argumentOf(receive_, Role::Source), mpi::Meaning::AnySource) && isSteady(*out_.count) &&
           !facts_.spreadOf(*out_.count).differs() && isSteady(comm());
  }

  const ir::Expr& comm() const { return *ir::argumentOf(send_, Role::Comm); }
  bool isSteady(const ir::Expr& expr) const {
    return !facts_.conflict(facts_.effectsOf(function_, whole_), facts_.effectsOf(function_, expr));
  }

  /// The two calls must talk to each other only.
  bool readMessages() {
    for (const ranks::Transfer& transfer : context_.runs.transfers) {
      const bool isSend = transfer.send.expr == &send_, isReceive = transfer.receive.expr == &receive_;
      if (isSend != isReceive) return false;
      const bool isComplete = std::ranges::count(context_.runs.finishedRankCounts, transfer.rankCount) > 0;
      if (isSend && isComplete && transfer.rankCount >= fewestRanks) messages_[transfer.rankCount].push_back(transfer);
    }
    return !messages_.empty();
  }

  /// The one rank that is never at this end of a message, while each other rank is there equally often.
  std::optional<int> rootOf(int ranks::Transfer::* end) const {
    std::set<int> roots;
    for (const auto& [size, transfers] : messages_) {
      std::set<int> absent;
      for (int rank = 0; rank < size; ++rank) absent.insert(rank);
      for (const ranks::Transfer& transfer : transfers) {
        if (absent.erase(transfer.*end) == 0 || transfer.times != transfers.front().times) return std::nullopt;
      }
      roots.merge(absent);
    }
    return roots.size() == 1 ? std::optional(*roots.begin()) : std::nullopt;
  }

  /// Whether the statement does nothing but make these calls and work out their arguments.
  bool isOnlyPlumbing(const ir::Stmt& stmt) const {
    bool isPlain = true;
    ir::forEachStmt(stmt, [&](const ir::Stmt& inner) {
      const ir::Expr* call = rewrite::soleMpiCall(inner);
      if (call == &send_ || call == &receive_) return;
      for (const ir::Expr& expr : inner.exprs) {
        const flow::Effects effects = facts_.effectsOf(function_, expr);
        isPlain &=
            effects.does == flow::Behaviour() && std::ranges::none_of(effects.writes, [&](const flow::Access& write) {
              return isReadAfter(facts_, function_, stmt, write.region);
            });
      }
      if (inner.kind == ir::StmtKind::Do)
        isPlain &= !isReadAfter(facts_, function_, stmt, facts_.regionOf(function_, inner.exprs[0]));
    });
    return isPlain && !facts_.effectsOf(function_, stmt).mayLeave;
  }

  /// The statement inside `whole_` that is, or only repeats or guards, the call.
  const ir::Stmt& plumbingAround(const ir::Expr& call) const {
    const ir::Stmt* stmt = cfg_.stmtOf(call);
    while (cfg_.parentOf(*stmt) != &whole_ && cfg_.parentOf(*stmt) && isOnlyPlumbing(*cfg_.parentOf(*stmt)))
      stmt = cfg_.parentOf(*stmt);
    return *stmt;
  }

  /// Whether the calls end up directly in the two arms of `whole_`, so that each rank makes one of them once.
  bool formsTwoArms() const {
    const ir::Stmt &sending = plumbingAround(send_), &receiving = plumbingAround(receive_);
    int transfers = 0;
    ir::forEachExpr(whole_, [&](const ir::Expr& expr) {
      transfers += facts_.effectsOf(function_, expr).does.communicates &&
                   (expr.kind == ir::ExprKind::MpiCall || expr.kind == ir::ExprKind::Call);
    });
    return whole_.kind == ir::StmtKind::If && transfers == 2 && cfg_.parentOf(sending) == &whole_ &&
           cfg_.parentOf(receiving) == &whole_ && &cfg_.siblingsOf(sending) != &cfg_.siblingsOf(receiving);
  }

  std::string rootText(Editor& editor, const ir::Expr& peerOfOthers) const {
    return isSteady(peerOfOthers) && !facts_.spreadOf(peerOfOthers).differs() ? editor.text(peerOfOthers)
                                                                              : std::to_string(root_);
  }

  bool rewriteBroadcast(Editor& editor, Operation operation) {
    bool movesBuffer = false;
    ir::forEachExpr(*out_.address, [&](const ir::Expr& part) {
      movesBuffer |= part.kind == ir::ExprKind::Index && !isSteady(part.operands[1]);
    });
    const rewrite::Snippet call =
        editor.call(routineFor(operation), {{Role::Buffer, editor.text(*out_.address)},
                                            {Role::Count, editor.text(*out_.count)},
                                            {Role::Datatype, editor.text(*out_.type)},
                                            {Role::Root, rootText(editor, *ir::argumentOf(receive_, Role::Source))},
                                            {Role::Comm, editor.text(comm())}});
    if (movesBuffer) return false;
    if (isOnlyPlumbing(whole_)) {
      editor.replace(whole_, {call});
      return true;
    }
    if (!formsTwoArms()) return false;
    editor.replace(plumbingAround(send_), {call});
    editor.replace(plumbingAround(receive_), {call});
    return true;
  }

  /// Calls `visit` for each iteration of the call's loop that makes the call on that process.
  template <class Visit>
  bool forEachIteration(Process process, const ir::Expr& call, Visit visit) const {
    const ir::Stmt& stmt = *cfg_.stmtOf(call);
    const std::vector<CountedLoop> loops = countedLoopsAround(cfg_, stmt);
    Values values(facts_, process);
    const ValueSet iterations = loops.empty() || !cfg_.encloses(whole_, *loops[0].loop)
                                    ? std::nullopt
                                    : values.iterationsOf(function_, loops[0]);
    return iterations && std::ranges::all_of(*iterations, [&](int64_t iteration) {
             values.assume(loops[0], iteration);
             return !values.mayRun(function_, stmt) || visit(values);
           });
  }

  /// The root's own block is in place already, or is handled by statements that stay.
  bool rewriteRooted(Editor& editor, Operation operation) {
    const bool gathers = operation == Operation::Gather;
    const ir::Expr &atRoot = gathers ? receive_ : send_, &atOthers = gathers ? send_ : receive_;
    const BufferArgument &blocks = gathers ? in_ : out_, &own = gathers ? out_ : in_;
    if (!formsTwoArms() || cfg_.stmtOf(atOthers) != &plumbingAround(atOthers)) return false;
    for (const auto& [size, transfers] : messages_) {
      int peers = 0;
      const bool isInRankOrder = forEachIteration({root_, size}, atRoot, [&](Values& values) {
        const auto peer =
            onlyValue(values.of(function_, *ir::argumentOf(atRoot, gathers ? Role::Source : Role::Destination)));
        ++peers;
        return peer && peer != root_ && peer == blockOf(facts_, values, function_, blocks);
      });
      if (!isInRankOrder || peers != size - 1) return false;
    }
    const std::string count = editor.text(*own.count), type = editor.text(*own.type);
    rewrite::Arguments arguments{
        {Role::SendCount, count},
        {Role::RecvCount, count},
        {Role::SendType, type},
        {Role::RecvType, type},
        {Role::Root, rootText(editor, *ir::argumentOf(atOthers, gathers ? Role::Destination : Role::Source))},
        {Role::Comm, editor.text(comm())}};
    const Role ownRole = gathers ? Role::SendBuffer : Role::RecvBuffer,
               blocksRole = gathers ? Role::RecvBuffer : Role::SendBuffer;
    arguments[blocksRole] = wholeArray(editor, blocks);
    arguments[ownRole] = editor.constant("MPI_IN_PLACE");
    editor.replace(plumbingAround(atRoot), {editor.call(routineFor(operation), arguments)});
    // The other ranks' argument is not looked at, and they may not have the array.
    arguments[ownRole] = editor.text(*own.address);
    arguments[blocksRole] = editor.isFortran() ? editor.constant("MPI_BOTTOM") : "NULL";
    editor.replaceCall(atOthers, routineFor(operation), arguments);
    return true;
  }

  /// Plays the steps through: each rank starts with its own block, passes on only blocks it has, and ends with all.
  bool endsWithAllBlocks(int size) const {
    struct Step {
      int64_t to, from, sent, received;
    };
    std::vector<std::vector<Step>> steps(size);
    std::vector<std::set<int64_t>> held(size);
    for (int rank = 0; rank < size; ++rank) {
      held[rank] = {rank};
      const bool isKnown = forEachIteration({rank, size}, send_, [&](Values& values) {
        const auto to = onlyValue(values.of(function_, *ir::argumentOf(send_, Role::Destination)));
        const auto from = onlyValue(values.of(function_, *ir::argumentOf(send_, Role::Source)));
        const auto sent = blockOf(facts_, values, function_, out_), received = blockOf(facts_, values, function_, in_);
        if (!to || !from || !sent || !received || *to < 0 || *to >= size || *received < 0 || *received >= size)
          return false;
        steps[rank].push_back({*to, *from, *sent, *received});
        return true;
      });
      if (!isKnown || std::ssize(steps[rank]) != size - 1) return false;
    }
    for (int hop = 0; hop + 1 < size; ++hop) {
      for (int rank = 0; rank < size; ++rank) {
        const Step &mine = steps[rank][hop], &theirs = steps[mine.to][hop];
        if (!held[rank].contains(mine.sent) || theirs.from != rank || theirs.received != mine.sent) return false;
      }
      for (int rank = 0; rank < size; ++rank) held[rank].insert(steps[rank][hop].received);
    }
    return std::ranges::all_of(held, [&](const auto& blocks) { return std::ssize(blocks) == size; });
  }

  bool rewriteRing(Editor& editor, Operation operation) {
    const ir::Expr *from = baseOf(*out_.address), *to = baseOf(*in_.address);
    if (!from || !to || !sameExpr(*from, *to) || !isOnlyPlumbing(whole_) ||
        !std::ranges::all_of(messages_, [&](const auto& run) { return endsWithAllBlocks(run.first); }))
      return false;
    editor.replace(whole_, {editor.call(routineFor(operation), {{Role::SendBuffer, editor.constant("MPI_IN_PLACE")},
                                                                {Role::SendCount, "0"},
                                                                {Role::SendType, editor.constant("MPI_DATATYPE_NULL")},
                                                                {Role::RecvBuffer, wholeArray(editor, in_)},
                                                                {Role::RecvCount, editor.text(*in_.count)},
                                                                {Role::RecvType, editor.text(*in_.type)},
                                                                {Role::Comm, editor.text(comm())}})});
    return true;
  }

  const Context& context_;
  const flow::Facts& facts_;
  const ir::Function& function_;
  const flow::Cfg& cfg_;
  const ir::Expr &send_, &receive_;
  const ir::Stmt& whole_;
  BufferArgument out_, in_;
  std::map<int, std::vector<ranks::Transfer>> messages_;  ///< By rank count.
  int root_ = -1;
};

/// The innermost statement that holds both calls; for one Sendrecv, its loop.
const ir::Stmt* statementAround(const flow::Cfg& cfg, const ir::Site& send, const ir::Site& receive) {
  const auto cursor = rewrite::Cursor::of(send);
  const ir::Stmt* other = cfg.stmtOf(*receive.expr);
  if (!cursor || !other) return nullptr;
  if (send == receive) {
    const auto loop = cursor->innermostLoop();
    return loop ? &rewrite::writtenLoop(*loop) : nullptr;
  }
  auto outer = cursor->parent();
  while (outer && !cfg.encloses(outer->stmt(), *other)) outer = outer->parent();
  return outer ? &rewrite::writtenLoop(*outer) : nullptr;
}

Proposal proposalFor(const Context& context, const ir::Site& send, const ir::Site& receive) {
  const ir::Stmt* whole =
      send.function == receive.function ? statementAround(context.facts.cfg(*send.function), send, receive) : nullptr;
  const bool isByAll = whole && context.facts.guardOf(*send.function, *whole).kind == flow::GuardKind::AllRanks;
  return isByAll ? Recogniser(context, send, receive, *whole).recognise() : Proposal();
}

void check(const Context& context, std::vector<Detection>& found) {
  if (!context.runs.faults.empty()) return;
  std::set<const ir::Expr*> seen;
  for (const ranks::Transfer& transfer : context.runs.transfers) {
    if (!transfer.send || !transfer.receive || !seen.insert(transfer.send.expr).second) continue;
    const Proposal proposal = proposalFor(context, transfer.send, transfer.receive);
    if (proposal.fixes.empty()) continue;
    const std::string calls =
        transfer.send == transfer.receive
            ? "This loop of exchanges does"
            : "This send and the receive on " + lineOf(context, transfer.receive.location(), transfer.send) + " do";
    report(found, transfer.send, Severity::Hint,
           calls + " what one " + std::string(routineFor(proposal.operation).name) + " does")
        .partners = {transfer.receive};
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  return proposalFor(context, detection.site, detection.partners.front()).fixes;
}

const Registration registration{Rule{
    .name = "hand-written-collective",
    .family = Family::Upgrade,
    .what = "Sends and receives add up to a broadcast, a gather, a scatter or an all-gather.",
    .why = "The collective says what is meant, and the library picks an algorithm for the machine and the size.",
    .example = "if (rank == 0) for (p = 1; p < size; p++) MPI_Send(c, n, MPI_DOUBLE, p, 0, comm);\n"
               "else MPI_Recv(c, n, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);",
    .remedy = "Call the collective. The fix is not marked safe, as the pattern was seen at a few rank counts only.",
    .check = check,
}};
const Registration fixer{Fixer{"hand-written-collective", propose}};

}  // namespace
}  // namespace mpils::rules
