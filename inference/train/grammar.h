// Small numerical programs are scarce in public code that may be learnt from, so more are drawn from a grammar.
// The notation is explained at the top of programs.grammar.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "inference/train/damage.h"

namespace mpils::inference {

class Grammar {
 public:
  struct Rule {
    std::vector<std::string> choices;
    std::string declaration;  ///< Not empty if the choices are names of a variable.
    bool isGiven = false;     ///< In a routine, the variable is a parameter.
  };

  /// Throws FileError, as `write` does for a rule that is missing or never ends.
  explicit Grammar(std::string_view text);

  /// A C function called `name`, from the rule `program` or `routine`.
  std::string write(const std::string& name, bool isProgram, Random& random) const;
  const Rule& rule(const std::string& name) const;

 private:
  std::map<std::string, Rule> rules_;
};

}  // namespace mpils::inference
