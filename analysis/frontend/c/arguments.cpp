#include "analysis/frontend/c/arguments.h"

#include <clang/Basic/LangStandard.h>
#include <llvm/TargetParser/Host.h>

#include <set>

#include "analysis/frontend/c/files.h"
#include "analysis/frontend/c/mpi_header.h"
#include "analysis/frontend/c/source_map.h"

namespace mpils::frontend {
namespace {

using llvm::StringRef;
using Outlines = std::map<Name, Outline>;

bool includesAny(const Outlines& outlines, llvm::function_ref<bool(StringRef)> matches) {
  return llvm::any_of(outlines, [&](const auto& entry) {
    return llvm::any_of(entry.second.includes, [&](const auto& include) { return matches(include.spelling); });
  });
}

/// Without a flag, the newest that still takes old code: C23 has no K&R definitions, and C++20's library parses slowly.
std::string standardFor(const ParseRequest& request, const Outlines& outlines) {
  const bool isCxx = request.language == Language::Cxx;
  for (StringRef flag : llvm::reverse(request.flags)) {
    const clang::LangStandard* standard =
        flag.consume_front("-std=") ? clang::LangStandard::getLangStandardForName(flag) : nullptr;
    if (standard && standard->getLanguage() == (isCxx ? clang::Language::CXX : clang::Language::C)) return flag.str();
  }
  if (!isCxx) return "gnu17";
  const auto isNew = [](StringRef header) {
    return llvm::is_contained({"span", "concepts", "ranges", "numbers", "format", "bit", "compare", "source_location"},
                              header);
  };
  return includesAny(outlines, isNew) ? "gnu++20" : "gnu++17";
}

std::set<std::string> guessedMacros(const ParseRequest& request, const Outlines& outlines) {
  std::set<std::string> macros;
  if (request.flagsAreComplete) return macros;
  for (const auto& [path, outline] : outlines) macros.insert(outline.guards.begin(), outline.guards.end());
  for (StringRef flag : request.flags) {
    if (flag.consume_front("-D") || flag.consume_front("-U")) macros.erase(flag.split('=').first.str());
  }
  return macros;
}

void addUserFlags(const ParseRequest& request, std::vector<std::string>& arguments) {
  for (const std::string& flag : request.flags) {
    StringRef value = flag;
    if (value.starts_with("-D") || value.starts_with("-U") || value == "-fshort-enums" || value == "-fms-extensions") {
      arguments.push_back(flag);
    } else if (value.consume_front("-I")) {
      // Quoted includes must try these before the workspace is searched.
      arguments.insert(arguments.end(), {flag, "-iquote", value.str()});
    } else {
      for (const char* prefix : {"-isystem", "-iquote", "-idirafter", "-include", "-imacros"}) {
        if (value.consume_front(prefix)) arguments.insert(arguments.end(), {prefix, value.str()});
      }
    }
  }
}

}  // namespace

std::vector<std::string> compilerArguments(const ParseRequest& request, const Outlines& outlines) {
  const bool isCxx = request.language == Language::Cxx;
  std::vector<std::string> arguments{"-triple",
                                     llvm::sys::getProcessTriple(),
                                     "-fsyntax-only",
                                     "-fgnuc-version=4.2.1",
                                     "-std=" + standardFor(request, outlines),
                                     "-Wno-everything",
                                     "-fno-spell-checking",
                                     "-fbracket-depth",
                                     "1024",
                                     "-nostdsysteminc",
                                     "-nobuiltininc",
                                     "-I" + std::string(suppliedFolder)};
  if (isCxx) arguments.insert(arguments.end(), {"-fcxx-exceptions", "-fexceptions"});
  for (const std::string& macro : guessedMacros(request, outlines)) arguments.push_back("-D" + macro + "=1");
  addUserFlags(request, arguments);
  arguments.insert(arguments.end(), {"-iquote", std::string(earlyWorkspaceFolder)});
  for (const std::string& folder : toolchainFolders()) {
    if (isCxx || !StringRef(folder).contains("/c++")) arguments.insert(arguments.end(), {"-internal-isystem", folder});
  }
  for (const std::string_view folder : {lateWorkspaceFolder, {"/usr/local/include"}, {"/usr/include"}}) {
    arguments.insert(arguments.end(), {"-idirafter", std::string(folder)});
  }
  // The header that would have included it may be one of the missing.
  const bool mentionsMpi = llvm::any_of(outlines, [](const auto& entry) { return entry.second.mentionsMpi; });
  if (mentionsMpi && !includesAny(outlines, isMpiInclude)) {
    arguments.insert(arguments.end(), {"-include", std::string(mpiHeaderPath)});
  }
  arguments.insert(arguments.end(), {"-x", isCxx ? "c++" : "c", request.path.str()});
  return arguments;
}

}  // namespace mpils::frontend
