#include "analysis/frontend/fortran/environment.h"

#include <algorithm>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/project.h"
#include "analysis/frontend/fortran/supplied.h"

namespace mpils::fortran {
namespace {

/// What the module calls the entity that `use` makes visible as `local`. Empty if it makes none so.
Name remoteName(const Use& use, Name local) {
  const auto listed = std::ranges::find(use.names, local, &Rename::local);
  if (listed != use.names.end()) return listed->remote;
  return use.isOnly || std::ranges::find(use.names, local, &Rename::remote) != use.names.end() ? Name() : local;
}

template <class Visit>
void forEachInitialised(const ir::Expr& object, Visit&& visit) {
  if (object.kind == ir::ExprKind::Identifier) {
    visit(object.name);
  } else if (object.kind == ir::ExprKind::Sequence) {
    for (size_t i = impliedDoItems; i < object.operands.size(); ++i) forEachInitialised(object.operands[i], visit);
  } else if (!object.operands.empty()) {
    forEachInitialised(object.operands[0], visit);
  }
}

}  // namespace

Environment::Environment(Project& project, const ParsedFile& file, const Scope& scope, Environment* host)
    : project_(project), file_(file), scope_(scope), host_(host), linkName_(chooseLinkName()) {
  const Scope* signature = &scope;
  for (Environment* outer = host; scope.inheritsDummies && outer; outer = outer->host_) {
    for (const Scope& child : outer->scope_.children) {
      if (child.kind == ScopeKind::Interface && child.name == scope.name) signature = &child;
    }
  }
  if (signature != &scope) {
    declareEntities(*signature);
    for (Symbol* symbol : ordered_) {
      symbol->declaration.span = {};
      for (ir::Expr& dimension : symbol->declaration.dimensions) relocate(dimension, scope.nameSpan);
    }
  }
  declareEntities(scope);
  for (const Name name : signature->dummies) {
    dummies_.push_back(&declare(name));
    dummies_.back()->isDummy = true;
  }
  if (!signature->result.empty()) result_ = &declare(signature->result);
  declareGroups();
  declareStatementFunctions();
}

Name Environment::chooseLinkName() const {
  const auto inFile = [&] { return Name(scope_.name.str() + '@' + pathTag(file_.path)); };
  if (scope_.kind == ScopeKind::Construct) {
    return Name(host_->linkName_.str() + "::" + std::to_string(&scope_ - host_->procedure().scope_.constructs.data()));
  }
  if (!scope_.bindName.empty()) return scope_.bindName;
  if (scope_.kind == ScopeKind::Program || scope_.kind == ScopeKind::BlockData) return inFile();
  if (isModule()) return project_.isDefinedTwice(scope_.name) ? inFile() : scope_.name;
  if (host_ && (scope_.attributes & Separate)) {
    const Environment* root = host_;
    while (root->host_) root = root->host_;
    return root->qualify(scope_.name);
  }
  return host_ && scope_.kind != ScopeKind::Interface ? host_->qualify(scope_.name) : Name(scope_.name.str() + '_');
}

Name Environment::qualify(Name name) const {
  if (isModule() || scope_.parent.empty()) return Name(linkName_.str() + "::" + name.str());
  // An ENTRY shares the variables of its procedure.
  return Name((host_ ? host_->qualify(scope_.parent).str() : scope_.parent.str() + '_') + "::" + name.str());
}

Symbol& Environment::declare(Name name) {
  const auto [entry, isNew] = symbols_.try_emplace(name);
  if (isNew) {
    entry->second.declaration.name = name;
    entry->second.owner = this;
    ordered_.push_back(&entry->second);
  }
  return entry->second;
}

void Environment::merge(const Declaration& declaration) {
  Declaration& all = declare(declaration.name).declaration;
  all.attributes |= declaration.attributes;
  if (declaration.type.base != BaseType::None) all.type = declaration.type;
  if (declaration.type.base != BaseType::None || all.span == ir::Span{}) all.span = declaration.span;
  if (!declaration.dimensions.empty()) all.dimensions = declaration.dimensions;
  if (!isAbsent(declaration.initialiser)) all.initialiser = declaration.initialiser;
  if (!declaration.interface.empty()) all.interface = declaration.interface;
  if (!declaration.bindName.empty()) all.bindName = declaration.bindName;
}

void Environment::declareEntities(const Scope& source) {
  // These may be said of a name that is declared elsewhere.
  constexpr uint32_t remarks = Public | Private | Volatile | Asynchronous;
  const auto isRemark = [](const Declaration& one) {
    return one.attributes != 0 && (one.attributes & ~remarks) == 0 && one.type.base == BaseType::None &&
           one.dimensions.empty();
  };
  for (const Declaration& declaration : source.declarations) {
    if (declaration.attributes & (Public | Private)) access_[declaration.name] = declaration.attributes;
    if (!isRemark(declaration)) merge(declaration);
  }
  for (const Declaration& declaration : source.declarations) {
    if (isRemark(declaration) && symbols_.contains(declaration.name)) merge(declaration);
  }
  for (const Scope& child : source.children) declare(child.name).procedure = &child;
}

void Environment::declareGroups() {
  for (const DerivedType& type : scope_.types) {
    declare(type.name).derived = &type;
    declare(type.name).isTypeName = true;
  }
  for (const NameGroup& generic : scope_.generics) {
    std::ranges::copy(generic.members, std::back_inserter(declare(generic.name).specifics));
  }
  for (const NameGroup& namelist : scope_.namelists) declare(namelist.name).namelist = &namelist;
  for (const NameGroup& block : scope_.commons) {
    for (const Name member : block.members) {
      Symbol& symbol = declare(member);
      if (!symbol.common) commons[block.name].members.push_back(&symbol);
      symbol.common = block.name;
    }
  }
  for (const ir::Expr& set : scope_.equivalences) {
    for (const ir::Expr& object : set.operands) {
      forEachInitialised(object, [&](Name name) { declare(name).declaration.attributes |= Volatile; });
    }
  }
  for (const DataSet& set : scope_.data) {
    for (const ir::Expr& object : set.objects) {
      forEachInitialised(object, [&](Name name) { variable(name).declaration.attributes |= Save; });
    }
  }
}

void Environment::declareStatementFunctions() {
  for (const ir::Stmt& stmt : scope_.statementFunctions) {
    if (stmt.kind != ir::StmtKind::Expression) continue;
    const Name name = stmt.exprs[0].operands[0].operands[0].name;
    const Symbol* known = find(name);
    const bool isArray = known && (known->isUnresolved || !known->declaration.dimensions.empty());
    if (isArray || (!known && mayHide(name))) return;  // The executable statements have begun.
    declare(name).statementFunction = stmt.exprs.data();
  }
}

Environment& Environment::procedure() { return scope_.kind == ScopeKind::Construct ? host_->procedure() : *this; }

Environment& Environment::child(const Scope& scope) {
  std::unique_ptr<Environment>& entry = children_[&scope];
  if (entry) return *entry;
  entry = std::make_unique<Environment>(project_, file_, scope, this);
  if (scope.kind == ScopeKind::Construct) constructs_.push_back(entry.get());
  return *entry;
}

bool Environment::isPrivate(Name name) const {
  const auto stated = access_.find(name);
  return (stated == access_.end() ? scope_.attributes : stated->second) & Private;
}

Symbol* Environment::findIn(const Use& use, Name name) {
  const Name remote = remoteName(use, name);
  if (remote.empty()) return nullptr;
  Symbol* supplied = project_.supplied(use.module, remote);
  if (supplied) return supplied;
  Environment* module = project_.module(use.module, file_);
  Symbol* symbol = module && !module->isPrivate(remote) ? module->findHere(remote) : nullptr;
  const bool isListed = std::ranges::find(use.names, name, &Rename::local) != use.names.end();
  if (symbol || !isListed || isSuppliedModule(use.module) || mpi::findRoutine(remote.str())) return symbol;
  if (Symbol* constant = project_.supplied(Name(mpifHeader), remote)) return constant;
  return &project_.unresolved(remote);
}

Symbol* Environment::findHere(Name name) {
  if (const auto own = symbols_.find(name); own != symbols_.end()) return &own->second;
  if (scope_.uses.empty()) return nullptr;
  // The entry exists while it is looked for, which ends a cycle of modules.
  if (const auto [known, isNew] = imported_.try_emplace(name); !isNew) return known->second;
  Symbol* best = nullptr;
  for (const Use& use : scope_.uses) {
    Symbol* found = findIn(use, name);
    if (found && (!best || (found->owner && !best->owner))) best = found;
  }
  return imported_[name] = best;
}

Symbol* Environment::find(Name name) {
  Symbol* symbol = findHere(name);
  return symbol || !host_ ? symbol : host_->find(name);
}

void Environment::collectGenerics(Name name, std::vector<Symbol*>& found,
                                  std::vector<std::pair<Environment*, Name>>& seen) {
  if (!findHere(name) || std::ranges::find(seen, std::pair(this, name)) != seen.end()) return;
  seen.emplace_back(this, name);
  const auto own = symbols_.find(name);
  if (own != symbols_.end() && !own->second.specifics.empty()) found.push_back(&own->second);
  for (const Use& use : scope_.uses) {
    const Name remote = remoteName(use, name);
    Environment* module = remote.empty() ? nullptr : project_.module(use.module, file_);
    if (module && !module->isPrivate(remote)) module->collectGenerics(remote, found, seen);
  }
}

std::vector<Symbol*> Environment::findGenerics(Name name) {
  std::vector<Symbol*> found;
  std::vector<std::pair<Environment*, Name>> seen;
  for (Environment* scope = this; scope; scope = scope->host_) scope->collectGenerics(name, found, seen);
  return found;
}

bool Environment::hasMissingParts() {
  if (hasMissingParts_) return *hasMissingParts_;
  hasMissingParts_ = false;
  bool isMissing = scope_.lacksDeclarations || (scope_.kind == ScopeKind::Submodule && !host_);
  for (const Use& use : scope_.uses) {
    if (use.isOnly) continue;
    Environment* module = project_.module(use.module, file_);
    isMissing |=
        module ? !(module->scope_.attributes & Private) && module->hasMissingParts() : !isSuppliedModule(use.module);
  }
  return *(hasMissingParts_ = isMissing);
}

bool Environment::mayHide(Name name) { return hasMissingParts() || (host_ ? host_->mayHide(name) : isReserved(name)); }

const TypeSpec* Environment::implicitType(Name name, Environment** where) {
  static const TypeSpec integer{.base = BaseType::Integer};
  static const TypeSpec real{.base = BaseType::Real};
  *where = this;
  const char letter = name.str()[0];
  if (letter < 'a' || letter > 'z') return &integer;
  for (const ImplicitRule& rule : scope_.implicitRules) {
    if (rule.letters >> (letter - 'a') & 1) return rule.type.base == BaseType::None ? nullptr : &rule.type;
  }
  if (scope_.lacksDeclarations) return nullptr;  // What is missing may hold an IMPLICIT statement.
  if (host_ && scope_.kind != ScopeKind::Interface && !isModule()) return host_->implicitType(name, where);
  return letter >= 'i' && letter <= 'n' ? &integer : &real;
}

Symbol& Environment::variable(Name name) {
  if (Symbol* symbol = find(name)) return *symbol;
  if (name.str().starts_with('%')) return procedure().declare(name);
  Environment* where = nullptr;
  const bool isHidden = mayHide(name);
  Symbol* constant = project_.supplied(Name(binding() == ir::Binding::UseMpiF08 ? "mpi_f08" : mpifHeader), name);
  if (constant && constant->value) {
    procedure().undeclaredNames += !isHidden;
    return *constant;
  }
  if (!isHidden && implicitType(name, &where)) return procedure().declare(name);
  procedure().undeclaredNames += !isHidden;
  return project_.unresolved(name);
}

ir::Binding Environment::binding() {
  for (const Use& use : scope_.uses) {
    if (bindingOf(use.module) != ir::Binding::None) return bindingOf(use.module);
  }
  static const Name world("mpi_comm_world");
  const Symbol* constant = findHere(world);
  if (constant && constant->binding != ir::Binding::None) return constant->binding;
  return host_ ? host_->binding() : ir::Binding::None;
}

}  // namespace mpils::fortran
