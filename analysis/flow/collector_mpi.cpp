// The effects of MPI calls, from the routine table.
#include <algorithm>

#include "analysis/flow/collector.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

using ir::Expr;
using ir::ExprKind;
using mpi::Operation;
using mpi::Role;

namespace {

bool mentions(const Expr* expr, mpi::Meaning meaning) {
  bool found = false;
  if (!expr) return false;
  ir::forEachExpr(*expr, [&](const Expr& each) {
    found |= each.kind == ExprKind::MpiConstant && ir::constantOf(each)->meaning == meaning;
  });
  return found;
}

/// Whether the buffer holds one count for each of several ranks.
bool holdsManyBlocks(const mpi::Routine& routine, Role role) {
  if (routine.category != mpi::Category::Collective) return routine.has(Role::Partitions);
  switch (routine.operation) {
    case Operation::Bcast:
    case Operation::Reduce:
    case Operation::Allreduce:
    case Operation::Scan:
    case Operation::Exscan: return false;
    case Operation::Gather:
    case Operation::Gatherv:
    case Operation::Allgather:
    case Operation::Allgatherv:
    case Operation::NeighborAllgather: return role != Role::SendBuffer;
    case Operation::Scatter:
    case Operation::Scatterv: return role != Role::RecvBuffer;
    default: return true;
  }
}

Behaviour behaviourOf(const Expr& call) {
  const mpi::Routine& routine = *ir::routineOf(call);
  const Operation operation = routine.operation;
  const bool isProbe = operation == Operation::Probe || operation == Operation::MatchedProbe;
  Behaviour does{.callsMpi = true};
  does.collective = routine.isCollective && operation != Operation::Init && operation != Operation::Finalize;
  does.pointToPoint = operation >= Operation::Send && operation <= Operation::MatchedRecv;
  does.oneSided = routine.category == mpi::Category::OneSided;
  does.mpiFile = routine.category == mpi::Category::File;
  does.dependsOnArrival =
      routine.sendMode == mpi::SendMode::Ready || (isProbe && routine.form != mpi::Form::Blocking) ||
      (operation >= Operation::WaitAny && operation <= Operation::TestSome) || operation == Operation::Cancel ||
      operation == Operation::RequestGetStatus || operation == Operation::Parrived || operation == Operation::Spawn ||
      mentions(&call, mpi::Meaning::AnySource);
  does.communicates = does.collective || does.pointToPoint || does.oneSided || does.mpiFile || does.dependsOnArrival ||
                      routine.category == mpi::Category::Request;
  does.readsClock = operation == Operation::Timer;
  does.ends = operation == Operation::Abort || operation == Operation::Finalize;
  does.allocates = operation == Operation::AllocMem || operation == Operation::FreeMem;
  return does;
}

bool isScalar(ir::Type type) { return type->kind != ir::TypeKind::Array && type->kind != ir::TypeKind::Unknown; }

const Expr* placeOf(const Expr& address) {
  const Expr& bare = ir::withoutCasts(address);
  return bare.kind == ExprKind::AddressOf ? &bare.operands[0] : nullptr;
}

bool isBuffer(const Expr& call, size_t index) {
  const std::vector<mpi::Parameter>& parameters = ir::routineOf(call)->parameters;
  return index < parameters.size() && parameters[index].type == mpi::ValueType::Choice;
}

}  // namespace

std::optional<ir::Poly> bytesIn(const Names& names, const Expr& call, size_t index) {
  const mpi::Routine& routine = *ir::routineOf(call);
  const Role role = routine.parameters[index].role;
  const bool hasCount = role == Role::SendBuffer || role == Role::RecvBuffer || role == Role::Buffer;
  if (!hasCount || holdsManyBlocks(routine, role)) return std::nullopt;
  const auto argument = [&](Role send, Role receive, Role both) {
    const Expr* own = role == Role::Buffer ? nullptr : ir::argumentOf(call, role == Role::SendBuffer ? send : receive);
    return own ? own : ir::argumentOf(call, both);
  };
  const Expr* count = argument(Role::SendCount, Role::RecvCount, Role::Count);
  const Expr* type = argument(Role::SendType, Role::RecvType, Role::Datatype);
  const mpi::Constant* datatype = type ? ir::constantOf(*type) : nullptr;
  const std::optional<ir::Poly> elements = count && datatype && datatype->bytes ? names.linearOf(*count) : std::nullopt;
  return elements && elements->isTame() ? std::optional(*elements * datatype->bytes) : std::nullopt;
}

std::optional<ir::Poly> elementsIn(const Names& names, const Expr& call, size_t index) {
  const Region* region = isBuffer(call, index) ? names.targetOf(call.operands[index]) : nullptr;
  const int64_t size = region ? ir::innermostElement(region->type)->size : 0;
  const std::optional<ir::Poly> bytes = size > 0 ? bytesIn(names, call, index) : std::nullopt;
  if (!bytes) return std::nullopt;
  const auto [count, remainder] = bytes->dividedBy(size);
  return remainder == 0 ? std::optional(count) : std::nullopt;
}

const Region* regionOfArgument(const Names& names, const Expr& call, size_t index) {
  const Region* region = names.targetOf(call.operands[index]);
  if (!region || region->kind != RegionKind::Field || region->offset < 0 || !isBuffer(call, index)) return region;
  const std::optional<ir::Poly> bytes = bytesIn(names, call, index);
  const bool isConstant = bytes && bytes->constant() && region->type->size > 0;
  if (isConstant) return bytes->constant() > region->type->size ? region->parent : region;
  const Expr* type = ir::argumentOf(call, Role::Datatype);
  const bool mayRunOn =
      isScalar(region->type) && region->type->kind != ir::TypeKind::Record && type && !ir::constantOf(*type);
  return mayRunOn ? region->parent : region;
}

