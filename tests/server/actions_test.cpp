// A quick fix is in the first answer, however soon it is asked for.
#include <catch2/catch_test_macros.hpp>

#include "tests/server/editor.h"

namespace mpils::test {
namespace {

Json quickFixesFor(Editor& editor, const std::string& name, const Json& diagnostic) {
  const Json context{{"diagnostics", Json::array({diagnostic})}, {"only", Json::array({"quickfix"})}};
  return editor
      .request("textDocument/codeAction",
               {{"textDocument", {{"uri", editor.uri(name)}}}, {"range", diagnostic["range"]}, {"context", context}})
      .at("result");
}

TEST_CASE("A fix that only the model has is offered before the model's findings are out") {
  Editor editor({.files = {{"main.c", readFile("tests/server/fixtures/rank_never_asked.c")}}, .options = "{}"});
  editor.open("main.c");
  const Json fault = editor.diagnostics("main.c").at(0);
  CHECK(fault["code"] == "invalid-buffer");
  CHECK(quickFixesFor(editor, "main.c", fault).at(0)["title"] == "Insert MPI_Comm_rank");
}

TEST_CASE("A fix is offered for a finding that is on show while a newer text is analysed") {
  Editor editor({.files = {{"main.c", readFile("examples/missing_receive.c")}}});
  editor.open("main.c");
  const Json fault = editor.diagnostics("main.c").at(0);
  editor.replace("main.c", "MPI_Finalize();", "MPI_Finalize(); /* done */");
  editor.apply(quickFixesFor(editor, "main.c", fault).at(0)["edit"]);
  CHECK(editor.text("main.c").find("MPI_Recv(&step") != std::string::npos);
}

}  // namespace
}  // namespace mpils::test
