#include "analysis/workspace/flags.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/split.hpp>
#include <cctype>
#include <cstdlib>
#include <optional>
#include <utility>

#include "analysis/base/paths.h"
#include "analysis/workspace/contents.h"
#include "analysis/workspace/kind_flags.h"

namespace mpils::workspace {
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

constexpr std::array<Synonyms, 11> plainFlags{{
    {"-ffree-form", {"-free", "-FR", "-Mfree", "-Mfreeform", "-qfree"}},
    {"-ffixed-form", {"-fixed", "-FI", "-Mfixed", "-nofree", "-qfixed"}},
    {"-ffixed-line-length-132", {"-132", "-extend-source", "-extend_source", "-Mextend"}},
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

std::vector<std::string> splitAt(char separator, std::string_view text) {
  std::vector<std::string> parts;
  boost::split(parts, text, [separator](char letter) { return letter == separator; });
  return parts;
}

/// Puts in the words that one word stands for.
class Expansion {
 public:
  Expansion(std::span<const std::string> given, const std::filesystem::path& folder) : folder_(folder) { add(given); }

  std::vector<std::string> words;
  bool isComplete = true;

 private:
  void add(std::span<const std::string> given) {
    for (const std::string& word : given) {
      if (word.starts_with("-Wp,") || word.starts_with("-WF,")) {
        add(std::span<const std::string>(splitAt(',', word)).subspan(1));
      } else if (!word.starts_with('@')) {
        words.push_back(word);
      } else if (const auto text = filesLeft_-- > 0 ? contentsOf(folder_ / word.substr(1)) : std::nullopt) {
        add(splitCommand(*text));
      } else {
        // CMake writes these while it builds, and they name only C++ modules.
        isComplete &= word.ends_with(".modmap");
      }
    }
  }

  const std::filesystem::path& folder_;
  int filesLeft_ = 32;  ///< A response file may name itself.
};

}  // namespace

bool hasAllResponseFiles(std::span<const std::string> words, const std::filesystem::path& folder) {
  return Expansion(words, folder).isComplete;
}

std::vector<std::string> environmentFlags(Language language) {
  std::vector<std::string> flags;
  const auto add = [&](const char* variable, const std::string& flag) {
    const char* list = std::getenv(variable);
    if (!list || !*list) return;
    for (const std::string& entry : splitAt(':', list)) {
      // As for a compiler, the system's own folder keeps its place at the end.
      if (const Name folder = normalisedPath(entry); folder != "/usr/include") flags.push_back(flag + folder.str());
    }
  };
  // It mostly holds a cluster's libraries, whose code is not the user's, but it does come before the workspace.
  if (!isFortran(language)) add("CPATH", "-iquote");
  add("CPATH", "-isystem");
  if (!isFortran(language)) add(language == Language::C ? "C_INCLUDE_PATH" : "CPLUS_INCLUDE_PATH", "-isystem");
  return flags;
}

std::vector<std::string> usableFlags(std::span<const std::string> given, const std::filesystem::path& folder) {
  const std::vector<std::string> words = Expansion(given, folder).words;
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
    } else if (const KindFlags kinds = kindFlagsAt(std::span(words).subspan(i)); kinds.wordCount > 0) {
      flags.insert(flags.end(), kinds.flags.begin(), kinds.flags.end());
      i += kinds.wordCount - 1;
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

}  // namespace mpils::workspace
