// The one table of MPI 4.1. Code asks it what a routine does and what each argument means, and never compares names.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace mpils::mpi {

enum class HandleKind : uint8_t {
  None,
  Comm,
  Datatype,
  Op,
  Request,
  Group,
  Window,
  File,
  Info,
  Errhandler,
  Message,
  Session,
};

/// What a routine does. Its blocking, nonblocking, persistent and large-count forms share one operation.
enum class Operation : uint8_t {
  Other,  ///< Fully described by its parameters' roles and directions.
  // Environment. Init covers Init_thread; Timer covers Wtime and Wtick.
  Init,
  Finalize,
  Initialized,
  Finalized,
  Abort,
  Timer,
  SessionInit,
  AllocMem,
  FreeMem,
  GetAddress,
  AintAdd,
  AintDiff,
  ConvertHandle,  ///< The _c2f and _f2c functions of handles.
  BufferAttach,
  BufferDetach,
  // Point to point. The partitioned Psend_init and Precv_init are Send and Recv with a Partitions parameter.
  Send,
  Recv,
  Sendrecv,
  SendrecvReplace,
  Probe,
  MatchedProbe,
  MatchedRecv,
  GetCount,
  Pack,
  Unpack,
  PackSize,
  // Requests. Start covers Startall; Pready covers its range and list variants.
  Wait,
  WaitAll,
  WaitAny,
  WaitSome,
  Test,
  TestAll,
  TestAny,
  TestSome,
  Start,
  Cancel,
  RequestFree,
  RequestGetStatus,
  Pready,
  Parrived,
  // Collectives that move data or synchronise.
  Barrier,
  Bcast,
  Gather,
  Gatherv,
  Scatter,
  Scatterv,
  Allgather,
  Allgatherv,
  Alltoall,
  Alltoallv,
  Alltoallw,
  Reduce,
  Allreduce,
  ReduceScatter,
  ReduceScatterBlock,
  Scan,
  Exscan,
  NeighborAllgather,
  NeighborAllgatherv,
  NeighborAlltoall,
  NeighborAlltoallv,
  NeighborAlltoallw,
  // Communicators. CommDup covers Comm_idup and the _with_info variants; CommFree covers Comm_disconnect.
  CommRank,
  CommSize,
  CommDup,
  CommSplit,
  CommSplitType,
  CommCreate,
  CommCreateGroup,
  CommFree,
  CommGroup,
  CommCompare,
  CommTestInter,
  CommRemoteSize,
  CommRemoteGroup,
  CommGetAttr,
  IntercommCreate,
  IntercommMerge,
  Spawn,  ///< Spawning, connecting, accepting, joining and Comm_get_parent: processes outside the world.
  SetErrhandler,
  // Groups.
  GroupRank,
  GroupSize,
  GroupIncl,
  GroupExcl,
  GroupRangeIncl,
  GroupRangeExcl,
  GroupUnion,
  GroupIntersection,
  GroupDifference,
  GroupTranslateRanks,
  GroupFree,
  // Topologies.
  DimsCreate,
  CartCreate,
  CartCoords,
  CartRank,
  CartShift,
  CartGet,
  CartdimGet,
  CartSub,
  GraphCreate,
  GraphNeighbors,
  GraphNeighborsCount,
  DistGraphCreate,
  DistGraphCreateAdjacent,
  DistGraphNeighbors,
  DistGraphNeighborsCount,
  // Datatypes and operators. The routines that MPI 3.0 removed share the operation of their successors.
  TypeContiguous,
  TypeVector,
  TypeHvector,
  TypeIndexed,
  TypeHindexed,
  TypeIndexedBlock,
  TypeHindexedBlock,
  TypeStruct,
  TypeSubarray,
  TypeResized,
  TypeDup,
  TypeCommit,
  TypeFree,
  TypeSize,
  TypeGetExtent,
  OpCreate,
  OpFree,
  // One-sided. WinAllocate covers Win_allocate_shared; WinFlush and WinFlushLocal cover their _all variants.
  WinCreate,
  WinAllocate,
  WinCreateDynamic,
  WinAttach,
  WinDetach,
  WinFree,
  WinGetGroup,
  WinFence,
  WinPost,
  WinStart,
  WinComplete,
  WinWait,
  WinTest,
  WinLock,
  WinLockAll,
  WinUnlock,
  WinUnlockAll,
  WinFlush,
  WinFlushLocal,
  WinSync,
  Put,
  Get,
  Accumulate,
  GetAccumulate,
  FetchAndOp,
  CompareAndSwap,
  // Files. FileAccess is every read and write.
  FileOpen,
  FileClose,
  FileAccess,
};

/// The chapter of the standard. Collective is Barrier to NeighborAlltoallw.
enum class Category : uint8_t {
  Environment,
  PointToPoint,
  Request,
  Collective,
  Communicator,
  Group,
  Topology,
  Datatype,
  OneSided,
  File,
  Other,
};

