// The C and C++ worker. Run by hand, it prints a file's IR.
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

#include "analysis/base/paths.h"
#include "analysis/base/worker/serve.h"
#include "analysis/base/worker/stack.h"
#include "analysis/frontend/c/parser.h"
#include "analysis/frontend/c/request.h"
#include "analysis/frontend/llvm_memory.h"
#include "analysis/ir/delta.h"
#include "analysis/ir/dump.h"
#include "analysis/workspace/workspace.h"

namespace {

using namespace mpils;

int serve() {
  // Clang aborts if its current folder is deleted. All paths in a request are absolute.
  std::filesystem::current_path("/");
  frontend::exitWhenLlvmLacksMemory();
  frontend::Parser parser;
  // People type in one file at a time, so the last answer is the one worth keeping.
  uint64_t lastSerial = 0;
  ir::Unit lastUnit;
  return worker::serve<frontend::ClangRequest>([&](const frontend::ClangRequest& request) {
    ir::Unit unit = parser.parse(request.parse);
    if (!request.parse.isOpen) return ir::UnitDelta{std::move(unit)};
    ir::UnitDelta delta = request.earlierSerial == lastSerial ? ir::deltaBetween(lastUnit, unit) : ir::UnitDelta{unit};
    lastSerial = request.serial;
    lastUnit = std::move(unit);
    return delta;
  });
}

int dump(std::span<const std::string> arguments) {
  const Name path = normalisedPath(arguments.front());
  std::ifstream file(path.str(), std::ios::binary);
  std::ostringstream text;
  if (!file) {
    std::cerr << "mpils-clang: can't read " << path.str() << "\n";
    return 2;
  }
  text << file.rdbuf();
  // As in an editor, the workspace is the current folder if the file lies in it.
  const std::string here = normalisedPath(".").str();
  const std::filesystem::path root =
      path.str().starts_with(here + "/") ? here : std::filesystem::path(path.str()).parent_path().string();
  const workspace::Workspace workspace(root, {.flags = {arguments.begin() + 1, arguments.end()}, .maxEntries = 20'000});
  try {
    std::cout << ir::dump(frontend::Parser().parse(workspace.requestFor(path, text.str())));
  } catch (const std::runtime_error& error) {
    std::cerr << "mpils-clang: " << error.what() << "\n";
    return 2;
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments.empty()) return serve();
  if (arguments.size() < 2 || arguments.front() != "--dump") {
    std::cerr << "usage: mpils-clang --dump FILE [COMPILER_FLAGS...]\n";
    return 2;
  }
  int status = 0;
  worker::useLargeStacks(1);
  std::thread([&] { status = dump(std::span(arguments).subspan(1)); }).join();
  return status;
}