bool coversRegion(const Names& names, const Expr& call, size_t index) {
  const Expr& address = call.operands[index];
  const Region* region = regionOfArgument(names, call, index);
  if (!region || region != names.targetOf(address) || !names.isStart(address)) return false;
  const std::vector<mpi::Parameter>& parameters = ir::routineOf(call)->parameters;
  if (!isBuffer(call, index))
    return (index >= parameters.size() || !parameters[index].isArray) && isScalar(region->type);
  const Expr* place = placeOf(address);
  if (!place) return false;
  const std::optional<ir::Poly> bytes = bytesIn(names, call, index);
  if (bytes && bytes->constant() && place->type->size > 0) return bytes->constant() >= place->type->size;
  const ir::TypeKind kind = place->type->kind;
  return isScalar(place->type) && kind != ir::TypeKind::Record && kind != ir::TypeKind::Character;
}

bool mayBeInPlace(const Names& names, const Expr& call) {
  const Expr* send = ir::argumentOf(call, Role::SendBuffer);
  if (!send || !names.mentionsInPlace()) return false;
  const Expr& bare = ir::withoutCasts(*send);
  return mentions(send, mpi::Meaning::InPlace) || (bare.kind == ExprKind::Local && isPointer(bare));
}

void Collector::visitMpiCall(const Expr& call) {
  effects_.does |= behaviourOf(call);
  for (size_t index = 0; index < call.operands.size(); ++index) visitMpiArgument(call, index);
}

void Collector::visitMpiArgument(const Expr& call, size_t index) {
  const Expr& argument = call.operands[index];
  const std::vector<mpi::Parameter>& parameters = ir::routineOf(call)->parameters;
  visit(argument);
  const bool isListed = index < parameters.size();
  if (isListed ? !parameters[index].isAddress() : !isAddress(argument)) return;
  Use use = Write;
  if (isListed) {
    const mpi::Parameter& parameter = parameters[index];
    const bool isInput = parameter.role == Role::RecvBuffer && mayBeInPlace(names_, call);
    if (parameter.direction == mpi::Direction::InOut || isInput) use = Update;
    if (parameter.direction == mpi::Direction::In) use = Read;
  }
  Access access{regionOfArgument(names_, call, index), {}, &argument, coversRegion(names_, call, index)};
  // A receive may get less than it asks for, or nothing from MPI_PROC_NULL, and only the root gets a root's result.
  if (isBuffer(call, index)) {
    access.isComplete &= ir::routineOf(call)->category == mpi::Category::Collective &&
                         parameters[index].significance == mpi::Significance::AllRanks;
  }
  const Expr* place = placeOf(argument);
  const bool isOneValue = isListed && !isBuffer(call, index) && !parameters[index].isArray &&
                          parameters[index].type != mpi::ValueType::Status &&
                          parameters[index].type != mpi::ValueType::String;
  if (place && (isOneValue || place->type->rank > 0)) {
    access.ranges = rangesOf(*place);
  } else if (const std::optional<ir::Poly> count = elementsIn(names_, call, index)) {
    access.ranges = rangesOfBuffer(ir::withoutCasts(argument), *count);
  }
  add(std::move(access), use);
}

std::vector<IndexRange> Collector::rangesOfBuffer(const Expr& address, const ir::Poly& count) const {
  const Expr* place = placeOf(address);
  const bool isC = !isFortran(names_.function().language);
  std::vector<IndexRange> ranges = place ? rangesOf(*place) : std::vector<IndexRange>();
  const Region* region = names_.targetOf(address);
  if (isC && place && !ranges.empty() && place->type->kind == ir::TypeKind::Array) {
    if (place->type->element->kind == ir::TypeKind::Array) return {};
    ranges.push_back({ir::Poly(), ir::Poly()});
  } else if (isC && ranges.empty() && region->type->element->kind != ir::TypeKind::Array) {
    const bool isOffset = address.kind == ExprKind::Binary && address.op == ir::Op::Add;
    if (region->isIndirect && region->type->kind == ir::TypeKind::Array) return {};
    if (!names_.isStart(isOffset ? address.operands[0] : address)) return {};
    const std::optional<ir::Poly> offset = isOffset ? names_.linearOf(address.operands[1]) : ir::Poly();
    ranges = {{extreme(offset, false), extreme(offset, true)}};
  }
  if (ranges.empty() || count == 1) return ranges;

  IndexRange& fastest = isC ? ranges.back() : ranges.front();
  const std::optional<ir::Poly> more = extreme(count - 1, true);
  fastest.last = fastest.last && more ? std::optional(*fastest.last + *more) : std::nullopt;
  if (ranges.size() == 1) return ranges;
  // It stays in its row or column only if it ends before that does.
  std::optional<ir::Poly> end;
  if (isC) {
    ir::Type row = region->type;
    while (row->element->kind == ir::TypeKind::Array) row = row->element;
    if (row->size > 0 && row->element->size > 0) end = row->size / row->element->size - 1;
  } else if (const Expr& array = place->operands[0]; !array.type->bounds.empty()) {
    end = array.type->bounds[0].lower + array.type->bounds[0].extent - 1;
  } else if (region->root->kind == RegionKind::Local && region->belongsTo(names_.function().name) &&
             region->depth <= 1) {
    const std::vector<Expr>& dimensions = names_.function().locals[region->root->local].dimensions;
    if (!dimensions.empty() && dimensions[0].operands.size() > 1) end = names_.linearOf(dimensions[0].operands[1]);
  }
  return distance(fastest.last, end) >= 0 ? ranges : std::vector<IndexRange>();
}

}  // namespace mpils::flow
