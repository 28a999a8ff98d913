#include "measure/scaling/recipe.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "analysis/base/paths.h"
#include "analysis/workspace/flags.h"
#include "measure/profile/profile.h"

namespace mpils::scaling {
namespace {

namespace fs = std::filesystem;
using profile::Error;
using Names = std::initializer_list<std::string_view>;

bool isAmong(std::string_view word, Names names) { return std::ranges::find(names, word) != names.end(); }

std::string resolved(const std::string& folder, const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::path(folder) / path, ignored);
}

/// "gfortran" for x86_64-linux-gnu-gfortran-12.
std::string toolName(const std::string& path) {
  std::string name = fs::path(path).filename();
  const size_t end = name.find_last_not_of("0123456789.");
  if (end != std::string::npos && name[end] == '-') name.resize(end);
  if (name.ends_with("-new")) name.resize(name.size() - 4);
  return name.substr(name.rfind('-') + 1);
}

bool isCompiler(const Invocation& invocation) {
  return isAmong(toolName(invocation.arguments[0]), {"cc", "gcc", "c++", "g++", "gfortran", "f95", "clang", "clang++",
                                                     "flang", "icc", "icx", "icpc", "icpx", "ifort", "ifx"}) &&
         invocation.arguments.size() > 1 && !isAmong(invocation.arguments[1], {"-cc1", "-cc1as", "-fc1"});
}

Words withResponseFiles(const Invocation& invocation) {
  Words words;
  for (const std::string& word : invocation.arguments) {
    const std::string file = word.starts_with('@') ? resolved(invocation.folder, word.substr(1)) : "";
    const Words more = fs::is_regular_file(file) ? workspace::splitCommand(profile::readFile(file)) : Words{word};
    words.insert(words.end(), more.begin(), more.end());
  }
  return words;
}

/// A compiler's command line, taken apart.
struct Call {
  std::string folder;
  std::string compiler;
  std::string output;
  Words flags;
  Words linkWords;  ///< Flags and inputs, in their order.
  Words sources;
  bool links = true;
  bool makesCode = true;

  explicit Call(const Invocation& invocation)
      : folder(invocation.folder), compiler((fs::path(folder) / invocation.arguments[0]).lexically_normal()) {
    const Words words = withResponseFiles(invocation);
    for (size_t i = 1; i < words.size(); ++i) {
      const bool hasValue = i + 1 < words.size();
      if (hasValue && isAmong(words[i], {"-o", "-I", "-D", "-U", "-L", "-l", "-J", "-x", "-isystem", "-iquote",
                                         "-idirafter", "-include", "-MF", "-MT", "-MQ", "-module-dir"})) {
        add(words[i] + words[i + 1]);
        ++i;
      } else if (hasValue && isAmong(words[i], {"-Xlinker", "-u", "-T", "-z"})) {
        linkWords.insert(linkWords.end(), {words[i], words[i + 1]});
        ++i;
      } else if (hasValue && words[i] == "--param") {
        add(words[i] + "=" + words[i + 1]);
        ++i;
      } else {
        add(words[i]);
      }
    }
  }

  void add(const std::string& word) {
    if (isAmong(word, {"-E", "-S", "-M", "-MM", "-fsyntax-only", "-###"})) makesCode = false;
    if (word == "-c") {
      links = false;
    } else if (word.starts_with("-o") && !word.starts_with("-openmp")) {
      output = resolved(folder, word.substr(2));
    } else if (!word.starts_with('-')) {
      if (isSourceFile(word)) sources.push_back(word);
      linkWords.push_back(word);
    } else if (!startsWithAny(word, {"-M", "-Wp,-M"})) {
      if (!word.starts_with("-x")) linkWords.push_back(word);
      if (!startsWithAny(word, {"-l", "-L", "-Wl,"})) flags.push_back(withAbsoluteFolder(word));
    }
  }

  std::string withAbsoluteFolder(const std::string& flag) const {
    // Where the build wrote its modules, the copy only reads.
    for (const std::string_view prefix : {"-I", "-J", "-module-dir", "-isystem", "-iquote", "-idirafter"}) {
      if (!flag.starts_with(prefix)) continue;
      return std::string(prefix.starts_with("-i") ? prefix : "-I") + resolved(folder, flag.substr(prefix.size()));
    }
    return flag;
  }

  Compilation compilationOf(const std::string& source) const {
    const bool isCppDriver = toolName(compiler).ends_with("++");
    const Language language = *languageOf(source);
    return {folder, compiler, (fs::path(folder) / source).lexically_normal(),
            language == Language::C && isCppDriver ? Language::Cxx : language, flags};
  }

  std::string product() const { return output.empty() ? resolved(folder, "a.out") : output; }
};

/// What the build had made by some point.
class Products {
 public:
  void add(const Invocation& invocation) {
    if (toolName(invocation.arguments[0]) == "ar") return addArchive(invocation);
    if (!isCompiler(invocation)) return;
    const Call call(invocation);
    if (!call.makesCode) return;
    if (call.links) {
      if (std::ranges::find(call.linkWords, "-shared") != call.linkWords.end()) sharedLibraries_.insert(call.product());
      return;
    }
    for (const std::string& source : call.sources) {
      const std::string usual = resolved(call.folder, fs::path(source).filename().replace_extension(".o"));
      objects_[call.output.empty() ? usual : call.output] = compilations_.size();
      compilations_.push_back(call.compilationOf(source));
    }
  }

