#include "analysis/ranks/world/call.h"

#include <algorithm>

#include "analysis/ir/walk.h"
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/cells.h"
#include "analysis/ranks/world/objects.h"

namespace mpils::ranks {

using mpi::Meaning;
using mpi::Role;

std::optional<int64_t> Buffer::bytes() const {
  if (count.is(0)) return 0;
  return count.isInteger() && count.bits > 0 ? product(count.bits, type->size) : std::nullopt;
}

std::optional<ByteRange> Buffer::hull() const {
  if (!address.isExactAddress() || !bytes()) return std::nullopt;
  if (bytes() == 0) return ByteRange{address.bits, address.bits};
  const auto distance = product(count.bits - 1, type->extent());
  if (!distance) return std::nullopt;
  return ByteRange{address.bits + type->bounds->data.begin + std::min<int64_t>(*distance, 0),
                   address.bits + type->bounds->data.end + std::max<int64_t>(*distance, 0)};
}

std::optional<std::vector<ByteRange>> Buffer::ranges() const {
  const auto whole = hull();
  if (!whole) return std::nullopt;
  if (type->predefined || bytes() == 0) return std::vector{*whole};
  const Datatype all = repeated(*type, count.bits, type->extent());
  if (!all.layout) return std::nullopt;
  std::vector<ByteRange> result;
  for (const Block& block : *all.layout) {
    result.push_back({address.bits + block.offset, address.bits + block.offset + block.count * block.basic->bytes});
  }
  return result;
}

ir::Site Call::siteOf(Role role) const {
  const ir::Expr* written = ir::argumentOf(*site.expr, role);
  return written ? ir::Site{site.function, written} : site;
}

bool Call::is(Role role, Meaning meaning) const { return means(argument(role), meaning); }

bool Call::isRoot() const {
  if (!comm) return false;
  return comm->isInter() ? is(Role::Root, Meaning::Root) : argument(Role::Root).is(comm->rankOf(rank));
}

bool Call::isSignificant(size_t index) const {
  const mpi::Parameter& parameter = routine.parameters[index];
  if (parameter.significance == mpi::Significance::RootOnly && !isRoot()) return false;
  const Role role = parameter.role;
  const bool isSendSide = role >= Role::SendBuffer && role <= Role::SendTypes;
  const bool isReceiveSide = role >= Role::RecvBuffer && role <= Role::RecvTypes;
  if (is(Role::Root, Meaning::ProcNull)) return role == Role::Comm || role == Role::Request;
  if (is(Role::Root, Meaning::Root) && (isSendSide || isReceiveSide)) {
    return parameter.significance == mpi::Significance::RootOnly;
  }
  const mpi::Constant* op = specialOf(argument(Role::Op));
  if (isSendSide) return !is(Role::SendBuffer, Meaning::InPlace) && !(op && op->reduction == mpi::Reduction::NoOp);
  return !isReceiveSide || !is(Role::RecvBuffer, Meaning::InPlace);
}

const mpi::Constant* specialOf(const Value& value) {
  constexpr int64_t nearestSpecial = 1000;
  if (!value.isInteger() || (value.bits > -nearestSpecial && value.bits < nearestSpecial)) return nullptr;
  return mpi::constantWithValue(value.bits);
}

Value specialValue(Meaning meaning, mpi::HandleKind kind) {
  const auto found = std::ranges::find_if(mpi::constants(), [&](const mpi::Constant& constant) {
    return constant.meaning == meaning && (kind == mpi::HandleKind::None || constant.handle == kind);
  });
  return Value::integer(found->value);
}

Contents pack(const Memory& memory, const Buffer& buffer) {
  const auto ranges = buffer.ranges();
  if (!ranges) return {{0, buffer.bytes().value_or(endless), 1, memory.digest(buffer.address)}};
  Contents packed;
  int64_t position = 0;
  for (const ByteRange& range : *ranges) {
    for (Cell cell : memory.read(buffer.address.plus(range.begin - buffer.address.bits), range.end - range.begin)) {
      if (cell.value.isAddress() || mayBeCreatedHandle(cell.value)) cell.value = derive(cell.value, 0);
      packed.push_back({cell.begin + position, cell.end + position, cell.width, cell.value});
    }
    position += range.end - range.begin;
  }
  return packed;
}

void unpack(Memory& memory, const Buffer& buffer, const Contents& data, std::optional<int64_t> bytes, Taints taints) {
  const auto ranges = buffer.ranges();
  if (!ranges || !bytes) {
    Value summary = Value::opaque(data.size(), taints);
    for (const Cell& cell : data) summary = derive(summary, cell.value, 0);
    forget(memory, buffer, summary);
    return;
  }
  int64_t position = 0;
  auto first = data.begin();
  for (const ByteRange& range : *ranges) {
    const int64_t end = std::min(position + range.end - range.begin, *bytes);
    if (end <= position) return;
    while (first != data.end() && first->end <= position) ++first;
    Contents part;
    for (auto cell = first; cell != data.end() && cell->begin < end; ++cell) {
      const Cell piece = clipped(*cell, position, end);
      part.push_back({piece.begin - position, piece.end - position, piece.width, piece.value});
    }
    memory.write(buffer.address.plus(range.begin - buffer.address.bits), end - position, part, taints);
    position = end;
  }
}

void forget(Memory& memory, const Buffer& buffer, const Value& opaque) {
  if (const auto ranges = buffer.ranges()) {
    for (const ByteRange& range : *ranges) {
      memory.forget(buffer.address.plus(range.begin - buffer.address.bits), range.end - range.begin, opaque);
    }
    return;
  }
  if (!buffer.type->predefined && !buffer.type->bounds) memory.forgetExposed(opaque);
  if (const auto whole = buffer.hull()) {
    memory.forget(buffer.address.plus(whole->begin - buffer.address.bits), whole->end - whole->begin, opaque);
  } else {
    memory.forget(buffer.address,
                  buffer.type->predefined ? buffer.bytes().value_or(buffer.variableSize) : buffer.variableSize, opaque);
  }
}

}  // namespace mpils::ranks
