#include "analysis/frontend/fortran/kinds.h"

#include <algorithm>
#include <charconv>

#include "analysis/ir/walk.h"

namespace mpils::fortran {
namespace {

struct Widening {
  std::string_view datatype;
  ir::TypeKind element;
  int64_t bytes;
  std::string_view wider;  ///< Empty if MPI has none, which leaves it unknown.
};

constexpr Widening widenings[] = {{"MPI_INTEGER", ir::TypeKind::Signed, 8, "MPI_INTEGER8"},
                                  {"MPI_2INTEGER", ir::TypeKind::Signed, 8, ""},
                                  {"MPI_LOGICAL", ir::TypeKind::Bool, 8, "MPI_LOGICAL8"},
                                  {"MPI_REAL", ir::TypeKind::Real, 8, "MPI_DOUBLE_PRECISION"},
                                  {"MPI_2REAL", ir::TypeKind::Real, 8, "MPI_2DOUBLE_PRECISION"},
                                  {"MPI_COMPLEX", ir::TypeKind::Complex, 16, "MPI_DOUBLE_COMPLEX"}};

}  // namespace

Kinds kindsFor(const frontend::ParseRequest& request) {
  Kinds kinds{.buildMayPromoteReals = request.buildMayPromoteReals && !request.flagsAreComplete};
  for (const std::string& flag : request.flags) {
    const auto read = [&](std::string_view prefix, uint8_t& kind) {
      if (flag.starts_with(prefix)) std::from_chars(flag.data() + prefix.size(), flag.data() + flag.size(), kind);
      return flag.starts_with(prefix);
    };
    kinds.isRealGiven |= read("-fdefault-real-", kinds.real) || read("-freal-4-real-", kinds.real4);
    read("-freal-8-real-", kinds.real8);
    read("-fdefault-double-", kinds.doublePrecision);
    read("-fdefault-integer-", kinds.integer);
    read("-finteger-4-integer-", kinds.integer4);
  }
  if (kinds.real == 4) kinds.real = kinds.real4;
  if (kinds.doublePrecision == 8) kinds.doublePrecision = kinds.real8;
  if (kinds.integer == 4) kinds.integer = kinds.integer4;
  return kinds;
}

ir::Expr withOpenSize(ir::Expr constant, const Kinds& kinds) {
  if (kinds.integer != 8 || constant.kind != ir::ExprKind::MpiConstant) return constant;
  const auto* row = std::ranges::find(widenings, ir::constantOf(constant)->name, &Widening::datatype);
  if (row == std::end(widenings)) return constant;
  const bool isFloating = row->element == ir::TypeKind::Real || row->element == ir::TypeKind::Complex;
  if (isFloating && kinds.real != 8) return constant;
  return {.span = constant.span, .type = constant.type, .name = Name(row->datatype)};
}

void settleDatatypes(ir::Expr& mpiCall) {
  const mpi::Routine& routine = *ir::routineOf(mpiCall);
  std::vector<ir::Type> elements;
  for (const mpi::Role role : {mpi::Role::Buffer, mpi::Role::SendBuffer, mpi::Role::RecvBuffer}) {
    const ir::Expr* buffer = ir::argumentOf(mpiCall, role);
    if (buffer && buffer->kind == ir::ExprKind::AddressOf)
      elements.push_back(ir::innermostElement(buffer->operands.front().type));
  }
  for (ir::Expr& operand : std::span(mpiCall.operands).first(routine.parameters.size())) {
    const auto* row = std::ranges::find(widenings, operand.name.str(), &Widening::datatype);
    if (operand.kind != ir::ExprKind::Unknown || row == std::end(widenings)) continue;
    const auto isNarrow = [&](ir::Type element) { return element->kind == row->element && element->size < row->bytes; };
    const mpi::Constant* datatype =
        mpi::findConstant(std::ranges::any_of(elements, isNarrow) ? row->datatype : row->wider);
    if (datatype)
      operand = {
          .kind = ir::ExprKind::MpiConstant, .span = operand.span, .type = operand.type, .integer = datatype->id};
  }
}

}  // namespace mpils::fortran
