#include "analysis/frontend/fortran/supplied.h"

#include <algorithm>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/fold.h"
#include "analysis/frontend/fortran/types.h"
#include "analysis/mpi/constant.h"
#include "analysis/mpi/plans.h"

namespace mpils::fortran {
namespace {

struct StandardConstant {
  std::string_view name;
  int value;
};

constexpr StandardConstant environmentConstants[] = {{"int8", 1},
                                                     {"int16", 2},
                                                     {"int32", 4},
                                                     {"int64", 8},
                                                     {"real32", 4},
                                                     {"real64", 8},
                                                     {"real128", 16},
                                                     {"logical8", 1},
                                                     {"logical16", 2},
                                                     {"logical32", 4},
                                                     {"logical64", 8},
                                                     {"input_unit", 5},
                                                     {"output_unit", 6},
                                                     {"error_unit", 0},
                                                     {"iostat_end", -1},
                                                     {"iostat_eor", -2},
                                                     {"character_storage_size", 8},
                                                     {"numeric_storage_size", 32},
                                                     {"file_storage_size", 8},
                                                     {"atomic_int_kind", 4},
                                                     {"atomic_logical_kind", 4}};

constexpr StandardConstant interoperableKinds[] = {{"c_int", 4},
                                                   {"c_short", 2},
                                                   {"c_long", 8},
                                                   {"c_long_long", 8},
                                                   {"c_signed_char", 1},
                                                   {"c_size_t", 8},
                                                   {"c_int8_t", 1},
                                                   {"c_int16_t", 2},
                                                   {"c_int32_t", 4},
                                                   {"c_int64_t", 8},
                                                   {"c_int128_t", 16},
                                                   {"c_intmax_t", 8},
                                                   {"c_intptr_t", 8},
                                                   {"c_ptrdiff_t", 8},
                                                   {"c_float", 4},
                                                   {"c_double", 8},
                                                   {"c_long_double", 10},
                                                   {"c_float128", 16},
                                                   {"c_float_complex", 4},
                                                   {"c_double_complex", 8},
                                                   {"c_long_double_complex", 10},
                                                   {"c_bool", 1},
                                                   {"c_char", 1}};

constexpr std::pair<std::string_view, mpi::HandleKind> handleTypes[] = {{"mpi_comm", mpi::HandleKind::Comm},
                                                                        {"mpi_datatype", mpi::HandleKind::Datatype},
                                                                        {"mpi_op", mpi::HandleKind::Op},
                                                                        {"mpi_request", mpi::HandleKind::Request},
                                                                        {"mpi_group", mpi::HandleKind::Group},
                                                                        {"mpi_win", mpi::HandleKind::Window},
                                                                        {"mpi_file", mpi::HandleKind::File},
                                                                        {"mpi_info", mpi::HandleKind::Info},
                                                                        {"mpi_errhandler", mpi::HandleKind::Errhandler},
                                                                        {"mpi_message", mpi::HandleKind::Message},
                                                                        {"mpi_session", mpi::HandleKind::Session}};

Symbol constantSymbol(Name name, ir::Expr value) {
  value.name = value.kind == ir::ExprKind::Integer ? name : value.name;
  return {.declaration = {.name = name, .attributes = Parameter}, .type = value.type, .value = std::move(value)};
}

Symbol typeSymbol(Name name, ir::Type type) {
  return {.declaration = {.name = name}, .isTypeName = true, .type = type};
}

std::optional<Symbol> listedConstant(std::span<const StandardConstant> table, Name name) {
  const auto row = std::ranges::find(table, name.str(), &StandardConstant::name);
  if (row == table.end()) return {};
  return constantSymbol(name, integer(row->value, integerType()));
}

std::optional<Symbol> interoperableSymbol(Name name) {
  if (name == "c_ptr" || name == "c_funptr") return typeSymbol(name, untypedPointer());
  if (name == "c_null_ptr" || name == "c_null_funptr") return constantSymbol(name, integer(0, untypedPointer()));
  if (name == "c_null_char" || name == "c_new_line") {
    const char letter = name == "c_null_char" ? '\0' : '\n';
    return constantSymbol(name, {.kind = ir::ExprKind::String, .type = characterType(1), .name = Name({&letter, 1})});
  }
  return listedConstant(interoperableKinds, name);
}

std::optional<Symbol> mpiSymbol(Name name, ir::Binding binding) {
  if (const mpi::Constant* constant = mpi::findConstant(name.str())) {
    ir::Expr value{.kind = ir::ExprKind::MpiConstant, .type = integerType(), .integer = constant->id};
    if (isAddressConstant(value)) value.type = untypedPointer();
    if (binding == ir::Binding::UseMpiF08 && constant->handle != mpi::HandleKind::None) {
      value.type = ir::handleType(constant->handle);
    }
    return constantSymbol(name, std::move(value));
  }
  if (mpi::findRoutine(name.str())) return Symbol{.declaration = {.name = name, .attributes = External}};
  if (binding != ir::Binding::UseMpiF08) return {};
  if (name == "mpi_status") return typeSymbol(name, ir::scalarType(ir::TypeKind::Status, 4 * mpi::statusIntegers));
  for (const auto& [spelling, handle] : handleTypes) {
    if (name == spelling) return typeSymbol(name, ir::handleType(handle));
  }
  return {};
}

std::optional<Symbol> exchangeSymbol(Name name) {
  if (name == "mpils_plan") return typeSymbol(name, untypedPointer());
  if (const std::optional<int> value = mpi::planConstant(name.str())) {
    return constantSymbol(name, integer(*value, integerType()));
  }
  const bool isProcedure =
      name == "mpils_last_error" || (mpi::hasPlanPrefix(name.str()) && mpi::findRoutine(name.str()));
  return isProcedure ? std::optional(Symbol{.declaration = {.name = name, .attributes = External}}) : std::nullopt;
}

bool isExchangeModule(Name module) { return module == "mpils_exchange" || module == "mpils_plans"; }

}  // namespace

ir::Binding bindingOf(Name module) {
  if (module == mpifHeader) return ir::Binding::MpifH;
  if (module == "mpi") return ir::Binding::UseMpi;
  return module == "mpi_f08" ? ir::Binding::UseMpiF08 : ir::Binding::None;
}

bool isSuppliedModule(Name module) {
  static constexpr std::string_view standard[] = {"iso_fortran_env", "iso_c_binding", "ieee_arithmetic",
                                                  "ieee_exceptions", "ieee_features", "omp_lib",
                                                  "omp_lib_kinds",   "openacc"};
  return bindingOf(module) != ir::Binding::None || isExchangeModule(module) ||
         std::ranges::find(standard, module.str()) != std::end(standard);
}

bool isReserved(Name name) {
  static constexpr std::string_view prefixes[] = {"omp_", "acc_", "ieee_", "openmp_", "c_null_"};
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.str().starts_with(prefix); });
}

std::optional<Symbol> suppliedSymbol(Name module, Name name) {
  if (module == "iso_fortran_env") return listedConstant(environmentConstants, name);
  if (module == "iso_c_binding") return interoperableSymbol(name);
  if (isExchangeModule(module)) return exchangeSymbol(name);
  const ir::Binding binding = bindingOf(module);
  std::optional<Symbol> symbol = binding == ir::Binding::None ? std::nullopt : mpiSymbol(name, binding);
  if (symbol) symbol->binding = binding;
  return symbol;
}

}  // namespace mpils::fortran
