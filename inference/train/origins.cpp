#include "inference/train/origins.h"

#include <boost/algorithm/string/predicate.hpp>
#include <fstream>
#include <sstream>

#include "inference/network/weights.h"
#include "inference/train/table.h"
#include "measure/profile/system.h"

namespace mpils::inference {
namespace {

namespace fs = std::filesystem;

/// The first whose phrase occurs in a licence's text names it.
constexpr std::pair<std::string_view, std::string_view> licencesByPhrase[] = {
    {"mozilla public license", "MPL"},
    {"general public license", "GPL family"},
    {"apache license", "Apache-2.0"},
    {"permission is hereby granted, free of charge", "MIT"},
    {"endorse or promote products", "BSD-3-Clause"},
    {"redistribution and use in source and binary forms", "BSD-2-Clause"},
    {"cc0 1.0 universal", "CC0-1.0"},
    {"attribution 4.0 international", "CC-BY-4.0"},
    {"free and unencumbered software", "Unlicense"},
};

constexpr std::string_view permissiveLicences[] = {"0BSD",      "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "BSL-1.0",
                                                   "CC-BY-4.0", "CC0-1.0",    "ISC",          "MIT",          "MIT-0",
                                                   "NCSA",      "Unlicense",  "Zlib"};

std::string withSingleSpaces(const std::string& text) {
  std::istringstream stream(text);
  std::string result;
  for (std::string word; stream >> word;) result += (result.empty() ? "" : " ") + word;
  return result;
}

std::string licenceIn(const fs::path& folder) {
  std::vector<fs::path> files{fs::directory_iterator(folder), {}};
  std::ranges::sort(files);
  for (const fs::path& file : files) {
    const std::string name = file.filename();
    if (!fs::is_regular_file(file) || !(boost::icontains(name, "licen") || boost::istarts_with(name, "copying")))
      continue;
    const std::string text = withSingleSpaces(profile::readFile(file));
    for (const auto& [phrase, licence] : licencesByPhrase) {
      if (boost::icontains(text, phrase)) return std::string(licence);
    }
  }
  return "unknown";
}

struct Answer {
  bool succeeded = false;
  std::string text;
};

Answer git(std::vector<std::string> arguments) {
  const profile::TemporaryFolder scratch(fs::temp_directory_path());
  const std::string output = scratch.path() + "/output";
  arguments.insert(arguments.begin(), "git");
  // No password is asked for, and no URL may name a program to run.
  const profile::Outcome outcome =
      profile::runCommand({std::move(arguments),
                           {{"GIT_TERMINAL_PROMPT", "0"}, {"GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh"}},
                           "",
                           output});
  if (outcome.signal) throw FileError("git " + outcome.describe());
  return {outcome.succeeded(), withSingleSpaces(profile::readFile(output))};
}

/// "owner/name" from "https://host/owner/name.git" or "git@host:owner/name".
std::string nameFrom(std::string url) {
  while (url.ends_with('/')) url.pop_back();
  if (url.ends_with(".git")) url.resize(url.size() - 4);
  std::ranges::replace(url, ':', '/');
  const fs::path path(url);
  return path.parent_path().filename() / path.filename();
}

}  // namespace

std::vector<Repository> readRepositories(const fs::path& table) {
  std::vector<Repository> repositories;
  for (Row& row : readTable(table)) {
    repositories.push_back(
        {row[row.contains("name") ? "name" : "repo"], row["licence"], row["kind"], row["url"], row["commit"]});
    if (!isPlainName(repositories.back().name))
      throw FileError(table.string() + " has a row whose name or repo is missing, or is no path below a folder");
  }
  return repositories;
}

std::vector<Repository> readUrls(const fs::path& list) {
  std::ifstream file(list);
  if (!file || fs::is_directory(list)) throw FileError("cannot read " + list.string());
  std::vector<Repository> repositories;
  for (std::string line; std::getline(file, line);) {
    Repository repository;
    std::istringstream(line) >> repository.origin >> repository.commit;
    if (repository.origin.empty() || repository.origin.starts_with('#')) continue;
    repository.name = nameFrom(repository.origin);
    if (!isPlainName(repository.name)) throw FileError(list.string() + ": no name follows from " + repository.origin);
    repositories.push_back(std::move(repository));
  }
  return repositories;
}

std::string clone(const Repository& repository, const fs::path& target) {
  if (repository.commit.starts_with('-')) return repository.commit + " is no commit";
  fs::create_directories(target.parent_path());
  const profile::TemporaryFolder scratch(target.parent_path());
  const std::string partial = scratch.path() + "/clone";
  // Links are written as plain files, since they could lead out of the checkout.
  Answer answer = git({"clone", "-q", "-c", "core.symlinks=false",
                       repository.commit.empty() ? "--depth=1" : "--no-checkout", "--", repository.origin, partial});
  if (answer.succeeded && !repository.commit.empty())
    answer = git({"-C", partial, "checkout", "-q", repository.commit + "^{commit}"});
  if (!answer.succeeded) return answer.text.empty() ? "git failed" : answer.text;
  fs::rename(partial, target);
  return {};
}

void describeCheckout(Repository& repository, const fs::path& folder) {
  const auto ask = [&](std::string& field, const char* command, const char* about) {
    if (!field.empty() || !fs::is_directory(folder / ".git")) return;
    if (Answer answer = git({"-C", folder, command, about}); answer.succeeded) field = std::move(answer.text);
  };
  ask(repository.origin, "config", "remote.origin.url");
  ask(repository.commit, "rev-parse", "HEAD");
  if (repository.origin.empty()) repository.origin = folder;
  if (repository.licence.empty()) repository.licence = licenceIn(folder);
}

bool isPermissive(std::string_view licence) { return std::ranges::count(permissiveLicences, licence) > 0; }

bool isPlainName(const std::string& name) {
  const fs::path path(name);
  return !name.empty() && path.is_relative() && name.find_first_of("\t\r\n") == std::string::npos &&
         std::ranges::none_of(path, [](const fs::path& part) { return part == ".." || part == "."; });
}

}  // namespace mpils::inference
