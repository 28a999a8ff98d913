#include "mpi_library.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "table.h"

#ifdef MPILS_OWN_MPI
#include <mpi.h>
#endif

Mpi mpi;

static struct {
  int (*Query_thread)(int*);
  int (*Type_size_x)(Word, int64_t*);
  int (*Comm_rank)(Word, int*);
  int (*Comm_size)(Word, int*);
  int (*Comm_test_inter)(Word, int*);
  int (*Comm_remote_size)(Word, int*);
  int (*Comm_group)(Word, void*);
  int (*Comm_remote_group)(Word, void*);
  int (*Win_get_group)(Word, void*);
  int (*Group_translate_ranks)(Word, int, const int*, Word, int*);
  int (*Group_free)(void*);
  int (*Topo_test)(Word, int*);
  int (*Cartdim_get)(Word, int*);
  int (*Cart_shift)(Word, int, int, int*, int*);
  int (*Graph_neighbors_count)(Word, int, int*);
  int (*Graph_neighbors)(Word, int, int, int*);
  int (*Dist_graph_neighbors_count)(Word, int*, int*, int*);
  int (*Dist_graph_neighbors)(Word, int, int*, int*, int, int*, int*);
} ask;

static Table world_ranks;
static atomic_bool has_stale_handles;

static bool is_ours(const void* address) {
  Dl_info theirs;
  Dl_info ours;
  return dladdr(address, &theirs) && dladdr(&mpi, &ours) && theirs.dli_fbase == ours.dli_fbase;
}

/// Python and its like load MPI privately, where the ordinary search doesn't look.
static void* find_private_symbol(const char* name) {
  for (const struct link_map* object = _r_debug.r_map; object; object = object->l_next) {
    void* library = object->l_name[0] ? dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library) continue;
    void* symbol = dlsym(library, name);
    dlclose(library);
    if (symbol && !is_ours(symbol)) return symbol;
  }
  return NULL;
}

void* find_symbol(const char* name) {
  void* symbol = dlsym(RTLD_NEXT, name);
  return symbol ? symbol : find_private_symbol(name);
}

#ifdef MPILS_OWN_MPI

