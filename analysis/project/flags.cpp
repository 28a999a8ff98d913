#include "analysis/project/flags.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <utility>

#include "analysis/project/paths.h"

namespace mpils::project {
namespace {

constexpr std::array<std::string_view, 6> pathFlags{"-I", "-isystem", "-iquote", "-idirafter", "-include", "-imacros"};

/// Their next word is a value, however much it looks like a flag.
constexpr std::array<std::string_view, 11> droppedWithValue{"-Xclang", "-Xlinker",     "-Xassembler", "-Xcompiler",
                                                            "-mllvm",  "-include-pch", "-o",          "-MF",
                                                            "-MT",     "-MQ",          "-isysroot"};

struct Synonyms {
  std::string_view flag;
  std::array<std::string_view, 5> others;
};

constexpr std::array<Synonyms, 14> plainFlags{{
    {"-ffree-form", {"-free", "-FR", "-Mfree", "-Mfreeform", "-qfree"}},
    {"-ffixed-form", {"-fixed", "-FI", "-Mfixed", "-nofree", "-qfixed"}},
    {"-ffixed-line-length-132", {"-132", "-extend-source", "-extend_source", "-Mextend"}},
    {"-fdefault-real-8", {"-r8", "-Mr8", "-autodouble", "-qrealsize=8", "-freal-4-real-8"}},
    {"-fdefault-integer-8", {"-i8", "-Mi8", "-qintsize=8"}},
    {"-fdefault-double-8"},
    {"-cpp", {"-fpp", "-Mpreprocess", "-eZ"}},
    {"-ansi"},
    {"-funsigned-char"},
    {"-fshort-enums"},
    {"-fms-extensions"},
    {"-fopenmp", {"-qopenmp", "-openmp", "-mp", "-fiopenmp", "-fopenmp=libomp"}},
    {"-xc"},
    {"-xc++"},
}};

std::optional<std::string> plainFlag(std::string_view word) {
  for (const Synonyms& entry : plainFlags) {
    if (word == entry.flag || std::ranges::find(entry.others, word) != entry.others.end()) {
      return std::string(entry.flag);
    }
  }
  const bool isStandard = word.starts_with("-std=c") || word.starts_with("-std=gnu");
  if (isStandard || word.starts_with("-ffixed-line-length-")) return std::string(word);
  return std::nullopt;
}

}  // namespace

std::vector<std::string> usableFlags(std::span<const std::string> words, const std::filesystem::path& folder) {
  std::vector<std::string> flags;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto valueAfter = [&](std::string_view prefix) {
      if (word.size() > prefix.size()) return word.substr(prefix.size());
      return ++i < words.size() ? words[i] : std::string();
    };
    const auto* pathFlag = std::ranges::find_if(pathFlags, [&](auto flag) { return word.starts_with(flag); });
    if (word.empty()) continue;
    if (std::ranges::find(droppedWithValue, word) != droppedWithValue.end()) {
      ++i;
    } else if (pathFlag != pathFlags.end()) {
      const std::string path = valueAfter(*pathFlag);
      std::error_code error;
      // A forced include that isn't in the folder is searched for like any other.
      const bool isSearched =
          (*pathFlag == "-include" || *pathFlag == "-imacros") && !std::filesystem::exists(folder / path, error);
      if (!path.empty())
        flags.push_back(std::string(*pathFlag) + (isSearched ? path : normalisedPath(folder / path).str()));
    } else if (word.starts_with("-D") || word.starts_with("-U")) {
      if (const std::string macro = valueAfter("-D"); !macro.empty()) flags.push_back(word.substr(0, 2) + macro);
    } else if (auto flag = plainFlag(word == "-x" ? "-x" + valueAfter("-x") : word)) {
      flags.push_back(std::move(*flag));
    }
  }
  return flags;
}

std::vector<std::string> splitCommand(std::string_view command) {
  std::vector<std::string> words;
  bool isInWord = false;
  char quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (!quote && std::isspace(static_cast<unsigned char>(c))) {
      isInWord = false;
      continue;
    }
    if (!std::exchange(isInWord, true)) words.emplace_back();
    const char next = i + 1 < command.size() ? command[i + 1] : '\0';
    if (c == '\\' && next && (!quote || (quote == '"' && (next == '"' || next == '\\')))) {
      words.back() += command[++i];
    } else if (quote ? c == quote : c == '"' || c == '\'') {
      quote = quote ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  return words;
}

}  // namespace mpils::project
