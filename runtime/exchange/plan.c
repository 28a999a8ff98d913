// Creating and freeing plans.
#include "plan.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The routines of all MPIs have the same names, so this library would link with any, and then crash on its handles.
// But MPI_COMM_DUP_FN names a symbol that only one family of MPIs has. A linker that misses it prints this function's
// name, and the volatile pointers keep an optimiser from removing either.
static void mpils_exchange_was_built_for_another_mpi_so_build_it_again_with_yours(void) {
  MPI_Comm_copy_attr_function* volatile of_this_mpi = MPI_COMM_DUP_FN;
  (void)of_this_mpi;
}

bool mpilsx_is_mpi_running(Status* status) {
  void (*volatile tie)(void) = mpils_exchange_was_built_for_another_mpi_so_build_it_again_with_yours;
  (void)tie;
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (has_ended) mpilsx_fail(status, MPILS_ERR_STATE, "it is called after MPI_Finalize");
  if (!has_started) mpilsx_fail(status, MPILS_ERR_STATE, "it is called before MPI_Init");
  return has_started && !has_ended;
}

bool mpilsx_is_usable(mpils_plan plan, Status* status) {
  if (!plan) mpilsx_fail(status, MPILS_ERR_ARGUMENT, "the plan is null: it was never created, or has been freed");
  return plan && mpilsx_is_mpi_running(status);
}

void mpilsx_require_idle(mpils_plan plan, Status* status) {
  if (plan->is_in_flight)
    mpilsx_fail(status, MPILS_ERR_STATE, "an exchange is in flight: call mpils_exchange_end first");
}

static bool form_team(MPI_Comm comm, Team* team, Status* status) {
  if (!mpilsx_is_mpi_running(status)) return false;
  int is_inter = 0;
  if (comm == MPI_COMM_NULL) mpilsx_fail(status, MPILS_ERR_ARGUMENT, "the communicator is MPI_COMM_NULL");
#ifndef SMPI_H  // SimGrid has no inter-communicators.
  if (!status->code) mpilsx_check(status, MPI_Comm_test_inter(comm, &is_inter));
#endif
  if (is_inter) mpilsx_fail(status, MPILS_ERR_ARGUMENT, "the communicator is an inter-communicator");
  if (status->code || !mpilsx_check(status, MPI_Comm_dup(comm, &team->comm))) return false;
  MPI_Comm_set_errhandler(team->comm, MPI_ERRORS_RETURN);
  MPI_Comm_rank(team->comm, &team->rank);
  MPI_Comm_size(team->comm, &team->size);
  return true;
}

static void check_entries(int64_t n, const void* keys, const char* name, const mpils_plan* plan, Status* status) {
  if (n < 0 || n > MOST_ENTRIES) {
    mpilsx_fail(status, MPILS_ERR_ARGUMENT, "n is %" PRId64 ", but must be from 0 to %d", n, MOST_ENTRIES);
  }
  if (n > 0 && !keys) mpilsx_fail(status, MPILS_ERR_ARGUMENT, "%s is null, but n is %" PRId64, name, n);
  if (!plan) mpilsx_fail(status, MPILS_ERR_ARGUMENT, "the pointer for the plan is null");
}

// MPI calls this at the start of MPI_Finalize, in the same order on all ranks. It would otherwise complain of the
// window or requests of a plan that was never freed.
static int close_transport(MPI_Comm self, int key, void* value, void* extra) {
  (void)self;
  (void)key;
  (void)extra;
  mpils_plan plan = value;
  if (plan->is_in_flight) {
    if (!plan->has_arrived) plan->channel.transport->finish(&plan->channel, true, &plan->status);
    mpilsx_release_messages(&plan->channel);
    plan->is_in_flight = false;
  }
  mpilsx_close_transport(&plan->channel);
  plan->awaits_finalize = false;
  return MPI_SUCCESS;
}

static mpils_plan closed_at_finalize(mpils_plan plan) {
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_transport, &plan->finalize_key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, plan->finalize_key, plan);
  plan->awaits_finalize = true;
  return plan;
}

static void destroy(mpils_plan plan) {
  mpilsx_free_owners(&plan->owners);
  mpilsx_free_channel(&plan->channel);
  mpilsx_free_schedule(&plan->schedule);
  free(plan);
}

// The ranks are agreed on their status before and after.
static mpils_plan create(const Team* team, size_t n, const int64_t* ids, Status* status) {
  mpils_plan plan = mpilsx_allocate_zeroed(status, 1, sizeof *plan);
  const Copies copies = mpilsx_find_copies(team, n, ids, status);
  if (status->code) {
    free(copies.first);
    free(copies.links);
    free(plan);
    return NULL;
  }
  plan->team = *team;
  mpilsx_build_schedule(team, n, copies, &plan->schedule, status);
  if (!status->code) mpilsx_create_channel(&plan->channel, &plan->team, &plan->schedule, status);
  if (!status->code) mpilsx_set_default_owners(plan, status);
  if (mpilsx_agree(team, status)) return closed_at_finalize(plan);
  destroy(plan);
  return NULL;
}

