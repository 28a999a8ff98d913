#include "analysis/frontend/fortran/types.h"

#include <algorithm>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/expressions.h"
#include "analysis/frontend/fortran/fold.h"
#include "analysis/frontend/fortran/project.h"

namespace mpils::fortran {

using ir::Type;
using ir::TypeKind;

namespace {

constexpr int64_t maxBytes = int64_t{1} << 46;
/// The room left for a component of unknown size, so that those after it are still apart.
constexpr int64_t nominalBytes = 4096;

std::optional<int64_t> constantIn(Environment& environment, const ir::Expr& expr) {
  return integerValue(lower(environment, expr));
}

int64_t alignmentOf(Project& project, Type type) {
  type = ir::innermostElement(type);
  if (const RecordLayout* layout = layoutOf(project, type)) return layout->alignment;
  if (type->kind == TypeKind::Character) return 1;
  if (type->kind == TypeKind::Status) return 4;
  if (type->size == 0) return 8;
  return type->kind == TypeKind::Complex ? type->size / 2 : type->size;
}

int64_t alignedUp(int64_t offset, int64_t alignment) { return (offset + alignment - 1) / alignment * alignment; }

Type shaped(Environment& environment, Type element, const Declaration& declaration, bool isDummy) {
  if (declaration.attributes & AssumedRank) return {};
  std::vector<ir::Bound> bounds;
  for (const ir::Expr& dimension : declaration.dimensions) {
    const auto first = isAbsent(dimension.operands[0]) ? 1 : constantIn(environment, dimension.operands[0]);
    const auto last = constantIn(environment, dimension.operands[1]);
    const auto isModest = [](int64_t bound) { return -maxBytes < bound && bound < maxBytes; };
    if (!first || !last || !isModest(*first) || !isModest(*last))
      return arrayOf(element, declaration.dimensions.size());
    bounds.push_back({*first, std::max<int64_t>(*last - *first + 1, 0)});
  }
  // Old code writes a(1) for a(*).
  if (isDummy && !bounds.empty() && bounds.back().extent == 1) return arrayOf(element, bounds.size());
  return bounds.empty() ? element : arrayOf(element, std::move(bounds));
}

Type fieldType(Environment& home, const Declaration& declaration) {
  if (declaration.attributes & External) return procedurePointer();
  const Type entity = shaped(home, resolveType(home, declaration.type), declaration, false);
  return declaration.attributes & (Pointer | Allocatable) ? ir::pointerTo(entity) : entity;
}

Type recordType(Symbol& symbol) {
  Environment& home = *symbol.owner;
  Project& project = home.project();
  const Name name = home.qualify(symbol.name());
  symbol.type = Type({.kind = TypeKind::Record, .name = name});  // What a component that points back sees.
  RecordLayout layout{.symbol = &symbol};
  int64_t size = 0;
  if (!symbol.derived->parent.empty()) {
    const Type parent = resolveType(home, {.base = BaseType::Derived, .name = symbol.derived->parent});
    layout.parent = layoutOf(project, parent);
    if (layout.parent) layout.components = layout.parent->components;
    size = layout.parent ? parent->size : nominalBytes;
    layout.alignment = alignmentOf(project, parent);
  }
  for (const Declaration& declaration : symbol.derived->components) {
    // Leaving targets out keeps a layout from depending on which of two types that point at each other came first.
    const bool isPointer = declaration.attributes & (Pointer | Allocatable);
    const Type type = isPointer ? untypedPointer() : fieldType(home, declaration);
    const int64_t alignment = alignmentOf(project, type);
    layout.alignment = std::max(layout.alignment, alignment);
    layout.components.push_back({&declaration, &home, type, alignedUp(size, alignment)});
    size = layout.components.back().offset + (type->size > 0 || elementCount(type) == 0 ? type->size : nominalBytes);
  }
  size = alignedUp(size, layout.alignment);
  project.records.insert_or_assign(name, std::move(layout));
  return Type({.kind = TypeKind::Record, .size = std::max<int64_t>(size, 1), .name = name});
}

Type namedType(Environment& environment, Name name) {
  Symbol* symbol = environment.find(name);
  // A generic may have the name of a type from further out.
  while (symbol && !symbol->isTypeName && symbol->owner && symbol->owner->host()) {
    symbol = symbol->owner->host()->find(name);
  }
  if (!symbol || symbol->isUnresolved) symbol = environment.project().supplied(Name("mpi_f08"), name);
  return symbol && symbol->isTypeName ? typeOf(*symbol) : Type();
}

/// A named constant takes an assumed length or shape from its value.
Type completedByValue(Symbol& symbol, Type type) {
  const bool lacksLength = type->kind == TypeKind::Character && type->size == 0;
  const bool lacksShape = type->rank == 1 && type->bounds.empty();
  if (!symbol.has(Parameter) || !(lacksLength || lacksShape)) return type;
  const Type given = lower(*symbol.owner, symbol.declaration.initialiser).type;
  if (lacksLength) return given->kind == TypeKind::Character ? given : type;
  return given->bounds.size() == 1 ? arrayOf(type->element, given->bounds) : type;
}

Type declaredType(Symbol& symbol) {
  if (symbol.derived) return recordType(symbol);
  Environment* home = symbol.owner;
  const TypeSpec* spec = &symbol.declaration.type;
  if (spec->base == BaseType::None) spec = symbol.owner->implicitType(symbol.name(), &home);
  const Type element = spec ? resolveType(*home, *spec) : Type();
  return completedByValue(symbol, shaped(*symbol.owner, element, symbol.declaration, symbol.isDummy));
}

}  // namespace

Type integerType(int64_t kind) { return typeOfKind(TypeKind::Signed, kind); }
Type characterType(int64_t length) { return ir::scalarType(TypeKind::Character, length); }
Type untypedPointer() { return ir::pointerTo(ir::scalarType(TypeKind::Void, 0)); }
Type procedurePointer() { return ir::pointerTo(ir::scalarType(TypeKind::Function, 0)); }

Type typeOfKind(TypeKind base, int64_t kind) {
  const bool isFloating = base == TypeKind::Real || base == TypeKind::Complex;
  const bool exists = kind == 4 || kind == 8 || kind == 16 || (isFloating ? kind == 10 : kind == 1 || kind == 2);
  if (!exists) return {};
  const char* word = base == TypeKind::Signed ? "integer("
                     : base == TypeKind::Real ? "real("
                     : base == TypeKind::Bool ? "logical("
                                              : "complex(";
  const int64_t size = (kind == 10 ? 16 : kind) * (base == TypeKind::Complex ? 2 : 1);
  return ir::scalarType(base, size, word + std::to_string(kind) + ')');
}

Type defaultType(const Environment& environment, TypeKind base) {
  const bool isFloating = base == TypeKind::Real || base == TypeKind::Complex;
  return typeOfKind(base, isFloating ? environment.file().kinds.real : environment.file().kinds.integer);
}

Type writtenType(const Environment& environment, TypeKind base, int64_t kind) {
  const Kinds& kinds = environment.file().kinds;
  if (base == TypeKind::Real || base == TypeKind::Complex)
    return typeOfKind(base, kind == 4 ? kinds.real4 : kind == 8 ? kinds.real8 : kind);
  return typeOfKind(base, base == TypeKind::Signed && kind == 4 ? kinds.integer4 : kind);
}

Type doubleType(const Environment& environment, TypeKind base) {
  return typeOfKind(base, environment.file().kinds.doublePrecision);
}

std::optional<int64_t> kindOf(Type type) {
  type = ir::innermostElement(type);
  switch (type->kind) {
    case TypeKind::Character: return 1;
    case TypeKind::Signed:
    case TypeKind::Bool:
    case TypeKind::Real: return type->size;
    case TypeKind::Complex: return type->size / 2;
    default: return {};
  }
}

Type arrayOf(Type element, size_t rank) {
  return rank == 0 ? element : Type({.kind = TypeKind::Array, .element = element, .rank = static_cast<uint8_t>(rank)});
}

Type arrayOf(Type element, std::vector<ir::Bound> bounds) {
  int64_t count = 1;
  for (const ir::Bound& bound : bounds) {
    if (__builtin_mul_overflow(count, bound.extent, &count) || count > maxBytes / std::max<int64_t>(element->size, 1)) {
      return arrayOf(element, bounds.size());
    }
  }
  const auto rank = static_cast<uint8_t>(bounds.size());
  return Type({.kind = TypeKind::Array,
               .size = count * element->size,
               .element = element,
               .rank = rank,
               .bounds = std::move(bounds)});
}

std::optional<int64_t> elementCount(Type type) {
  if (type->bounds.size() != type->rank) return {};
  int64_t count = 1;
  for (const ir::Bound& bound : type->bounds) count *= bound.extent;
  return count;
}

Type promoted(Type left, Type right) {
  if (left == right) return left;
  if (!kindOf(left) || !kindOf(right)) return {};
  const auto isFloating = [](Type type) { return type->kind == TypeKind::Real || type->kind == TypeKind::Complex; };
  if (isFloating(left) != isFloating(right)) return isFloating(left) ? left : right;
  if (left->kind == right->kind || !isFloating(left)) return left->size >= right->size ? left : right;
  return typeOfKind(TypeKind::Complex, std::max(*kindOf(left), *kindOf(right)));
}

Type resolveType(Environment& environment, const TypeSpec& spec) {
  const auto withKind = [&](TypeKind base) {
    if (isAbsent(spec.kind)) return defaultType(environment, base);
    return writtenType(environment, base, constantIn(environment, spec.kind).value_or(0));
  };
  switch (spec.base) {
    case BaseType::Integer: return withKind(TypeKind::Signed);
    case BaseType::Real: return withKind(TypeKind::Real);
    case BaseType::Complex: return withKind(TypeKind::Complex);
    case BaseType::Logical: return withKind(TypeKind::Bool);
    case BaseType::Double: return doubleType(environment, TypeKind::Real);
    case BaseType::DoubleComplex: return doubleType(environment, TypeKind::Complex);
    case BaseType::Character: {
      const int64_t length = isAbsent(spec.length) ? 1 : constantIn(environment, spec.length).value_or(0);
      return characterType(length < 0 || length > maxBytes ? 0 : length);
    }
    case BaseType::Derived: return namedType(environment, spec.name);
    case BaseType::None:
    case BaseType::Any: break;
  }
  return {};
}

Type typeOf(Symbol& symbol) {
  if (symbol.type) return *symbol.type;
  symbol.type = Type();  // Ends a declaration that depends on itself.
  if (!symbol.owner) return {};
  auto substitutions = std::exchange(symbol.owner->substitutions, {});
  symbol.type = declaredType(symbol);
  symbol.owner->substitutions = std::move(substitutions);
  return *symbol.type;
}

Type storedType(Symbol& symbol) {
  if (symbol.isProcedure()) return procedurePointer();
  return symbol.has(Pointer | Allocatable) ? ir::pointerTo(typeOf(symbol)) : typeOf(symbol);
}

const RecordLayout* layoutOf(Project& project, Type type) {
  const auto found = type->kind == TypeKind::Record ? project.records.find(type->name) : project.records.end();
  return found == project.records.end() ? nullptr : &found->second;
}

Type componentType(const Component& component) {
  const bool isPointer = component.declaration->attributes & (Pointer | Allocatable);
  return isPointer ? fieldType(*component.home, *component.declaration) : component.type;
}

}  // namespace mpils::fortran
