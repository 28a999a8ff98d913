// The two ways to build the user's program. Both are watched, which shows what the MPI's wrappers add.
#include <algorithm>
#include <filesystem>
#include <set>

#include "analysis/base/paths.h"
#include "measure/profile/profile.h"
#include "measure/scaling/recipe.h"

namespace mpils::scaling {
namespace {

namespace fs = std::filesystem;

class Watcher {
 public:
  explicit Watcher(const std::string& scratch) : log_(scratch + "/commands") {
    profile::writeFile(log_, "");
    // The loader can't take a path with a blank or colon, which the installation's may have.
    const std::string recorder = scratch + "/record_commands.so";
    fs::copy_file(ownFile("lib/mpils/libmpils_record_commands.so"), recorder, fs::copy_options::overwrite_existing);
    const char* preloaded = std::getenv("LD_PRELOAD");
    environment_ = {{"LD_PRELOAD", preloaded == nullptr ? recorder : recorder + ":" + preloaded},
                    {"MPILS_COMMANDS", log_},
                    {"CCACHE_DISABLE", "1"}};
  }

  profile::Command command(Words arguments, const Words& more = {}) const {
    arguments.insert(arguments.end(), more.begin(), more.end());
    return {std::move(arguments), environment_};
  }

  Recipe recipe(const std::string& program) const {
    return recipeFrom(parseInvocations(profile::readFile(log_)), program);
  }

 private:
  std::string log_;
  std::map<std::string, std::string> environment_;
};

class SourceBuild {
 public:
  SourceBuild(const Words& sources, const Words& flags, const std::string& scratch)
      : sources_(sources), flags_(flags), scratch_(scratch), output_(scratch + "/output"), watcher_(scratch) {}

  Recipe run() {
    compileAll();
    // The link needs the libraries of the last of C, C++ and Fortran.
    std::set<Language> languages;
    for (size_t i = 0; i < sources_.size(); ++i) languages.insert(languageOf(i));
    const Language language = *languages.rbegin();
    const std::string program = scratch_ + "/program";
    Words arguments{"-o", program};
    for (size_t i = 0; i < sources_.size(); ++i) arguments.push_back(objectOf(i));
    arguments.insert(arguments.end(), flags_.begin(), flags_.end());
    if (isFortran(language) && languages.contains(Language::Cxx)) arguments.emplace_back("-lstdc++");
    arguments.emplace_back("-lm");
    require(watcher_.command(mpiCompiler(language), arguments), output_, "linking");
    return watcher_.recipe(program);
  }

 private:
  Language languageOf(size_t index) const { return *mpils::languageOf(sources_[index]); }
  std::string objectOf(size_t index) const { return scratch_ + "/" + std::to_string(index) + ".o"; }

  bool compile(size_t index, const Words& fortranFlags) const {
    const Language language = languageOf(index);
    Words arguments{"-O2", "-g", "-c", sources_[index], "-o", objectOf(index)};
    if (isFortran(language)) arguments.insert(arguments.end(), fortranFlags.begin(), fortranFlags.end());
    arguments.insert(arguments.end(), flags_.begin(), flags_.end());
    return tryCommand(watcher_.command(mpiCompiler(language), arguments), output_);
  }

  /// A Fortran source that fails may lack a module of a later one, so it is tried again while others succeed.
  void compileAll() const {
    std::vector<size_t> waiting(sources_.size());
    for (size_t i = 0; i < waiting.size(); ++i) waiting[i] = i;
    Words fortranFlags{"-J" + scratch_};
    while (!waiting.empty()) {
      std::string problems;
      const size_t compiled = std::erase_if(waiting, [&](size_t index) {
        if (compile(index, fortranFlags)) return true;
        const std::string failure = "compiling " + sources_[index] + " failed:" + excerptOf(output_);
        if (!isFortran(languageOf(index))) throw profile::Error(failure);
        problems += (problems.empty() ? "" : "\n") + failure;
        return false;
      });
      if (compiled > 0) continue;
      if (fortranFlags.size() > 1 || problems.find("mismatch") == std::string::npos) throw profile::Error(problems);
      // Programs on mpif.h pass buffers of several types to one routine, which gfortran rejects unless told.
      fortranFlags.emplace_back("-fallow-argument-mismatch");
    }
  }

  const Words& sources_;
  const Words& flags_;
  std::string scratch_;
  std::string output_;
  Watcher watcher_;
};

}  // namespace

Recipe buildByCommand(const std::string& command, const std::string& program, const std::string& scratch) {
  const Watcher watcher(scratch);
  require(watcher.command({"/bin/sh", "-c", command}), scratch + "/output", "the build command");
  return watcher.recipe(program);
}

Recipe buildFromSources(const Words& sources, const Words& flags, const std::string& scratch) {
  return SourceBuild(sources, flags, scratch).run();
}

}  // namespace mpils::scaling