int mpils_plan_from_ids(MPI_Comm comm, int64_t n, const int64_t* ids, mpils_plan* plan) {
  Status status = {0};
  Team team;
  if (plan) *plan = NULL;
  if (form_team(comm, &team, &status)) {
    check_entries(n, ids, "ids", plan, &status);
    if (mpilsx_agree(&team, &status)) *plan = create(&team, n, ids, &status);
    if (status.code) MPI_Comm_free(&team.comm);
  }
  return mpilsx_report(&status, __func__);
}

static Space space_of(int dim, double tolerance, const double* period, Status* status) {
  if (dim < 1 || dim > MOST_AXES) {
    mpilsx_fail(status, MPILS_ERR_ARGUMENT, "dim is %d, but must be from 1 to %d", dim, MOST_AXES);
    return (Space){0};
  }
  if (!isfinite(tolerance) || tolerance < 0) {
    mpilsx_fail(status, MPILS_ERR_ARGUMENT, "the tolerance is %g, but must be finite and not negative", tolerance);
  }
  Space space = {.dim = dim, .tolerance = tolerance == 0 ? 0 : tolerance};
  for (int axis = 0; period && axis < dim; ++axis) {
    if (!isfinite(period[axis]) || period[axis] < 0) {
      mpilsx_fail(status, MPILS_ERR_ARGUMENT, "a period is %g, but must be finite and not negative", period[axis]);
    }
    if (period[axis] > 0) space.period[axis] = period[axis];
  }
  return space;
}

static void check_coordinates(size_t n, size_t dim, const double* xyz, Status* status) {
  for (size_t i = 0; i < n * dim; ++i) {
    if (isfinite(xyz[i])) continue;
    mpilsx_fail(status, MPILS_ERR_COORDINATE, "coordinate %zu of point %zu is %g (both count from 0)", i % dim, i / dim,
                xyz[i]);
    return;
  }
}

static bool agree_on_space(const Team* team, const Space* space, Status* status) {
  int64_t words[2 + MOST_AXES] = {space->dim};
  memcpy(&words[1], &space->tolerance, sizeof space->tolerance);
  memcpy(&words[2], space->period, sizeof space->period);
  return mpilsx_agree_on(team, status, words, 2 + MOST_AXES, "dim, tolerance or period");
}

int mpils_plan_from_points(MPI_Comm comm, int64_t n, int dim, const double* xyz, double tolerance, const double* period,
                           mpils_plan* plan) {
  Status status = {0};
  Team team;
  if (plan) *plan = NULL;
  if (form_team(comm, &team, &status)) {
    check_entries(n, xyz, "xyz", plan, &status);
    const Space space = space_of(dim, tolerance, period, &status);
    if (!status.code) check_coordinates(n, dim, xyz, &status);
    int64_t* ids = agree_on_space(&team, &space, &status) ? mpilsx_number_points(&team, &space, n, xyz, &status) : NULL;
    if (!status.code) *plan = create(&team, n, ids, &status);
    free(ids);
    if (status.code) MPI_Comm_free(&team.comm);
  }
  return mpilsx_report(&status, __func__);
}

int mpils_plan_set_transport(mpils_plan plan, mpils_transport transport) {
  Status status = {0};
  if (!mpilsx_is_usable(plan, &status)) return mpilsx_report(&status, __func__);
  const int64_t name = (int)transport;
  mpilsx_require_idle(plan, &status);
  if (name < MPILS_AUTO || name > MPILS_ONE_SIDED) {
    mpilsx_fail(&status, MPILS_ERR_ARGUMENT, "%" PRId64 " is not a transport", name);
  }
  if (mpilsx_agree_on(&plan->team, &status, &name, 1, "their transport")) {
    mpilsx_close_transport(&plan->channel);
    plan->wanted = transport;
  }
  return mpilsx_report(&status, __func__);
}

int mpils_plan_free(mpils_plan* plan) {
  Status status = {0};
  if (!plan) mpilsx_fail(&status, MPILS_ERR_ARGUMENT, "the pointer to the plan is null");
  if (!plan || !*plan || !mpilsx_is_mpi_running(&status)) return mpilsx_report(&status, __func__);
  Team team = (*plan)->team;
  mpilsx_require_idle(*plan, &status);
  if (mpilsx_agree(&team, &status)) {
    if ((*plan)->awaits_finalize) MPI_Comm_delete_attr(MPI_COMM_SELF, (*plan)->finalize_key);
    MPI_Comm_free_keyval(&(*plan)->finalize_key);
    destroy(*plan);
    MPI_Comm_free(&team.comm);
    *plan = NULL;
  }
  return mpilsx_report(&status, __func__);
}