/// Whether the program's calls go to the MPI that this library was linked with, whose constants it holds.
static bool has_own_mpi(void) {
  Dl_info ours;
  void* library = dladdr(&mpi, &ours) ? dlopen(ours.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (!library) return false;
  const bool is_same = dlsym(library, "PMPI_Comm_rank") == find_symbol("PMPI_Comm_rank");
  dlclose(library);
  return is_same;
}

static bool find_abi(Abi* abi) {
  if (!has_own_mpi()) return false;
  *abi = (Abi){sizeof(MPI_Comm), (Word)MPI_COMM_WORLD, (Word)MPI_NO_OP, (Word)MPI_IN_PLACE, MPI_PROC_NULL,
               MPI_ROOT,         MPI_THREAD_MULTIPLE,  MPI_CART,        MPI_GRAPH};
  return true;
}

#else

/// An executable holds its own copy of a library's variable, and that copy is the one that counts.
static Word address_of_variable(const char* name) {
  void* symbol = dlsym(RTLD_DEFAULT, name);
  return (Word)(symbol ? symbol : find_private_symbol(name));
}

static bool has_standard_abi(void) {
  int (*get_version)(int*, int*) = find_symbol("PMPI_Abi_get_version");
  int major = 0;
  int minor = 0;
  return get_version && get_version(&major, &minor) == 0 && major == 1;
}

static bool find_abi(Abi* abi) {
  const Word open_mpi_world = address_of_variable("ompi_mpi_comm_world");
  if (has_standard_abi()) {
    *abi = (Abi){.handle_size = 8,
                 .comm_world = 0x101,
                 .no_op = 0x3d,
                 .in_place = 1,
                 .proc_null = -3,
                 .root = -4,
                 .thread_multiple = 4096,
                 .cart = 211,
                 .graph = 212};
  } else if (open_mpi_world) {
    *abi = (Abi){.handle_size = 8,
                 .comm_world = open_mpi_world,
                 .no_op = address_of_variable("ompi_mpi_op_no_op"),
                 .in_place = 1,
                 .proc_null = -2,
                 .root = -4,
                 .thread_multiple = 3,
                 .cart = 1,
                 .graph = 2};
  } else if (find_symbol("MPIR_Dup_fn")) {  // The mpi.h of MPICH and of its descendants names it.
    *abi = (Abi){.handle_size = 4,
                 .comm_world = 0x44000000,
                 .no_op = 0x5800000e,
                 .in_place = UINTPTR_MAX,
                 .proc_null = -1,
                 .root = -3,
                 .thread_multiple = 3,
                 .cart = 2,
                 .graph = 1};
  } else {
    return false;
  }
  return true;
}

#endif

#define FIND(name) ((ask.name = find_symbol("PMPI_" #name)) != NULL)

bool meet_library(void) {
  const bool has_all = FIND(Query_thread) && FIND(Type_size_x) && FIND(Comm_rank) && FIND(Comm_size) &&
                       FIND(Comm_test_inter) && FIND(Comm_remote_size) && FIND(Comm_group) && FIND(Comm_remote_group) &&
                       FIND(Win_get_group) && FIND(Group_translate_ranks) && FIND(Group_free) && FIND(Topo_test) &&
                       FIND(Cartdim_get) && FIND(Cart_shift) && FIND(Graph_neighbors_count) && FIND(Graph_neighbors) &&
                       FIND(Dist_graph_neighbors_count) && FIND(Dist_graph_neighbors);
  if (!has_all || !find_abi(&mpi.abi)) return false;
  int level = 0;
  ask.Query_thread(&level);
  mpi.has_threads = level == mpi.abi.thread_multiple;
  ask.Comm_rank(mpi.abi.comm_world, &mpi.rank);
  ask.Comm_size(mpi.abi.comm_world, &mpi.size);
  return true;
}

Word handle_at(const Word* arguments, uint8_t position) {
  return mpi.abi.handle_size == 4 ? (Word)int_at(arguments, position) : word_at(arguments, position);
}

/// Room for a handle of either size.
typedef union {
  int narrow;
  Word wide;
} Handle;

Word handle_in(const void* array, size_t index) {
  return mpi.abi.handle_size == 4 ? (Word)((const int*)array)[index] : ((const Word*)array)[index];
}

static Word value_of(Handle handle) { return mpi.abi.handle_size == 4 ? (Word)handle.narrow : handle.wide; }

Members members_of(Word comm) {
  if (comm == mpi.abi.comm_world) return (Members){mpi.rank, mpi.size, mpi.size, false};
  Members members = {0};
  int is_inter = 0;
  ask.Comm_rank(comm, &members.rank);
  ask.Comm_size(comm, &members.size);
  ask.Comm_test_inter(comm, &is_inter);
  members.peers = members.size;
  members.is_inter = is_inter != 0;
  if (is_inter) ask.Comm_remote_size(comm, &members.peers);
  return members;
}

uint64_t size_of_type(Word type) {
  int64_t size = 0;
  ask.Type_size_x(type, &size);
  return size > 0 ? (uint64_t)size : 0;
}

static int translate(Word handle, bool is_window, int peer) {
  Handle group = {.wide = 0};
  Handle world = {.wide = 0};
  (is_window                     ? ask.Win_get_group
   : members_of(handle).is_inter ? ask.Comm_remote_group
                                 : ask.Comm_group)(handle, &group);
  ask.Comm_group(mpi.abi.comm_world, &world);
  int rank = -1;
  ask.Group_translate_ranks(value_of(group), 1, &peer, value_of(world), &rank);
  ask.Group_free(&group);
  ask.Group_free(&world);
  return rank;
}

int world_rank(Word handle, bool is_window, int peer) {
  if (handle == mpi.abi.comm_world && !is_window) return peer;
  if (has_stale_handles && atomic_exchange(&has_stale_handles, false)) table_clear(&world_ranks);
  const Word key = 2 * (Word)peer + is_window;
  int* rank = table_find(&world_ranks, handle, key);
  if (rank) return *rank;
  rank = table_add(&world_ranks, handle, key, sizeof *rank);
  return rank ? *rank = translate(handle, is_window, peer) : -1;
}

void forget_handles(void) { has_stale_handles = true; }

static int* cartesian_neighbours(Word comm, int* count) {
  int dimensions = 0;
  ask.Cartdim_get(comm, &dimensions);
  *count = 2 * dimensions;
  int* ranks = allocate(*count, sizeof(int));
  for (int at = 0; ranks && at < *count; at += 2) ask.Cart_shift(comm, at / 2, 1, &ranks[at], &ranks[at + 1]);
  return ranks;
}

static int* graph_neighbours(Word comm, int rank, int* count) {
  ask.Graph_neighbors_count(comm, rank, count);
  int* ranks = allocate(*count, sizeof(int));
  if (ranks) ask.Graph_neighbors(comm, rank, *count, ranks);
  return ranks;
}

static int* distributed_graph_neighbours(Word comm, int* count) {
  int sources = 0;
  int is_weighted = 0;
  ask.Dist_graph_neighbors_count(comm, &sources, count, &is_weighted);
  const size_t edges = (size_t)sources + *count;
  int* ranks = allocate(2 * edges, sizeof(int));
  if (!ranks) return NULL;
  int* weights = ranks + edges;
  ask.Dist_graph_neighbors(comm, sources, ranks + *count, weights + *count, *count, ranks, weights);
  return ranks;
}

int* neighbours_of(Word comm, int rank, int* count) {
  int topology = 0;
  ask.Topo_test(comm, &topology);
  int* ranks = topology == mpi.abi.cart    ? cartesian_neighbours(comm, count)
               : topology == mpi.abi.graph ? graph_neighbours(comm, rank, count)
                                           : distributed_graph_neighbours(comm, count);
  if (!ranks) *count = 0;
  return ranks;
}
