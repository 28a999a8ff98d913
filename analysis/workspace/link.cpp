#include "analysis/workspace/link.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "analysis/base/parallel.h"
#include "analysis/base/paths.h"
#include "analysis/workspace/link_tables.h"

namespace mpils::workspace {
namespace {

std::string_view folderOf(Name path) { return std::string_view(path.str()).substr(0, path.str().rfind('/')); }

bool isInitialised(const ir::Global& global) { return global.initialiser.kind != ir::ExprKind::Absent; }

// Definitions that several units take from one header are one definition.
bool isSame(const ir::PlacedFunction& left, const ir::PlacedFunction& right) { return left.location == right.location; }
bool isSame(const ir::Record& left, const ir::Record& right) { return left.fields == right.fields; }
bool isSame(const ir::Global& left, const ir::Global& right) {
  return left.location == right.location || (!isInitialised(left) && !isInitialised(right));
}

template <class T>
bool areAllSame(const std::vector<Definition<T>>& candidates) {
  return std::ranges::all_of(candidates, [&](auto& other) { return isSame(*candidates[0].entity, *other.entity); });
}

/// Keeps the candidates with the least `cost`.
template <class T, class Cost>
void keepBest(std::vector<Definition<T>>& candidates, Cost cost) {
  if (candidates.size() < 2) return;
  const auto best = cost(*std::ranges::min_element(std::as_const(candidates), {}, cost));
  std::erase_if(candidates, [&](const Definition<T>& candidate) { return best < cost(candidate); });
}

const ir::Function* functionAround(const ir::Unit& unit, const Location& place) {
  for (const auto& function : unit.functions) {
    if (function.location.path == place.path && function.location.contains(place.begin)) return function.get();
  }
  return nullptr;
}

class ProgramBuilder {
 public:
  ProgramBuilder(const LinkTables& symbols, const LinkOptions& options, size_t home)
      : symbols_(symbols), options_(options), home_(home) {}

  bool accepts(const ir::PlacedFunction& root) const {
    const ir::Function* bound = program_.function(root->name);
    return !bound || program_.locate(*bound) == root.location;
  }

  void addRoot(Definition<ir::PlacedFunction> root) {
    const ir::Function& function = **root.entity;
    if (function.isMain) program_.entry = &function;
    wantedFunctions_.insert(function.name);
    add(root);
  }

  ir::Program finish() && {
    while (resolveNext()) {
    }
    for (const size_t unit : units_) addLostCalls(*symbols_.units[unit]);
    if (hasUndefinedFunctions_) addLostCallsOfNeighbours();
    for (const size_t unit : units_) {
      program_.units.push_back(symbols_.units[unit]);
      for (const ir::PlacedFunction& function : symbols_.units[unit]->functions)
        program_.places.emplace(function.get(), &function);
      addSource(pathOf(unit));
      for (const Name path : symbols_.units[unit]->includes) addSource(path);
    }
    std::ranges::sort(program_.lostCalls, {}, &ir::LostCall::location);
    program_.lostCalls.erase(std::ranges::unique(program_.lostCalls).begin(), program_.lostCalls.end());
    return std::move(program_);
  }

 private:
  struct Reference {
    Name name;
    size_t unit = 0;
  };

  static Reference pop(std::deque<Reference>& queue) {
    const Reference first = queue.front();
    queue.pop_front();
    return first;
  }

  /// Names with rival definitions wait, since the files that the other names bring in may settle them.
  bool resolveNext() {
    if (!functions_.empty()) {
      const Reference reference = pop(functions_);
      const auto candidates = candidatesFor(symbols_.functions, reference);
      hasUndefinedFunctions_ |= candidates.empty();
      if (!areAllSame(candidates)) {
        contested_.push_back(reference);
      } else {
        addBest(candidates, reference);
      }
    } else if (!constructed_.empty()) {
      resolveOverriders(pop(constructed_));
    } else if (!contested_.empty()) {
      const Reference reference = pop(contested_);
      addBest(candidatesFor(symbols_.functions, reference), reference);
    } else if (!globals_.empty()) {
      resolveGlobal(pop(globals_));
    } else if (!records_.empty()) {
      resolveRecord(pop(records_));
    } else {
      return false;
    }
    return true;
  }

  /// A file with another main can't be linked in.
  template <class T>
  std::vector<Definition<T>> linkable(const Definitions<T>& table, Name name) const {
    std::vector<Definition<T>> candidates;
    if (const auto found = table.find(name); found != table.end()) {
      for (const Definition<T>& definition : found->second) {
        if (definition.unit == home_ || !symbols_.hasMain[definition.unit]) candidates.push_back(definition);
      }
    }
    return candidates;
  }

