// mpils-flang answers each ParseRequest with a fortran::ParsedFile.
// `mpils-flang --dump PATH [FLAGS...]` prints the resolved IR of a file, or of a folder's Fortran files.
#include <fstream>
#include <iostream>
#include <sstream>

#include "analysis/base/paths.h"
#include "analysis/base/worker/serve.h"
#include "analysis/frontend/fortran/parser/parse.h"
#include "analysis/frontend/fortran/resolver.h"
#include "analysis/frontend/llvm_memory.h"
#include "analysis/ir/dump.h"
#include "analysis/workspace/workspace.h"

namespace {

using namespace mpils;

int dump(const std::filesystem::path& path, std::vector<std::string> flags) {
  const bool isFolder = std::filesystem::is_directory(path);
  const workspace::Workspace workspace(isFolder ? path : path.parent_path(), {.flags = std::move(flags)});
  std::vector<std::shared_ptr<const fortran::ParsedFile>> files;
  for (const Name source : isFolder ? workspace.sources() : std::vector{Name(path.string())}) {
    if (isFolder && !isFortran(languageOf(source.str()).value_or(Language::C))) continue;
    const std::ifstream file(source.str(), std::ios::binary);
    if (!file) {
      std::cerr << "mpils-flang: can't read " << source.str() << '\n';
      return 2;
    }
    std::ostringstream text;
    text << file.rdbuf();
    files.push_back(
        std::make_shared<fortran::ParsedFile>(flang::Parser().parse(workspace.requestFor(source, text.str()))));
  }
  for (const auto& unit : fortran::Resolver().resolve(files)) {
    std::cout << "file " << unit->path.str() << '\n' << ir::dump(*unit);
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc >= 3 && std::string_view(argv[1]) == "--dump") {
    return dump(normalisedPath(argv[2]).str(), {argv + 3, argv + argc});
  }
  frontend::exitWhenLlvmLacksMemory();
  flang::Parser parser;
  return worker::serve<frontend::ParseRequest>([&](const auto& request) { return parser.parse(request); });
}
