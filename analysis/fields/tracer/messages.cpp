// The MPI calls that move data.
#include "analysis/fields/tracer/tracer.h"

namespace mpils::fields {
namespace {

using mpi::Operation;
using mpi::Role;

/// The first of those roles that the call has.
Value argumentFor(const ir::Expr& call, std::span<const Value> arguments, std::initializer_list<Role> roles) {
  for (const Role role : roles) {
    const std::optional<size_t> index = ir::routineOf(call)->indexOf(role);
    if (index && *index < arguments.size()) return arguments[*index];
  }
  return {};
}

const mpi::Constant* constantIn(const Value& value) {
  return value.constant() ? mpi::constantWithValue(value.number) : nullptr;
}

bool means(const Value& value, mpi::Meaning meaning) {
  return constantIn(value) && constantIn(value)->meaning == meaning;
}

ir::Op operatorIn(const Value& op) {
  switch (constantIn(op) ? constantIn(op)->reduction : mpi::Reduction::None) {
    case mpi::Reduction::Sum: return ir::Op::Add;
    case mpi::Reduction::Prod: return ir::Op::Multiply;
    case mpi::Reduction::Max: return ir::Op::Max;
    case mpi::Reduction::Min: return ir::Op::Min;
    default: return ir::Op::None;
  }
}

}  // namespace

Section Tracer::bufferAt(const Value& place, const Value& count, const Value& datatype) {
  std::optional<Layout> layout = layoutOf(datatype);
  Section section = sectionAt(place, 0);
  section.isVague |= !layout || !count.constant();
  if (section.isVague) return section;
  if (place.shape && !isContiguous(*place.shape, layout->width)) {
    for (const Dimension& dimension : *place.shape) {
      section.isVague |= !dimension.extent || !dimension.stride;
      layout->repeats.emplace_back(dimension.extent.value_or(1), dimension.stride.value_or(0));
    }
  } else if (layout->repeats.empty() && layout->width == layout->extent) {
    layout->width *= count.number;
  } else {
    layout->repeats.emplace_back(count.number, layout->extent);
  }
  section.start += layout->start;
  section.width = layout->width;
  for (const auto& [times, stride] : layout->repeats)
    section.steps = section.steps + open({.count = times, .isOpen = false}).steps * stride;
  return section;
}

void Tracer::transfer(const ir::Expr& call, const Values& arguments) {
  const mpi::Routine& routine = *ir::routineOf(call);
  for (const bool sends : {true, false}) {
    const auto pick = [&](Role sent, Role received, Role both) {
      return argumentFor(call, arguments, {sends ? sent : received, both});
    };
    if (!routine.has(sends ? Role::SendBuffer : Role::RecvBuffer) && !routine.has(Role::Buffer)) continue;
    const Value peer = argumentFor(call, arguments, {sends ? Role::Destination : Role::Source});
    if (means(peer, mpi::Meaning::ProcNull)) {
      noteEdge();
      continue;
    }
    const Value place = pick(Role::SendBuffer, Role::RecvBuffer, Role::Buffer);
    if (!place.isPointer() && !sends) throw Ending::GaveUp;
    if (!place.isPointer()) continue;
    if (const auto value = place.isElement ? std::nullopt : lookUp(place)) escape(*value, call);
    const Section section = bufferAt(place, pick(Role::SendCount, Role::RecvCount, Role::Count),
                                     pick(Role::SendType, Role::RecvType, Role::Datatype));
    if (!place.isElement && sends) {
      // A scalar that holds an edge carries it as a buffer would.
      const Value value = lookUp(place).value_or(Value());
      if (value.sources) record(Event::Kind::Compute, call, section).reads = value.sources->reads;
    }
    Event event{.kind = sends ? Event::Kind::Send : Event::Kind::Receive, .site = siteOf(call), .section = section};
    if (!constantIn(peer)) event.peer = peer.constant();
    if (routine.form == mpi::Form::Persistent) {
      persistent_.emplace_back(argumentFor(call, arguments, {Role::Request}), event);
    } else {
      post(event, routine.form == mpi::Form::Nonblocking);
    }
    if (sends) continue;
    blur(*place.object, section);
    if (!place.isElement) {
      const Read read{sectionAt(place, section.width), now(), siteOf(call)};
      setCell(place, section.width,
              {.varies = true, .isCopy = true, .sources = std::make_shared<Sources>(Sources{{read}})});
    }
  }
}

void Tracer::post(const Event& message, bool staysPending) {
  Event& event = record(message.kind, *message.site.expr, message.section);
  event.site = message.site;
  event.peer = message.peer;
  for (uint32_t loop = repetition_; loop != 0; loop = trace_.repetitions[loop].outer)
    trace_.repetitions[loop].hasMessages = true;
  if (message.kind != Event::Kind::Receive || !staysPending) return;
  if (std::exchange(hasWaited_, false)) pending_.clear();
  pending_.push_back(event);
}

/// Any wait may be the one that completes a receive.
void Tracer::complete() {
  for (const Event& receive : pending_) {
    // What was stored there since is newer, if an earlier wait has completed it.
    const Event& last = trace_.events[trace_.arrays[receive.section.array].writes.back()];
    if (hasWaited_ && last.kind != Event::Kind::Receive && last.section.start == receive.section.start) continue;
    post(receive, false);
    trace_.events.back().call = receive.call;
  }
  hasWaited_ = true;
}

void Tracer::start(const ir::Expr& call, const Values& arguments) {
  const Value first = argumentFor(call, arguments, {Role::Request, Role::Requests});
  const std::optional<int64_t> count =
      ir::routineOf(call)->has(Role::Requests) ? argumentFor(call, arguments, {Role::RequestCount}).constant() : 1;
  for (const auto& [request, message] : persistent_) {
    const bool isExact = count && first.isPointer() && request.isPointer() && !first.isVague && !request.isVague;
    const int64_t index = (request.number - first.number) / int64_t(sizeof(int));
    if (!isExact || (request.object == first.object && index >= 0 && index < *count)) post(message, true);
  }
}

void Tracer::shareIntegers(const ir::Expr& call, const Values& arguments, const Value& from, const Value& to,
                           int64_t count) {
  const Operation operation = ir::routineOf(call)->operation;
  const bool isSum = operatorIn(argumentFor(call, arguments, {Role::Op})) == ir::Op::Add;
  const bool gathers = operation == Operation::Allgather || operation == Operation::Gather;
  const int64_t factor = !isSum                           ? 1
                         : operation == Operation::Scan   ? trace_.rank + 1
                         : operation == Operation::Exscan ? trace_.rank
                                                          : trace_.rankCount;
  for (int64_t index = 0; index < count; ++index) {
    const std::optional<int64_t> own = integerAt(from, index);
    Value value = own ? Value::integer(*own * factor) : Value::unknown();
    if (operation == Operation::Bcast) value = own > 0 ? *lookUp(offsetBy(from, index * sizeof(int))) : standIn();
    value.fromRank |= operation == Operation::Scan || operation == Operation::Exscan;
    value.fromSize |= gathers;
    for (int64_t rank = 0; rank < (gathers ? trace_.rankCount : 1); ++rank) setInteger(to, rank * count + index, value);
  }
}

void Tracer::collective(const ir::Expr& call, const Values& arguments) {
  const mpi::Routine& routine = *ir::routineOf(call);
  const Operation operation = routine.operation;
  const Value to = argumentFor(call, arguments, {Role::RecvBuffer, Role::Buffer});
  Value from = argumentFor(call, arguments, {Role::SendBuffer, Role::Buffer});
  if (!from.isPointer()) from = to;
  if (const auto value = from.isPointer() ? lookUp(from) : std::nullopt; value && value->sources) {
    Event& event = record(routine.has(Role::Op) ? Event::Kind::Reduce : Event::Kind::Escape, call);
    event.op = operatorIn(argumentFor(call, arguments, {Role::Op}));
    event.ingredients = value->sources->ingredients;
  }
  const bool isRoot = argumentFor(call, arguments, {Role::Root}).constant() == trace_.rank;
  const bool isForRoot =
      operation == Operation::Reduce || operation == Operation::Gather || operation == Operation::Gatherv;
  if (isRoot && operation == Operation::Bcast && to.isPointer() && to.isElement)
    record(Event::Kind::Send, call,
           bufferAt(to, argumentFor(call, arguments, {Role::Count}), argumentFor(call, arguments, {Role::Datatype})));
  if (!to.isPointer() || (isForRoot && !isRoot) || (isRoot && operation == Operation::Bcast)) return;

  Value count = argumentFor(call, arguments, {Role::RecvCount, Role::Count});
  const Value datatype = argumentFor(call, arguments, {Role::RecvType, Role::Datatype});
  const mpi::Constant* type = constantIn(datatype);
  constexpr int64_t fewIntegers = 27;
  const bool isTable = type && type->elementClass == mpi::ElementClass::Signed && type->bytes == sizeof(int) &&
                       count.constant() && count.number <= fewIntegers && operation != Operation::Scatter &&
                       operation != Operation::Alltoall;
  if (isTable) return shareIntegers(call, arguments, from, to, count.number);
  const std::optional<Layout> layout = layoutOf(datatype);
  if (!to.isElement || (type && type->elementClass == mpi::ElementClass::Byte)) {
    if (count.constant() == 1 && type) return setCell(to, type->bytes, Value::unknown());
    // A record of settings keeps its defaults, and gets stand-ins for the rest.
    if (operation == Operation::Bcast && !to.object->array) return standInFor(call, to);
  }
  const Value counts = argumentFor(call, arguments, {Role::RecvCounts});
  const Value displacements = argumentFor(call, arguments, {Role::RecvDisplacements});
  const bool isFromEach =
      operation == Operation::Gather || operation == Operation::Allgather || operation == Operation::Alltoall;
  if (isFromEach) count = combine(ir::Op::Multiply, count, Value::integer(trace_.rankCount));
  const bool hasBlocks = displacements.isPointer() && operation < Operation::NeighborAllgather;
  for (int64_t rank = 0; rank < (hasBlocks ? trace_.rankCount : 1); ++rank) {
    const auto entry = [&](const Value& table) {
      const std::optional<int64_t> number = integerAt(table, rank);
      return number ? Value::integer(*number) : Value();
    };
    const Value place =
        hasBlocks ? offsetBy(to, entry(displacements), layout ? std::optional(layout->extent) : std::nullopt) : to;
    Section section = bufferAt(place, hasBlocks ? entry(counts) : count, datatype);
    section.isVague |= operation >= Operation::NeighborAllgather;
    blur(*to.object, section);
    record(Event::Kind::Fill, call, std::move(section));
  }
}

void Tracer::standInFor(const ir::Expr& call, const Value& record) {
  const ir::Expr& buffer = ir::withoutCasts(*ir::argumentOf(call, Role::Buffer));
  const ir::Type type = buffer.kind == ir::ExprKind::AddressOf ? buffer.operands[0].type : buffer.type->element;
  const ir::Record* layout = type->kind == ir::TypeKind::Record ? program_.record(type->name) : nullptr;
  if (!layout) return overwrite(record, call, 0);
  for (const ir::Field& field : layout->fields) {
    const Value place = offsetBy(record, field.offset);
    const bool hasDefault = lookUp(place).value_or(Value()).constant() > 0;
    if (ir::isInteger(field.type) && !hasDefault) setCell(place, field.type->size, standIn());
  }
}

void Tracer::pack(const ir::Expr& call, const Values& arguments) {
  const mpi::Routine& routine = *ir::routineOf(call);
  const Value &from = arguments[routine.positionOf("inbuf")], &to = arguments[routine.positionOf("outbuf")];
  const bool packs = routine.operation == Operation::Pack;
  if (!to.isPointer() || !from.isPointer()) throw Ending::GaveUp;
  if (!to.isElement) return overwrite(to, call, 0);
  const Section cells = bufferAt(packs ? from : to, arguments[routine.positionOf(packs ? "incount" : "outcount")],
                                 arguments[routine.positionOf("datatype")]);
  const Section bytes = sectionAt(offsetBy(packs ? to : from, Value::unknown(), 1), 0);
  const Read read{packs ? cells : bytes, now(), siteOf(call)};
  if (!packs) blur(*to.object, cells);
  record(Event::Kind::Copy, call, packs ? bytes : cells).reads = {read};
}

void Tracer::callMpi(const ir::Expr& call) {
  const mpi::Routine& routine = *ir::routineOf(call);
  const Values arguments = evaluateAll(call.operands);
  if (arguments.size() < routine.parameters.size()) throw Ending::GaveUp;
  if (arguments.size() > routine.parameters.size()) setCell(arguments.back(), sizeof(int), Value::integer(0));
  const Operation operation = routine.operation;
  if (operation >= Operation::Send && operation <= Operation::SendrecvReplace) return transfer(call, arguments);
  if (operation >= Operation::Wait && operation <= Operation::TestSome) complete();
  if (operation == Operation::Start) return start(call, arguments);
  if (operation == Operation::Pack || operation == Operation::Unpack) return pack(call, arguments);
  if (routine.category == mpi::Category::Collective && routine.form != mpi::Form::Persistent)
    return collective(call, arguments);
  if (askTopology(call, arguments) || makeDatatype(call, arguments)) return;
  for (size_t index = 0; index < routine.parameters.size(); ++index) {
    const mpi::Parameter& parameter = routine.parameters[index];
    if (!arguments[index].isPointer()) continue;
    const bool isLent = parameter.type == mpi::ValueType::Choice && routine.category != mpi::Category::File;
    if (isLent) trace_.arrays[sectionAt(arguments[index], 0).array].isLost = true;
    const bool isOutput = parameter.direction != mpi::Direction::In && parameter.type != mpi::ValueType::Status &&
                          parameter.handle != mpi::HandleKind::Request;
    if (isOutput) overwrite(arguments[index], call, 0);
  }
}

}  // namespace mpils::fields
