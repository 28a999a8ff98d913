#include <algorithm>

#include "analysis/edit/datatype.h"
#include "analysis/ir/buffers.h"
#include "analysis/rules/argument/wrapper_types.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using ir::TypeKind;
using mpi::ElementClass;

/// A buffer and a datatype that are handed over together, to MPI or to a wrapper.
struct Pairing {
  ir::Site call;
  ir::Site datatype;
  const ir::Expr* address = nullptr;
  const ir::Expr* count = nullptr;
  ir::Type element;
  const mpi::Constant* constant = nullptr;
};

/// What the address points to. A cast to a typed pointer is the author's word on it; one to bytes says nothing.
ir::Type elementOf(const ir::Expr& address) {
  const ir::Expr* place = address.kind == ir::ExprKind::AddressOf ? &address.operands.front() : nullptr;
  const bool isPointer = address.type->kind == TypeKind::Pointer;
  const ir::Type element = ir::innermostElement(place ? place->type : isPointer ? address.type->element : ir::Type());
  const bool isRaw = element->kind == TypeKind::Void || element->kind == TypeKind::Character;
  return isRaw && address.kind == ir::ExprKind::Cast ? elementOf(address.operands.front()) : element;
}

bool isWholeNumber(ElementClass type) {
  return type == ElementClass::Signed || type == ElementClass::Unsigned || type == ElementClass::Logical;
}

bool fitsButForSign(const Pairing& pairing) {
  const mpi::Constant& datatype = *pairing.constant;
  const ElementClass type = datatype.elementClass;
  const int64_t size = pairing.element->size;
  if (size == 0 || datatype.bytes == 0 || type == ElementClass::Byte || type == ElementClass::Packed ||
      type == ElementClass::Pair || type == ElementClass::Marker)
    return true;
  // C programs move any object as characters, with a count in bytes.
  const auto count = pairing.count ? literalOf(*pairing.count) : std::nullopt;
  const bool movesBytes = datatype.bytes == 1 && (!count || *count % size == 0);
  switch (pairing.element->kind) {
    case TypeKind::Bool:
    case TypeKind::Signed:
    case TypeKind::Unsigned:
      return movesBytes || size == 1
                 ? movesBytes || pairing.element->kind != TypeKind::Bool
                 : (isWholeNumber(type) || type == ElementClass::Character) && datatype.bytes == size;
    case TypeKind::Real:
      return movesBytes || (type == ElementClass::Real && datatype.bytes == size) ||
             (type == ElementClass::Complex && datatype.bytes == 2 * size);
    case TypeKind::Complex:
      return movesBytes || (type == ElementClass::Complex && datatype.bytes == size) ||
             (type == ElementClass::Real && 2 * datatype.bytes == size);
    default: return true;
  }
}

/// The standard forbids it, though the bits arrive intact. An enumeration's sign is the compiler's choice.
bool differsInSign(const Pairing& pairing) {
  const ir::Type element = pairing.element;
  const ElementClass opposite = element->kind == TypeKind::Signed ? ElementClass::Unsigned : ElementClass::Signed;
  return (element->kind == TypeKind::Signed || element->kind == TypeKind::Unsigned) && element->size > 1 &&
         element->name != "enum" && pairing.constant->elementClass == opposite &&
         pairing.constant->bytes == element->size && !isFortran(pairing.call.function->language);
}

bool fits(const Pairing& pairing) { return fitsButForSign(pairing) && !differsInSign(pairing); }

bool isOverlaid(const Context& context, const ir::Function& function, const ir::Expr& address) {
  const flow::Region* region = context.facts.targetOf(function, address);
  return region && region->root->isVolatile;
}

