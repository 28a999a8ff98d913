#include "analysis/frontend/fortran/storage.h"

#include <algorithm>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/expressions.h"
#include "analysis/frontend/fortran/fold.h"
#include "analysis/frontend/fortran/types.h"

namespace mpils::fortran {

using ir::Expr;
using ir::ExprKind;

namespace {

Expr globalPlace(Name name, ir::Type type) { return {.kind = ExprKind::Global, .type = type, .name = name}; }

Expr memberOf(const Expr& block, Symbol& symbol, int64_t offset) {
  Expr member = node(ExprKind::Member, block);
  member.name = symbol.name();
  member.type = storedType(symbol);
  member.integer = offset;
  return member;
}

/// Members from the first of unknown size on have no offset, so each is a Global of its own, known by its position.
void layOutCommon(Name name, CommonBlock& block) {
  const std::string linkName = '/' + name.str() + '/';
  std::vector<int64_t> offsets;
  int64_t size = 0;
  for (Symbol* member : block.members) {
    const ir::Type type = storedType(*member);
    if (type->size == 0) break;
    const int64_t alignment = type->kind == ir::TypeKind::Pointer ? 8 : kindOf(type).value_or(4);
    offsets.push_back((size + alignment - 1) / alignment * alignment);
    size = offsets.back() + type->size;
  }
  block.global =
      globalPlace(Name(linkName), ir::Type({.kind = ir::TypeKind::Record, .size = size, .name = Name(linkName)}));
  block.global.isImplicit = true;
  for (size_t i = 0; i < block.members.size(); ++i) {
    Symbol& member = *block.members[i];
    member.storage = i < offsets.size() ? memberOf(block.global, member, offsets[i])
                                        : globalPlace(Name(linkName + std::to_string(i)), storedType(member));
  }
}

struct Overlay {
  Symbol* symbol = nullptr;
  int64_t offset = 0;  ///< Of the named element within the variable.
};

Overlay overlayOf(Environment& owner, const Expr& object) {
  const Expr& root = object.kind == ExprKind::Apply ? object.operands[0] : object;
  Symbol* symbol = root.kind == ExprKind::Identifier ? owner.find(root.name) : nullptr;
  if (!symbol || &root == &object) return {symbol};
  std::vector<Expr> subscripts;
  for (size_t i = 1; i < object.operands.size(); ++i) subscripts.push_back(lower(owner, object.operands[i]));
  const auto index = flatIndex(typeOf(*symbol), subscripts);
  return index ? Overlay{symbol, *index * typeOf(*symbol)->element->size} : Overlay{};
}

/// A variable that EQUIVALENCE lays over part of a COMMON block is one more Member of it.
std::optional<Expr> overlaidStorage(Symbol& symbol) {
  for (const Expr& set : symbol.owner->scope().equivalences) {
    Overlay self;
    Overlay anchor;
    for (const Expr& object : set.operands) {
      const Overlay overlay = overlayOf(*symbol.owner, object);
      if (overlay.symbol == &symbol) self = overlay;
      if (overlay.symbol && overlay.symbol->common) anchor = overlay;
    }
    if (!self.symbol || !anchor.symbol) continue;
    const Expr& member = storageOf(*anchor.symbol);
    const int64_t offset = member.integer + anchor.offset - self.offset;
    if (member.kind == ExprKind::Member && offset >= 0) return memberOf(member.operands[0], symbol, offset);
  }
  return {};
}

bool isStatic(Symbol& symbol) {
  Environment& owner = *symbol.owner;
  if (symbol.has(Parameter) || owner.isModule()) return true;
  if (symbol.isDummy || symbol.has(Associated) || &symbol == owner.result() || symbol.name().str()[0] == '%')
    return false;
  if (owner.procedure().scope().kind == ScopeKind::Program) return false;  // It runs once, so locals serve.
  if (symbol.has(Save) || !isAbsent(symbol.declaration.initialiser)) return true;
  return (owner.scope().attributes & Save) && storedType(symbol)->size > 0;
}

Expr localPlace(Environment& procedure, Symbol& symbol) {
  const size_t slot = slotOf(procedure, symbol);
  return {.kind = ExprKind::Local, .type = localType(procedure.slots[slot]), .integer = static_cast<int64_t>(slot)};
}

}  // namespace

Expr throughPointer(Expr stored, uint32_t attributes) {
  if (!(attributes & (Pointer | Allocatable)) || stored.type == procedurePointer()) return stored;
  Expr place = deref(std::move(stored));
  place.integer = attributes & Pointer ? ByPointer : ByAllocatable;
  return place;
}

bool isPointerEntity(const Expr& place) { return place.kind == ExprKind::Deref && place.integer != ByReference; }

Expr pointerOf(Expr place) { return isPointerEntity(place) ? Expr(std::move(place.operands[0])) : std::move(place); }

bool isPassedByReference(const Symbol& symbol) {
  if (symbol.has(Associated)) return !symbol.has(Value);
  if (symbol.isProcedure()) return symbol.isDummy && symbol.has(Pointer);
  return symbol.isDummy && (!symbol.has(Value) || symbol.has(Optional));
}

size_t slotOf(Environment& procedure, Symbol& symbol) {
  const bool isCaptured = &symbol.owner->procedure() != &procedure;
  if (!isCaptured && symbol.storage) return symbol.storage->integer;
  const auto known = isCaptured ? std::ranges::find(procedure.slots, &symbol, &Slot::symbol) : procedure.slots.end();
  if (known != procedure.slots.end()) return known - procedure.slots.begin();
  procedure.slots.push_back({&symbol, isCaptured});
  return procedure.slots.size() - 1;
}

ir::Type localType(const Slot& slot) {
  Symbol& symbol = *slot.symbol;
  return slot.isCaptured || isPassedByReference(symbol) ? ir::pointerTo(storedType(symbol)) : storedType(symbol);
}

const Expr& storageOf(Symbol& symbol) {
  if (symbol.storage) return *symbol.storage;
  Environment& owner = *symbol.owner;
  const ir::Type type = storedType(symbol);
  if (symbol.common) layOutCommon(*symbol.common, owner.commons[*symbol.common]);
  if (!symbol.storage && symbol.has(Volatile) && !std::exchange(symbol.isPlaced, true)) {
    if (auto overlay = overlaidStorage(symbol)) symbol.storage = std::move(overlay);
  }
  if (symbol.storage) return *symbol.storage;
  if (symbol.has(BindC)) {
    symbol.storage =
        globalPlace(symbol.declaration.bindName.empty() ? symbol.name() : symbol.declaration.bindName, type);
  } else {
    symbol.storage =
        isStatic(symbol) ? globalPlace(owner.qualify(symbol.name()), type) : localPlace(owner.procedure(), symbol);
  }
  return *symbol.storage;
}

Expr placeOf(Environment& user, Symbol& symbol, ir::Span span) {
  Expr place = storageOf(symbol);
  const bool isLocal = place.kind == ExprKind::Local;
  if (isLocal) place = localPlace(user.procedure(), symbol);
  place.span = span;
  for (Expr& block : place.operands) block.span = span;
  if (isLocal && (user.procedure().slots[place.integer].isCaptured || isPassedByReference(symbol))) {
    place = deref(std::move(place));
  }
  return throughPointer(std::move(place), symbol.declaration.attributes);
}

}  // namespace mpils::fortran
