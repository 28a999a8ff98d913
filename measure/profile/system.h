// The processes and files that a measurement needs. Everything here throws Error.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace mpils::profile {

struct Command {
  std::vector<std::string> arguments;              ///< The first is looked up on PATH. No shell reads them.
  std::map<std::string, std::string> environment;  ///< On top of ours.
  std::string folder;                              ///< Empty for the current one.
  std::string outputFile;  ///< Takes standard output and error, and then there is no input. Empty for ours.
};

struct Outcome {
  int status = 0;
  int signal = 0;  ///< That ended the command, or that asked us to end while it ran.

  bool succeeded() const { return status == 0 && signal == 0; }
  /// "ended with status 3"
  std::string describe() const;
};

/// Waits for it. An interrupt ends the command rather than us, so that the caller can clean up. One at a time.
Outcome runCommand(const Command& command);

std::string readFile(const std::string& path);
/// In one step, through a link, keeping the mode of an earlier file.
void writeFile(const std::string& path, std::string_view bytes);
/// Finds out before a long run that writeFile would fail.
void checkWritable(const std::string& path);

/// A hidden folder inside `parent`, removed with all that it holds.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const std::string& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  /// Absolute.
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace mpils::profile
