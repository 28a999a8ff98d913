#include "measure/scaling/counting_build.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "measure/profile/profile.h"

namespace mpils::scaling {
namespace {

namespace fs = std::filesystem;

/// The plug-in loads only into the release of LLVM that it was built for.
std::string llvmCompiler(const std::string& name) { return findTool(name + "-" MPILS_LLVM_MAJOR, ownToolFolders()); }

/// Some distributions of flang come without it. Empty if there is none.
std::string flangRuntime() {
  const std::string flang = llvmCompiler("flang");
  if (flang.empty()) return "";
  Words folders;
  const char* libraryPath = std::getenv("LIBRARY_PATH");
  std::istringstream list(libraryPath == nullptr ? "" : libraryPath);
  for (std::string folder; std::getline(list, folder, ':');) folders.push_back(folder);
  for (const fs::path& prefix :
       {fs::canonical(flang).parent_path().parent_path(), fs::path("/usr/lib/llvm-" MPILS_LLVM_MAJOR)}) {
    std::error_code ignored;
    for (const auto& target : fs::directory_iterator(prefix / "lib/clang/" MPILS_LLVM_MAJOR "/lib", ignored)) {
      folders.push_back(target.path());
    }
  }
  for (const std::string& folder : folders) {
    std::error_code ignored;
    const fs::path runtime = fs::path(folder) / "libflang_rt.runtime.a";
    if (fs::exists(runtime, ignored)) return fs::absolute(runtime);
  }
  return "";
}

/// Only the gcov of the same release reads a compiler's counters: gcov-12 for gfortran-12.
std::string gcovFor(const std::string& compiler) {
  std::error_code ignored;
  for (const fs::path& path : {fs::path(compiler), fs::canonical(compiler, ignored)}) {
    for (const std::string_view driver : {"gfortran", "gcc", "g++", "c++"}) {
      std::string name = path.filename();
      const size_t at = name.rfind(driver);
      if (at == std::string::npos) continue;
      const std::string gcov = findTool(path.parent_path() / name.replace(at, driver.size(), "gcov"));
      if (!gcov.empty()) return gcov;
    }
  }
  return findTool("gcov");
}

/// The flags that change what a source means, in the spelling that LLVM's compilers share with GCC.
Words llvmFlags(const Compilation& compilation) {
  const bool inFortran = isFortran(compilation.language);
  Words flags;
  for (const std::string& flag : compilation.flags) {
    const bool isKept =
        startsWithAny(flag, {"-I", "-D", "-U", "-x", "-mcmodel"}) ||
        (inFortran ? startsWithAny(flag, {"-cpp", "-ffixed-", "-ffree-form", "-fdefault-", "-fconvert", "-fbackslash",
                                          "-fno-automatic", "-fno-underscoring"})
                   : startsWithAny(flag, {"-i", "-std=", "-ansi", "-march", "-mavx", "-msse", "-mfma", "-fcommon",
                                          "-fwrapv", "-fno-strict-aliasing", "-fsigned-char", "-funsigned-char"}));
    if (isKept) flags.push_back(flag);
  }
  return flags;
}

/// Which languages LLVM counts. GCC counts the others.
struct Method {
  bool clang = false;
  bool flang = false;

  bool usesLlvm(Language language) const { return isFortran(language) ? flang : clang; }
};

class Attempt {
 public:
  Attempt(const Recipe& recipe, const std::string& folder, Method method)
      : recipe_(recipe), method_(method), program_{folder, folder + "/program"}, output_(folder + "/output") {
    fs::remove_all(folder);
    fs::create_directories(folder);
  }

  std::optional<CountingProgram> run() {
    std::set<std::string> counters;
    for (size_t i = 0; i < recipe_.compilations.size(); ++i) {
      const Compilation& compilation = recipe_.compilations[i];
      const bool usesLlvm = method_.usesLlvm(compilation.language);
      if (!(usesLlvm ? compileWithLlvm(compilation, i) : compileWithGcc(compilation, i))) return std::nullopt;
      if (isFortran(compilation.language)) {
        counters.insert(usesLlvm ? "flang's LLVM IR" : "gfortran's counters");
      } else {
        counters.insert(usesLlvm ? "clang's LLVM IR" : "GCC's counters");
      }
    }
    for (const std::string& counter : counters) program_.counter += (program_.counter.empty() ? "" : " and ") + counter;
    return link() ? std::optional(program_) : std::nullopt;
  }

  std::string problem() const { return excerptOf(output_); }

 private:
  std::string stemOf(size_t index) const { return program_.folder + "/" + std::to_string(index); }

