// Types and the layout of records.
#include <clang/AST/CXXInheritance.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/ADT/StringSwitch.h>

#include "analysis/frontend/c/mpi_header.h"
#include "analysis/frontend/c/unit_lowering.h"

namespace mpils::frontend {

using namespace clang;

namespace {

constexpr int64_t vectorBytes = 24;

ir::Type arrayOf(ir::Type element, int64_t count) {
  return ir::Type({.kind = ir::TypeKind::Array, .size = element->size * count, .element = element});
}

const TemplateArgument* templateArgument(const CXXRecordDecl* record, unsigned index, TemplateArgument::ArgKind kind) {
  const auto* instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(record);
  if (!instance || index >= instance->getTemplateArgs().size()) return nullptr;
  const TemplateArgument& argument = instance->getTemplateArgs()[index];
  return argument.getKind() == kind ? &argument : nullptr;
}

bool hasDefaultDeleter(const CXXRecordDecl& pointer) {
  const TemplateArgument* deleter = templateArgument(&pointer, 1, TemplateArgument::Type);
  const CXXRecordDecl* record = deleter ? deleter->getAsType()->getAsCXXRecordDecl() : nullptr;
  return record && identifierOf(*record) == "default_delete";
}

}  // namespace

ir::Type UnitLowering::lower(QualType type) {
  if (type.isNull()) return {};
  if (const auto found = types_.find(type.getTypePtr()); found != types_.end()) return found->second;
  const ir::Type lowered = lowerUncached(type);
  return types_[type.getTypePtr()] = lowered;
}

ir::Type UnitLowering::lowerUncached(QualType type) {
  for (const auto* alias = type->getAs<TypedefType>(); alias; alias = alias->desugar()->getAs<TypedefType>()) {
    if (const auto special = mpiTypeNamed(identifierOf(*alias->getDecl()))) return *special;
  }
  if (const RecordDecl* object = type->isPointerType() ? type->getPointeeType()->getAsRecordDecl() : nullptr) {
    if (const auto handle = handlePointingTo(identifierOf(*object))) return *handle;
  }
  if (type->isPointerType() || type->isReferenceType()) return ir::pointerTo(lower(type->getPointeeType()));
  if (type->isMemberFunctionPointerType()) {
    return ir::Type({.kind = ir::TypeKind::Pointer, .size = 16, .element = lower(type->getPointeeType())});
  }
  if (type->isNullPtrType()) return ir::pointerTo(voidType);
  if (type->isFunctionType()) return ir::scalarType(ir::TypeKind::Function, 0);
  if (const ArrayType* array = context.getAsArrayType(type)) {
    const auto* constant = dyn_cast<ConstantArrayType>(array);
    return arrayOf(lower(array->getElementType()), constant ? constant->getSExtSize() : 0);
  }
  if (type->isDependentType() || type->isUndeducedType() || type->isPlaceholderType()) return {};
  if (const RecordDecl* record = type->getAsRecordDecl()) return lowerRecordType(type, *record);
  return lowerScalar(type.getCanonicalType().getUnqualifiedType());
}

ir::Type UnitLowering::lowerScalar(QualType type) {
  using enum ir::TypeKind;
  if (type->isVoidType()) return voidType;
  if (const EnumDecl* enumeration = type->getAsEnumDecl()) {
    const QualType underlying = enumeration->getIntegerType();
    return ir::scalarType(Signed, underlying.isNull() ? 4 : lower(underlying)->size, "enum");
  }
  if (const auto* atomic = type->getAs<AtomicType>()) return lower(atomic->getValueType());
  if (type->isBitIntType() || !type->isArithmeticType()) return {};
  const ir::TypeKind kind = type->isBooleanType()           ? Bool
                            : type->isCharType()            ? Character
                            : type->isAnyComplexType()      ? Complex
                            : type->isRealFloatingType()    ? Real
                            : type->isUnsignedIntegerType() ? Unsigned
                                                            : Signed;
  return ir::scalarType(kind, context.getTypeSizeInChars(type).getQuantity(), spell(type));
}

ir::Type UnitLowering::lowerRecordType(QualType type, const RecordDecl& record) {
  if (const auto special = mpiTypeNamed(identifierOf(record))) return *special;
  const int64_t size = hasLayout(record) ? context.getTypeSizeInChars(type).getQuantity() : 0;
  switch (classify(type)) {
    case LibraryClass::Vector:
      return ir::Type({.kind = ir::TypeKind::Vector, .size = vectorBytes, .element = lower(elementOf(type))});
    case LibraryClass::String:
      return ir::Type({.kind = ir::TypeKind::Vector,
                       .size = vectorBytes,
                       .name = Name("string"),
                       .element = lower(elementOf(type))});
    case LibraryClass::Array: {
      const TemplateArgument* count = templateArgument(type->getAsCXXRecordDecl(), 1, TemplateArgument::Integral);
      return arrayOf(lower(elementOf(type)), count ? count->getAsIntegral().getExtValue() : 0);
    }
    case LibraryClass::UniquePointer:
    case LibraryClass::SharedPointer: {
      const ir::Type target = lower(elementOf(type));
      return ir::pointerTo(elementOf(type)->isIncompleteArrayType() ? target->element : target);
    }
    case LibraryClass::Iterator: return lower(elementOf(type));
    case LibraryClass::Complex:
      return ir::scalarType(ir::TypeKind::Complex, 2 * lower(elementOf(type))->size, spell(type.getUnqualifiedType()));
    case LibraryClass::None:
    case LibraryClass::Pair:
      // The C library's private structures, such as FILE's, are of no use.
      if (hasLayout(record) && !identifierOf(record).starts_with("_IO_")) enqueue(*record.getDefinition());
      break;
    default: break;
  }
  return ir::Type({.kind = ir::TypeKind::Record, .size = size, .name = linkName(record)});
}

LibraryClass UnitLowering::classify(QualType type) {
  const CXXRecordDecl* record = isCxx && !type.isNull() ? type->getAsCXXRecordDecl() : nullptr;
  if (!record) return LibraryClass::None;
  const auto [entry, isNew] = classes_.try_emplace(record);
  if (isNew) entry->second = classifyUncached(*record);
  return entry->second;
}

LibraryClass UnitLowering::classifyUncached(const CXXRecordDecl& record) {
  using enum LibraryClass;
  if (originOf(record) != Origin::Toolchain) return None;
  if (record.getDeclContext()->getRedeclContext()->isTranslationUnit()) return None;
  const StringRef name = identifierOf(record);
  const TemplateArgument* first = templateArgument(&record, 0, TemplateArgument::Type);
  if (!first) return Other;
  if (name == "vector" && first->getAsType()->isBooleanType()) return Other;
  if (name == "unique_ptr" && !hasDefaultDeleter(record)) return Other;
  return llvm::StringSwitch<LibraryClass>(name)
      .Cases({"vector", "initializer_list"}, Vector)
      .Case("basic_string", String)
      .Case("array", Array)
      .Case("unique_ptr", UniquePointer)
      .Cases({"shared_ptr", "__shared_ptr", "__shared_ptr_access"}, SharedPointer)
      .Case("__normal_iterator", Iterator)
      .Case("pair", Pair)
      .Case("complex", Complex)
      .Cases({"basic_ostream", "basic_istream", "basic_iostream", "basic_ofstream", "basic_ifstream", "basic_fstream"},
             Stream)
      .Default(Other);
}

QualType UnitLowering::elementOf(QualType type) const {
  const TemplateArgument* argument = templateArgument(type->getAsCXXRecordDecl(), 0, TemplateArgument::Type);
  if (!argument) return context.DependentTy;
  const auto* written = type->getAs<TemplateSpecializationType>();
  if (written && !written->template_arguments().empty()) {
    const TemplateArgument& first = written->template_arguments().front();
    if (first.getKind() == TemplateArgument::Type && context.hasSameType(first.getAsType(), argument->getAsType())) {
      return first.getAsType();
    }
  }
  return argument->getAsType();
}

int64_t UnitLowering::offsetOf(const FieldDecl& field) const {
  if (!hasLayout(*field.getParent())) return 0;
  return context.getASTRecordLayout(field.getParent()).getFieldOffset(field.getFieldIndex()) / 8;
}

int64_t UnitLowering::offsetOfBase(const CXXRecordDecl& derived, const CXXBaseSpecifier& base) const {
  const CXXRecordDecl* record = base.getType()->getAsCXXRecordDecl();
  if (!record || !hasLayout(derived)) return 0;
  const ASTRecordLayout& layout = context.getASTRecordLayout(&derived);
  return (base.isVirtual() ? layout.getVBaseClassOffset(record) : layout.getBaseClassOffset(record)).getQuantity();
}

std::vector<std::pair<const CXXMethodDecl*, const CXXMethodDecl*>> UnitLowering::overridersOf(
    const CXXRecordDecl& record) const {
  std::vector<std::pair<const CXXMethodDecl*, const CXXMethodDecl*>> pairs;
  if (!hasLayout(record) || !record.isPolymorphic()) return pairs;
  CXXFinalOverriderMap overriders;
  record.getFinalOverriders(overriders);
  for (const auto& [method, bySubobject] : overriders) {
    if (bySubobject.size() != 1 || bySubobject.begin()->second.empty()) continue;
    const CXXMethodDecl* overrider = bySubobject.begin()->second.front().Method;
    if (!overrider->isPureVirtual()) pairs.emplace_back(method, overrider);
  }
  return pairs;
}

void UnitLowering::lowerRecord(const RecordDecl& record) {
  ir::Record lowered{.name = linkName(record)};
  if (!result.recordNames.insert(lowered.name).second) return;
  const auto* cxx = dyn_cast<CXXRecordDecl>(&record);
  // A pair's empty base would take the first value of its List.
  if (cxx && classify(context.getCanonicalTagType(cxx)) != LibraryClass::Pair) {
    for (const CXXBaseSpecifier& base : cxx->bases()) {
      lowered.fields.push_back({.type = lower(base.getType()), .offset = offsetOfBase(*cxx, base)});
    }
    for (const auto& [method, overrider] : overridersOf(*cxx)) {
      lowered.overriders.push_back({linkName(*method), linkName(*overrider)});
    }
  }
  for (const FieldDecl* field : record.fields()) {
    if (field->isUnnamedBitField()) continue;
    const std::string name = field->getIdentifier() ? field->getName().str() : "#" + std::to_string(offsetOf(*field));
    const ir::Type type = field->isBitField() ? ir::Type() : lower(field->getType());
    lowered.fields.push_back({.name = Name(name), .type = type, .offset = offsetOf(*field)});
  }
  result.unit.records.push_back(std::move(lowered));
}

}  // namespace mpils::frontend
