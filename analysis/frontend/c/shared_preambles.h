// Most of a parse goes into headers that the next file includes too, so files that aren't open share precompiled ones.
//
// - C files of one folder share their first includes, if they spell them alike and have the same flags. The result is
//   that of a plain parse, so a preamble is built only once a second file asks for it.
// - C++ files order their includes too freely for that. In a project of some size they all start from the common
//   standard headers. That may clash with a file's own names, and then the file is parsed plainly.
#pragma once

#include <list>
#include "analysis/frontend/c/compilation.h"

namespace mpils::frontend {

class SharedPreambles {
 public:
  /// Nothing if the file is to be parsed plainly.
  std::optional<Lowered> lower(const ParseRequest& request, const std::vector<std::string>& arguments,
                               LookupLog& lookups);

 private:
  struct Preamble {
    ParseRequest stub;  ///< A made-up file that holds only the includes.
    std::vector<std::string> arguments;
    bool isBuilt = false;
    std::optional<clang::PrecompiledPreamble> compiled;
    Lowered lowered;  ///< Its errors and includes. Each file lowers the code, as the names of statics are its own.
    Roots roots;
    LookupLog lookups;

    void build();
    Lowered lowerOnTop(const ParseRequest& request, const std::string& text,
                       std::shared_ptr<clang::CompilerInvocation> invocation, LookupLog& ownLookups) const;
  };

  std::optional<Lowered> lowerC(const ParseRequest& request, std::vector<std::string> arguments, LookupLog& lookups);
  std::optional<Lowered> lowerCxx(const ParseRequest& request, const std::vector<std::string>& arguments,
                                  LookupLog& lookups);
  /// The flag tells whether it was asked for before.
  std::pair<Preamble&, bool> find(ParseRequest stub, std::vector<std::string> arguments);

  std::list<Preamble> preambles_;  ///< The most recently used first.
};

}  // namespace mpils::frontend
