// Which buffer a buffered send uses: its communicator's, else its session's, else the process's.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <format>

#include "tests/support/checked.h"

namespace mpils::test {
namespace {

TEST_CASE("A communicator, a session and the process each have a buffer of their own") {
  const std::string onProcess = "MPI_Buffer_attach(a, 999);";
  const std::string offProcess = "MPI_Buffer_detach(&old, &bytes);";
  const std::string onComm = "MPI_Comm_attach_buffer(comm, b, 999);";
  const std::string offComm = "MPI_Comm_detach_buffer(comm, &old, &bytes);";
  const std::string onSession = "MPI_Session_attach_buffer(session, c, 999);";
  const std::string offSession = "MPI_Session_detach_buffer(session, &old, &bytes);";
  const auto [setUp, complaint] = GENERATE_COPY(table<std::string, std::string>({
      {onComm + onProcess + offProcess, ""},
      {onProcess + onComm + offComm, ""},
      {onProcess + onSession + offSession, ""},
      {onComm + "MPI_Buffer_attach(a, 8);", ""},
      {onProcess + "MPI_Comm_attach_buffer(MPI_COMM_WORLD, b, 8);", ""},
      {onProcess + "MPI_Session_attach_buffer(session, c, 8);", ""},
      {"MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 1);", ""},
      {"MPI_Comm_attach_buffer(MPI_Comm_f2c(atoi(argv[1])), b, 999);", ""},
      {onComm + offComm, "no buffer"},
      {onProcess + offProcess, "no buffer"},
      {onSession, "no buffer"},
      {"MPI_Comm_attach_buffer(MPI_COMM_WORLD, b, 999);", "no buffer"},
      {"MPI_Comm_attach_buffer(comm, b, 8);" + onProcess, "8 bytes"},
  }));
  CAPTURE(setUp);
  const Checked checked("main.c",
                        cProgram(std::format(R"(
  static char a[999], b[999], c[999];
  int data[10] = {{rank}}, bytes;
  void* old;
  MPI_Comm comm;
  MPI_Session session;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  {}
  if (rank == 0 && size > 1) MPI_Bsend(data, 10, MPI_INT, 1, 7, comm);  // {}
  if (rank == 1) MPI_Recv(data, 10, MPI_INT, 0, 7, comm, MPI_STATUS_IGNORE);
  printf("%d", data[0]);
  MPI_Comm_free(&comm);
  MPI_Session_finalize(&session);)",
                                             setUp, complaint.empty() ? "" : "expect: missing-attached-buffer")));
  CHECK(checked.mismatches() == "");
  if (!complaint.empty())
    CHECK(checked.finding("missing-attached-buffer").message.find(complaint) != std::string::npos);
}

}  // namespace
}  // namespace mpils::test
