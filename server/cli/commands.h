// The subcommands of mpils, apart from the parsing of their arguments. Each returns its exit status, and throws
// driver::InputError for something that the user must put right.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/workspace/options.h"

namespace mpils::cli {

enum ExitStatus : uint8_t { Clean = 0, Findings = 1, Failure = 2 };

struct CheckArguments {
  std::vector<std::string> paths;
  std::string format = "text";
  workspace::Options options;
  bool fix = false;
  bool unsafeFixes = false;
  bool diff = false;
  bool noModel = false;
  bool noFixes = false;
  bool strict = false;
  bool forceExclude = false;
};

struct SuggestArguments {
  std::string path;
  std::string format = "text";
  workspace::Options options;
  bool apply = false;
};

ExitStatus check(const CheckArguments& arguments);
ExitStatus suggest(const SuggestArguments& arguments);
ExitStatus serve(workspace::Options options, int socket);
/// Without a rule, lists them all.
ExitStatus explain(const std::string& rule);
/// Prints docs/rules.md.
ExitStatus printRuleReference();
/// `path` may be empty.
ExitStatus dump(const std::string& path, const std::string& layer, const workspace::Options& options);
ExitStatus doctor(const std::string& path, const workspace::Options& options);

}  // namespace mpils::cli
