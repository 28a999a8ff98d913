// Files for one test, in a folder that goes away with it.
#pragma once

#include <string>
#include <vector>

namespace mpils::test {

struct SourceFile {
  std::string name;  ///< May have folders in it. Its extension gives the language.
  std::string text;
};

class Scratch {
 public:
  explicit Scratch(const std::vector<SourceFile>& files = {});
  Scratch(const Scratch&) = delete;
  ~Scratch();

  const std::string& folder() const { return folder_; }
  std::string path(const std::string& name) const { return folder_ + "/" + name; }
  void write(const std::string& name, const std::string& text) const;

 private:
  std::string folder_;
};

/// Throws if it can't be read. Tests run in the repository's root.
std::string readFile(const std::string& path);

}  // namespace mpils::test
