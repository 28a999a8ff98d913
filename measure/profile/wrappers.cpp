#include "measure/profile/wrappers.h"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <stdexcept>

namespace mpils::profile {
namespace {

using mpi::Category;
using mpi::Role;
using mpi::Routine;
using enum mpi::Operation;

bool isControl(const Routine& routine) { return &routine == mpi::findRoutine("MPI_Pcontrol"); }

std::string_view collectivePattern(const Routine& routine) {
  switch (routine.operation) {
    case Bcast: return "ROOT_TO_ALL";
    case Scatter:
    case Scatterv: return "ROOT_TO_EACH";
    case Gather:
    case Gatherv: return "EACH_TO_ROOT";
    case Reduce: return "REDUCE_TO_ROOT";
    case Allgather:
    case Allgatherv:
    case Allreduce:
    case Scan:
    case Exscan: return "EACH_TO_ALL";
    case Alltoall:
    case Alltoallv:
    case Alltoallw: return "EACH_TO_EACH";
    case ReduceScatter:
    case ReduceScatterBlock: return "REDUCE_AND_SCATTER";
    case NeighborAllgather:
    case NeighborAllgatherv: return "TO_ALL_NEIGHBOURS";
    case NeighborAlltoall:
    case NeighborAlltoallv:
    case NeighborAlltoallw: return "TO_EACH_NEIGHBOUR";
    default: return "SYNCHRONISE";
  }
}

std::string_view patternOf(const Routine& routine) {
  if (isControl(routine)) return "CONTROL";
  switch (routine.operation) {
    case Init: return "INIT";
    case Finalize: return "FINALIZE";
    case Abort: return "ABORT";
    case CommFree:
    case WinFree: return "RELEASE";
    case Start: return "START";
    case FileAccess: return routine.has(Role::SendCount) ? "WRITE" : "NO_DATA";
    default: break;
  }
  if (routine.has(Role::Destination)) return "SEND";
  if (routine.has(Role::TargetDisplacement)) return "ONE_SIDED";
  return routine.isCollective && routine.has(Role::Comm) ? collectivePattern(routine) : "NO_DATA";
}

/// Of the first of `roles` that the routine has, counted from 1. Else 0.
size_t positionOf(const Routine& routine, std::initializer_list<Role> roles) {
  for (const Role role : roles) {
    if (const auto index = routine.indexOf(role)) return *index + 1;
  }
  return 0;
}

std::string fieldsOf(const Routine& routine) {
  const std::string_view pattern = patternOf(routine);
  std::string fields = ".pattern = " + std::string(pattern);
  const auto add = [&](const std::string& name, std::initializer_list<Role> roles) {
    if (const size_t position = positionOf(routine, roles)) fields += ", ." + name + " = " + std::to_string(position);
  };
  const bool isPersistent = routine.form == mpi::Form::Persistent;
  if (isPersistent) fields += ", .is_persistent = 1";
  if (isPersistent || routine.operation == Start) {
    add("request", {Role::Request, Role::Requests});
    add("request_count", {Role::RequestCount});
  }
  if (pattern == "NO_DATA" || pattern == "RELEASE") return fields;
  add("comm", {Role::Comm});
  add("window", {Role::Window});
  add("peer", {Role::Destination, Role::TargetRank});
  add("root", {Role::Root});
  add("op", {Role::Op});
  add("compare", {Role::CompareBuffer});
  add("partitions", {Role::Partitions});
  add("send.buffer", {Role::SendBuffer});
  add("send.count", {Role::SendCount, Role::Count});
  add("send.counts", {Role::SendCounts});
  add("send.type", {Role::SendType, Role::Datatype});
  add("send.types", {Role::SendTypes});
  add("receive.buffer", {Role::RecvBuffer});
  add("receive.count", {Role::RecvCount, Role::Count});
  add("receive.counts", {Role::RecvCounts});
  add("receive.type", {Role::RecvType, Role::Datatype});
  add("receive.types", {Role::RecvTypes});
  const size_t count =
      positionOf(routine, {Role::SendCount, Role::Count, Role::SendCounts, Role::RecvCount, Role::RecvCounts});
  if (count != 0 && routine.parameters[count - 1].type == mpi::ValueType::Count) fields += ", .has_wide_counts = 1";
  return fields;
}

std::string widthFor(size_t words) {
  if (words > 14) throw std::logic_error("a routine has more arguments than the profiler's wrappers pass on");
  return words <= 6 ? "6" : "14";
}

std::string rowOf(const Routine& routine) {
  const std::string name(routine.name);
  // Fortran adds `ierror`, and the length of each string.
  const size_t hidden = 1 + std::ranges::count(routine.parameters, mpi::ValueType::String, &mpi::Parameter::type);
  return "ROUTINE(" + name + ", " + widthFor(routine.parameters.size()) + ", " + fieldsOf(routine) + ")\n" +
         (routine.isLargeCount ? "FORTRAN_2008(" : "FORTRAN(") + name + ", " +
         boost::to_lower_copy(name, std::locale::classic()) + ", " + widthFor(routine.parameters.size() + hidden) +
         ")\n";
}

}  // namespace

bool isMeasured(const Routine& routine) {
  const bool makesCommunicator = routine.has(Role::NewComm) && routine.parameters.size() > 1;
  if (routine.isCollective || makesCommunicator) return true;
  switch (routine.operation) {
    case Other:
    case GetCount:
    case Pack:
    case Unpack:
    case PackSize:
    case Cancel:
    case RequestFree:
    case WinGetGroup:
    case SetErrhandler: return false;
    case BufferDetach: return true;
    default:
      return routine.category == Category::PointToPoint || routine.category == Category::Request ||
             routine.category == Category::OneSided || routine.category == Category::File;
  }
}

std::string wrapperRows() {
  std::string rows =
      "// Generated from analysis/mpi: ./dev run profile --wrapper-rows > runtime/profiler/routines.def\n";
  for (const Routine& routine : mpi::routines()) {
    const bool steers =
        routine.operation == Init || routine.operation == Finalize || routine.operation == Abort || isControl(routine);
    if (steers || isMeasured(routine)) rows += rowOf(routine);
  }
  return rows;
}

}  // namespace mpils::profile
