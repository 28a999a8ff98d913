// Waits that are missing inside one function, while others in the program use the same requests.
#include <catch2/catch_test_macros.hpp>

#include "tests/support/checked.h"

namespace mpils::rules {
namespace {

/// The faulty twin lacks the lines that start with `+`, and the correct one expects no finding.
void checkTwins(const std::string& path, std::string_view text) {
  std::string faulty;
  std::string correct;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(line.size() + 1);
    if (!line.starts_with('+')) faulty += std::string(line) + "\n";
    correct += std::string(line.substr(0, line.find("expect:")).substr(line.starts_with('+'))) + "\n";
  }
  CHECK(test::Checked(path, faulty).mismatches() == "");
  CHECK(test::Checked(path, correct).mismatches() == "");
}

TEST_CASE("Skipped waits in C") {
  checkTwins("skipped.c", R"(#include <mpi.h>
#define W MPI_COMM_WORLD
#define ALL MPI_STATUSES_IGNORE
MPI_Request r[64];
static void finish(int n) { MPI_Waitall(n, r, ALL); }
int sizes(int n, int me) {
  int size[64], total, i;
  for (int p = 0; p < n; p++)
    if (p != me) MPI_Irecv(&size[p], 1, MPI_INT, p, 0, W, &r[p]);  // expect: unfinished-request
  for (total = i = 0; i < n; i++)
    if (i != me) {
+     MPI_Wait(&r[i], MPI_STATUS_IGNORE);
      total += size[i];
    }
  return total;
}
void phases(double *u, int n) {
  for (int i = 0; i < n; i++) MPI_Isend(u, 1, MPI_DOUBLE, i, 0, W, r + i);  // expect: unfinished-request
+ finish(n);
  for (int j = 0; j < n; j++) MPI_Isend(u, 1, MPI_DOUBLE, j, 1, W, r + j);
  finish(n);
}
void counted(double *u, int left, int up) {
  int n = 0;
  if (left >= 0) MPI_Isend(u, 1, MPI_DOUBLE, left, 0, W, &r[n++]);  // expect: unfinished-request
+ MPI_Waitall(n, r, ALL);
  n = 0;
  if (up >= 0) MPI_Isend(u, 1, MPI_DOUBLE, up, 0, W, &r[n++]);
  MPI_Waitall(n, r, ALL);
}
void rounds(double *u, int n) {
  for (int axis = 0; axis < 3; axis++) {
    for (int i = 0; i < n; i++) MPI_Isend(u, 1, MPI_DOUBLE, i, axis, W, &r[i]);  // expect: unfinished-request
+   finish(n);
  }
}
)");
}

TEST_CASE("Skipped waits in Fortran") {
  checkTwins("skipped.f90", R"(module halo
  use mpi
  integer :: shared(8)
contains
  subroutine give(u, peer, request)
    real :: u(4)
    integer :: peer, request, e
    call MPI_Isend(u, 4, MPI_REAL, peer, 0, MPI_COMM_WORLD, request, e)
  end subroutine
  subroutine exchange(u, left, up)
    real :: u(4)
    integer :: left, up, r(2), n, e
    n = 0
    if (left >= 0) then
      call give(u, left, r(n + 1)) ! expect: unfinished-request
      n = n + 1
    end if
+   call MPI_Waitall(n, r, MPI_STATUSES_IGNORE, e)
    n = 0
    if (up >= 0) then
      call give(u, up, r(n + 1))
      n = n + 1
    end if
    call MPI_Waitall(n, r, MPI_STATUSES_IGNORE, e)
  end subroutine
  subroutine take(u, left)
    real :: u(4), inbox(4)
    integer :: left, i, e
    call MPI_Irecv(inbox, 4, MPI_REAL, left, 0, MPI_COMM_WORLD, shared(1), e) ! expect: unfinished-request
+   call MPI_Wait(shared(1), MPI_STATUS_IGNORE, e)
    do i = 1, 4
      u(i) = inbox(i)
    end do
  end subroutine
end module
)");
}

TEST_CASE("Requests and buffers that only seem to be used again") {
  const test::Checked checked("apart.cpp", R"(#include <mpi.h>
#define W MPI_COMM_WORLD
#define SEND(request) MPI_Isend(u, 1, MPI_DOUBLE, 1, 0, W, request)
MPI_Request r[64], kept[64];
double u[64], v[64];
void elsewhere();
struct Waiter { ~Waiter() { MPI_Wait(r, MPI_STATUS_IGNORE); } };
void roles(int n, int me) {
  for (int i = 0; i < n; i++) if (i < me) SEND(&r[i]);
  for (int i = 0; i < n; i++) if (i > me) SEND(&r[i]);
}
void halves(int n) {
  for (int i = 0; i < n; i++) SEND(&r[i]);
  for (int i = n; i < 2 * n; i++) SEND(&r[i]);
}
void offsets(int n) {
  int base = 0;
  for (int axis = 0; axis < 3; axis++, base += n)
    for (int i = 0; i < n; i++) SEND(&r[base + i]);
}
void moving(MPI_Request *next, int n) {
  for (int i = 0; i < n; i++) SEND(next++);
  SEND(next);
  next++;
  SEND(next);
}
void copies(int n) {
  for (int i = 0; i < n; i++) { SEND(r); kept[i] = r[0]; }
}
void hidden() { SEND(r); elsewhere(); SEND(r); }
void scoped() { { Waiter waiter; SEND(r); } SEND(r); }
void leaves(int a) { if (a) SEND(r); if (a) return; SEND(r); }
void either(int a) { if (a) SEND(r); else SEND(r); }
static void complete(MPI_Request *one) { SEND(one); MPI_Wait(one, MPI_STATUS_IGNORE); }
static void completeHere(MPI_Request &one) { SEND(&one); MPI_Wait(&one, MPI_STATUS_IGNORE); }
static void keep(MPI_Request *one, int i) { SEND(one); kept[i] = *one; }
void helpers() {
  MPI_Request a, b, c;
  complete(&a); complete(&a);
  completeHere(b); completeHere(b);
  keep(&c, 0); keep(&c, 1);
}
void twoRanges() {
  int n = 8;
  SEND(&r[n++]);
  n = 0;
  SEND(&r[n++]);
}
void interior() {
  double grid[64];
  for (int i = 0; i < 64; i++) grid[i] = i;
  MPI_Irecv(grid, 1, MPI_DOUBLE, 1, 0, W, r);
  for (int i = 1; i < 64; i++) v[i] = grid[i];
  MPI_Wait(r, MPI_STATUS_IGNORE);
}
void swapped(double *now, double *next) {
  MPI_Irecv(&now[0], 1, MPI_DOUBLE, 1, 0, W, r);
  now = next;
  v[0] = now[0];
  MPI_Wait(r, MPI_STATUS_IGNORE);
}
)");
  CHECK(checked.mismatches() == "");
}

}  // namespace
}  // namespace mpils::rules
