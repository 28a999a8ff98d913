// One run of Flang over a file in one source form, with the repairs that keep a syntax error from spreading.
#pragma once

#include "analysis/frontend/fortran/form.h"
#include "analysis/frontend/fortran/parser/reader.h"
#include "flang/Parser/parsing.h"

namespace mpils::flang {

using fortran::Form;

struct Outcome {
  fortran::ParsedFile file;
  ProcedureCache cache;
  size_t reusedProcedures = 0;
};

class Attempt {
 public:
  Attempt(const Sources& sources, fp::Options options, Form form);

  Outcome run(const ProcedureCache& cache) &&;

 private:
  struct Error {
    Trail trail;
    std::string text;
  };

  /// A line of the cooked text that is made unparsable, so that Flang skips it, or else is left out.
  struct Repair {
    size_t line = 0;
    bool erases = false;
  };

  struct Parse {
    std::vector<Scope> scopes;
    std::vector<Error> errors;  ///< In reading order.
    Reader::Findings findings;
    Reuses reuses;
  };

  Error errorAt(Trail trail, std::string text) const;
  std::vector<Error> takeErrors();
  std::vector<Repair> repairsNear(size_t line) const;
  Parse parse(const std::vector<Repair>& repairs, Reuses reuses);
  Parse repaired(Parse damaged);
  std::optional<size_t> firstUnexplainedLine(const Parse& parse) const;
  void findReuses(const ProcedureCache& cache);
  void findLostCalls(const Parse& parse);
  void report(const std::vector<Error>& errors);
  void note(std::string text);
  std::string_view line(size_t number) const;

  const Sources& sources_;
  Form form_;
  fp::AllSources all_;
  fp::AllCookedSources cookedSources_{all_};
  fp::Parsing parsing_{cookedSources_};
  std::optional<Origins> origins_;
  std::string pristine_;  ///< The cooked text, of which Flang's own copy is edited.
  std::vector<size_t> lineStarts_;
  std::deque<Gap> gaps_;
  Reuses reuses_;
  Outcome outcome_;
};

}  // namespace mpils::flang
