// The mpi.h that every C and C++ file is parsed with, written from the MPI tables. Results therefore don't depend on
// which MPI is installed, or on there being one.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "analysis/ir/type.h"
#include "analysis/mpi/constant.h"

namespace mpils::frontend {

constexpr std::string_view suppliedFolder = "/mpils-supplied";
constexpr std::string_view mpiHeaderPath = "/mpils-supplied/mpi.h";
/// In C++, the type of parameters that take anything, such as callbacks.
constexpr std::string_view anyArgumentType = "__mpils_any";

struct MpiHeader {
  std::string text;
  /// Each constant is a macro around one literal, and is recognised by that literal's offset in `text`.
  std::unordered_map<uint32_t, mpi::ConstantId> constantAt;
};

const MpiHeader& mpiHeader();

/// The standard leaves the type of handles open, and C++ code comes to rely on its MPI's: `comm = nullptr` needs
/// Open MPI's pointers, and `case MPI_INT:` MPICH's integers. In MPICH, files alone are pointers.
enum class HandleStyle : uint8_t { Integers, Pointers, FilePointers };

/// The compiler arguments that make the header declare handles that way.
std::vector<std::string> argumentsFor(HandleStyle style);
/// The IR type of a pointer to `record`, if that is a handle.
std::optional<ir::Type> handlePointingTo(std::string_view record);
/// Spells a type or name as under HandleStyle::Integers, so that files of different styles link.
std::string withIntegerHandles(std::string spelling);

/// Unlike the tables' own look-ups these mind letter case: `mpi_init` is the user's own function.
const mpi::Routine* routineNamed(std::string_view name);
const mpi::Constant* constantNamed(std::string_view name);
/// The IR type of MPI_Status or of a handle's typedef.
std::optional<ir::Type> mpiTypeNamed(std::string_view name);
ir::Type typeOfConstant(const mpi::Constant& constant);

}  // namespace mpils::frontend
