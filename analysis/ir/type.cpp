#include "analysis/ir/type.h"

#include <mutex>
#include <unordered_set>

#include "analysis/base/hash.h"

namespace mpils::ir {
namespace {

struct Entry : TypeInfo {
  uint64_t hash = 0;
};

uint64_t hashOf(const TypeInfo& info) {
  uint64_t hash = mix(uint64_t(info.kind), info.size, info.name.stableHash(), info.element.stableHash(),
                      uint64_t(info.handle), info.rank);
  for (const Bound& bound : info.bounds) hash = mix(hash, bound.lower, bound.extent);
  return hash;
}

struct EntryHash {
  size_t operator()(const Entry& entry) const { return entry.hash; }
};

}  // namespace

Type::Type(const TypeInfo& info) {
  if (info == unknownTypeInfo) return;
  static std::mutex mutex;
  // Never destroyed: other threads may hold types while the process exits.
  static auto& pool = *new std::unordered_set<Entry, EntryHash, std::equal_to<TypeInfo>>;
  const std::scoped_lock lock(mutex);
  info_ = &*pool.insert({info, hashOf(info)}).first;
}

uint64_t Type::stableHash() const { return info_ ? static_cast<const Entry*>(info_)->hash : 0; }

Type scalarType(TypeKind kind, int64_t size, std::string_view spelling) {
  return Type({.kind = kind, .size = size, .name = Name(spelling)});
}

Type pointerTo(Type element) { return Type({.kind = TypeKind::Pointer, .size = 8, .element = element}); }

Type handleType(mpi::HandleKind handle) { return Type({.kind = TypeKind::Handle, .size = 4, .handle = handle}); }

Type innermostElement(Type type) {
  while (type->kind == TypeKind::Array) type = type->element;
  return type;
}

std::string describe(Type type) {
  if (!type->name.empty()) return type->name.str();
  const std::string bytes = std::to_string(type->size) + "-byte ";
  switch (type->kind) {
    case TypeKind::Void: return "void";
    case TypeKind::Bool: return "logical";
    case TypeKind::Character: return "character";
    case TypeKind::Signed: return bytes + "integer";
    case TypeKind::Unsigned: return bytes + "unsigned integer";
    case TypeKind::Real: return bytes + "real";
    case TypeKind::Complex: return bytes + "complex";
    case TypeKind::Handle: return "MPI handle";
    case TypeKind::Status: return "MPI_Status";
    case TypeKind::Pointer: return "pointer to " + describe(type->element);
    case TypeKind::Array: return "array of " + describe(type->element);
    case TypeKind::Vector: return "vector of " + describe(type->element);
    case TypeKind::Record: return "structure";
    case TypeKind::Function: return "function";
    case TypeKind::Unknown: break;
  }
  return "unknown type";
}

}  // namespace mpils::ir
