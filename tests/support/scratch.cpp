#include "tests/support/scratch.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace mpils::test {

namespace fs = std::filesystem;

Scratch::Scratch(const std::vector<SourceFile>& files)
    : folder_(fs::canonical(fs::temp_directory_path()) / "mpils-test-XXXXXX") {
  if (!mkdtemp(folder_.data())) throw std::runtime_error("can't create " + folder_);
  for (const SourceFile& file : files) write(file.name, file.text);
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(folder_, ignored);
}

void Scratch::write(const std::string& name, const std::string& text) const {
  fs::create_directories(fs::path(path(name)).parent_path());
  if (!(std::ofstream(path(name), std::ios::binary) << text)) throw std::runtime_error("can't write " + path(name));
}

std::string readFile(const std::string& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("can't read " + path);
  return (std::ostringstream() << file.rdbuf()).str();
}

}  // namespace mpils::test