  std::vector<Definition<ir::PlacedFunction>> candidatesFor(const Definitions<ir::PlacedFunction>& table,
                                                            Reference from) const {
    auto candidates = linkable(table, from.name);
    keepBest(candidates, [&](auto& candidate) { return candidate.unit != from.unit; });
    return candidates;
  }

  template <class T>
  void keepNearest(std::vector<Definition<T>>& candidates, Reference from) const {
    keepBest(candidates, [&](const Definition<T>& candidate) {
      const Name path = pathOf(candidate.unit);
      return std::tuple(!units_.contains(candidate.unit), options_.isInDatabase && !options_.isInDatabase(path),
                        folderDistance(pathOf(home_), path), folderDistance(pathOf(from.unit), path));
    });
  }

  template <class T>
  void addBest(std::vector<Definition<T>> candidates, Reference from) {
    keepNearest(candidates, from);
    if (!candidates.empty() && areAllSame(candidates)) add(candidates.front());
  }

  /// COMMON blocks and C's tentative definitions merge: the one with an initialiser wins, else the largest.
  void resolveGlobal(Reference from) {
    auto candidates = linkable(symbols_.globals, from.name);
    const auto isBlockData = [&](const Definition<ir::Global>& candidate) {
      return isInitialised(*candidate.entity) && isNeighbour(candidate.unit);
    };
    keepBest(candidates, [&](auto& candidate) { return !units_.contains(candidate.unit) && !isBlockData(candidate); });
    if (std::ranges::none_of(candidates, [&](auto& candidate) { return units_.contains(candidate.unit); })) {
      keepNearest(candidates, from);
    }
    keepBest(candidates, [](auto& candidate) { return !isInitialised(*candidate.entity); });
    keepBest(candidates, [](auto& candidate) { return -candidate.entity->type->size; });
    addBest(std::move(candidates), from);
  }

  void resolveRecord(Reference from) {
    const auto definitions = symbols_.records.find(from.name);
    if (program_.record(from.name) || definitions == symbols_.records.end()) return;
    // A header's record is defined in hundreds of units, and the one that asks is as good as any.
    const auto own = std::ranges::lower_bound(definitions->second, from.unit, {}, &Definition<ir::Record>::unit);
    if (own != definitions->second.end() && own->unit == from.unit && !symbols_.disputedRecords.contains(from.name))
      return add(*own);
    addBest(linkable(symbols_.records, from.name), from);
  }

  void resolveOverriders(Reference from) {
    resolveRecord(from);
    const ir::Record* record = program_.record(from.name);
    if (!record) return;
    for (const ir::Overrider& overrider : record->overriders) {
      want(overrider.function, from.unit, wantedFunctions_, functions_);
    }
  }

  void add(Definition<ir::PlacedFunction> definition) {
    const ir::Function& function = **definition.entity;
    if (!program_.functionsByName.try_emplace(function.name, &function).second) return;
    program_.functions.push_back(&function);
    program_.places.emplace(&function, definition.entity);
    addSource(definition.entity->location.path);
    follow(function.contents.mentions, definition.unit);
  }

  void addSource(Name path) {
    if (!options_.readSource || program_.sources.contains(path)) return;
    if (auto text = options_.readSource(path)) program_.sources[path] = std::move(text);
  }

  void add(Definition<ir::Global> definition) {
    program_.globals[definition.entity->name] = definition.entity;
    follow(ir::mentionsOf(*definition.entity), definition.unit);
  }

  void add(Definition<ir::Record> definition) {
    program_.records[definition.entity->name] = definition.entity;
    const size_t unit = definition.unit;
    follow(ir::mentionsOf(*definition.entity), unit);
    // Fortran has no constructors to tell which types come to exist.
    if (isFortran(symbols_.units[unit]->language)) want(definition.entity->name, unit, wantedOverriders_, constructed_);
  }

  void follow(const ir::Mentions& mentions, size_t unit) {
    for (const Name name : mentions.functions) want(name, unit, wantedFunctions_, functions_);
    for (const Name name : mentions.globals) want(name, unit, wantedGlobals_, globals_);
    for (const Name name : mentions.records) want(name, unit, wantedRecords_, records_);
    for (const Name name : mentions.constructed) want(name, unit, wantedOverriders_, constructed_);
    if (!units_.insert(unit).second) return;
    folders_.insert(folderOf(pathOf(unit)));
    if (!program_.entry) return;
    // Constructors and destructors of globals run even if nothing names them.
    for (const ir::Global& global : symbols_.units[unit]->globals) {
      if (ir::mentionsOf(global).callsAnything) want(global.name, unit, wantedGlobals_, globals_);
    }
  }

