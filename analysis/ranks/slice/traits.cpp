#include "analysis/ranks/slice/traits.h"

#include <algorithm>

#include "analysis/ir/fold.h"
#include "analysis/ir/loops.h"
#include "analysis/ir/walk.h"

namespace mpils::ranks {
namespace {

bool hasLongLoop(const std::vector<ir::Stmt>& body) {
  return std::ranges::any_of(body, [&](const ir::Stmt& stmt) {
    return (stmt.kind != ir::StmtKind::DoWhile && isLongLoop(body, stmt)) || hasLongLoop(stmt.body) ||
           hasLongLoop(stmt.otherwise);
  });
}

}  // namespace

void Traits::add(const Traits& other) {
  communicates |= other.communicates;
  pointToPoint |= other.pointToPoint;
  storesIntegers |= other.storesIntegers;
  loopsLong |= other.loopsLong;
  breaks |= other.breaks;
  continues |= other.continues;
  returns |= other.returns;
  jumps |= other.jumps;
}

void OwnTraits::add(const ir::Expr& expr) {
  if (const mpi::Routine* routine = ir::routineOf(expr); routine && isStateful(*routine)) {
    const bool isLocal = routine->category == mpi::Category::Datatype || routine->category == mpi::Category::Group ||
                         routine->category == mpi::Category::Environment;
    traits.communicates = true;
    traits.pointToPoint |= !routine->isCollective && !isLocal;
  } else if (ir::isAssignment(expr) && expr.operands[0].kind != ir::ExprKind::Local) {
    const ir::Type type = ir::innermostElement(expr.operands[0].type);
    const bool isRecord = type->kind == ir::TypeKind::Record;
    if (isRecord && std::ranges::count(storedRecords, type) == 0) storedRecords.push_back(type);
    traits.storesIntegers |= !isRecord && !ir::isFloating(type) && type->kind != ir::TypeKind::Character;
  } else if (expr.builtin == ir::Builtin::VectorAppend) {
    traits.storesIntegers |= expr.operands.back().type->kind != ir::TypeKind::Real;
  }
}

bool isLongLoop(const std::vector<ir::Stmt>& siblings, const ir::Stmt& loop, int64_t mostPasses) {
  if (!ir::isLoop(loop)) return false;
  const auto counted = ir::countedLoop(siblings, loop);
  const auto first = counted ? ir::literalOf(*counted->first) : std::nullopt;
  const auto limit = counted ? ir::literalOf(*counted->limit) : std::nullopt;
  const auto distance = first && limit ? ir::fold(ir::Op::Subtract, *limit, *first) : std::nullopt;
  return !(distance > -mostPasses && distance < mostPasses - counted->limitOffset);
}

OwnTraits ownTraitsOf(const ir::Function& function) {
  OwnTraits own{{.loopsLong = hasLongLoop(function.body)}};
  ir::forEachExpr(function.body, [&](const ir::Expr& expr) { own.add(expr); });
  return own;
}

bool isStateful(const mpi::Routine& routine) {
  using enum mpi::Operation;
  switch (routine.operation) {
    case Init:
    case Finalize:
    case SessionInit:
    case BufferAttach:
    case BufferDetach: return true;
    case GetCount:
    case Pack:
    case Unpack:
    case PackSize: return false;
    default: break;
  }
  using Category = mpi::Category;
  const Category category = routine.category;
  if (category == Category::PointToPoint || category == Category::Request || category == Category::OneSided ||
      routine.isCollective)
    return true;
  return std::ranges::any_of(routine.parameters, [](const mpi::Parameter& parameter) {
    return parameter.handle != mpi::HandleKind::None && parameter.handle != mpi::HandleKind::Info &&
           parameter.direction != mpi::Direction::In;
  });
}

}  // namespace mpils::ranks
