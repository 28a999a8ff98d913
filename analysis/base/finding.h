// What mpils tells the user: plain data that outlives the program it was found in.
#pragma once

#include <string>
#include <vector>

#include "analysis/base/location.h"
#include "analysis/base/rule_id.h"

namespace mpils {

enum class Severity : uint8_t { Error, Warning, Info, Hint };
enum class Family : uint8_t { Matching, Collective, Argument, Request, Lifecycle, Rma, Data, Redundant, Upgrade };
enum class Origin : uint8_t { Analysis, Model, Both };

struct Related {
  Location location;
  std::string message;

  friend bool operator==(const Related&, const Related&) = default;
};

struct Fix {
  std::string title;
  bool safe = false;  ///< Keeps the results of every run that was correct.
  std::vector<Edit> edits;

  friend bool operator==(const Fix&, const Fix&) = default;
};

struct Finding {
  RuleId rule{};
  Family family = Family::Matching;
  Severity severity = Severity::Error;
  Origin origin = Origin::Analysis;
  std::string message;  ///< Names the other place itself, because some editors don't show `related`.
  Location location;
  std::vector<Related> related;
  std::vector<Fix> fixes;

  friend bool operator==(const Finding&, const Finding&) = default;
};

}  // namespace mpils
