#include "analysis/frontend/fortran/resolver.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/pfr/core.hpp>

#include "analysis/frontend/fortran/supplied.h"
#include "analysis/frontend/fortran/unit.h"

namespace mpils::fortran {
namespace {

/// Hashes what a scope shows to other files: no positions, and no statements.
class InterfaceHash {
 public:
  size_t value = 0;

  void add(Name name) { boost::hash_combine(value, std::hash<Name>()(name)); }
  void add(const ir::Span&) {}
  void add(const Location&) {}
  void add(const Revision&) {}
  void add(const std::vector<ir::Stmt>&) {}
  void add(const ir::Expr& expr) {
    boost::hash_combine(value, boost::hash_value(std::tuple(expr.kind, expr.op, expr.integer, expr.real, &*expr.type)));
    add(expr.name);
    add(expr.operands);
  }
  template <class T>
  void add(const std::vector<T>& elements) {
    add(elements.size());
    for (const T& element : elements) add(element);
  }
  template <class T>
  void add(const T& part) {
    if constexpr (std::is_scalar_v<T>) {
      boost::hash_combine(value, part);
    } else {
      boost::pfr::for_each_field(part, [this](const auto& field) { this->add(field); });
    }
  }
};

size_t interfaceHashOf(const ParsedFile& file) {
  InterfaceHash hash;
  hash.add(file.path);
  hash.add(file.kinds);
  for (const Scope& scope : file.scopes) {
    if (isModule(scope)) hash.add(scope);
  }
  return hash.value;
}

void collectUsed(const Scope& scope, std::vector<Name>& modules) {
  if (scope.kind == ScopeKind::Submodule) modules.push_back(scope.parent);
  for (const Use& use : scope.uses) modules.push_back(use.module);
  for (const Scope& child : scope.children) collectUsed(child, modules);
  for (const Scope& construct : scope.constructs) collectUsed(construct, modules);
}

/// Those that it uses or defines: a second definition changes link names.
std::vector<Name> mentionedModules(const ParsedFile& file) {
  std::vector<Name> modules = definedModules(file);
  for (const Scope& scope : file.scopes) collectUsed(scope, modules);
  std::ranges::sort(modules);
  modules.erase(std::unique(modules.begin(), modules.end()), modules.end());
  return modules;
}

/// Sums up the interfaces of all the files that one can see, directly or not.
class ImportsHash {
 public:
  explicit ImportsHash(Project& project) : project_(project) {}

  void addFile(const ParsedFile& file, size_t interfaceHash) {
    Node& node = nodes_[&file];
    node.hash = interfaceHash;
    for (const Name module : mentionedModules(file)) {
      const Project::Definition* definition = project_.definition(module, file);
      boost::hash_combine(node.hash, std::hash<Name>()(definition ? definition->file->path : Name()));
      boost::hash_combine(node.hash, project_.isDefinedTwice(module));
      if (definition) node.imports.push_back(&nodes_[definition->file]);
    }
  }

  size_t of(const ParsedFile& file) {
    size_t hash = 0;
    std::vector<Node*> pending = {&nodes_[&file]};
    while (!pending.empty()) {
      Node* node = pending.back();
      pending.pop_back();
      if (std::exchange(node->visitor, &file) == &file) continue;
      boost::hash_combine(hash, node->hash);
      pending.insert(pending.end(), node->imports.begin(), node->imports.end());
    }
    return hash;
  }

 private:
  struct Node {
    size_t hash = 0;
    std::vector<Node*> imports;
    const ParsedFile* visitor = nullptr;
  };
  Project& project_;
  std::unordered_map<const ParsedFile*, Node> nodes_;
};

}  // namespace

std::vector<std::shared_ptr<const ir::Unit>> Resolver::resolve(
    std::span<const std::shared_ptr<const ParsedFile>> files) {
  Project project(files);
  ImportsHash imports(project);
  std::vector<Entry> entries;
  for (const auto& file : files) {
    const auto known = entries_.find(file->path);
    Entry& entry = entries.emplace_back(known == entries_.end() ? Entry() : known->second);
    if (entry.file != file) entry.interfaceHash = interfaceHashOf(*file);
    imports.addFile(*file, entry.interfaceHash);
  }
  entries_.clear();
  std::vector<std::shared_ptr<const ir::Unit>> units;
  for (size_t i = 0; i < files.size(); ++i) {
    Entry& entry = entries[i];
    const size_t importsHash = imports.of(*files[i]);
    if (entry.file != files[i] || entry.importsHash != importsHash) {
      const bool seesTheSame = entry.procedures && entry.importsHash == importsHash;
      auto procedures = std::make_shared<ResolvedProcedures>(seesTheSame ? *entry.procedures : ResolvedProcedures());
      ir::Unit unit = buildUnit(project, *files[i], *procedures);
      entry = {files[i], entry.interfaceHash, importsHash, std::make_shared<const ir::Unit>(std::move(unit)),
               std::move(procedures)};
    }
    units.push_back(entry.unit);
    entries_[files[i]->path] = std::move(entry);
  }
  return units;
}

std::vector<Name> definedModules(const ParsedFile& file) {
  std::vector<Name> modules;
  for (const Scope& scope : file.scopes) {
    if (isModule(scope)) modules.push_back(scope.name);
  }
  return modules;
}

std::vector<Name> neededModules(const ParsedFile& file) {
  const std::vector<Name> defined = definedModules(file);
  std::vector<Name> modules = mentionedModules(file);
  std::erase_if(modules, [&](Name name) { return isSuppliedModule(name) || std::ranges::count(defined, name) > 0; });
  return modules;
}

}  // namespace mpils::fortran
