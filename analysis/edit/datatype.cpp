#include "analysis/edit/datatype.h"

namespace mpils::edit {
namespace {

using enum ir::TypeKind;

struct Row {
  ir::TypeKind kind;
  int64_t size;
  std::string_view inC, inFortran;
};

constexpr Row rows[] = {
    {Bool, 1, "MPI_C_BOOL", ""},
    {Bool, 4, "", "MPI_LOGICAL"},
    {Signed, 1, "MPI_SIGNED_CHAR", "MPI_INTEGER1"},
    {Signed, 2, "MPI_SHORT", "MPI_INTEGER2"},
    {Signed, 4, "MPI_INT", "MPI_INTEGER"},
    {Signed, 8, "MPI_LONG", "MPI_INTEGER8"},
    {Unsigned, 1, "MPI_UNSIGNED_CHAR", ""},
    {Unsigned, 2, "MPI_UNSIGNED_SHORT", ""},
    {Unsigned, 4, "MPI_UNSIGNED", ""},
    {Unsigned, 8, "MPI_UNSIGNED_LONG", ""},
    {Real, 4, "MPI_FLOAT", "MPI_REAL"},
    {Real, 8, "MPI_DOUBLE", "MPI_DOUBLE_PRECISION"},
    {Real, 16, "MPI_LONG_DOUBLE", "MPI_REAL16"},
    {Complex, 8, "MPI_C_FLOAT_COMPLEX", "MPI_COMPLEX"},
    {Complex, 16, "MPI_C_DOUBLE_COMPLEX", "MPI_DOUBLE_COMPLEX"},
};

/// C types that their kind and size don't tell from another.
constexpr std::pair<std::string_view, std::string_view> bySpelling[] = {
    {"long long", "MPI_LONG_LONG"},
    {"unsigned long long", "MPI_UNSIGNED_LONG_LONG"},
    {"signed char", "MPI_SIGNED_CHAR"},
    {"unsigned char", "MPI_UNSIGNED_CHAR"},
};

}  // namespace

ir::Type bufferElement(ir::Type type) {
  while (type->kind == Pointer || type->kind == Array || type->kind == Vector) type = type->element;
  return type;
}

const mpi::Constant* predefinedDatatypeFor(ir::Type buffer, Language language) {
  const ir::Type element = bufferElement(buffer);
  for (const auto& [spelling, name] : bySpelling) {
    if (element->name == spelling) return mpi::findConstant(name);
  }
  if (element->kind == Character) return mpi::findConstant(isFortran(language) ? "MPI_CHARACTER" : "MPI_CHAR");
  if (element->kind == Bool && language == Language::Cxx) return mpi::findConstant("MPI_CXX_BOOL");
  for (const Row& row : rows) {
    if (row.kind == element->kind && row.size == element->size)
      return mpi::findConstant(isFortran(language) ? row.inFortran : row.inC);
  }
  return nullptr;
}

}  // namespace mpils::edit
