#include "analysis/rules/support/communicators.h"

#include <algorithm>

#include "analysis/ir/fold.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using mpi::Operation;
using mpi::Role;

bool keepsMembers(Operation operation) {
  using enum Operation;
  return operation == CommDup || operation == CartCreate || operation == GraphCreate || operation == DistGraphCreate ||
         operation == DistGraphCreateAdjacent || operation == FileOpen || operation == WinCreate ||
         operation == WinAllocate || operation == WinCreateDynamic;
}

/// A colour that is the rank, a test or one of a few constants may leave a rank by itself.
bool maySingleOut(const flow::Facts& facts, ir::Site creator) {
  const Operation operation = ir::routineOf(*creator.expr)->operation;
  if (operation == Operation::CartSub || operation == Operation::CommSplitType) return false;
  const ir::Expr* colour = ir::argumentOf(*creator.expr, Role::Color);
  if (!colour) return operation != Operation::CommCreate;
  const flow::Origins origins = flow::OriginIndex::of(facts).originsOf({creator.function, colour});
  const auto isRankOrTest = [](const flow::Origin& origin) {
    return origin.role() == Role::Rank || origin.site.expr->op >= ir::Op::And || origin.site.expr->op == ir::Op::Not;
  };
  return std::ranges::any_of(origins.known, isRankOrTest) ||
         origins.constants().value_or(std::set<int64_t>()).size() > 1;
}

void addMembers(const flow::Facts& facts, ir::Site handle, std::set<const ir::Expr*>& seen, Membership& members) {
  const flow::Origins origins = flow::OriginIndex::of(facts).originsOf(handle);
  for (const flow::Holder& holder : origins.outside) members.others.insert(hash_value(holder));
  if (origins.known.empty() && origins.outside.empty()) members.others.insert(reinterpret_cast<uintptr_t>(handle.expr));
  for (const flow::Origin& origin : origins.known) {
    if (!seen.insert(origin.site.expr).second) continue;
    const mpi::Routine* routine = origin.routine();
    if (const mpi::Constant* constant = ir::constantOf(*origin.site.expr)) {
      members.mayBeWorld |= constant->meaning == mpi::Meaning::CommWorld;
      members.mayBeLone |= constant->meaning == mpi::Meaning::CommSelf;
    } else if (routine &&
               (origin.role() == Role::Comm || origin.role() == Role::Window || origin.role() == Role::File)) {
      continue;
    } else if (routine && keepsMembers(routine->operation) && scopeOf(origin.site)) {
      addMembers(facts, scopeOf(origin.site), seen, members);
    } else if (!origin.constant()) {
      members.others.insert(reinterpret_cast<uintptr_t>(origin.site.expr));
      members.mayBeLone |= routine && maySingleOut(facts, origin.site);
    }
  }
}

}  // namespace

bool Membership::isSameAs(const Membership& other) const {
  return *this == other && others.size() + (mayBeWorld ? 1 : 0) == 1 && (!mayBeLone || !mayBeWorld);
}

void Membership::add(const Membership& other) {
  mayBeWorld |= other.mayBeWorld;
  mayBeLone |= other.mayBeLone;
  others.insert(other.others.begin(), other.others.end());
}

Membership membershipOf(const flow::Facts& facts, ir::Site handle) {
  Membership members;
  std::set<const ir::Expr*> seen;
  if (handle) addMembers(facts, handle, seen, members);
  return members;
}

bool testsColour(const flow::Facts& facts, ir::Site test, ir::Site handle) {
  return std::ranges::any_of(flow::OriginIndex::of(facts).originsOf(handle).known, [&](const flow::Origin& origin) {
    const ir::Expr* colour = origin.routine() ? ir::argumentOf(*origin.site.expr, Role::Color) : nullptr;
    bool isRead = false;
    if (colour)
      ir::forEachExpr(*colour, [&](const ir::Expr& part) {
        const bool isInScope = origin.site.function == test.function || part.kind == ir::ExprKind::Global;
        isRead |= isInScope && ir::isPlace(part) && mentions(*test.expr, part);
      });
    return isRead;
  });
}

ir::Site scopeOf(ir::Site call) {
  for (const Role role : {Role::Comm, Role::Window, Role::File}) {
    if (const ir::Expr* handle = ir::argumentOf(*call.expr, role)) return {call.function, handle};
  }
  return {};
}

}  // namespace mpils::rules
