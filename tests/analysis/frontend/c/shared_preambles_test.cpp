// Files that share precompiled headers must parse as they would alone.
#include <catch2/catch_test_macros.hpp>

#include "analysis/base/worker/supervisor.h"
#include "analysis/frontend/c/request.h"
#include "analysis/ir/delta.h"
#include "analysis/ir/dump.h"
#include "analysis/workspace/workspace.h"
#include "tests/support/scratch.h"

namespace mpils {
namespace {

class Folder {
 public:
  explicit Folder(const std::vector<test::SourceFile>& files) : scratch(files) {}

  /// An open file never shares a preamble.
  ir::Unit parse(const std::string& name, bool isOpen) {
    const std::string path = scratch.path(name);
    frontend::ParseRequest request =
        workspace::Workspace(scratch.folder(), {}).requestFor(Name(path), test::readFile(path));
    request.isOpen = isOpen;
    return worker_.call<ir::UnitDelta>(frontend::ClangRequest{.parse = request, .serial = 1, .earlierSerial = 2}).unit;
  }

  void checkAsAlone(const std::string& name) {
    const ir::Unit shared = parse(name, false), alone = parse(name, true);
    CHECK(ir::dump(shared) == ir::dump(alone));
    CHECK(shared.includes == alone.includes);
  }

  test::Scratch scratch;

 private:
  worker::Supervisor worker_{{.executable = "mpils-clang"}};
};

TEST_CASE("C files that begin alike each get the statics of their header, and see it change") {
  const std::string start = "/* A licence. */\n#include <mpi.h>\n#include \"common.h\"\n";
  Folder folder({{"common.h", "#define TAG 7\nstatic int count = 1;\nstatic void meet(void) { MPI_Barrier(0); }\n"},
                 {"a.c", start + "int a(void) { return count + TAG; }\n"},
                 {"b.c", start + "int b(void) { meet(); return TAG; }\n"},
                 {"c.c", "// Another licence.\n" + start + "int c(void) { return TAG; }\n"}});
  for (const char* name : {"a.c", "b.c", "c.c"}) folder.checkAsAlone(name);
  folder.scratch.write("common.h", "#define TAG 8765\n");
  CHECK(ir::dump(folder.parse("c.c", false)).find("8765") != std::string::npos);
}

TEST_CASE("A missing first include is reported for each file") {
  const std::string text = "#include \"absent.h\"\nint f(void) { return LIMIT; }\n";
  Folder folder({{"a.c", text}, {"b.c", text}, {"c.c", text}});
  for (const char* name : {"a.c", "b.c", "c.c"}) folder.checkAsAlone(name);
}

TEST_CASE("C++ files may use the names of standard headers that they don't include") {
  std::vector<test::SourceFile> files{
      {"uses.cpp", "#include <vector>\nint f() { std::vector<int> v(3); return v.size(); }\n"},
      {"clashes.cpp", "#include <cstddef>\nusing namespace std;\nint count, list;\nint g() { return count + list; }\n"},
      {"macro.cpp", "enum Token { EOF };\ndouble y1;\nint h() { return EOF + y1; }\n"}};
  for (int index = 0; index < 10; ++index) files.push_back({"header" + std::to_string(index) + ".h", ""});
  Folder folder(files);
  for (const char* name : {"uses.cpp", "clashes.cpp", "macro.cpp"}) {
    CHECK(folder.parse(name, false).errorCount == 0);
    folder.checkAsAlone(name);
  }
}

}  // namespace
}  // namespace mpils