/// Iprobe and Improbe are Nonblocking though they have no request; so are Rput and its like, which have one.
enum class Form : uint8_t { Blocking, Nonblocking, Persistent };

enum class SendMode : uint8_t { Standard, Buffered, Synchronous, Ready };

/// What an argument means. A routine has at most one parameter of each role but Other.
enum class Role : uint8_t {
  Other,
  // Data that leaves, also the origin of Put and Accumulate and the data of a file write.
  SendBuffer,
  SendCount,
  SendType,
  SendCounts,
  SendDisplacements,
  SendTypes,
  // Data that arrives, also the origin of Get, the result of fetching operations and the data of a file read.
  RecvBuffer,
  RecvCount,
  RecvType,
  RecvCounts,
  RecvDisplacements,
  RecvTypes,
  // Both at once: the buffer of Bcast and Sendrecv_replace; a count or type that describes two buffers, as in Reduce.
  Buffer,
  Count,
  Datatype,
  Destination,
  Source,
  SendTag,
  RecvTag,
  Root,
  Op,
  Partitions,
  Partition,
  Request,
  Requests,
  RequestCount,
  Status,
  Statuses,
  Flag,
  Index,
  Message,
  // The handle that the routine acts on or frees, and the one that it creates.
  Comm,
  NewComm,
  Group,
  NewGroup,
  NewType,
  NewOp,
  Window,
  NewWindow,
  File,
  NewFile,
  Info,
  Rank,
  Size,
  Color,
  Key,
  TargetRank,
  TargetDisplacement,
  TargetCount,
  TargetType,
  CompareBuffer,
  WindowBase,
  WindowSize,
  DisplacementUnit,
  LockType,
  Assertion,
};
constexpr size_t roleCount = static_cast<size_t>(Role::Assertion) + 1;

enum class Direction : uint8_t { In, Out, InOut };

/// On which ranks an argument counts.
enum class Significance : uint8_t { AllRanks, RootOnly };

/// The type of an argument's value, or of its elements.
enum class ValueType : uint8_t {
  Int,
  Logical,
  Aint,
  Count,
  Offset,
  Double,
  Choice,
  String,
  Status,
  Handle,
  Callback,
  Other,
};

struct Parameter {
  std::string_view name;  ///< The standard's name, which is the keyword in mpi_f08.
  Role role = Role::Other;
  Direction direction = Direction::In;
  Significance significance = Significance::AllRanks;
  ValueType type = ValueType::Int;
  HandleKind handle = HandleKind::None;
  bool isArray = false;
  bool onlyInC = false;  ///< The argc and argv of Init.

  /// Whether C passes a pointer. The IR passes an address for exactly these parameters, in every language.
  bool isAddress() const {
    return isArray || direction != Direction::In || type == ValueType::Choice || type == ValueType::String ||
           type == ValueType::Status;
  }
};

using RoutineId = uint16_t;

struct Routine {
  RoutineId id = 0;
  std::string_view name;  ///< As C spells it: "MPI_Comm_rank".
  Operation operation = Operation::Other;
  Category category = Category::Other;
  Form form = Form::Blocking;
  SendMode sendMode = SendMode::Standard;
  uint8_t sinceVersion = 10;          ///< 31 for MPI 3.1.
  bool isCollective = false;          ///< Over its communicator, window or file: Comm_split and Win_fence too.
  bool needsInit = true;              ///< False if it may be called before Init and after Finalize.
  bool returnsErrorCode = true;       ///< If so, Fortran calls it as a subroutine with a last argument `ierror`.
  bool isLargeCount = false;          ///< A `_c` variant.
  bool onlyInC = false;               ///< Handle conversions and the tool interface.
  bool onlyInFortran = false;         ///< Sizeof and F_sync_reg.
  bool isRemoved = false;             ///< No longer in the standard since MPI 3.0.
  std::string_view successor;         ///< What replaces a removed or deprecated routine.
  Parameter result;                   ///< The type of what it returns.
  std::vector<Parameter> parameters;  ///< In C's order, without `ierror`.
  std::array<uint8_t, roleCount> positions{};  ///< By role, counted from 1; 0 where it has none.
  std::array<RoutineId, 3> forms{};            ///< The ids of its siblings by Form, plus 1; 0 where it has none.

  std::optional<size_t> indexOf(Role role) const {
    const uint8_t position = positions[static_cast<size_t>(role)];
    return position ? std::optional<size_t>(position - 1) : std::nullopt;
  }
  bool has(Role role) const { return indexOf(role).has_value(); }
  /// Of a parameter without a role, by the name that the standard gives it. The routine must have it.
  size_t positionOf(std::string_view parameter) const;
  /// The same operation and send mode in another form, or null.
  const Routine* sibling(Form other) const;
};

std::span<const Routine> routines();
const Routine& routine(RoutineId id);
/// Ignores letter case and takes PMPI_ for MPI_. Null for any other name.
const Routine* findRoutine(std::string_view name);

}  // namespace mpils::mpi
