// The few routines that the new program calls. They are written into it, so that it needs nothing but MPI.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "analysis/edit/style.h"
#include "analysis/ir/program.h"
#include "analysis/parallelize/build.h"

namespace mpils::parallelize {

class Helpers {
 public:
  Helpers(const ir::Program& program, const Build& build, const ir::Function& entry, bool isWide);

  /// The name in the new program of one of the routines or variables, which is then included. In Fortran, a routine
  /// that takes a number comes once for each type; in C, once more for a table of rows.
  std::string use(const std::string& part, ir::Type element = {}, bool isTable = false);
  /// Fortran's datatype for a variable. The compiler chooses it, since flags such as -fdefault-real-8 change kinds.
  std::string datatypeOf(const std::string& variable, ir::Type element);
  /// A count or a rank as MPI takes it.
  std::string mpiInteger(const std::string& value);
  /// A variable that holds a division into blocks.
  std::string blocks(uint32_t id);
  /// In the letter case of the file.
  std::string word(std::string_view text) const;
  const edit::Style& style() const { return style_; }
  const edit::Scan& scan() const { return scan_; }

  /// Puts all that is used at the top of the file.
  std::vector<Edit> definitions();

 private:
  struct Used {
    std::string part;
    ir::Type element;
    bool isTable = false;
    std::string name;
  };

  std::string fresh(const std::string& wish);
  std::string expand(std::string_view text, const Used& used);
  std::string laidOut(const std::string& text) const;

  Name path_;
  bool isFortran_;
  bool isWide_;
  bool spoilsMpiHeader_ = false;  ///< A macro such as `size` would rename a parameter in mpi.h.
  edit::Scan scan_;
  edit::Style style_;
  std::set<std::string> taken_;
  std::set<std::string> macros_;
  std::vector<Used> used_;
  std::map<uint32_t, std::string> blocks_;
};

/// The text of a helper, or nothing. `$name` is another helper, `$self` this one, and `@name` a Fortran type's detail.
struct HelperText {
  std::string_view part;
  std::string_view text;
  bool isForTables = false;
};
std::span<const HelperText> helpersInC();
std::span<const HelperText> helpersInFortran();

}  // namespace mpils::parallelize
