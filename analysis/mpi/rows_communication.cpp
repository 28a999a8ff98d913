// The routines that move data or synchronise. The notation is explained in rows.h.
#include "analysis/mpi/rows.h"

namespace mpils::mpi {
namespace {

using enum Operation;

constexpr const char* send = "buf/send count/send datatype/send dest tag/send comm";

constexpr Row pointToPoint[] = {
    {"Send", Send, send, 10, Large | Persists, "Isend"},
    {"Bsend", Send, send, 10, Large | Persists | BufferedMode, "Ibsend"},
    {"Ssend", Send, send, 10, Large | Persists | SynchronousMode, "Issend"},
    {"Rsend", Send, send, 10, Large | Persists | ReadyMode, "Irsend"},
    {"Recv", Recv, ">buf/recv count/recv datatype/recv source tag/recv comm >status", 10, Large | Persists, "Irecv"},
    {"Sendrecv", Sendrecv,
     "sendbuf sendcount sendtype dest sendtag >recvbuf recvcount recvtype source recvtag comm >status", 10, Large,
     "Isendrecv", 40},
    {"Sendrecv_replace", SendrecvReplace, "&buf count datatype dest sendtag source recvtag comm >status", 10, Large,
     "Isendrecv_replace", 40},
    {"Probe", Probe, "source tag/recv comm >status"},
    {"Iprobe", Probe, "source tag/recv comm >flag >status", 10, Polls},
    {"Mprobe", MatchedProbe, "source tag/recv comm >message >status", 30},
    {"Improbe", MatchedProbe, "source tag/recv comm >flag >message >status", 30, Polls},
    {"Mrecv", MatchedRecv, ">buf/recv count/recv datatype/recv &message >status", 30, Large, "Imrecv"},
    {"Psend_init", Send, "buf/send partitions count/sendpart datatype/send dest tag/send comm info >request", 40,
     Partitioned},
    {"Precv_init", Recv, ">buf/recv partitions count/recvpart datatype/recv source tag/recv comm info >request", 40,
     Partitioned},
    {"Get_count", GetCount, "status datatype >count", 10, Large},
    {"Pack", Pack, "inbuf incount datatype/send &outbuf outsize:length &position:length comm", 10, Large},
    {"Unpack", Unpack, "inbuf insize:length &position:length >outbuf outcount datatype/recv comm", 10, Large},
    {"Pack_size", PackSize, "incount datatype/send comm >size:length", 10, Large},
};

constexpr const char* completeSome =
    "incount/requests &array_of_requests[] >outcount:int >array_of_indices[] >array_of_statuses[]";

constexpr Row requests[] = {
    {"Wait", Wait, "&request >status"},
    {"Waitall", WaitAll, "count/requests &array_of_requests[] >array_of_statuses[]"},
    {"Waitany", WaitAny, "count/requests &array_of_requests[] >index >status"},
    {"Waitsome", WaitSome, completeSome},
    {"Test", Test, "&request >flag >status"},
    {"Testall", TestAll, "count/requests &array_of_requests[] >flag >array_of_statuses[]"},
    {"Testany", TestAny, "count/requests &array_of_requests[] >index >flag >status"},
    {"Testsome", TestSome, completeSome},
    {"Start", Start, "&request"},
    {"Startall", Start, "count/requests &array_of_requests[]"},
    {"Cancel", Cancel, "&request"},
    {"Request_free", RequestFree, "&request"},
    {"Request_get_status", RequestGetStatus, "request >flag >status", 20},
    {"Request_get_status_all", RequestGetStatus, "count/requests array_of_requests[] >flag >array_of_statuses[]", 41},
    {"Request_get_status_any", RequestGetStatus, "count/requests array_of_requests[] >index >flag >status", 41},
    {"Request_get_status_some", RequestGetStatus,
     "incount/requests array_of_requests[] >outcount:int >array_of_indices[] >array_of_statuses[]", 41},
    {"Pready", Pready, "partition request", 40},
    {"Pready_range", Pready, "partition_low partition_high request", 40},
    {"Pready_list", Pready, "length array_of_partitions[] request", 40},
    {"Parrived", Parrived, "request partition >flag", 40},
    {"Test_cancelled", Other, "status >flag"},
    {"Grequest_start", Other, "query_fn:callback free_fn:callback cancel_fn:callback extra_state >request", 20, Starts},
    {"Grequest_complete", Other, "request", 20},
};

constexpr uint16_t everyForm = Together | Large | Persists;
constexpr const char* allToAll = "sendbuf sendcount sendtype >recvbuf recvcount recvtype comm";
constexpr const char* allGatherV = "sendbuf sendcount sendtype >recvbuf recvcounts[] displs/recv[] recvtype comm";
constexpr const char* allToAllV =
    "sendbuf sendcounts[] sdispls[] sendtype >recvbuf recvcounts[] rdispls[] recvtype comm";
constexpr const char* allReduce = "sendbuf >recvbuf count datatype op comm";

constexpr Row collectives[] = {
    {"Barrier", Barrier, "comm", 10, Together | Persists, "Ibarrier", 30},
    {"Bcast", Bcast, "&buffer count datatype root comm", 10, everyForm, "Ibcast", 30},
    {"Gather", Gather, "sendbuf sendcount sendtype >recvbuf! recvcount! recvtype! root comm", 10, everyForm, "Igather",
     30},
    {"Gatherv", Gatherv, "sendbuf sendcount sendtype >recvbuf! recvcounts[]! displs/recv[]! recvtype! root comm", 10,
     everyForm, "Igatherv", 30},
    {"Scatter", Scatter, "sendbuf! sendcount! sendtype! >recvbuf recvcount recvtype root comm", 10, everyForm,
     "Iscatter", 30},
    {"Scatterv", Scatterv, "sendbuf! sendcounts[]! displs/send[]! sendtype! >recvbuf recvcount recvtype root comm", 10,
     everyForm, "Iscatterv", 30},
    {"Allgather", Allgather, allToAll, 10, everyForm, "Iallgather", 30},
    {"Allgatherv", Allgatherv, allGatherV, 10, everyForm, "Iallgatherv", 30},
    {"Alltoall", Alltoall, allToAll, 10, everyForm, "Ialltoall", 30},
    {"Alltoallv", Alltoallv, allToAllV, 10, everyForm, "Ialltoallv", 30},
    {"Alltoallw", Alltoallw,
     "sendbuf sendcounts[] sdispls[] sendtypes[] >recvbuf recvcounts[] rdispls[] recvtypes[] comm", 20, everyForm,
     "Ialltoallw", 30},
    {"Reduce", Reduce, "sendbuf >recvbuf! count datatype op root comm", 10, everyForm, "Ireduce", 30},
    {"Allreduce", Allreduce, allReduce, 10, everyForm, "Iallreduce", 30},
    {"Reduce_scatter", ReduceScatter, "sendbuf >recvbuf recvcounts[] datatype op comm", 10, everyForm,
     "Ireduce_scatter", 30},
    {"Reduce_scatter_block", ReduceScatterBlock, "sendbuf >recvbuf recvcount datatype op comm", 22, everyForm,
     "Ireduce_scatter_block", 30},
    {"Scan", Scan, allReduce, 10, everyForm, "Iscan", 30},
    {"Exscan", Exscan, allReduce, 20, everyForm, "Iexscan", 30},
    {"Neighbor_allgather", NeighborAllgather, allToAll, 30, everyForm, "Ineighbor_allgather"},
    {"Neighbor_allgatherv", NeighborAllgatherv, allGatherV, 30, everyForm, "Ineighbor_allgatherv"},
    {"Neighbor_alltoall", NeighborAlltoall, allToAll, 30, everyForm, "Ineighbor_alltoall"},
    {"Neighbor_alltoallv", NeighborAlltoallv, allToAllV, 30, everyForm, "Ineighbor_alltoallv"},
    {"Neighbor_alltoallw", NeighborAlltoallw,
     "sendbuf sendcounts[] sdispls/bytes[] sendtypes[] >recvbuf recvcounts[] rdispls/bytes[] recvtypes[] comm", 30,
     everyForm, "Ineighbor_alltoallw"},
};

constexpr const char* allocateWindow = "size/window disp_unit info comm >baseptr/window >win/new";

constexpr Row oneSided[] = {
    {"Win_create", WinCreate, "base/window size/window disp_unit info comm >win/new", 20, Together | Large},
    {"Win_allocate", WinAllocate, allocateWindow, 30, Together | Large},
    {"Win_allocate_shared", WinAllocate, allocateWindow, 30, Together | Large},
    {"Win_create_dynamic", WinCreateDynamic, "info comm >win/new", 30, Together},
    {"Win_shared_query", Other, "win rank/target >size:aint >disp_unit:step >baseptr", 30, Large},
    {"Win_attach", WinAttach, "win base/window size/window", 30},
    {"Win_detach", WinDetach, "win base/window", 30},
    {"Win_free", WinFree, "&win", 20, Together},
    {"Win_get_group", WinGetGroup, "win >group/new", 20},
    {"Win_fence", WinFence, "assert win", 20, Together},
    {"Win_post", WinPost, "group assert win", 20},
    {"Win_start", WinStart, "group assert win", 20},
    {"Win_complete", WinComplete, "win", 20},
    {"Win_wait", WinWait, "win", 20},
    {"Win_test", WinTest, "win >flag", 20},
    {"Win_lock", WinLock, "lock_type rank/target assert win", 20},
    {"Win_lock_all", WinLockAll, "assert win", 30},
    {"Win_unlock", WinUnlock, "rank/target win", 20},
    {"Win_unlock_all", WinUnlockAll, "win", 30},
    {"Win_flush", WinFlush, "rank/target win", 30},
    {"Win_flush_all", WinFlush, "win", 30},
    {"Win_flush_local", WinFlushLocal, "rank/target win", 30},
    {"Win_flush_local_all", WinFlushLocal, "win", 30},
    {"Win_sync", WinSync, "win", 30},
    {"Put", Put, "origin_addr origin_count origin_datatype target_rank target_disp target_count target_datatype win",
     20, Large, "Rput", 30},
    {"Get", Get,
     ">origin_addr/recv origin_count/recv origin_datatype/recv target_rank target_disp target_count target_datatype "
     "win",
     20, Large, "Rget", 30},
    {"Accumulate", Accumulate,
     "origin_addr origin_count origin_datatype target_rank target_disp target_count target_datatype op win", 20, Large,
     "Raccumulate", 30},
    {"Get_accumulate", GetAccumulate,
     "origin_addr origin_count origin_datatype >result_addr result_count result_datatype target_rank target_disp "
     "target_count target_datatype op win",
     30, Large, "Rget_accumulate"},
    {"Fetch_and_op", FetchAndOp, "origin_addr >result_addr datatype target_rank target_disp op win", 30},
    {"Compare_and_swap", CompareAndSwap, "origin_addr compare_addr >result_addr datatype target_rank target_disp win",
     30},
    {"Win_set_info", Other, "win info", 30, Together},
    {"Win_get_info", Other, "win >info_used:info", 30},
    {"Win_set_name", Other, "win win_name:string", 20},
    {"Win_get_name", Other, "win >win_name:string >resultlen", 20},
    {"Win_create_keyval", Other, "win_copy_attr_fn:callback win_delete_attr_fn:callback >win_keyval extra_state", 20},
    {"Win_free_keyval", Other, "&win_keyval", 20},
    {"Win_set_attr", Other, "win win_keyval attribute_val", 20},
    {"Win_get_attr", Other, "win win_keyval >attribute_val >flag", 20},
    {"Win_delete_attr", Other, "win win_keyval", 20},
    {"Win_create_errhandler", Other, "win_errhandler_fn:callback >errhandler", 20},
    {"Win_set_errhandler", SetErrhandler, "win errhandler", 20},
    {"Win_get_errhandler", Other, "win >errhandler", 20},
    {"Win_call_errhandler", Other, "win errorcode", 20},
};

constexpr const char* readHere = "fh >buf/recv count/recv datatype/recv >status";
constexpr const char* readAt = "fh offset >buf/recv count/recv datatype/recv >status";
constexpr const char* writeHere = "fh buf/send count/send datatype/send >status";
constexpr const char* writeAt = "fh offset buf/send count/send datatype/send >status";

constexpr Row files[] = {
    {"File_open", FileOpen, "comm filename amode info >fh/new", 20, Together},
    {"File_close", FileClose, "&fh", 20, Together},
    {"File_delete", Other, "filename info", 20},
    {"File_read", FileAccess, readHere, 20, Large, "File_iread"},
    {"File_read_all", FileAccess, readHere, 20, Large | Together, "File_iread_all", 31},
    {"File_read_at", FileAccess, readAt, 20, Large, "File_iread_at"},
    {"File_read_at_all", FileAccess, readAt, 20, Large | Together, "File_iread_at_all", 31},
    {"File_read_shared", FileAccess, readHere, 20, Large, "File_iread_shared"},
    {"File_read_ordered", FileAccess, readHere, 20, Large | Together},
    {"File_write", FileAccess, writeHere, 20, Large, "File_iwrite"},
    {"File_write_all", FileAccess, writeHere, 20, Large | Together, "File_iwrite_all", 31},
    {"File_write_at", FileAccess, writeAt, 20, Large, "File_iwrite_at"},
    {"File_write_at_all", FileAccess, writeAt, 20, Large | Together, "File_iwrite_at_all", 31},
    {"File_write_shared", FileAccess, writeHere, 20, Large, "File_iwrite_shared"},
    {"File_write_ordered", FileAccess, writeHere, 20, Large | Together},
    {"File_read_all_begin", FileAccess, "fh >buf/recv count/recv datatype/recv", 20, Large | Together},
    {"File_read_at_all_begin", FileAccess, "fh offset >buf/recv count/recv datatype/recv", 20, Large | Together},
    {"File_read_ordered_begin", FileAccess, "fh >buf/recv count/recv datatype/recv", 20, Large | Together},
    {"File_write_all_begin", FileAccess, "fh buf/send count/send datatype/send", 20, Large | Together},
    {"File_write_at_all_begin", FileAccess, "fh offset buf/send count/send datatype/send", 20, Large | Together},
    {"File_write_ordered_begin", FileAccess, "fh buf/send count/send datatype/send", 20, Large | Together},
    {"File_read_all_end", FileAccess, "fh >buf/recv >status", 20, Together},
    {"File_read_at_all_end", FileAccess, "fh >buf/recv >status", 20, Together},
    {"File_read_ordered_end", FileAccess, "fh >buf/recv >status", 20, Together},
    {"File_write_all_end", FileAccess, "fh buf/send >status", 20, Together},
    {"File_write_at_all_end", FileAccess, "fh buf/send >status", 20, Together},
    {"File_write_ordered_end", FileAccess, "fh buf/send >status", 20, Together},
    {"File_seek", Other, "fh offset whence", 20},
    {"File_seek_shared", Other, "fh offset whence", 20, Together},
    {"File_get_position", Other, "fh >offset", 20},
    {"File_get_position_shared", Other, "fh >offset", 20},
    {"File_get_byte_offset", Other, "fh offset >disp:offset", 20},
    {"File_set_size", Other, "fh size:offset", 20, Together},
    {"File_preallocate", Other, "fh size:offset", 20, Together},
    {"File_get_size", Other, "fh >size:offset", 20},
    {"File_get_group", Other, "fh >group/new", 20},
    {"File_get_amode", Other, "fh >amode", 20},
    {"File_set_info", Other, "fh info", 20, Together},
    {"File_get_info", Other, "fh >info_used:info", 20},
    {"File_set_view", Other, "fh disp:offset etype:type filetype:type datarep info", 20, Together},
    {"File_get_view", Other, "fh >disp:offset >etype:type >filetype:type >datarep", 20},
    {"File_get_type_extent", Other, "fh datatype >extent:bytes", 20, Large},
    {"File_set_atomicity", Other, "fh flag:logical", 20, Together},
    {"File_get_atomicity", Other, "fh >flag", 20},
    {"File_sync", Other, "fh", 20, Together},
    {"File_create_errhandler", Other, "file_errhandler_fn:callback >errhandler", 20},
    {"File_set_errhandler", SetErrhandler, "file errhandler", 20},
    {"File_get_errhandler", Other, "file >errhandler", 20},
    {"File_call_errhandler", Other, "fh errorcode", 20},
    {"Register_datarep", Other,
     "datarep read_conversion_fn:callback write_conversion_fn:callback dtype_file_extent_fn:callback extra_state", 20,
     Large},
};

constexpr Chapter chapters[] = {
    {Category::PointToPoint, pointToPoint}, {Category::Request, requests}, {Category::Collective, collectives},
    {Category::OneSided, oneSided},         {Category::File, files},
};

}  // namespace

std::span<const Chapter> communicationChapters() { return chapters; }

}  // namespace mpils::mpi
