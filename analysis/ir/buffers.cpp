#include "analysis/ir/buffers.h"

#include "analysis/ir/walk.h"

namespace mpils::ir {

using mpi::Role;

std::vector<BufferArgument> buffersOf(const Expr& call) {
  struct Side {
    Role buffer, count, type;
  };
  std::vector<BufferArgument> buffers;
  for (const Side side :
       {Side{Role::SendBuffer, Role::SendCount, Role::SendType},
        Side{Role::RecvBuffer, Role::RecvCount, Role::RecvType}, Side{Role::Buffer, Role::Count, Role::Datatype}}) {
    const Expr* address = argumentOf(call, side.buffer);
    if (!address || constantOf(*address)) continue;
    if (const Expr* place = placeAt(*address); place && constantOf(*place)) continue;
    const Expr* count = argumentOf(call, side.count);
    const Expr* type = argumentOf(call, side.type);
    buffers.push_back({side.buffer, address, count ? count : argumentOf(call, Role::Count),
                       type ? type : argumentOf(call, Role::Datatype), side.buffer != Role::SendBuffer});
  }
  return buffers;
}

const Expr* placeAt(const Expr& address) {
  const Expr& bare = withoutCasts(address);
  return bare.kind == ExprKind::AddressOf ? &bare.operands.front() : nullptr;
}

}  // namespace mpils::ir
