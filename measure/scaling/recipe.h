// How a program was compiled and linked, learnt by watching its build. The counting copy repeats these steps in a
// folder of its own, so the user's objects and program stay as their build left them.
#pragma once

#include <string>
#include <vector>

#include "measure/scaling/tools.h"

namespace mpils::scaling {

struct Invocation {
  std::string folder;
  Words arguments;  ///< The first is the executable's path.
};

struct Compilation {
  std::string folder;
  std::string compiler;
  std::string source;  ///< Absolute.
  Language language = Language::C;
  /// Without inputs, outputs and what only the linker reads. Folders to search are absolute, and joined to their flag.
  Words flags;
};

/// An argument of the link. The objects of `compilations` take its place, if there are any.
struct LinkArgument {
  std::string text;
  std::vector<size_t> compilations;
  bool isArchive = false;
};

struct Recipe {
  std::vector<Compilation> compilations;  ///< In the order of the build, which Fortran's modules need.
  std::string linkFolder;
  std::string linker;
  std::vector<LinkArgument> linkArguments;  ///< Without the output.
  std::string archiver;
  std::string program;
  Words unseen;  ///< Linked objects and libraries whose code is not counted.
};

/// Reads what probes/record_commands.c wrote.
std::vector<Invocation> parseInvocations(std::string_view log);

/// The steps that led to `program`, or to the last executable that was linked if that is empty. Throws profile::Error.
Recipe recipeFrom(const std::vector<Invocation>& invocations, const std::string& program);

/// Runs the user's shell command.
Recipe buildByCommand(const std::string& command, const std::string& program, const std::string& scratch);
/// Compiles and links `sources` with the MPI's compilers, in `scratch`.
Recipe buildFromSources(const Words& sources, const Words& flags, const std::string& scratch);

}  // namespace mpils::scaling
