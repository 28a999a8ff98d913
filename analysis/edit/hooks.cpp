#include "analysis/edit/hooks.h"

#include <algorithm>

namespace mpils::edit {
namespace {

void addFortranHook(const Scan& scan, size_t start, std::vector<Hook>& hooks) {
  const std::string word = lowerCase(scan.wordAt(start));
  if (!scan.isCode(start) || (word != "final" && word != "read" && word != "write")) return;
  const size_t next = scan.codeFrom(start + word.size());
  if (next >= scan.lineEnd(start)) return;
  if (word == "final") {
    if (!scan.hasCode(scan.lineStart(start), start) && (scan.text()[next] == ':' || isWordCharacter(scan.text()[next])))
      hooks.push_back({Hook::Kind::Final, start, word});
    return;
  }
  const std::string form = lowerCase(scan.wordAt(scan.codeFrom(next + 1)));
  if (form == "formatted" || form == "unformatted") hooks.push_back({Hook::Kind::DefinedIo, start, word});
}

void addAttributes(const Scan& scan, size_t start, std::vector<Hook>& hooks) {
  const std::string_view opener = scan.wordAt(start);
  if (opener != "__attribute__" && opener != "gnu" && opener != "pragma") return;
  for (const size_t inner : scan.words(start, std::min(scan.text().find_first_of("{;", start), scan.lineEnd(start)))) {
    std::string word(scan.wordAt(inner));
    std::erase(word, '_');
    if (word == "weak") hooks.push_back({Hook::Kind::Weak, inner, word});
    if (word == "constructor" || word == "destructor" || word == "cleanup")
      hooks.push_back({Hook::Kind::Attribute, inner, word});
  }
}

}  // namespace

std::vector<Hook> hooksIn(const Scan& scan, bool isFortran) {
  std::vector<Hook> hooks;
  for (const size_t start : scan.words(0, scan.text().size()))
    isFortran ? addFortranHook(scan, start, hooks) : addAttributes(scan, start, hooks);
  return hooks;
}

}  // namespace mpils::edit
