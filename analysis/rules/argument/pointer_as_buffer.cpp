#include "analysis/edit/datatype.h"
#include "analysis/ir/buffers.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/values.h"

namespace mpils::rules {
namespace {

using ir::TypeKind;

/// The pointer or vector that lies at the address, or the unknown type.
ir::Type pointerAt(const ir::Expr& address) {
  const ir::Expr& bare = ir::withoutCasts(address);
  const ir::Expr* place = ir::placeAt(bare);
  const bool isPointer = bare.type->kind == TypeKind::Pointer;
  const ir::Type target = ir::innermostElement(place ? place->type : isPointer ? bare.type->element : ir::Type());
  return target->kind == TypeKind::Pointer || target->kind == TypeKind::Vector ? target : ir::Type();
}

/// The pointer in `&pointer`, or null if the address is that of an array of pointers.
const ir::Expr* addressedPointer(const ir::Expr& address) {
  const ir::Expr* place = ir::placeAt(address);
  return place && place->type->kind != TypeKind::Array && !ir::withoutCasts(address).isImplicit ? place : nullptr;
}

/// Some programs do send addresses, as bytes or as integers that are wide enough.
bool sendsAddresses(const ir::BufferArgument& buffer, const mpi::Constant& datatype, ir::Type pointer) {
  if (pointer->kind == TypeKind::Vector) return false;
  constexpr int64_t pointerBytes = 8;
  const ir::Type data = edit::bufferElement(pointer);
  const auto count = buffer.count ? literalOf(*buffer.count) : std::nullopt;
  if (datatype.bytes == 1) {
    const ir::Expr* place = addressedPointer(*buffer.address);
    const bool isLonePointer = place && place->kind != ir::ExprKind::Index;
    return count == pointerBytes || (!isLonePointer && data->kind != TypeKind::Character);
  }
  const bool isWide = datatype.bytes == pointerBytes && (datatype.elementClass == mpi::ElementClass::Signed ||
                                                         datatype.elementClass == mpi::ElementClass::Unsigned);
  return isWide && (count == 1 || !ir::isInteger(data) || data->size != pointerBytes);
}

void check(const Context& context, std::vector<Detection>& found) {
  Values values(context.facts);
  for (const ir::Site& call : context.facts.mpiCalls()) {
    if (isFortran(call.function->language)) continue;
    std::vector<ir::Site> culprits;
    for (const ir::BufferArgument& buffer : ir::buffersOf(*call.expr)) {
      const ir::Type pointer = pointerAt(*buffer.address);
      if (pointer == ir::Type() || !buffer.type || (buffer.count && literalOf(*buffer.count) == 0)) continue;
      const mpi::Constant* datatype = values.constantOf(*call.function, *buffer.type);
      if (datatype && datatype->bytes > 0 && !sendsAddresses(buffer, *datatype, pointer))
        culprits.push_back({call.function, buffer.address});
    }
    if (culprits.empty()) continue;
    const ir::Expr& address = *culprits.front().expr;
    const std::string name = "`" + nameOf(context.program, *call.function, address) + "`";
    const ir::Expr* pointer = addressedPointer(address);
    const std::string fault = !pointer ? "the row pointers of " + name + ", not the elements of its rows"
                              : pointer->type->kind == TypeKind::Vector
                                  ? "the address of the object " + name + ", not of its elements"
                                  : "the address of the pointer " + name + ", not of the data that it points to";
    report(found, call, Severity::Error, routineName(*call.expr) + " is given " + fault).partners = culprits;
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  edit::Editor editor(context.program, *detection.site.function);
  std::string replacement;
  for (const ir::Site& culprit : detection.partners) {
    const ir::Expr* pointer = addressedPointer(*culprit.expr);
    // Whether the rows of a matrix lie one after another is not in its type.
    if (!pointer || pointer->type->element->kind == TypeKind::Pointer ||
        pointer->type->element->kind == TypeKind::Vector)
      return fixes;
    replacement = editor.addressOf(*pointer);
    editor.replaceExpr(ir::withoutCasts(*culprit.expr), replacement);
  }
  offer(fixes, editor, "Pass `" + replacement + "`", false);
  return fixes;
}

const Registration registration{Rule{
    .id = RuleId::PointerAsBuffer,
    .family = Family::Argument,
    .what = "A buffer is the address of a pointer or of a std::vector, or a matrix of row pointers.",
    .why = "MPI reads or overwrites the pointer and whatever lies behind it, and not the data.",
    .example = "double *u = malloc(n * sizeof *u);\nMPI_Bcast(&u, n, MPI_DOUBLE, 0, comm);",
    .remedy = "Pass the pointer itself, or `.data()`. Allocate a matrix as one block and pass its first element.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
