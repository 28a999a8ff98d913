// After an edit inside one procedure, Flang is handed the file without the other procedures, and the result is grafted
// onto the earlier parse. That must equal a parse of the whole file; where this is in doubt, there is no excerpt.
#pragma once

#include <optional>

#include "analysis/base/change.h"
#include "analysis/base/text.h"
#include "analysis/frontend/fortran/parsed.h"
#include "analysis/frontend/request.h"

namespace mpils::fortran {

/// A parse without errors, under the same flags and with the same included files as the one that is wanted.
struct EarlierParse {
  const ParsedFile& file;
  const SourceText& text;
  bool includesDirectives = false;  ///< A file that it includes has a `#` in it.
};

class Excerpt {
 public:
  /// `whole` asks for `text`. The earlier parse must outlive the excerpt.
  static std::optional<Excerpt> of(const EarlierParse& earlier, const frontend::ParseRequest& whole,
                                   const SourceText& text);

  const frontend::ParseRequest& request() const { return request_; }
  /// The whole file, given the answer to `request`. Empty if the edit proved to reach beyond its procedure.
  std::optional<ParsedFile> graft(ParsedFile parsed) const;

 private:
  Excerpt(const ParsedFile& earlier, Change change, Location edited)
      : earlier_(&earlier), change_(change), edited_(edited) {}

  void replaceEdited(std::vector<Scope>& scopes, std::vector<Scope>& replacements) const;

  const ParsedFile* earlier_;
  Change change_;
  Location edited_;           ///< In the earlier text.
  int64_t omittedBytes_ = 0;  ///< Before the edited procedure.
  frontend::ParseRequest request_;
};

}  // namespace mpils::fortran
