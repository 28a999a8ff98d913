// An edit inside one function leaves the others as they were, so their bodies need not be parsed or lowered again.
// The result must equal that of a whole parse; where that is in doubt, the whole file is parsed.
#pragma once

#include <string_view>
#include <unordered_map>

#include "analysis/base/change.h"
#include "analysis/frontend/c/lowered.h"

namespace mpils::frontend {

/// The last parse of a file, on the same preamble.
struct PreviousParse {
  std::string text;
  Lowered lowered;
};

class BodyReuse {
 public:
  /// `previous` must outlive this.
  BodyReuse(const PreviousParse& previous, std::string_view text);

  /// The text to parse. Most bodies that will be skipped are blank in it, because lexing them costs too.
  const std::string& hollowText() const { return hollowText_; }
  /// Asked of each function of the file by the offset of its name. If true, the caller skips its body.
  bool takeOver(uint32_t nameOffset);
  /// Adds the skipped functions and what they need. False if the edit proved to reach beyond its function.
  bool complete(Lowered& result) const;

 private:
  const ir::PlacedFunction* findEdited(std::string_view text) const;
  bool isReusable(const ir::PlacedFunction& function, bool linesMoved) const;
  void hollow(const Location& body);
  Location moved(Location place) const;
  void carry(const ir::PlacedFunction& function, Lowered& result) const;

  const PreviousParse& previous_;
  Change change_;
  std::string hollowText_;
  const ir::PlacedFunction* edited_ = nullptr;
  std::unordered_map<uint32_t, const ir::PlacedFunction*> reusable_;
  std::vector<const ir::PlacedFunction*> skipped_;
};

}  // namespace mpils::frontend
