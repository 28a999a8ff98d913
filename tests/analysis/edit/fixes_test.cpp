// Quick fixes and rewrites on whole programs. Each fix has passed the driver's verification by the time it is seen.
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::rules {
namespace {

using Catch::Matchers::ContainsSubstring;
using test::Checked;

struct Case {
  std::string rule;
  std::string body;
  /// What the first fix writes, blanks and continuation marks aside. Empty if the rule must stay silent.
  std::string written;
};

std::string squeezed(std::string text, bool isFortran) {
  std::erase_if(text, [&](char letter) { return letter == ' ' || letter == '\n' || (isFortran && letter == '&'); });
  return text;
}

std::string inC(const std::string& body) {
  return test::cProgram(
      "  int i, k = 0, n = 0, next = (rank + 1) % size, prev = (rank + size - 1) % size;\n  MPI_Request r;\n" + body +
          "\n  if (rank == 0) printf(\"%g %g\\n\", a[1], b[1]);\n  if (k == 99) puts(\"rare\");",
      "#define W MPI_COMM_WORLD\n#define NONE MPI_STATUS_IGNORE\nstatic double a[4000], b[4000], c[4000];");
}

std::string inFortran(const std::string& body) {
  return test::fortranProgram(
      "  integer, parameter :: w = MPI_COMM_WORLD\n  integer :: i, k, r, rs(2), next, prev\n  real(8) :: a(0:501), "
      "b(0:501), c(4, 0:7), s, t",
      "  next = mod(rank + 1, nranks)\n  prev = mod(rank + nranks - 1, nranks)\n  a = rank\n  b = 0\n  k = 0\n" + body +
          "\n  if (rank == 0) print *, a(1), b(1), b(250), b(500)\n  if (k == 99) print *, k");
}

void checkAll(bool isFortran, const std::vector<Case>& cases) {
  for (const Case& each : cases) {
    DYNAMIC_SECTION(each.rule << ' ' << &each - cases.data()) {
      INFO(each.body);
      const Checked checked(isFortran ? "main.f90" : "main.c", isFortran ? inFortran(each.body) : inC(each.body));
      if (each.written.empty())
        CHECK_THROWS(checked.finding(each.rule));
      else
        CHECK_THAT(squeezed(checked.fixed(each.rule), isFortran), ContainsSubstring(squeezed(each.written, isFortran)));
    }
  }
}

TEST_CASE("Quick fixes in C") {
  checkAll(
      false,
      {
          {"missing-receive", "  a[0] += rank;\n  if (rank < size - 1) MPI_Send(a, 1, MPI_DOUBLE, rank + 1, 3, W);",
           "if (rank > 0) { MPI_Recv(a, 1, MPI_DOUBLE, prev, 3, W, MPI_STATUS_IGNORE); } a[0] += rank;"},
          {"missing-receive",
           "  int got;\n  if (rank == 1) {\n    MPI_Send(&rank, 1, MPI_INT, 0, rank, W);\n  } else if (rank == 0) {\n  "
           "  k = got;\n  }",
           "MPI_Recv(&got, 1, MPI_INT, 1, 1, W, MPI_STATUS_IGNORE); k = got;"},
          {"missing-send",
           "  if (rank == 0) {\n    k = 5;\n  } else {\n    MPI_Recv(&k, 1, MPI_INT, 0, 2, W, NONE);\n  }",
           "k = 5; for (peer = 1; peer < size; peer++) { MPI_Send(&k, 1, MPI_INT, peer, 2, W); }"},
          {"deadlock", "  MPI_Ssend(a, 9, MPI_DOUBLE, next, 0, W);\n  MPI_Recv(a, 9, MPI_DOUBLE, prev, 0, W, NONE);",
           "MPI_Sendrecv_replace(a, 9, MPI_DOUBLE, next, 0, prev, 0, W, NONE);"},
          {"deadlock",
           "  MPI_Recv(a, 9, MPI_DOUBLE, prev, 0, W, NONE);\n  MPI_Recv(b, 9, MPI_DOUBLE, next, 1, W, NONE);\n"
           "  MPI_Send(c, 9, MPI_DOUBLE, next, 0, W);\n  MPI_Send(c, 9, MPI_DOUBLE, prev, 1, W);",
           "prev, 1, W, &requests[3]); MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);"},
          {"tag-mismatch",
           "  if (rank == 0) MPI_Send(a, 1, MPI_DOUBLE, 1, 4, W);\n  if (rank == 1) MPI_Recv(a, 1, MPI_DOUBLE, 0, 5, "
           "W, NONE);",
           "0, 4, W, NONE"},
          {"message-truncation",
           "  if (rank == 0) MPI_Send(a, 8, MPI_DOUBLE, 1, 4, W);\n  if (rank == 1) MPI_Recv(a, 2, MPI_DOUBLE, 0, 4, "
           "W, NONE);",
           "MPI_Recv(a, 8,"},
          {"invalid-rank", "  MPI_Sendrecv(a, 1, MPI_DOUBLE, rank + 1, 0, b, 1, MPI_DOUBLE, rank - 1, 0, W, NONE);",
           "rank + 1 < size ? rank + 1 : MPI_PROC_NULL"},
          {"buffer-aliasing", "  a[0] = rank;\n  MPI_Reduce(a, a, 2, MPI_DOUBLE, MPI_SUM, 0, W);",
           "if (rank == 0) { MPI_Reduce(MPI_IN_PLACE, a,"},
          {"missing-wait", "  MPI_Irecv(c, 2, MPI_DOUBLE, prev, 0, W, &r);\n  MPI_Send(a, 1, MPI_DOUBLE, next, 0, W);",
           "MPI_Wait(&r, MPI_STATUS_IGNORE); MPI_Finalize();"},
          {"pending-buffer-access",
           "  MPI_Irecv(&k, 1, MPI_INT, prev, 0, W, &r);\n  MPI_Send(&rank, 1, MPI_INT, next, 0, W);\n  k = 2;\n  "
           "MPI_Wait(&r, NONE);",
           "MPI_Wait(&r, NONE); k = 2;"},
          {"overwritten-request",
           "  for (i = 0; i < 3; i++) MPI_Irecv(c + i, 1, MPI_DOUBLE, prev, i, W, &r);\n  for (i = 0; i < 3; i++) "
           "MPI_Send(a, 1, MPI_DOUBLE, next, i, W);\n  MPI_Wait(&r, NONE);",
           "MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);"},
          {"peer-mismatch", "  MPI_Sendrecv(a, 1, MPI_DOUBLE, next, 0, b, 1, MPI_DOUBLE, next, 0, W, NONE);",
           "b, 1, MPI_DOUBLE, prev, 0,"},
          {"unguarded-rank-count",
           "  if (rank == 0) MPI_Send(a, 1, MPI_DOUBLE, 1, 0, W);\n  else MPI_Recv(a, 1, MPI_DOUBLE, 0, 0, W, NONE);",
           "if (size != 2) { MPI_Abort(MPI_COMM_WORLD, 1); }"},
          {"unclosed-epoch",
           "  MPI_Win win;\n  MPI_Win_create(c, sizeof c, 8, MPI_INFO_NULL, W, &win);\n  if (rank == 1) {\n    "
           "MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);\n    MPI_Put(a, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, win);\n  "
           "}\n  MPI_Win_free(&win);",
           "win); MPI_Win_unlock(0, win); }"},
          {"uncommitted-datatype",
           "  MPI_Datatype t;\n  MPI_Type_contiguous(2, MPI_DOUBLE, &t);\n  MPI_Bcast(a, 1, t, 0, W);\n  "
           "MPI_Type_free(&t);",
           "&t); MPI_Type_commit(&t);"},
      });
}

TEST_CASE("A call that is wrong in itself is mended, and gets no counterpart") {
  const std::string gather =
      "  if (rank == 0) {\n    for (i = FIRST; i LIMIT; i++) MPI_Recv(&a[i], 1, MPI_DOUBLE, i, 0, W, NONE);\n"
      "  } else {\n    MPI_Send(b, 1, MPI_DOUBLE, 0, 0, W);\n  }";
  const auto looping = [&](const std::string& first, const std::string& limit) {
    std::string text = gather;
    text.replace(text.find("FIRST"), 5, first);
    return text.replace(text.find("LIMIT"), 5, limit);
  };
  checkAll(
      false,
      {
          {"missing-send", looping("0", "< size"), "for (i = 1; i < size; i++) MPI_Recv"},
          {"invalid-rank", looping("1", "<= size"), "for (i = 1; i < size; i++) MPI_Recv"},
          {"missing-send",
           "  if (rank == 0) MPI_Bcast(a, 2, MPI_DOUBLE, 0, W);\n  else MPI_Recv(b, 2, MPI_DOUBLE, 0, 0, W, NONE);",
           "else MPI_Bcast(b, 2, MPI_DOUBLE, 0, W);"},
          {"missing-receive",
           "  if (rank == 0) MPI_Reduce(a, b, 2, MPI_DOUBLE, MPI_MAX, 0, W);\n  else MPI_Send(a, 2, MPI_DOUBLE, 0, 0, "
           "W);",
           "else MPI_Reduce(a, NULL, 2, MPI_DOUBLE, MPI_MAX, 0, W);"},
          {"tag-mismatch",
           "  if (rank == 1) MPI_Send(a, 1, MPI_DOUBLE, 0, rank, W);\n  if (rank == 0) MPI_Recv(a, 1, MPI_DOUBLE, 1, "
           "rank, W, NONE);",
           "MPI_Recv(a, 1, MPI_DOUBLE, 1, 1, W, NONE);"},
          {"pending-buffer-access",
           "  MPI_Request rs[2];\n  MPI_Isend(a, 2, MPI_DOUBLE, next, 0, W, &rs[0]);\n"
           "  MPI_Irecv(b, 2, MPI_DOUBLE, prev, 0, W, &rs[1]);\n  MPI_Waitall(1, rs, MPI_STATUSES_IGNORE);",
           "MPI_Waitall(2, rs, MPI_STATUSES_IGNORE);"},
          {"skipped-collective",
           "  for (i = 0; i < 3; i++) {\n    if (rank == i) continue;\n    MPI_Allreduce(a, b, 2, MPI_DOUBLE, MPI_SUM, "
           "W);\n"
           "    a[0] += b[1];\n    MPI_Bcast(c, 1, MPI_DOUBLE, 0, W);\n  }",
           "i++) { MPI_Allreduce"},
          {"deadlock",
           "  MPI_Send(a, 9, MPI_DOUBLE, next, 0, W);\n  MPI_Send(c, 9, MPI_DOUBLE, next, 1, W);\n  int from = prev;\n"
           "  MPI_Recv(b, 9, MPI_DOUBLE, from, 0, W, NONE);\n  MPI_Recv(b + 9, 9, MPI_DOUBLE, from, 1, W, NONE);",
           "from, 1, W, NONE); MPI_Waitall(2, requests"},
      });
  checkAll(true, {{"argument-count", "  if (k == 5) call MPI_Abort(w, ierr)", "MPI_Abort(w, 1, ierr)"}});
}

TEST_CASE("MPI is started and ended on every rank") {
  const std::string head = "#include <mpi.h>\nint main(void) {\n  int rank;\n";
  const std::string ask = "  MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n  MPI_Barrier(MPI_COMM_WORLD);\n";
  CHECK_THAT(Checked("a.c", head + ask + "}\n").fixed("call-before-init"),
             ContainsSubstring(ask + "  MPI_Finalize();\n"));
  const Checked onRoot(
      "a.c", head + "  MPI_Init(0, 0);\n" + ask + "  if (rank == 0) {\n    rank++;\n    MPI_Finalize();\n  }\n}\n");
  CHECK_THAT(onRoot.fixed("missing-finalize"), ContainsSubstring("rank++;\n  }\n  MPI_Finalize();"));
}

TEST_CASE("Calls that only look like one collective are left alone") {
  checkAll(
      false,
      {
          {"hand-written-collective",
           "  if (rank == 0) {\n    for (i = 1; i < size; i++) MPI_Recv(&a[4 * i], 4, MPI_DOUBLE, i, 0, W, NONE);\n"
           "  } else {\n    MPI_Send(b, 1 + rank % 3, MPI_DOUBLE, 0, 0, W);\n  }",
           ""},
          {"per-element-collective",
           "  for (i = 1; i < 6; i++) {\n    a[i] = b[i - 1] + rank;\n    MPI_Allreduce(&a[i], &b[i], 1, MPI_DOUBLE, "
           "MPI_SUM, W);\n  }",
           ""},
      });
  checkAll(
      true,
      {{"nonblocking-overlap",
        "  call MPI_Sendrecv(a(500), 1, MPI_REAL8, next, 0, a(0), 1, MPI_REAL8, prev, 0, w, MPI_STATUS_IGNORE, ierr)\n"
        "  a(1:499) = a(0:498) + a(2:500)",
        ""}});
}

TEST_CASE("Quick fixes in Fortran") {
  checkAll(true,
           {
               {"missing-receive", "  call MPI_Send(a, 4, MPI_REAL8, next, 6, w, ierr)",
                "call MPI_Sendrecv_replace(a, 4, MPI_REAL8, next, 6, prev, 6, w, MPI_STATUS_IGNORE, ierr)"},
               {"missing-send",
                "  if (rank == 0) then\n    do i = 1, nranks - 1\n      call MPI_Recv(k, 1, MPI_INTEGER, i, 8, w, "
                "MPI_STATUS_IGNORE, ierr)\n    end do\n  else\n    k = rank\n  end if",
                "k = rank call MPI_Send(k, 1, MPI_INTEGER, 0, 8, w, ierr)"},
               {"deadlock",
                "  call MPI_Recv(b, 4, MPI_REAL8, prev, 1, w, MPI_STATUS_IGNORE, ierr)\n  call MPI_Send(a, 4, "
                "MPI_REAL8, next, 1, w, ierr)",
                "call MPI_Sendrecv(a, 4, MPI_REAL8, next, 1, b, 4, MPI_REAL8, prev, 1, w, MPI_STATUS_IGNORE, ierr)"},
               {"skipped-collective",
                "  if (rank == 0) then\n    k = 3\n    call MPI_Bcast(k, 1, MPI_INTEGER, 0, w, ierr)\n  end if",
                "k = 3 end if call MPI_Bcast(k,"},
               {"buffer-aliasing", "  call MPI_Allreduce(a, a, 4, MPI_REAL8, MPI_MAX, w, ierr)",
                "MPI_Allreduce(MPI_IN_PLACE, a,"},
               {"invalid-rank",
                "  call MPI_Sendrecv(a, 1, MPI_REAL8, next, 0, b, 1, MPI_REAL8, mod(rank - 1, nranks), 0, w, "
                "MPI_STATUS_IGNORE, ierr)",
                "mod(rank - 1 + nranks, nranks)"},
               {"leaked-handle",
                "  do i = 1, 9\n    call MPI_Comm_dup(w, r, ierr)\n    call MPI_Allreduce(rank, k, 1, MPI_INTEGER, "
                "MPI_SUM, r, ierr)\n  end do",
                "r, ierr) call MPI_Comm_free(r, ierr) end do"},
               {"overwritten-request",
                "  do i = 1, 3\n    call MPI_Isend(a, 1, MPI_REAL8, next, i, w, r, ierr)\n  end do\n  do i = 1, 3\n    "
                "call MPI_Recv(b, 1, MPI_REAL8, prev, i, w, MPI_STATUS_IGNORE, ierr)\n  end do\n  call MPI_Wait(r, "
                "MPI_STATUS_IGNORE, ierr)",
                "call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, ierr) deallocate(requests)"},
           });
}

const std::string shiftInC = "  MPI_Sendrecv(a, 99, MPI_DOUBLE, next, 0, b, 99, MPI_DOUBLE, prev, 0, W, NONE);\n";
const std::string haloInFortran =
    "  call MPI_Sendrecv(a(500), 1, MPI_REAL8, next, 0, a(0), 1, MPI_REAL8, prev, 0, w, MPI_STATUS_IGNORE, ierr)\n"
    "  call MPI_Sendrecv(a(1), 1, MPI_REAL8, prev, 1, a(501), 1, MPI_REAL8, next, 1, w, MPI_STATUS_IGNORE, ierr)\n";
const std::string stencilInFortran = haloInFortran + "  do i = 1, 500\n    b(i) = a(i - 1) + 2 * a(i + 1)\n  end do";
const std::string scatterInC =
    "  for (i = 0; i < 99; i++) c[i] = rank ? 0 : i;\n  if (rank == 0) {\n    for (i = 1; i < size; i++) MPI_Send(c + "
    "3 * i, 3, MPI_DOUBLE, i, 0, W);\n"
    "  } else {\n    MPI_Recv(a, 3, MPI_DOUBLE, 0, 0, W, NONE);\n  }\n  MPI_Reduce(a, b, 3, MPI_DOUBLE, MPI_SUM, 0, "
    "W);";

TEST_CASE("Rewrites in C") {
  checkAll(
      false,
      {
          {"nonblocking-overlap", shiftInC + "  for (i = 0; i < 999; i++) c[i] = a[i] * i;",
           "c[i] = a[i] * i; MPI_Waitall(2, requests,"},
          {"nonblocking-overlap", shiftInC + "  for (i = 0; i < 999; i++) a[i] = i;", ""},
          {"nonblocking-overlap", "  double *alias = b;\n" + shiftInC + "  for (i = 0; i < 999; i++) c[i] = alias[i];",
           ""},
          {"nonblocking-overlap", shiftInC + "  for (i = 0; i < 999; i++) if (c[i] > 1) exit(1);", ""},
          {"nonblocking-overlap",
           "  if (rank == 0) {\n    MPI_Bcast(a, 9, MPI_DOUBLE, 0, W);\n    for (i = 0; i < 999; i++) c[i] = i;\n  } "
           "else {\n    MPI_Bcast(a, 9, MPI_DOUBLE, 0, W);\n  }",
           ""},
          {"nonblocking-overlap",
           "  MPI_Win win;\n  MPI_Win_create(c, sizeof c, 8, MPI_INFO_NULL, W, &win);\n" + shiftInC +
               "  for (i = 0; i < 999; i++) n += c[i];\n  MPI_Win_free(&win);",
           ""},
          {"hand-written-collective", scatterInC, "MPI_Scatter(c, 3, MPI_DOUBLE, MPI_IN_PLACE, 3, MPI_DOUBLE, 0, W);"},
          {"hand-written-collective",
           "  if (rank == 0) k = argc;\n  if (rank == 0) {\n    for (i = 1; i < size; i++) MPI_Send(&k, 1, MPI_INT, i, "
           "0, W);\n  } else\n    MPI_Recv(&k, 1, MPI_INT, 0, 0, W, NONE);",
           "k = argc; MPI_Bcast(&k, 1, MPI_INT, 0, W); if (rank == 0) printf"},
          {"hand-written-collective",
           "  if (rank == 0) {\n    for (i = 1; i < size; i++) {\n      k = i;\n      MPI_Send(&k, 1, MPI_INT, i, 0, "
           "W);\n    }\n  } else\n    MPI_Recv(&k, 1, MPI_INT, 0, 0, W, NONE);",
           ""},
          {"reduce-then-broadcast",
           "  MPI_Reduce(&rank, &k, 1, MPI_INT, MPI_SUM, 0, W);\n  MPI_Bcast(&k, 1, MPI_INT, 0, W);",
           "MPI_Allreduce(&rank, &k, 1, MPI_INT, MPI_SUM, W); if"},
          {"reduce-then-broadcast",
           "  MPI_Reduce(&rank, &k, 1, MPI_INT, MPI_SUM, 0, W);\n  k /= 2;\n  MPI_Bcast(&k, 1, MPI_INT, 0, W);", ""},
          {"per-element-collective",
           "  for (i = 1; i < 9; i++) MPI_Reduce(a + i, b + i, 1, MPI_DOUBLE, MPI_MAX, 0, W);",
           "MPI_Reduce(a + 1, b + 1, 8,"},
          {"per-element-collective", "  for (i = 0; i < size; i++) MPI_Bcast(a + i, 1, MPI_DOUBLE, i, W);", ""},
          {"consecutive-reductions",
           "  for (i = 0; i < 9; i++) {\n    MPI_Allreduce(&i, &k, 1, MPI_INT, MPI_SUM, W);\n    MPI_Allreduce(&rank, "
           "&n, 1, MPI_INT, MPI_SUM, W);\n  }",
           "batch[1] = rank; MPI_Allreduce(MPI_IN_PLACE, batch, 2, MPI_INT, MPI_SUM, W); k = batch[0];"},
          {"consecutive-reductions",
           "  for (i = 0; i < 9; i++) {\n    MPI_Allreduce(&i, &k, 1, MPI_INT, MPI_SUM, W);\n    MPI_Allreduce(&k, &n, "
           "1, MPI_INT, MPI_SUM, W);\n  }",
           ""},
          {"persistent-requests",
           "  MPI_Request q[2];\n  double *u = a, *v = b, *t;\n  for (i = 0; i < 99; i++) {\n    MPI_Irecv(v, 1, "
           "MPI_DOUBLE, prev, 0, W, q);\n"
           "    MPI_Isend(u, 1, MPI_DOUBLE, next, 0, W, q + 1);\n    MPI_Waitall(2, q, MPI_STATUSES_IGNORE);\n    t = "
           "u, u = v, v = t;\n  }",
           ""},
          {"neighborhood-collective",
           "  MPI_Comm line;\n  int lo, hi;\n  MPI_Cart_create(W, 1, &size, &n, 0, &line);\n  MPI_Cart_shift(line, 0, "
           "1, &lo, &hi);\n"
           "  MPI_Sendrecv(&a[0], 2, MPI_DOUBLE, lo, 0, &b[2], 2, MPI_DOUBLE, hi, 0, line, NONE);\n"
           "  MPI_Sendrecv(&a[2], 2, MPI_DOUBLE, hi, 0, &b[0], 2, MPI_DOUBLE, lo, 0, line, NONE);\n  "
           "MPI_Comm_free(&line);",
           "MPI_Neighbor_alltoall(a, 2, MPI_DOUBLE, b, 2, MPI_DOUBLE, line); MPI_Comm_free"},
      });
}

TEST_CASE("Rewrites in Fortran") {
  const std::string loop =
      "  do i = 1, 99\n    call MPI_Irecv(b, 2, MPI_REAL8, prev, TAG, w, rs(1), ierr)\n    call MPI_Isend(a, 2, "
      "MPI_REAL8, next, TAG, w, rs(2), ierr)\n"
      "    call MPI_Waitall(2, rs, MPI_STATUSES_IGNORE, ierr)\n    a = a + b\n  end do";
  const auto onLine = [](const std::string& first, const std::string& second) {
    return "  c = rank\n  call MPI_Cart_create(w, 1, [nranks], [.false.], .false., r, ierr)\n  call MPI_Cart_shift(r, "
           "0, 1, i, k, ierr)\n"
           "  call MPI_Sendrecv(c(:, " +
           first +
           "), 4, MPI_REAL8, k, 0, b(0), 4, MPI_REAL8, i, 0, r, MPI_STATUS_IGNORE, ierr)\n"
           "  call MPI_Sendrecv(c(:, " +
           second +
           "), 4, MPI_REAL8, i, 0, b(4), 4, MPI_REAL8, k, 0, r, MPI_STATUS_IGNORE, ierr)\n  call MPI_Comm_free(r, "
           "ierr)";
  };
  const auto withTag = [&](const std::string& tag) {
    std::string text = loop;
    for (size_t at = text.find("TAG"); at != std::string::npos; at = text.find("TAG")) text.replace(at, 3, tag);
    return text;
  };
  checkAll(
      true,
      {
          {"nonblocking-overlap", stencilInFortran, "MPI_STATUSES_IGNORE, ierr) do i = 1, 500, 499"},
          {"nonblocking-overlap", haloInFortran + "  do i = 1, 500\n    b(i) = b(i - 1) + a(i + 1)\n  end do", ""},
          {"nonblocking-overlap", haloInFortran + "  do i = 1, 500\n    b(i) = a(i) + a(0)\n  end do", ""},
          {"nonblocking-overlap", haloInFortran + "  do i = 1, 500\n    k = k / 2 + int(a(i - 1))\n  end do", ""},
          {"nonblocking-overlap",
           "  c = rank\n  call MPI_Bcast(c(1, :), 8, MPI_REAL8, 0, w, ierr)\n  b = a * a + a\n  k = int(c(1, 1))", ""},
          {"hand-written-collective",
           "  if (rank /= 0) then\n    call MPI_Send(a, 4, MPI_REAL8, 0, 0, w, ierr)\n  else\n    do i = 1, nranks - "
           "1\n"
           "      call MPI_Recv(c(1, i), 4, MPI_REAL8, i, 0, w, MPI_STATUS_IGNORE, ierr)\n    end do\n  end if",
           "then call MPI_Gather(MPI_IN_PLACE, 4, MPI_REAL8, c, 4, MPI_REAL8, 0, w, ierr) else"},
          {"per-element-collective",
           "  do i = 0, 7\n    call MPI_Allreduce(a(i), b(i), 1, MPI_REAL8, MPI_SUM, w, ierr)\n  end do",
           "call MPI_Allreduce(a(0), b(0), 8,"},
          {"per-element-collective",
           "  do i = 0, 7\n    call MPI_Allreduce(a(i), c(1, i), 1, MPI_REAL8, MPI_SUM, w, ierr)\n  end do", ""},
          {"reduce-then-broadcast",
           "  call MPI_Reduce(a, b, 9, MPI_REAL8, MPI_MIN, 0, w, ierr)\n  call MPI_Bcast(b, 9, MPI_REAL8, 0, w, ierr)",
           "call MPI_Allreduce(a, b, 9, MPI_REAL8, MPI_MIN, w, ierr) if"},
          {"consecutive-reductions",
           "  do i = 1, 9\n    call MPI_Allreduce(a(1), s, 1, MPI_REAL8, MPI_SUM, w, ierr)\n    call "
           "MPI_Allreduce(a(2), t, 1, MPI_REAL8, MPI_SUM, w, ierr)\n    a = s + t * rank\n  end do",
           "s = batch(1) t = batch(2)"},
          {"persistent-requests", withTag("5"),
           "call MPI_Send_init(a, 2, MPI_REAL8, next, 5, w, rs(2), ierr) do i = 1, 99 call MPI_Start(rs(1), ierr)"},
          {"persistent-requests", withTag("i"), ""},
          {"neighborhood-collective", onLine("1", "0"),
           "call MPI_Neighbor_alltoall(c, 4, MPI_REAL8, b, 4, MPI_REAL8, r, ierr) call MPI_Comm_free"},
          {"neighborhood-collective", onLine("0", "1"), ""},
      });
}

TEST_CASE("Rewritten programs print what they printed before") {
  const auto keepsOutput = [](const std::string& name, const std::string& text, const std::string& rule) {
    const Checked checked(name, text);
    const test::Outcome before = test::MpiProgram(checked.files()).run(3),
                        after = test::MpiProgram(checked.fixedFiles(rule)).run(3);
    CHECK(after.status == 0);
    CHECK(after.output == before.output);
  };
  keepsOutput("main.f90", inFortran(stencilInFortran), "nonblocking-overlap");
  keepsOutput("main.c", inC(scatterInC), "hand-written-collective");
  keepsOutput("main.f", R"(      SUBROUTINE WORK(U, V, N)
      INCLUDE 'mpif.h'
      REAL U(N), V(N)
      CALL MPI_BCAST(U, N, MPI_REAL, 1, MPI_COMM_WORLD, IERR)
      DO 10 I = 1, N
         V(I) = SQRT(REAL(I))
   10 CONTINUE
      V(1) = V(4) + U(1)
      END
      PROGRAM P
      INCLUDE 'mpif.h'
      REAL U(900), V(900)
      CALL MPI_INIT(IERR)
      CALL MPI_COMM_RANK(MPI_COMM_WORLD, ME, IERR)
      U = ME
      CALL WORK(U, V, 900)
      IF (ME .EQ. 0) PRINT *, V(1)
      CALL MPI_FINALIZE(IERR)
      END
)",
              "nonblocking-overlap");
}

}  // namespace
}  // namespace mpils::rules
