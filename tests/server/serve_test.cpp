#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <filesystem>

#include "tests/server/editor.h"
#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

const std::string matchedPair = cProgram(R"(  int n = size;
  MPI_Request request;
  /* é 日本 🚀 */ if (rank == 0) MPI_Ssend(&n, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);
  if (rank == 1) {
    /* 🚀🚀 */ MPI_Irecv(&n, 1, MPI_INT, 0, 7 + 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  printf("%d\n", n);)");

bool hasAlarm(const Json& diagnostics) {
  return std::any_of(diagnostics.begin(), diagnostics.end(), [](const Json& each) { return each["severity"] <= 2; });
}

bool isQuiet(const Json& diagnostics) { return !hasAlarm(diagnostics); }

SourceFile example(const std::string& name) { return {name, readFile("examples/" + name)}; }

TEST_CASE("Diagnostic, hover, action, cleared, and the fixed program runs") {
  struct Story {
    std::string file, rule, hovered, hover, written, output;
  };
  const Story story = GENERATE(values<Story>({
      {"missing_receive.c", "missing-receive", "MPI_Send", "tag", "MPI_Recv(&step, 1, MPI_DOUBLE, 0, 7,", "total 1.50"},
      {"missing_receive.f90", "missing-receive", "MPI_Send", "tag",
       "call MPI_Recv(step, 1, MPI_DOUBLE_PRECISION, 0, 7,", "total 1.50"},
      {"deadlock.c", "deadlock", "MPI_Recv", "source", "MPI_Sendrecv(", "token 2"},
      {"needless_broadcast.c", "redundant-communication", "sum, 1, MPI_DOUBLE, 0", "MPI_Allreduce",
       "MPI_COMM_WORLD);\n\n  if", "share 50.0%"},
      {"needless_broadcast.f", "redundant-communication", "TOTAL, 1, MPI_DOUBLE_PRECISION, 0", "MPI_Allreduce",
       "MPI_SUM, MPI_COMM_WORLD, IERR)\n      IF", "share 50.0%"},
      {"overlap.c", "nonblocking-overlap", "MPI_Sendrecv", "rank", "MPI_Irecv(", "result 10.0"},
      {"overlap.f90", "nonblocking-overlap", "MPI_Sendrecv", "rank", "call MPI_Irecv(", "result 10.0"},
  }));
  INFO(story.file);
  Editor editor({.files = {example(story.file)}});
  editor.open(story.file);
  const Json found = editor.diagnostics(story.file);
  INFO(found.dump());
  REQUIRE(found.size() == 1);
  CHECK(found[0]["source"] == "mpils");
  CHECK(found[0]["code"] == story.rule);

  const Json hover = editor.ask("hover", story.file, story.hovered);
  CHECK_THAT(hover.at("contents").at("value"), ContainsSubstring(story.hover, Catch::CaseSensitive::No));

  const Json actions = editor.ask("codeAction", story.file, editor.textAt(story.file, found[0]["range"]));
  INFO(actions.dump());
  REQUIRE(actions.at(0)["isPreferred"] == true);
  editor.apply(actions[0]["edit"]);
  CHECK_THAT(editor.text(story.file), ContainsSubstring(story.written));
  for (const Json& left : editor.diagnostics(story.file)) {
    CHECK(left["code"] != story.rule);
    CHECK(left["severity"] > 2);
  }

  const Outcome outcome = MpiProgram({{story.file, editor.text(story.file)}}).run(3);
  CHECK(outcome.status == 0);
  CHECK(outcome.output == story.output + "\n");
}

TEST_CASE("Edits and ranges follow the agreed encoding") {
  const std::string encoding = GENERATE("utf-8", "utf-16", "utf-32");
  Editor editor({{{"é +/main.c", matchedPair}}, R"({"general": {"positionEncodings": [")" + encoding + R"("]}})"});
  CHECK(editor.received()[0]["result"]["capabilities"]["positionEncoding"] == encoding);
  editor.open("é +/main.c");
  CHECK(isQuiet(editor.diagnostics("é +/main.c")));
  editor.replace("é +/main.c", "+ 0", "+ 1");
  const Json found = editor.diagnostics("é +/main.c").at(0);
  CHECK(found["code"] == "tag-mismatch");
  CHECK_THAT(editor.textAt("é +/main.c", found["range"]), StartsWith("MPI_Irecv(") || StartsWith("7 + 1"));
  CHECK_THAT(editor.textAt("é +/main.c", found["relatedInformation"].at(0)["location"]["range"]),
             StartsWith("MPI_Ssend("));
}

TEST_CASE("Bad messages, bursts and killed workers leave the server working") {
  Editor editor({{{"main.c", matchedPair}}});
  editor.open("main.c");
  const auto errorFor = [&](const std::string& body) {
    editor.sendBody(body);
    return editor.response(nullptr)["error"]["code"];
  };
  CHECK(errorFor("{") == -32700);
  CHECK(errorFor(std::string(5000, '[') + std::string(5000, ']')) == -32700);
  CHECK(errorFor("[]") == -32600);
  CHECK(errorFor(R"({"jsonrpc": "2.0", "method": 5})") == -32600);
  CHECK(editor.request("no/such", nullptr)["error"]["code"] == -32601);
  CHECK(editor.request("textDocument/hover", {{"position", "?"}})["error"]["code"] == -32602);
  editor.notify("textDocument/didChange", {{"textDocument", {{"uri", editor.uri("main.c")}}}});

  for (int tag = 0; tag < 200; ++tag)
    editor.replace("main.c", "+ " + std::to_string(tag), "+ " + std::to_string(tag + 1));
  CHECK(hasAlarm(editor.diagnostics("main.c")));
  const std::vector<pid_t> workers = editor.workers();
  REQUIRE_FALSE(workers.empty());
  for (const pid_t worker : workers) kill(worker, SIGKILL);
  editor.replace("main.c", "+ 200", "");
  CHECK(editor.diagnostics("main.c") == Json::array());

  const pid_t worker = editor.workers().at(0);
  CHECK(editor.request("shutdown", nullptr).contains("result"));
  CHECK(editor.request("textDocument/hover", nullptr)["error"]["code"] == -32600);
  CHECK(editor.exit() == 0);
  CHECK(kill(worker, 0) != 0);
}

TEST_CASE("A crash of the analysis fails its requests, and the session goes on with the unsaved text") {
  Editor editor({{{"main.c", matchedPair}}});
  editor.open("main.c");
  editor.replace("main.c", "7 + 0", "/* é🚀 */ 7 + 1");
  CHECK(hasAlarm(editor.diagnostics("main.c")));

  const pid_t analyser = editor.analyser();
  kill(analyser, SIGSTOP);
  const int lost = editor.send("textDocument/inlayHint", {{"textDocument", {{"uri", editor.uri("main.c")}}}});
  editor.replace("main.c", "+ 1", "+ 2");
  kill(analyser, SIGSEGV);
  kill(analyser, SIGCONT);
  CHECK(editor.response(lost).contains("id"));
  CHECK(hasAlarm(editor.diagnostics("main.c")));
  CHECK(editor.analyser() != analyser);
  editor.replace("main.c", "+ 2", "");
  CHECK(editor.diagnostics("main.c") == Json::array());
  CHECK(editor.request("shutdown", nullptr).contains("result"));
  CHECK(editor.exit() == 0);
}

TEST_CASE("Requests don't wait for the analysis, and can be cancelled") {
  Editor editor({{{"main.c", matchedPair}}, R"({"textDocument": {"diagnostic": {}}})"});
  const Json document{{"textDocument", {{"uri", editor.uri("main.c")}}}};
  editor.open("main.c");
  CHECK(editor.request("textDocument/diagnostic", document)["result"]["items"] == Json::array());

  const pid_t worker = editor.workers().at(0);
  kill(worker, SIGSTOP);
  editor.replace("main.c", "7 + 0", "7 + 1\n");
  const int pull = editor.send("textDocument/diagnostic", document);
  CHECK_THAT(editor.ask("hover", "main.c", "MPI_Wait").dump(), ContainsSubstring("MPI_Wait"));
  editor.notify("$/cancelRequest", {{"id", pull}});
  CHECK(editor.response(pull)["error"]["code"] == -32800);
  kill(worker, SIGCONT);
  CHECK(hasAlarm(editor.request("textDocument/diagnostic", document)["result"]["items"]));
  CHECK(editor.exit() == 1);
}

TEST_CASE("An unsaved edit in one file updates the findings in others, open or not") {
  Editor::Setup setup{.capabilities = R"({"window": {"workDoneProgress": true}})"};
  std::string calls;
  for (const std::string step : {"a", "b", "c", "d", "e"}) {
    setup.files.push_back({step + ".f90", "subroutine step_" + step + "\nend\n"});
    calls += "call step_" + step + "\n";
  }
  const std::string receive = "call MPI_Recv(n, 1, MPI_INTEGER, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)\n";
  setup.files.push_back({"take.f90", "subroutine take(n)\nuse mpi\n" + receive + "end\n"});
  setup.files.push_back(
      {"main.f90",
       fortranProgram("", calls +
                              "if (rank == 1) call take(nranks)\n"
                              "if (rank == 0) call MPI_Ssend(nranks, 1, MPI_INTEGER, 1, 7, MPI_COMM_WORLD, ierr)")});
  Editor editor(setup);
  editor.open("take.f90");
  editor.replace("take.f90", receive, "n = 0\n");
  CHECK(editor.diagnostics("main.f90", hasAlarm)[0]["code"] == "missing-receive");
  editor.request("no/such", nullptr);
  CHECK_THAT(Json(editor.received()).dump(),
             ContainsSubstring(R"("title":"Indexing")") && ContainsSubstring(R"("kind":"end")"));

  editor.open("main.f90");
  CHECK(hasAlarm(editor.diagnostics("main.f90")));
  editor.notify("textDocument/didClose", {{"textDocument", {{"uri", editor.uri("take.f90")}}}});
  CHECK(isQuiet(editor.diagnostics("main.f90", isQuiet)));
}

TEST_CASE("Settings are read again without a restart") {
  Editor editor({{example("deadlock.c")}});
  editor.open("deadlock.c");
  CHECK(hasAlarm(editor.diagnostics("deadlock.c")));
  editor.scratch().write("mpils.toml", "[rules]\ndedlock = false\n");
  editor.replace("deadlock.c", "\n", "\n\n");
  CHECK_THAT(editor.diagnostics("deadlock.c").at(0)["message"], ContainsSubstring("did you mean 'deadlock'"));
  editor.scratch().write("mpils.toml", "[rules]\ndeadlock = false\n");
  editor.replace("deadlock.c", "\n", "\n\n");
  CHECK(editor.diagnostics("deadlock.c") == Json::array());
}

TEST_CASE("Damaged weights are reported once, and the checker goes on") {
  Editor editor({{example("deadlock.c"), {"weights", "rubbish"}}, "{}", "{}", {"MPILS_WEIGHTS=weights"}});
  const auto isWarning = [](const Json& message) { return message.value("method", "") == "window/showMessage"; };
  editor.open("deadlock.c");
  CHECK_THAT(editor.waitFor(isWarning)["params"]["message"], ContainsSubstring("weights"));
  editor.replace("deadlock.c", "  MPI_Finalize", "  MPI_\n  MPI_Finalize");
  CHECK(editor.ask("completion", "deadlock.c", "\n  MPI_Finalize")["items"] == Json::array());
  editor.replace("deadlock.c", "  MPI_\n", "");
  CHECK(hasAlarm(editor.diagnostics("deadlock.c")));
  CHECK(std::ranges::count_if(editor.received(), isWarning) == 1);
}

TEST_CASE("Navigation, hints and signatures speak of MPI and of nothing else") {
  Editor editor({{{"main.c", matchedPair}}, "{}", R"({"model": false, "inlayHints": true})"});
  editor.open("main.c");
  editor.diagnostics("main.c");
  const auto callsAt = [&](const std::string& method, const std::string& snippet) {
    std::string names;
    for (const Json& place : editor.ask(method, "main.c", snippet)) {
      const std::string call = editor.textAt("main.c", place["range"]);
      names += call.substr(0, call.find('(') + 1);
    }
    return names;
  };
  CHECK(callsAt("definition", "MPI_Ssend") == "MPI_Irecv(");
  CHECK(callsAt("references", "MPI_Irecv") == "MPI_Ssend(MPI_Wait(");
  CHECK(callsAt("definition", "request, MPI_STATUS") == "MPI_Irecv(");
  CHECK(callsAt("documentHighlight", "n, 1, MPI_INT, 0") == "MPI_Ssend(MPI_Irecv(");
  for (const char* method : {"hover", "definition", "documentHighlight", "signatureHelp", "completion"}) {
    CHECK(editor.ask(method, "main.c", "printf").is_null());
  }

  std::string labels;
  for (const Json& hint : editor.ask("inlayHint", "main.c", "(&n, 1, MPI_INT, 1, 7,")) labels += hint["label"];
  CHECK(labels == "buf:count:dest:tag:");
  const Json help = editor.ask("signatureHelp", "main.c", "+ 0");
  CHECK(help["signatures"][0]["label"] == "MPI_Irecv(buf, count, datatype, source, tag, comm, request)");
  CHECK(help["activeParameter"] == 4);
}

TEST_CASE("A rewrite that is no hint is offered on demand") {
  Editor editor(
      {{{"a.c",
         cProgram("  int mine = rank, all, k = 0;\n  MPI_Allreduce(&mine, &all, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);\n"
                  "  k += size;\n  printf(\"%d\\n\", all + k);")}}});
  editor.open("a.c");
  CHECK(editor.diagnostics("a.c") == Json::array());
  const Json onlyRewrites = Json::parse(R"({"context": {"diagnostics": [], "only": ["refactor"]}})");
  editor.apply(editor.ask("codeAction", "a.c", "MPI_Allreduce", onlyRewrites).at(0)["edit"]);
  CHECK_THAT(editor.text("a.c"), ContainsSubstring("k += size;\n  MPI_Wait(&request"));
}

TEST_CASE("Fix-all applies the safe fixes, and a finding can be ignored") {
  Editor editor({{example("needless_broadcast.c"), example("deadlock.c")}});
  editor.open("needless_broadcast.c");
  const Json onlyFixAll = Json::parse(R"({"context": {"diagnostics": [], "only": ["source.fixAll"]}})");
  editor.apply(editor.ask("codeAction", "needless_broadcast.c", "main", onlyFixAll).at(0)["edit"]);
  CHECK_THAT(editor.text("needless_broadcast.c"), !ContainsSubstring("MPI_Bcast"));

  editor.open("deadlock.c");
  const Json found = editor.diagnostics("deadlock.c").at(0);
  const Json ignore = editor.ask("codeAction", "deadlock.c", editor.textAt("deadlock.c", found["range"])).back();
  CHECK(ignore["title"] == "Ignore deadlock here");
  editor.apply(ignore["edit"]);
  CHECK(editor.diagnostics("deadlock.c") == Json::array());
}

}  // namespace
}  // namespace mpils::test
