// How spreads and guards change under operations, assignments and the meeting of paths.
#pragma once

#include "analysis/flow/spread.h"

namespace mpils::flow {

Spread sameEverywhere();
Spread sameNumber(int64_t number);
Identity symbolFor(const void* origin);
/// Of a literal or a named constant, else nothing.
std::optional<Spread> spreadOfConstant(const ir::Expr& expr);
bool isMadeOfConstants(const ir::Expr& expr);
/// What MPI_Comm_rank or MPI_Comm_size gives.
Spread rankOrSize(bool isRank, Identity comm, ir::Site call);

/// Something computed from the value: it no longer is the rank, say.
Spread derived(Spread value);
/// The result of an operation on both.
Spread combine(const Spread& left, const Spread& right);
/// The result of a unary or binary operator, which may be a test of the rank.
Spread apply(ir::Op op, const Spread& operand);
Spread apply(ir::Op op, const Spread& left, const Spread& right);
/// The value as a condition.
Spread asTest(const Spread& value);
/// One or the other, by the path taken.
Spread join(const Spread& left, const Spread& right);
/// An array after some of its elements got `part`.
Spread overlay(const Spread& old, const Spread& part);
/// Memory that may or may not have been changed to `other`. Claims nothing that a warning could rest on.
Spread weakUpdate(const Spread& old, const Spread& other);
/// Memory that held `old` after rank `rank` alone stored `value` there. `isNews` if the others can't have it.
Spread setOnOneRank(const Spread& old, const Spread& value, const Guard& guard, bool isNews);

Guard join(const Guard& left, const Guard& right);
/// The guard inside one side of a test, or inside either if `side` is empty.
Guard narrow(const Guard& outer, const Spread& test, std::optional<bool> side, ir::Site site);

}  // namespace mpils::flow