  bool compileWithLlvm(const Compilation& compilation, size_t index) const {
    const bool inFortran = isFortran(compilation.language);
    Words words{llvmCompiler(inFortran ? "flang" : "clang")};
    if (compilation.language == Language::Cxx) words.emplace_back("--driver-mode=g++");
    if (inFortran) words.push_back("-I" + program_.folder);
    const Words flags = llvmFlags(compilation);
    words.insert(words.end(), flags.begin(), flags.end());
    if (!inFortran) words.insert(words.end(), {"-U_FORTIFY_SOURCE", "-Wno-everything", "-fno-vectorize"});
    words.insert(words.end(), {"-O2", "-gline-tables-only", "-fPIC", "-c", compilation.source, "-o",
                               stemOf(index) + ".o", "-fpass-plugin=" + ownFile("lib/mpils/libmpils_count_blocks.so")});
    // Flang writes modules to its folder, and can't read those that gfortran left in the build's.
    return tryCommand({.arguments = words, .folder = inFortran ? program_.folder : compilation.folder}, output_);
  }

  bool compileWithGcc(const Compilation& compilation, size_t index) {
    Words words{compilation.compiler};
    if (isFortran(compilation.language)) words.push_back("-J" + program_.folder);
    for (const std::string& flag : compilation.flags) {
      if (!startsWithAny(flag, {"-O", "-g", "-flto", "-fopenmp", "-fprofile", "-funroll", "-save-temps"})) {
        words.push_back(flag);
      }
    }
    // At -Og each line keeps its own count, and each call its own place.
    const std::string dump = stemOf(index) + ".ssa";
    words.insert(words.end(), {"-Og", "-g1", "-w", "-U_FORTIFY_SOURCE", "-fno-inline", "--coverage",
                               "-fdump-tree-ssa-lineno=" + dump, "-c", compilation.source, "-o", stemOf(index) + ".o"});
    if (!tryCommand({.arguments = words, .folder = compilation.folder}, output_)) return false;
    // A source of nothing but declarations has no dump.
    if (!fs::exists(dump)) return true;
    const std::string gcov = gcovFor(compilation.compiler);
    if (gcov.empty()) throw profile::Error("gcov is neither beside " + compilation.compiler + " nor on PATH");
    program_.covered.push_back({std::to_string(index), gcov, parseGimple(profile::readFile(dump), compilation.folder)});
    return true;
  }

  bool link() const {
    Words words{recipe_.linker, "-o", program_.path};
    for (const LinkArgument& argument : recipe_.linkArguments) {
      Words objects;
      for (const size_t index : argument.compilations) objects.push_back(stemOf(index) + ".o");
      if (objects.empty()) {
        if (argument.text != "-s" && !startsWithAny(argument.text, {"-flto", "-J"})) words.push_back(argument.text);
      } else if (argument.isArchive) {
        words.push_back(program_.folder + "/" + std::to_string(words.size()) + ".a");
        objects.insert(objects.begin(), {recipe_.archiver, "rcs", words.back()});
        if (!tryCommand({objects}, output_)) return false;
      } else {
        words.push_back(objects.front());
      }
    }
    if (method_.flang) words.push_back(flangRuntime());
    if (!program_.covered.empty()) words.emplace_back("--coverage");
    for (const char* name : {"malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "free", "memcpy",
                             "memmove", "memset", "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"}) {
      words.push_back(std::string("-Wl,--wrap=") + name);
    }
    words.insert(words.end(), {"-Wl,-u,mpils_register_blocks", ownFile("lib/mpils/libmpils_counters.a"), "-lm"});
    // The program finds libraries of its own relative to the place where it was linked for.
    words.push_back("-Wl,-rpath," + fs::path(recipe_.program).parent_path().string());
    return tryCommand({.arguments = words, .folder = recipe_.linkFolder}, output_);
  }

  const Recipe& recipe_;
  Method method_;
  CountingProgram program_;
  std::string output_;
};

}  // namespace

CountingProgram buildCountingProgram(const Recipe& recipe, const std::string& folder) {
  const auto inFortran = [](const Compilation& compilation) { return isFortran(compilation.language); };
  Method method{.clang = !std::ranges::all_of(recipe.compilations, inFortran) && !llvmCompiler("clang").empty(),
                .flang = std::ranges::any_of(recipe.compilations, inFortran) && !flangRuntime().empty()};
  while (true) {
    Attempt attempt(recipe, folder, method);
    if (const auto program = attempt.run()) return *program;
    if (!method.flang && !method.clang) {
      throw profile::Error("neither LLVM " MPILS_LLVM_MAJOR " nor GCC could build a copy that counts its blocks:" +
                           attempt.problem());
    }
    (method.flang ? method.flang : method.clang) = false;
  }
}

}  // namespace mpils::scaling