  Recipe recipeFor(const Call& link) {
    Recipe recipe{.linkFolder = link.folder, .linker = link.compiler, .archiver = archiver_, .program = link.product()};
    for (const std::string& word : link.linkWords) recipe.linkArguments.push_back(argumentFor(link, word, recipe));
    std::map<size_t, size_t> renumbered;
    for (const LinkArgument& argument : recipe.linkArguments) {
      for (const size_t index : argument.compilations) renumbered[index] = 0;
    }
    for (auto& [index, number] : renumbered) {
      number = recipe.compilations.size();
      recipe.compilations.push_back(compilations_[index]);
    }
    for (LinkArgument& argument : recipe.linkArguments) {
      for (size_t& index : argument.compilations) index = renumbered[index];
    }
    return recipe;
  }

 private:
  void addArchive(const Invocation& invocation) {
    const Words words = withResponseFiles(invocation);
    const auto archive = std::ranges::find_if(words, [](const std::string& word) { return word.ends_with(".a"); });
    if (archive == words.end()) return;
    archiver_ = fs::path(invocation.folder) / words[0];
    for (auto member = archive + 1; member != words.end(); ++member) {
      archives_[resolved(invocation.folder, *archive)].insert(resolved(invocation.folder, *member));
    }
  }

  /// The file that `word` stands for; for -l, only one that the build made.
  std::string fileOf(const Call& link, const std::string& word) const {
    if (!word.starts_with('-')) return resolved(link.folder, word);
    for (const std::string& flag : link.linkWords) {
      if (!word.starts_with("-l") || !flag.starts_with("-L")) continue;
      const std::string stem = resolved(link.folder, flag.substr(2) + "/lib" + word.substr(2));
      if (sharedLibraries_.contains(stem + ".so")) return stem + ".so";
      if (archives_.contains(stem + ".a")) return stem + ".a";
    }
    return "";
  }

  LinkArgument argumentFor(const Call& link, const std::string& word, Recipe& recipe) {
    if (std::ranges::find(link.sources, word) != link.sources.end()) {
      compilations_.push_back(link.compilationOf(word));
      return {word, {compilations_.size() - 1}};
    }
    const std::string file = fileOf(link, word);
    if (objects_.contains(file)) return {word, {objects_[file]}};
    LinkArgument argument{.text = word, .isArchive = archives_.contains(file)};
    if (file.ends_with(".o") || sharedLibraries_.contains(file)) recipe.unseen.push_back(file);
    if (!argument.isArchive) return argument;
    for (const std::string& member : archives_[file]) {
      if (objects_.contains(member)) {
        argument.compilations.push_back(objects_[member]);
      } else {
        recipe.unseen.push_back(member);
      }
    }
    return argument;
  }

  std::vector<Compilation> compilations_;
  std::map<std::string, size_t> objects_;
  std::map<std::string, std::set<std::string>> archives_;
  std::set<std::string> sharedLibraries_;
  std::string archiver_;
};

bool linksProgram(const Call& call) {
  const auto isInput = [](const std::string& word) { return !word.starts_with('-'); };
  return call.makesCode && call.links && std::ranges::any_of(call.linkWords, isInput) &&
         std::ranges::find(call.linkWords, "-shared") == call.linkWords.end();
}

}  // namespace

std::vector<Invocation> parseInvocations(std::string_view log) {
  const auto next = [&] {
    const std::string_view word = log.substr(0, log.find('\0'));
    log.remove_prefix(std::min(word.size() + 1, log.size()));
    return word;
  };
  std::vector<Invocation> invocations;
  while (!log.empty()) {
    const std::string_view countText = next();
    size_t count = 0;
    std::from_chars(countText.begin(), countText.end(), count);
    Invocation invocation{std::string(next())};
    while (invocation.arguments.size() < count && !log.empty()) invocation.arguments.emplace_back(next());
    if (!invocation.arguments.empty()) invocations.push_back(std::move(invocation));
  }
  return invocations;
}

Recipe recipeFrom(const std::vector<Invocation>& invocations, const std::string& program) {
  const std::string wanted = program.empty() ? "" : resolved(fs::current_path(), program);
  // A build may move its program after linking it, and may link helpers of its own.
  size_t chosen = invocations.size();
  int bestMatch = 0;
  for (size_t i = 0; i < invocations.size(); ++i) {
    if (!isCompiler(invocations[i])) continue;
    const Call call(invocations[i]);
    const bool hasName = fs::path(call.product()).filename() == fs::path(wanted).filename();
    const int match = call.product() == wanted ? 3 : hasName ? 2 : 1;
    if (!linksProgram(call) || match < bestMatch) continue;
    chosen = i;
    bestMatch = match;
  }
  const std::string advice = ": it must rebuild everything with GCC or LLVM compilers, as `make clean all` does";
  if (bestMatch == 0) throw Error("the build linked no program" + advice);

  Products products;
  for (size_t i = 0; i < chosen; ++i) products.add(invocations[i]);
  Recipe recipe = products.recipeFor(Call(invocations[chosen]));
  if (recipe.compilations.empty()) throw Error("the build compiled nothing" + advice);
  if (!wanted.empty()) recipe.program = wanted;
  if (!fs::is_regular_file(recipe.program)) {
    throw Error("the build left no " + recipe.program + ": name what it makes with --program");
  }
  return recipe;
}

}  // namespace mpils::scaling
