#include "analysis/workspace/kind_flags.h"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "analysis/workspace/flags.h"

namespace mpils::workspace {
namespace {

struct Meaning {
  std::string_view flags;
  /// A value that may follow as the next word is written after `=`.
  std::initializer_list<std::string_view> spellings;
};

// GNU and Flang, Intel, NVIDIA, Cray, IBM, NAG, Fujitsu and NEC.
const Meaning meanings[] = {
    {"-fdefault-real-4", {"-r4", "-Mnor8", "-real-size=32", "-s=real32", "-qrealsize=4", "-fdefault-real=4"}},
    {"-fdefault-real-8",
     {"-r8", "-Mr8", "-autodouble", "-real-size=64", "-s=real64", "-qrealsize=8", "-CcdRR8", "-fdefault-real=8"}},
    {"-fdefault-real-10"},
    {"-fdefault-real-16", {"-r16", "-real-size=128"}},
    {"-fdefault-double-8", {"-double-size=64", "-fdefault-double=8"}},
    {"-fdefault-double-16", {"-double-size=128", "-fdefault-double=16"}},
    {"-fdefault-integer-2", {"-i2", "-integer-size=16", "-qintsize=2"}},
    {"-fdefault-integer-4", {"-i4", "-integer-size=32", "-s=integer32", "-qintsize=4", "-fdefault-integer=4"}},
    {"-fdefault-integer-8",
     {"-i8", "-Mi8", "-integer-size=64", "-s=integer64", "-qintsize=8", "-CcdII8", "-fdefault-integer=8"}},
    {"-fdefault-real-4 -fdefault-integer-4", {"-s=default32"}},
    {"-fdefault-real-8 -fdefault-integer-8", {"-s=default64", "-double"}},
    {"-freal-4-real-8", {"-qautodbl=dbl4", "-qautodbl=dblpad4", "-Ad", "-CcR4R8"}},
    {"-freal-4-real-10"},
    {"-freal-4-real-16"},
    {"-freal-8-real-4"},
    {"-freal-8-real-10"},
    {"-freal-8-real-16", {"-qautodbl=dbl8", "-qautodbl=dblpad8", "-CcR8R16"}},
    {"-freal-4-real-8 -freal-8-real-16", {"-qautodbl=dbl", "-qautodbl=dblpad"}},
    {"-finteger-4-integer-8", {"-CcI4I8"}},
};

std::vector<std::string> meaningOf(std::string word) {
  if (word.starts_with("-real_") || word.starts_with("-integer_") || word.starts_with("-double_"))
    std::ranges::replace(word, '_', '-');
  // Cray also takes -sreal64.
  if (word.starts_with("-s") && !word.starts_with("-s=")) word.insert(2, "=");
  for (const Meaning& meaning : meanings) {
    if (word == meaning.flags || std::ranges::count(meaning.spellings, word) > 0) return splitCommand(meaning.flags);
  }
  return {};
}

}  // namespace

KindFlags kindFlagsAt(std::span<const std::string> words) {
  if (!words[0].starts_with('-')) return {};
  if (auto flags = meaningOf(words[0]); !flags.empty()) return {std::move(flags), 1};
  if (words.size() == 1) return {};
  if (auto flags = meaningOf(words[0] + "=" + words[1]); !flags.empty()) return {std::move(flags), 2};
  return {};
}

bool mentionsPromotedReals(std::string_view buildFile) {
  std::vector<std::string> words(1);
  bool isComment = false;
  for (const char letter : buildFile) {
    isComment = letter == '#' || (isComment && letter != '\n');
    const bool isPart = std::isalnum(static_cast<unsigned char>(letter)) || letter == '-' || letter == '_';
    if (isPart && !isComment) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  for (size_t i = 0; i < words.size(); ++i) {
    const std::vector<std::string> flags = kindFlagsAt(std::span(words).subspan(i)).flags;
    if (!flags.empty() && (flags[0] == "-fdefault-real-8" || flags[0] == "-freal-4-real-8")) return true;
  }
  return false;
}

}  // namespace mpils::workspace