/// Follows an untyped buffer or a datatype that are parameters into the callers, which know more.
void resolve(const Context& context, Values& values, Pairing pairing, int depth, std::vector<Pairing>& resolved) {
  const ir::Function& function = *pairing.call.function;
  const ir::Stmt* stmt = context.facts.cfg(function).stmtOf(*pairing.call.expr);
  if (!stmt) return;
  if (pairing.address) pairing.element = elementOf(*pairing.address);
  const auto typeParameter = pairing.constant ? std::nullopt : parameterOf(function, *pairing.datatype.expr);
  if (!pairing.constant && !typeParameter) pairing.constant = values.constantOf(function, *pairing.datatype.expr);
  const bool isUntyped = pairing.element->kind == TypeKind::Void;
  if (pairing.constant && !isUntyped) {
    const bool isSuspect = !fits(pairing);
    if (!isSuspect ||
        (values.mayRun(function, *stmt) && !(pairing.address && isOverlaid(context, function, *pairing.address))))
      resolved.push_back(pairing);
    return;
  }
  const auto bufferParameter = isUntyped && pairing.address ? parameterOf(function, *pairing.address) : std::nullopt;
  // A wrapper that branches may choose the call by a type code, and a Fortran one may pass anything through.
  constexpr int maxWrappers = 3;
  if (depth == maxWrappers || (isUntyped && !bufferParameter) || (!pairing.constant && !typeParameter) ||
      isFortran(function.language) || context.facts.cfg(function).parentOf(*stmt))
    return;
  for (const ir::Site& caller : context.facts.callersOf(function)) {
    const std::vector<ir::Expr>& arguments = caller.expr->operands;
    if (caller.expr->kind != ir::ExprKind::Call || arguments.size() != function.parameterCount) continue;
    Pairing outer = pairing;
    outer.call = caller;
    outer.count = nullptr;
    outer.address = bufferParameter ? &arguments[*bufferParameter] : nullptr;
    if (typeParameter) outer.datatype = {caller.function, &arguments[*typeParameter]};
    resolve(context, values, outer, depth + 1, resolved);
  }
}

/// Ranks other than the root may pass a mere number for a buffer that only the root uses.
bool isPlaceholder(ir::Site call, const ir::Expr& address) {
  const mpi::Parameter& parameter = ir::routineOf(*call.expr)->parameters[&address - call.expr->operands.data()];
  if (parameter.significance != mpi::Significance::RootOnly) return false;
  const ir::Expr* value = address.kind == ir::ExprKind::AddressOf ? address.operands.data() : nullptr;
  return value && !ir::isPlace(*value);
}

void check(const Context& context, std::vector<Detection>& found) {
  Values values(context.facts);
  std::vector<Pairing> pairings;
  for (const ir::Site& call : context.facts.mpiCalls()) {
    for (const ir::BufferArgument& buffer : ir::buffersOf(*call.expr)) {
      if (!buffer.type || (buffer.count && literalOf(*buffer.count) == 0) || isPlaceholder(call, *buffer.address))
        continue;
      resolve(context, values, {call, {call.function, buffer.type}, buffer.address, buffer.count}, 0, pairings);
    }
  }
  for (const Pairing& pairing : pairings) {
    if (fits(pairing) || (!found.empty() && found.back().site == pairing.call)) continue;
    const ir::Function& function = *pairing.call.function;
    const std::string buffer =
        pairing.address ? "`" + nameOf(context.program, function, *pairing.address) + "`" : "the buffer";
    std::string message = std::string(pairing.constant->name) + " doesn't describe " + buffer +
                          ", whose elements are " + ir::describe(pairing.element);
    if (const mpi::Constant* right = edit::predefinedDatatypeFor(pairing.element, function.language))
      message += ": that is " + std::string(right->name);
    Detection& detection =
        report(found, pairing.call, differsInSign(pairing) ? Severity::Warning : Severity::Error, message);
    if (pairing.address) detection.partners = {pairing.datatype, {&function, pairing.address}};
  }
  checkWrapperArguments(context, found);
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  if (detection.partners.size() != 2) return fixes;
  const ir::Site datatype = detection.partners[0];
  // A wrapper's own datatype serves its other callers too.
  if (datatype.function != detection.site.function) return fixes;
  const ir::Type element = elementOf(*detection.partners[1].expr);
  for (const ir::BufferArgument& other : ir::buffersOf(*detection.site.expr)) {
    if (other.type == datatype.expr && elementOf(*other.address) != element) return fixes;
  }
  edit::Editor editor(context.program, *datatype.function);
  const std::string right = editor.datatypeFor(element);
  editor.replaceExpr(*datatype.expr, right);
  offer(fixes, editor, "Use " + right, false);
  return fixes;
}

const Registration registration{Rule{
    .id = RuleId::BufferTypeMismatch,
    .family = Family::Argument,
    .what = "The datatype doesn't describe the declared type or kind of the buffer's elements.",
    .why = "MPI moves and reduces as many bytes as the datatype says, so values arrive cut short or garbled.",
    .example = "long n;\nMPI_Bcast(&n, 1, MPI_INT, 0, comm);",
    .remedy = "Use the datatype of the buffer. The fix is not safe, because the call on the other side has to agree.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
