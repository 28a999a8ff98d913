#include "analysis/frontend/c/mpi_header.h"

#include <array>
#include <format>
#include <regex>

#include "analysis/mpi/plans.h"

namespace mpils::frontend {
namespace {

/// By HandleKind.
constexpr std::array<std::string_view, 12> handleNames{"int",         "MPI_Comm",       "MPI_Datatype", "MPI_Op",
                                                       "MPI_Request", "MPI_Group",      "MPI_Win",      "MPI_File",
                                                       "MPI_Info",    "MPI_Errhandler", "MPI_Message",  "MPI_Session"};

/// What a pointer handle points to is called this, followed by the handle's name.
constexpr std::string_view objectPrefix = "__mpils_";

constexpr std::string_view prologue = R"(
#include <stddef.h>
#include <stdint.h>
#define MPI_INCLUDED
#define MPIAPI
typedef long MPI_Aint;
typedef long long MPI_Offset, MPI_Count;
typedef int MPI_Fint;
typedef struct MPI_Status { int MPI_SOURCE, MPI_TAG, MPI_ERROR, count_lo, count_hi_and_cancelled; } MPI_Status;
typedef MPI_Status MPI_F08_status;
typedef void *MPI_T_enum, *MPI_T_cvar_handle, *MPI_T_pvar_handle, *MPI_T_pvar_session, *MPI_T_event_instance,
    *MPI_T_event_registration;
typedef int MPI_T_cb_safety, MPI_T_source_order;
typedef void MPI_User_function(void *, void *, int *, MPI_Datatype *);
typedef void MPI_User_function_c(void *, void *, MPI_Count *, MPI_Datatype *);
#define __mpils_attribute_functions(name, handle) \
  typedef int name##_copy_attr_function(handle, int, void *, void *, void *, int *); \
  typedef int name##_delete_attr_function(handle, int, void *, void *);
__mpils_attribute_functions(MPI_Comm, MPI_Comm)
__mpils_attribute_functions(MPI_Type, MPI_Datatype)
__mpils_attribute_functions(MPI_Win, MPI_Win)
typedef MPI_Comm_copy_attr_function MPI_Copy_function;
typedef MPI_Comm_delete_attr_function MPI_Delete_function;
typedef void MPI_Comm_errhandler_function(MPI_Comm *, int *, ...);
typedef void MPI_File_errhandler_function(MPI_File *, int *, ...);
typedef void MPI_Win_errhandler_function(MPI_Win *, int *, ...);
typedef void MPI_Session_errhandler_function(MPI_Session *, int *, ...);
typedef MPI_Comm_errhandler_function MPI_Handler_function, MPI_Comm_errhandler_fn;
typedef MPI_File_errhandler_function MPI_File_errhandler_fn;
typedef MPI_Win_errhandler_function MPI_Win_errhandler_fn;
typedef int MPI_Grequest_query_function(void *, MPI_Status *);
typedef int MPI_Grequest_free_function(void *);
typedef int MPI_Grequest_cancel_function(void *, int);
typedef int MPI_Datarep_conversion_function(void *, MPI_Datatype, int, void *, MPI_Offset, void *);
typedef int MPI_Datarep_extent_function(MPI_Datatype, MPI_Aint *, void *);
#ifdef __cplusplus
extern "C++" { struct __mpils_any { template <class T> __mpils_any(T); }; }
extern "C" {
#else
typedef void *__mpils_any;
#endif
)";

constexpr std::string_view epilogue = "#ifdef __cplusplus\n}\n#endif\n#endif\n";

std::string handleName(mpi::HandleKind kind) { return std::string(handleNames[static_cast<size_t>(kind)]); }

std::string valueTypeName(const mpi::Parameter& parameter) {
  using enum mpi::ValueType;
  switch (parameter.type) {
    case Aint: return "MPI_Aint";
    case Count: return "MPI_Count";
    case Offset: return "MPI_Offset";
    case Double: return "double";
    case Choice: return "void";
    case String: return "char";
    case Status: return "MPI_Status";
    case Handle: return handleName(parameter.handle);
    default: return "int";
  }
}

std::string parameterType(const mpi::Routine& routine, const mpi::Parameter& parameter) {
  using enum mpi::ValueType;
  const bool isRanges =
      routine.operation == mpi::Operation::GroupRangeIncl || routine.operation == mpi::Operation::GroupRangeExcl;
  if (parameter.type == Callback || parameter.type == Other ||
      (parameter.isArray && (isRanges || parameter.type == String))) {
    return std::string(anyArgumentType);
  }
  if (!parameter.isAddress()) return valueTypeName(parameter);
  return (parameter.direction == mpi::Direction::In ? "const " : "") + valueTypeName(parameter) + "*";
}

std::string declaration(const mpi::Routine& routine) {
  const std::string name(routine.name);
  std::string parameters;
  for (const mpi::Parameter& parameter : routine.parameters) {
    parameters += (parameters.empty() ? "" : ",") + parameterType(routine, parameter);
  }
  if (name == "MPI_Pcontrol") parameters += ",...";  // The standard's only variadic routine.
  const std::string result = routine.returnsErrorCode ? "int" : valueTypeName(routine.result);
  return result + " " + name + "(" + (parameters.empty() ? "void" : parameters) + ");\n#define P" + name + " " + name +
         "\n";
}

/// Empty for a plain number, which #if must be able to read.
std::string castFor(const mpi::Constant& constant) {
  using enum mpi::Meaning;
  switch (constant.meaning) {
    case InPlace:
    case Bottom: return "void*";
    case StatusIgnore:
    case StatusesIgnore: return "MPI_Status*";
    case OtherAddress:
      return constant.name == "MPI_ARGV_NULL" ? "char**" : constant.name == "MPI_ARGVS_NULL" ? "char***" : "int*";
    default: return constant.handle != mpi::HandleKind::None || constant.value < 0 ? handleName(constant.handle) : "";
  }
}

/// The pointers have 32 bits, so that records are laid out alike in all files of a program.
std::string handleTypedef(std::string_view name) {
  return std::format(
      "#if defined {1}all_pointers || defined {1}{0}_pointer\n"
      "typedef struct {1}{0} *__ptr32 {0};\n#else\ntypedef int {0};\n#endif\n",
      name, objectPrefix);
}

MpiHeader writeHeader() {
  MpiHeader header;
  std::string& text = header.text;
  text = "#ifndef __mpils_mpi_h\n#define __mpils_mpi_h\n";
  for (size_t kind = 1; kind < handleNames.size(); ++kind) text += handleTypedef(handleNames[kind]);
  text += prologue;
  for (const mpi::Constant& constant : mpi::constants()) {
    if (constant.onlyInFortran) continue;
    const std::string cast = castFor(constant);
    text += "#define " + std::string(constant.name) + (cast.empty() ? " " : " ((" + cast + ")");
    header.constantAt[text.size()] = constant.id;
    text += std::to_string(static_cast<uint32_t>(constant.value)) + (cast.empty() ? "\n" : ")\n");
  }
  for (const mpi::Routine& routine : mpi::routines()) {
    if (!routine.onlyInFortran) text += declaration(routine);
  }
  text += epilogue;
  return header;
}

}  // namespace

const MpiHeader& mpiHeader() {
  static const MpiHeader header = writeHeader();
  return header;
}

std::vector<std::string> argumentsFor(HandleStyle style) {
  if (style == HandleStyle::Integers) return {};
  const char* which = style == HandleStyle::Pointers ? "all_pointers" : "MPI_File_pointer";
  // The smallest set of extensions that has __ptr32.
  return {"-fzos-extensions", std::format("-D{}{}", objectPrefix, which)};
}

std::optional<ir::Type> handlePointingTo(std::string_view record) {
  return record.starts_with(objectPrefix) ? mpiTypeNamed(record.substr(objectPrefix.size())) : std::nullopt;
}

std::string withIntegerHandles(std::string spelling) {
  if (spelling.find("__ptr32") == std::string::npos) return spelling;
  static const std::regex pointer(std::format(R"(__sptr __ptr32 {}\w+ \*(const)?([*&(])?)", objectPrefix));
  std::string result;
  for (std::smatch found; std::regex_search(spelling, found, pointer); spelling = found.suffix()) {
    result += found.prefix().str() + (found[1].matched ? "const int" : "int");
    if (found[2].matched) result += " " + found[2].str();
  }
  return result + spelling;
}

const mpi::Routine* routineNamed(std::string_view name) {
  if (name.starts_with("PMPI_")) name.remove_prefix(1);
  const mpi::Routine* routine = name.starts_with("MPI_") || mpi::hasPlanPrefix(name) ? mpi::findRoutine(name) : nullptr;
  return routine && routine->name == name && !routine->onlyInFortran ? routine : nullptr;
}

const mpi::Constant* constantNamed(std::string_view name) {
  const mpi::Constant* constant = name.starts_with("MPI_") ? mpi::findConstant(name) : nullptr;
  return constant && constant->name == name && !constant->onlyInFortran ? constant : nullptr;
}

std::optional<ir::Type> mpiTypeNamed(std::string_view name) {
  if (!name.starts_with("MPI_")) return std::nullopt;
  if (name == "MPI_Status") return ir::scalarType(ir::TypeKind::Status, int64_t{4} * mpi::statusIntegers);
  for (size_t kind = 1; kind < handleNames.size(); ++kind) {
    if (name == handleNames[kind]) return ir::handleType(static_cast<mpi::HandleKind>(kind));
  }
  return std::nullopt;
}

ir::Type typeOfConstant(const mpi::Constant& constant) {
  if (constant.handle != mpi::HandleKind::None) return ir::handleType(constant.handle);
  const std::string cast = castFor(constant);
  if (cast == "MPI_Status*") return ir::pointerTo(*mpiTypeNamed("MPI_Status"));
  if (cast.ends_with('*')) return ir::pointerTo(ir::scalarType(ir::TypeKind::Void, 0));
  return ir::scalarType(ir::TypeKind::Signed, 4, "int");
}

}  // namespace mpils::frontend