  static void want(Name name, size_t unit, boost::unordered_flat_set<Name>& wanted, std::deque<Reference>& queue) {
    if (wanted.insert(name).second) queue.push_back({name, unit});
  }

  void addLostCalls(const ir::Unit& unit) {
    for (const ir::LostCall& call : unit.lostCalls) {
      const ir::Function* owner = functionAround(unit, call.location);
      if (!owner || program_.function(owner->name)) program_.lostCalls.push_back(call);
    }
  }

  /// A function that was lost whole may be one of those that nothing defines.
  void addLostCallsOfNeighbours() {
    for (size_t unit = 0; unit < symbols_.units.size(); ++unit) {
      const ir::Unit& other = *symbols_.units[unit];
      if (!other.lostCalls.empty() && !symbols_.hasMain[unit] && isNeighbour(unit)) addLostCalls(other);
    }
  }

  bool isNeighbour(size_t unit) const { return folders_.contains(folderOf(pathOf(unit))); }

  Name pathOf(size_t unit) const { return symbols_.units[unit]->path; }

  const LinkTables& symbols_;
  const LinkOptions& options_;
  size_t home_;
  ir::Program program_;
  std::set<size_t> units_;
  std::set<std::string_view> folders_;  ///< Of those units.
  std::deque<Reference> functions_, contested_, globals_, records_, constructed_;
  boost::unordered_flat_set<Name> wantedFunctions_, wantedGlobals_, wantedRecords_, wantedOverriders_;
  bool hasUndefinedFunctions_ = false;
};

/// The library code of a folder shares a program as far as its names don't clash. What a main's file has left over
/// stands alone.
void addLibraries(const LinkTables& symbols, const LinkOptions& options, std::vector<ir::Program>& programs) {
  boost::unordered_flat_set<std::tuple<Name, uint32_t, uint32_t>> covered;
  const auto cover = [&](const Location& place) { return covered.emplace(place.path, place.begin, place.end).second; };
  for (const ir::Program& program : programs) {
    for (const ir::Function* function : program.functions) cover(program.locate(*function));
  }
  const std::unordered_set<Name> reachingMpi = symbols.namesReachingMpi();
  std::map<std::string_view, std::deque<ProgramBuilder>> groups;
  for (size_t unit = 0; unit < symbols.units.size(); ++unit) {
    std::vector<const ir::PlacedFunction*> roots;
    for (const auto& function : symbols.units[unit]->functions) {
      if (reachingMpi.contains(function->name) && cover(function.location)) {
        roots.push_back(&function);
      }
    }
    if (roots.empty()) continue;
    // The code beside them may set up the peers, tags and datatypes that they use.
    for (const auto& function : symbols.units[unit]->functions) {
      if (function.location.path == symbols.units[unit]->path && cover(function.location)) roots.push_back(&function);
    }
    const Name path = symbols.units[unit]->path;
    auto& builders = groups[symbols.hasMain[unit] ? std::string_view(path.str()) : folderOf(path)];
    const auto fits = std::ranges::find_if(builders, [&](const ProgramBuilder& builder) {
      return std::ranges::all_of(roots, [&](const ir::PlacedFunction* root) { return builder.accepts(*root); });
    });
    ProgramBuilder& builder = fits != builders.end() ? *fits : builders.emplace_back(symbols, options, unit);
    for (const ir::PlacedFunction* root : roots) builder.addRoot({unit, root});
  }
  for (auto& [key, builders] : groups) {
    for (ProgramBuilder& builder : builders) programs.push_back(std::move(builder).finish());
  }
}

}  // namespace

std::vector<ir::Program> link(std::span<const std::shared_ptr<const ir::Unit>> units, const LinkOptions& options) {
  const LinkTables symbols(units);
  std::vector<Definition<ir::PlacedFunction>> mains;
  for (size_t unit = 0; unit < symbols.units.size(); ++unit) {
    for (const auto& function : symbols.units[unit]->functions) {
      if (function->isMain && (options.mainFiles.empty() || options.mainFiles.contains(function.location.path)))
        mains.push_back({unit, &function});
    }
  }
  std::vector<ir::Program> programs(mains.size());
  forEachIndex(mains.size(), options.jobs, [&](size_t index) {
    ProgramBuilder builder(symbols, options, mains[index].unit);
    builder.addRoot(mains[index]);
    programs[index] = std::move(builder).finish();
  });
  if (options.mainFiles.empty()) addLibraries(symbols, options, programs);
  return programs;
}

}  // namespace mpils::workspace
