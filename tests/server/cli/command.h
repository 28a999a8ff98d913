// Runs `mpils check` as a user does.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <map>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "protocol/json.h"
#include "tests/support/checked.h"
#include "tests/support/run.h"

namespace mpils::test {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using protocol::Json;
using Words = std::vector<std::string>;

/// Has one error, with an unsafe fix.
inline const std::string wrongType =
    cProgram("  double x = rank;\n  MPI_Bcast(&x, 1, MPI_INT, 0, MPI_COMM_WORLD);\n  printf(\"%f\", x);");

inline Outcome check(const std::string& folder, const Words& arguments, Words environment = {}) {
  environment.insert(environment.end(), {siblingPath("mpils"), "check", "--no-model"});
  environment.insert(environment.end(), arguments.begin(), arguments.end());
  return run(environment, folder);
}

/// By path.
inline std::map<std::string, Json> reportsOf(const std::string& folder, Words arguments,
                                             const Words& environment = {}) {
  arguments.insert(arguments.begin(), {"--format", "json"});
  const Json all = Json::parse(check(folder, arguments, environment).output);
  std::map<std::string, Json> reports;
  for (const Json& file : all.at("files")) CHECK(reports.emplace(file.at("path"), file).second);
  return reports;
}

inline Words rulesOf(const Json& report) {
  Words rules;
  for (const Json& diagnostic : report.at("diagnostics")) rules.push_back(diagnostic.at("rule"));
  return rules;
}

}  // namespace mpils::test
