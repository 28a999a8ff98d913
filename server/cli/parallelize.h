// `mpils parallelize`, apart from the parsing of its arguments.
#pragma once

#include "server/cli/commands.h"

namespace mpils::cli {

struct ParallelizeArguments {
  std::string path;
  std::string output;  ///< Empty for standard output.
  workspace::Options options;
};

/// Findings means that the program was refused.
ExitStatus parallelizeFile(const ParallelizeArguments& arguments);

}  // namespace mpils::cli
