// Every rule, as code names it and as users do. The names are released, so they never change.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#define MPILS_RULES(RULE)                                          \
  RULE(ArgumentCount, "argument-count")                            \
  RULE(ArgumentType, "argument-type")                              \
  RULE(BufferAliasing, "buffer-aliasing")                          \
  RULE(BufferOverflow, "buffer-overflow")                          \
  RULE(BufferTypeMismatch, "buffer-type-mismatch")                 \
  RULE(CallAfterFinalize, "call-after-finalize")                   \
  RULE(CallBeforeInit, "call-before-init")                         \
  RULE(CollectiveCountMismatch, "collective-count-mismatch")       \
  RULE(CollectiveOrderMismatch, "collective-order-mismatch")       \
  RULE(CommunicatorMismatch, "communicator-mismatch")              \
  RULE(ConsecutiveReductions, "consecutive-reductions")            \
  RULE(DatatypeLayoutMismatch, "datatype-layout-mismatch")         \
  RULE(Deadlock, "deadlock")                                       \
  RULE(DroppedRemainder, "dropped-remainder")                      \
  RULE(EarlyReadySend, "early-ready-send")                         \
  RULE(EmptyWait, "empty-wait")                                    \
  RULE(EpochConflict, "epoch-conflict")                            \
  RULE(ForeignDatatype, "foreign-datatype")                        \
  RULE(FreedHandle, "freed-handle")                                \
  RULE(GhostsInSum, "ghosts-in-sum")                               \
  RULE(HandWrittenCollective, "hand-written-collective")           \
  RULE(InvalidArgument, "invalid-argument")                        \
  RULE(InvalidBuffer, "invalid-buffer")                            \
  RULE(InvalidHandle, "invalid-handle")                            \
  RULE(InvalidOperator, "invalid-operator")                        \
  RULE(InvalidRank, "invalid-rank")                                \
  RULE(InvalidTag, "invalid-tag")                                  \
  RULE(LeakedHandle, "leaked-handle")                              \
  RULE(LoopInvariantCommunication, "loop-invariant-communication") \
  RULE(MessageTruncation, "message-truncation")                    \
  RULE(MissingAttachedBuffer, "missing-attached-buffer")           \
  RULE(MissingBroadcast, "missing-broadcast")                      \
  RULE(MissingEpoch, "missing-epoch")                              \
  RULE(MissingFinalize, "missing-finalize")                        \
  RULE(MissingHaloExchange, "missing-halo-exchange")               \
  RULE(MissingIerror, "missing-ierror")                            \
  RULE(MissingReceive, "missing-receive")                          \
  RULE(MissingReduction, "missing-reduction")                      \
  RULE(MissingSend, "missing-send")                                \
  RULE(MissingWait, "missing-wait")                                \
  RULE(MixedCommunicators, "mixed-communicators")                  \
  RULE(NeighborhoodCollective, "neighborhood-collective")          \
  RULE(NonblockingOverlap, "nonblocking-overlap")                  \
  RULE(NoncontiguousBuffer, "noncontiguous-buffer")                \
  RULE(OperatorMismatch, "operator-mismatch")                      \
  RULE(OverlappingBlocks, "overlapping-blocks")                    \
  RULE(OverwrittenRequest, "overwritten-request")                  \
  RULE(PartialTransfer, "partial-transfer")                        \
  RULE(PeerMismatch, "peer-mismatch")                              \
  RULE(PendingBufferAccess, "pending-buffer-access")               \
  RULE(PendingBufferReleased, "pending-buffer-released")           \
  RULE(PerElementCollective, "per-element-collective")             \
  RULE(PersistentRequests, "persistent-requests")                  \
  RULE(PlanMisuse, "plan-misuse")                                  \
  RULE(PointerAsBuffer, "pointer-as-buffer")                       \
  RULE(RankLocalCondition, "rank-local-condition")                 \
  RULE(ReduceThenBroadcast, "reduce-then-broadcast")               \
  RULE(RedundantCommunication, "redundant-communication")          \
  RULE(RequestMisuse, "request-misuse")                            \
  RULE(ResultOffRoot, "result-off-root")                           \
  RULE(RootMismatch, "root-mismatch")                              \
  RULE(ScalarStatus, "scalar-status")                              \
  RULE(SkippedCollective, "skipped-collective")                    \
  RULE(SuspectedMissingCall, "suspected-missing-call")             \
  RULE(SuspectedOverlap, "suspected-overlap")                      \
  RULE(SuspectedUnnecessaryCall, "suspected-unnecessary-call")     \
  RULE(SuspectedWrongArgument, "suspected-wrong-argument")         \
  RULE(TagMismatch, "tag-mismatch")                                \
  RULE(TypeMismatch, "type-mismatch")                              \
  RULE(UnclosedEpoch, "unclosed-epoch")                            \
  RULE(UncommittedDatatype, "uncommitted-datatype")                \
  RULE(UnfinishedRequest, "unfinished-request")                    \
  RULE(UnguardedRankCount, "unguarded-rank-count")                 \
  RULE(UnnecessaryBarrier, "unnecessary-barrier")                  \
  RULE(UnreceivedSend, "unreceived-send")                          \
  RULE(UnsentReceive, "unsent-receive")                            \
  RULE(UnstartedRequest, "unstarted-request")                      \
  RULE(UnusedResult, "unused-result")                              \
  RULE(WildcardRace, "wildcard-race")                              \
  RULE(WindowBounds, "window-bounds")                              \
  RULE(WindowMemoryReleased, "window-memory-released")             \
  RULE(WindowRace, "window-race")                                  \
  RULE(WrongHaloExchange, "wrong-halo-exchange")                   \
  RULE(WrongReduction, "wrong-reduction")

namespace mpils {

#define MPILS_RULE_ID(id, name) id,
enum class RuleId : uint8_t { MPILS_RULES(MPILS_RULE_ID) };
#undef MPILS_RULE_ID

#define MPILS_RULE_NAME(id, name) name,
inline constexpr auto ruleNames = std::to_array<std::string_view>({MPILS_RULES(MPILS_RULE_NAME)});
#undef MPILS_RULE_NAME
static_assert(std::ranges::is_sorted(ruleNames), "rules are listed in order of name");

inline std::string nameOf(RuleId rule) { return std::string(ruleNames.at(static_cast<size_t>(rule))); }

constexpr std::optional<RuleId> ruleNamed(std::string_view name) {
  const auto found = std::ranges::find(ruleNames, name);
  return found == ruleNames.end() ? std::nullopt : std::optional(static_cast<RuleId>(found - ruleNames.begin()));
}

}  // namespace mpils
