#include "analysis/ir/walk.h"
#include "analysis/ranks/world/world.h"
#include "analysis/rules/monitoring.h"

namespace mpils::rules {
namespace {

/// buffer-type-mismatch covers a datatype that is written in the call, with a buffer whose type shows there.
bool isLeftToStaticCheck(const Call& call, const Buffer& buffer, const ir::Expr& argument) {
  const ir::TypeKind pointee = ir::innermostElement(ir::withoutCasts(argument).type->element)->kind;
  const auto isItsType = [&](const ir::Expr& operand) {
    // Some datatypes have two names.
    const mpi::Constant *written = ir::constantOf(operand), *used = buffer.type->predefined;
    return written && used && written->bytes == used->bytes && written->elementClass == used->elementClass;
  };
  return pointee != ir::TypeKind::Void && std::ranges::any_of(call.site.expr->operands, isItsType);
}

bool fits(ir::Type type, const mpi::Constant& element) {
  using Class = mpi::ElementClass;
  switch (type->kind) {
    case ir::TypeKind::Real:
      return element.elementClass == Class::Complex ||
             (element.elementClass == Class::Real && element.bytes == type->size);
    case ir::TypeKind::Signed:
    case ir::TypeKind::Unsigned: {
      const Class opposite = type->kind == ir::TypeKind::Signed ? Class::Unsigned : Class::Signed;
      const Class kind = element.elementClass;
      return kind != Class::Real && kind != Class::Complex && kind != opposite && element.bytes == type->size;
    }
    case ir::TypeKind::Character: return element.bytes == 1 || element.bytes == type->size;
    default: return true;
  }
}

/// What lies at `offset` in an array of `type`, if that is not such an element.
std::optional<std::string> flawAt(const ir::Program& program, ir::Type type, int64_t offset,
                                  const mpi::Constant& element) {
  using Class = mpi::ElementClass;
  const Class kind = element.elementClass;
  const bool isByteArray = type->kind == ir::TypeKind::Array && ir::innermostElement(type)->size <= 1;
  type = ir::innermostElement(type);
  // Bytes may stand for anything, and anything may be kept in bytes.
  if (kind == Class::Byte || kind == Class::Packed || kind == Class::Pair || isByteArray || type->size == 0 ||
      offset < 0)
    return std::nullopt;
  offset %= type->size;
  if (type->kind != ir::TypeKind::Record) {
    if (fits(type, element) && (offset == 0 || !(ir::isInteger(type) || type->kind == ir::TypeKind::Real)))
      return std::nullopt;
    return (offset == 0 ? "" : "the middle of ") + ir::describe(type);
  }
  const ir::Record* record = program.record(type->name);
  if (!record) return std::nullopt;
  std::optional<std::string> flaw = "padding";
  for (const ir::Field& field : record->fields) {
    if (field.type->size == 0) return std::nullopt;
    if (flaw && offset >= field.offset && offset < field.offset + field.type->size)
      flaw = flawAt(program, field.type, offset - field.offset, element);
  }
  return flaw;
}

class DatatypeLayoutMismatch : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    call.forEachBuffer([&](const Buffer& buffer) {
      if (!buffer.address.isExactAddress() || !ranks::isLive(buffer.address) || buffer.bytes().value_or(0) == 0 ||
          !buffer.isDefinite())
        return;
      const ir::Expr* argument = ir::argumentOf(*call.site.expr, buffer.role);
      if (!argument || isLeftToStaticCheck(call, buffer, *argument)) return;
      const ir::Type declared = buffer.address.object->type;
      const bool isDeclared = declared->kind != ir::TypeKind::Unknown;
      check(call, buffer, isDeclared ? declared : ir::withoutCasts(*argument).type->element,
            isDeclared ? buffer.address.bits : 0);
    });
  }

 private:
  void check(const Call& call, const Buffer& buffer, ir::Type type, int64_t start) const {
    constexpr int64_t mostChecked = 8;
    const mpi::Constant* sole = buffer.type->soleElement();
    const bool movesCharacters = sole && sole->bytes == 1;
    if (movesCharacters || ir::innermostElement(type)->kind == ir::TypeKind::Character || type->size <= 1) return;
    const ranks::Datatype used =
        ranks::repeated(*buffer.type, std::min<int64_t>(buffer.count.bits, 2), buffer.type->extent());
    for (const ranks::Block& block : used.layout.value_or(std::vector<ranks::Block>())) {
      for (int64_t index = 0; index < std::min(block.count, mostChecked); ++index) {
        const int64_t offset = block.offset + index * block.basic->bytes;
        const int64_t size = buffer.address.object->size;
        if (size != ranks::unknownSize && buffer.address.bits + offset >= size) return;
        const auto flaw = flawAt(world().program().code(), type, start + offset, *block.basic);
        if (!flaw) continue;
        complain({.text = "the datatype has " + std::string(block.basic->name) + " at byte " + std::to_string(offset) +
                          " of " + quoted(call, *call.routine.indexOf(buffer.role)) + ", where " + rankName(call.rank) +
                          " has " + *flaw,
                  .parties = {call.party()},
                  .endsRun = false,
                  .isCertain = false});
        return;
      }
    }
  }
};

const Registration registration{Rule{
    .id = RuleId::DatatypeLayoutMismatch,
    .family = Family::Argument,
    .what = "A datatype whose elements are not what the buffer holds at their offsets.",
    .why = "The values are cut, merged or reinterpreted. This covers derived datatypes, and handles and buffers that "
           "come through variables.",
    .example = "struct { int id; double mass; } p;\n"
               "MPI_Type_contiguous(3, MPI_INT, &type);\n"
               "MPI_Type_commit(&type);\n"
               "MPI_Bcast(&p, 1, type, 0, MPI_COMM_WORLD);",
    .remedy = "Build the datatype from the real offsets and types of the fields.",
    .monitor = monitorOf<DatatypeLayoutMismatch>,
}};

}  // namespace
}  // namespace mpils::rules
