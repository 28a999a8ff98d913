#include "analysis/workspace/loader.h"

#include <algorithm>
#include <climits>
#include <unordered_set>
#include <utility>

#include "analysis/base/parallel.h"
#include "analysis/base/paths.h"

namespace mpils::workspace {
namespace {

/// How many files on disk a request that may not wait will still parse.
constexpr size_t maxPromptParses = 4;

bool isHeader(Name path) { return isHeaderFile(path.str()); }

}  // namespace

bool Loader::load(const std::vector<Name>& folderFiles) {
  std::set<Name> first;
  for (const auto& [path, source] : sources_.all()) first.insert(path);
  for (const Name path : request_.targets.files) {
    if (!isHeader(path)) first.insert(path);
  }
  add(first);
  if (!folderFiles.empty()) addMpiFiles(folderFiles);
  if (isHalted()) return false;
  sources_.resolve(project_.settings());
  addCallers();

  bool hasAllOfFolders = folderFiles.empty();
  while (!isHalted()) {
    if (addDefiners(neededModules())) continue;
    sources_.resolve(project_.settings());
    const std::vector<Need> needs = neededDefinitions();
    if (addDefiners(needs)) continue;
    if (std::ranges::all_of(needs, &Need::isMet) || std::exchange(hasAllOfFolders, true)) return true;
    // A macro may spell the missing name, so any file of the folders that isn't a program could define it.
    std::set<Name> rest;
    for (const Name path : folderFiles) {
      if (!isHeader(path) && !project_.index(files_).hasMain(path)) rest.insert(path);
    }
    add(rest);
  }
  return false;
}

void Loader::add(const std::set<Name>& paths) {
  std::vector<Name> unparsed;
  size_t onDisk = 0;
  for (const Name path : paths) {
    if (!current_.insert(path).second) continue;
    if (auto parsed = parser_.recall(path, project_, files_)) {
      sources_.set(path, std::move(parsed));
    } else {
      unparsed.push_back(path);
      onDisk += files_.buffers().contains(path) ? 0 : 1;
    }
  }
  mustWait_ |= !request_.mayWait && onDisk > 0 && parsedCount_ + onDisk > maxPromptParses;

  std::mutex mutex;
  const size_t total = parsedCount_ + unparsed.size();
  forEachIndex(unparsed.size(), jobs_, [&](size_t index) {
    if (isHalted()) return;
    auto parsed = parser_.parse(unparsed[index], project_, files_);
    const std::scoped_lock lock(mutex);
    sources_.set(unparsed[index], std::move(parsed));
    ++parsedCount_;
    if (request_.progress) request_.progress("Parsing", parsedCount_, total);
  });
}

void Loader::addMpiFiles(const std::vector<Name>& folderFiles) {
  const Index& index = project_.index(files_);
  const std::unordered_set<Name> wanted(folderFiles.begin(), folderFiles.end());
  std::set<Name> relevant;
  for (const Name path : index.withUsers(index.mentioningMpi())) {
    if (wanted.contains(path) && !isHeader(path)) relevant.insert(path);
  }
  // The programs that call this code may lie outside the folders.
  for (const Name path : index.withUsers(std::vector(relevant.begin(), relevant.end()))) {
    if (!isHeader(path)) relevant.insert(path);
  }
  add(relevant);
  // Those that can't be read get a unit that says so.
  for (const Name path : folderFiles) {
    if (unreadKindOf(path.str()) && !isHalted() && !sources_.reads(path)) add({path});
  }
}

void Loader::addCallers() {
  std::vector<Name> callees;
  for (const Name path : request_.targets.files) {
    const Source* source = sources_.find(path);
    if (isHeader(path) || (source && source->symbols && !source->symbols->hasMain)) callees.push_back(path);
  }
  const auto needsIncluder = [](Name path) { return !languageOf(path.str()); };
  if (!callees.empty() && (std::ranges::any_of(callees, needsIncluder) || projectUsesMpi())) {
    std::set<Name> callers;
    for (const Name path : project_.index(files_).withUsers(callees)) {
      if (!isHeader(path)) callers.insert(path);
    }
    add(callers);
  }
  // A header that nothing includes is parsed by itself, or gets a unit that says why not.
  for (const Name path : callees) {
    if (!isHalted() && !sources_.reads(path)) add({path});
  }
}

bool Loader::projectUsesMpi() const {
  if (request_.needsAllDefinitions || !project_.index(files_).mentioningMpi().empty()) return true;
  // The index is as old as the last save.
  return std::ranges::any_of(files_.buffers(), [](const auto& buffer) {
    const Language language = languageOf(buffer.first.str()).value_or(Language::C);
    return skimOf(buffer.second->bytes(), language).mentionsMpi;
  });
}

std::vector<Loader::Need> Loader::neededModules() const {
  std::vector<Need> needs;
  for (const auto& [path, source] : sources_.all()) {
    if (!source.parsed->fortran) continue;
    for (const Name module : fortran::neededModules(*source.parsed->fortran)) {
      needs.push_back({path, wordOf(module.str()), true});
    }
  }
  return needs;
}

std::vector<Loader::Need> Loader::neededDefinitions() const {
  std::unordered_set<Name> defined;
  for (const auto& [path, source] : sources_.all()) {
    if (!source.symbols) continue;
    defined.insert(source.symbols->defined.begin(), source.symbols->defined.end());
  }
  std::vector<Need> needs;
  for (const auto& [path, source] : sources_.all()) {
    if (!source.symbols) continue;
    if (source.symbols->hasCommonBlock) needs.push_back({.user = path, .word = wordOf(blockDataWord), .isMet = true});
    for (const Symbols::Reference& reference : source.symbols->undefined) {
      needs.push_back({.user = path, .word = reference.word, .isMet = defined.contains(reference.name)});
    }
  }
  return needs;
}

bool Loader::addDefiners(const std::vector<Need>& needs) {
  if (needs.empty() || !projectUsesMpi()) return false;
  std::set<Name> found;
  for (const Need& need : needs) {
    std::vector<Name> definers = project_.index(files_).definersOf(need.word, need.isModule);
    // Where the nearest candidates turned out not to define it, the next nearest get their turn.
    if (!need.isModule && !need.isMet) std::erase_if(definers, [&](Name path) { return current_.contains(path); });
    int nearest = INT_MAX;
    for (const Name path : definers) nearest = std::min(nearest, folderDistance(need.user, path));
    for (const Name path : definers) {
      const bool isWanted = folderDistance(need.user, path) == nearest || project_.workspace().isInDatabase(path);
      if (isWanted && !current_.contains(path)) found.insert(path);
    }
  }
  add(found);
  return !found.empty();
}

}  // namespace mpils::workspace
