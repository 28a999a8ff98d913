#include "analysis/frontend/fortran/calls.h"

#include <algorithm>

#include "analysis/frontend/fortran/build.h"
#include "analysis/frontend/fortran/expressions.h"
#include "analysis/frontend/fortran/fold.h"
#include "analysis/frontend/fortran/intrinsics.h"
#include "analysis/frontend/fortran/kinds.h"
#include "analysis/frontend/fortran/project.h"
#include "analysis/frontend/fortran/storage.h"
#include "analysis/frontend/fortran/supplied.h"
#include "analysis/ir/walk.h"

namespace mpils::fortran {

using ir::Expr;
using ir::ExprKind;
using ir::Type;
using ir::TypeKind;

namespace {

using Arguments = std::vector<Expr>;

/// A procedure that a reference may mean, with the arguments as it would get them.
struct Candidate {
  Environment* signature = nullptr;
  Name linkName;
  Arguments arguments;
  bool isVirtual = false;
};

enum class Fit : uint8_t { No, Perhaps, Elementally, Yes };

Environment* signatureOf(Symbol* symbol) {
  for (int hops = 0; symbol && hops < 8; ++hops) {
    if (symbol->procedure) return &symbol->owner->child(*symbol->procedure);
    if (symbol->declaration.interface.empty()) break;
    symbol = symbol->owner->find(symbol->declaration.interface);
  }
  return nullptr;
}

Name linkNameOf(Symbol& symbol) {
  if (symbol.procedure) return symbol.owner->child(*symbol.procedure).linkName();
  if (!symbol.has(BindC)) return Name(symbol.name().str() + '_');
  return symbol.declaration.bindName.empty() ? symbol.name() : symbol.declaration.bindName;
}

Arguments orderedFor(const Environment& signature, Arguments arguments) {
  std::vector<std::string_view> names;
  for (const Symbol* dummy : signature.dummies()) names.push_back(dummy->declaration.name.str());
  return inOrder(std::move(arguments), names);
}

bool extends(Project& project, Type type, Type ancestor) {
  for (const RecordLayout* layout = layoutOf(project, type); layout; layout = layout->parent) {
    if (typeOf(*layout->symbol) == ancestor) return true;
  }
  return false;
}

Fit fitOf(Symbol& dummy, const Expr& actual) {
  if (isAbsent(actual)) return dummy.has(Optional) ? Fit::Yes : Fit::No;
  if (dummy.isProcedure()) return actual.type == procedurePointer() ? Fit::Yes : Fit::Perhaps;
  const Type wanted = ir::innermostElement(typeOf(dummy));
  const Type given = ir::innermostElement(actual.type);
  Fit fit = Fit::Yes;
  if (actual.type->kind == TypeKind::Unknown || isAddressConstant(actual)) return Fit::Perhaps;
  if (typeOf(dummy)->rank != actual.type->rank && !dummy.has(AssumedRank)) {
    if (!(dummy.owner->scope().attributes & Elemental)) return Fit::No;
    fit = Fit::Elementally;
  }
  if (wanted->kind == TypeKind::Unknown || given->kind == TypeKind::Unknown) return Fit::Perhaps;
  if (wanted == given || (wanted->kind == TypeKind::Character && given->kind == TypeKind::Character)) return fit;
  return extends(dummy.owner->project(), given, wanted) ? Fit::Elementally : Fit::No;
}

Fit fitOf(const Candidate& candidate) {
  const std::vector<Symbol*>& dummies = candidate.signature->dummies();
  if (candidate.arguments.size() > dummies.size()) return Fit::No;
  Fit fit = Fit::Yes;
  for (size_t i = 0; i < dummies.size(); ++i) fit = std::min(fit, fitOf(*dummies[i], candidate.arguments[i]));
  return fit;
}

/// The one that fits best. Null if none fits, or if unknown types leave several.
Candidate* choose(std::vector<Candidate>& candidates) {
  Candidate* best = nullptr;
  Fit bestFit = Fit::No;
  bool isTied = false;
  for (Candidate& candidate : candidates) {
    const Fit fit = fitOf(candidate);
    if (best && fit == bestFit && candidate.linkName != best->linkName) isTied = true;
    if (fit <= bestFit) continue;
    best = &candidate;
    bestFit = fit;
    isTied = false;
  }
  return isTied && bestFit == Fit::Perhaps ? nullptr : best;
}

Expr passTo(Symbol& dummy, Expr actual) {
  if (isAbsent(actual)) return actual;
  if (dummy.has(Pointer | Allocatable)) {
    if (isPointerEntity(actual) || dummy.isProcedure()) return addressOf(pointerOf(std::move(actual)));
    const bool holdsPointer = actual.type->kind == TypeKind::Pointer || actual.type->kind == TypeKind::Unknown;
    return addressOf(holdsPointer ? std::move(actual) : addressOf(std::move(actual)));
  }
  if (dummy.has(Value) && !dummy.has(Optional)) return actual;
  Expr address = byReference(std::move(actual));
  address.isConstAddress = dummy.has(IntentIn) && !dummy.has(IntentOut);
  return address;
}

Expr withoutInterface(Name linkName, Arguments arguments, Type result) {
  Expr call{.kind = ExprKind::Call, .type = result, .name = linkName, .operands = inOrder(std::move(arguments), {})};
  for (Expr& argument : call.operands) argument = byReference(std::move(argument));
  return call;
}

/// A CLASS entity is a dummy, a pointer or allocatable.
bool mayBePolymorphic(const Expr& object) {
  return object.kind == ExprKind::Index ? mayBePolymorphic(object.operands[0])
                                        : object.kind == ExprKind::Deref || !ir::isPlace(object);
}

Type noResult() { return ir::scalarType(TypeKind::Void, 0); }

/// `pointer` is the procedure's address, or Absent for a direct call.
Expr invoke(Candidate candidate, Expr pointer = absent()) {
  Environment& signature = *candidate.signature;
  Symbol* result = signature.result();
  Expr call{.kind = ExprKind::Call,
            .isVirtual = candidate.isVirtual && mayBePolymorphic(candidate.arguments[0]),
            .type = result ? storedType(*result) : noResult(),
            .name = candidate.linkName,
            .operands = std::move(candidate.arguments)};
  const Type overArrays = elementalType(call.type, call.operands);
  // Surplus arguments would take the place of those that an internal procedure gets from its host.
  if (call.operands.size() > signature.dummies().size()) call.operands.resize(signature.dummies().size());
  for (size_t i = 0; i < call.operands.size(); ++i) {
    call.operands[i] = passTo(*signature.dummies()[i], std::move(call.operands[i]));
  }
  if ((signature.scope().attributes & Elemental) && overArrays->rank > 0) {
    for (Expr& operand : call.operands) {
      if (operand.isConstAddress && operand.kind == ExprKind::AddressOf) operand = Expr(std::move(operand.operands[0]));
    }
    return {
        .type = result ? overArrays : noResult(), .name = signature.scope().name, .operands = std::move(call.operands)};
  }
  if (!isAbsent(pointer)) {
    call.kind = ExprKind::IndirectCall;
    call.name = {};
    call.operands.insert(call.operands.begin(), std::move(pointer));
  }
  return result ? throughPointer(std::move(call), result->declaration.attributes) : call;
}

Expr invokePointer(Expr pointer, Environment* signature, Arguments arguments, Type result) {
  if (signature) return invoke({signature, {}, orderedFor(*signature, std::move(arguments))}, std::move(pointer));
  Expr call = withoutInterface({}, std::move(arguments), result);
  call.kind = ExprKind::IndirectCall;
  call.operands.insert(call.operands.begin(), std::move(pointer));
  return call;
}

void addGenerics(Environment& environment, Name name, const Arguments& arguments, std::vector<Candidate>& candidates) {
  for (const Symbol* generic : environment.findGenerics(name)) {
    for (const Name specificName : generic->specifics) {
      Symbol* specific = generic->owner->find(specificName);
      Environment* signature = signatureOf(specific);
      if (signature) candidates.push_back({signature, linkNameOf(*specific), orderedFor(*signature, arguments)});
    }
  }
}

struct Method {
  const Declaration* binding = nullptr;
  Environment* signature = nullptr;
  Name linkName;
};

Method findMethod(const RecordLayout* layout, Name name) {
  for (; layout; layout = layout->parent) {
    const std::vector<Declaration>& bindings = layout->symbol->derived->bindings;
    const auto binding = std::ranges::find(bindings, name, &Declaration::name);
    if (binding == bindings.end()) continue;
    Symbol* procedure = layout->symbol->owner->find(binding->interface);
    const bool isDeferred = !procedure || (binding->attributes & External);
    const Name linkName =
        isDeferred ? Name(typeOf(*layout->symbol)->name.str() + '%' + name.str()) : linkNameOf(*procedure);
    return {&*binding, signatureOf(procedure), linkName};
  }
  return {};
}

/// Adds the object as the passed-object dummy, if there is one.
Arguments withObject(const Declaration& binding, const Environment* signature, const Expr& object,
                     Arguments arguments) {
  if (binding.attributes & NoPass) return arguments;
  size_t position = 0;
  for (size_t i = 0; signature && i < signature->dummies().size(); ++i) {
    if (signature->dummies()[i]->name() == binding.passName) position = i;
  }
  const auto positional = std::ranges::find(arguments, ExprKind::Keyword, &Expr::kind) - arguments.begin();
  if (position <= static_cast<size_t>(positional)) {
    arguments.insert(arguments.begin() + position, object);
  } else {
    arguments.push_back(keyword(binding.passName.str(), object));
  }
  return arguments;
}

/// Without `object`, the arguments hold it already.
void addMethod(const Method& method, const Expr* object, const Arguments& arguments,
               std::vector<Candidate>& candidates) {
  if (!method.signature) return;
  const std::vector<Symbol*>& dummies = method.signature->dummies();
  const Name passName = method.binding->passName;
  const bool passesFirst = !(method.binding->attributes & NoPass) && !dummies.empty() &&
                           (passName.empty() || passName == dummies[0]->name());
  Arguments all = object ? withObject(*method.binding, method.signature, *object, arguments) : arguments;
  candidates.push_back({method.signature, method.linkName, orderedFor(*method.signature, std::move(all)), passesFirst});
}

bool addBoundGenerics(const RecordLayout* layout, Name name, const Expr* object, const Arguments& arguments,
                      std::vector<Candidate>& candidates) {
  bool exists = false;
  for (const RecordLayout* type = layout; type; type = type->parent) {
    for (const NameGroup& generic : type->symbol->derived->generics) {
      if (generic.name != name) continue;
      exists = true;
      for (const Name specific : generic.members)
        addMethod(findMethod(layout, specific), object, arguments, candidates);
    }
  }
  return exists;
}

Expr construct(Environment& environment, Type type, Arguments arguments) {
  const RecordLayout* layout = layoutOf(environment.project(), type);
  if (!layout) {
    arguments = inOrder(std::move(arguments), {});
    return {.kind = arguments.size() == 1 ? ExprKind::Cast : ExprKind::Unknown,
            .type = type,
            .operands = std::move(arguments)};
  }
  std::vector<std::string_view> names;
  names.reserve(layout->components.size());
  for (const Component& component : layout->components) names.push_back(component.declaration->name.str());
  Expr list{.kind = ExprKind::List, .type = type, .operands = inOrder(std::move(arguments), names)};
  if (list.operands.size() > names.size()) return {.type = type, .operands = std::move(list.operands)};
  for (size_t i = 0; i < names.size(); ++i) {
    const Component& component = layout->components[i];
    Expr& value = list.operands[i];
    const Type stored = componentType(component);
    if (isAbsent(value)) {
      value = initialValue(*component.home, *component.declaration, stored);
      relocate(value, {});
    } else if (stored->kind != TypeKind::Pointer || value.type->kind == TypeKind::Pointer) {
      value = converted(std::move(value), stored);
    } else {
      const bool isTarget = component.declaration->attributes & Pointer;
      value = isTarget ? addressOf(std::move(value)) : Expr{.span = value.span, .type = stored, .operands = {value}};
    }
  }
  return list;
}

Expr callMpi(Environment& environment, const mpi::Routine& routine, Arguments arguments) {
  std::vector<std::string_view> names;
  for (const mpi::Parameter& parameter : routine.parameters) {
    if (!parameter.onlyInC) names.push_back(parameter.name);
  }
  arguments = inOrder(std::move(arguments), names);
  Expr call{.kind = ExprKind::MpiCall, .type = noResult(), .integer = routine.id};
  auto next = arguments.begin();
  for (const mpi::Parameter& parameter : routine.parameters) {
    Expr argument = parameter.onlyInC ? absent() : std::move(*next++);
    if (parameter.isAddress() && !isAbsent(argument)) {
      argument = byReference(std::move(argument));
      argument.isConstAddress = parameter.direction == mpi::Direction::In;
    }
    call.operands.push_back(std::move(argument));
  }
  for (; next != arguments.end(); ++next) call.operands.push_back(byReference(std::move(*next)));
  settleDatatypes(call);
  if (!routine.returnsErrorCode) {
    const mpi::ValueType result = routine.result.type;
    call.type = result == mpi::ValueType::Double ? typeOfKind(TypeKind::Real, 8)
                : result == mpi::ValueType::Aint ? integerType(8)
                                                 : defaultType(environment, TypeKind::Signed);
  }
  return call;
}

/// A procedure of the project that has an MPI routine's name is either a serial stub of it, or something else.
bool standsForMpi(Symbol* symbol, const mpi::Routine& routine, size_t argumentCount) {
  if (symbol && (symbol->isDummy || symbol->has(Pointer) || symbol->isTypeName)) return false;
  const bool isDefined =
      symbol && (!symbol->specifics.empty() || (symbol->procedure && symbol->procedure->kind != ScopeKind::Interface));
  const size_t expected =
      std::ranges::count(routine.parameters, false, &mpi::Parameter::onlyInC) + routine.returnsErrorCode;
  return !isDefined || argumentCount == expected;
}

bool couldBeSubscript(const Expr& argument) {
  const TypeKind kind = ir::innermostElement(argument.type)->kind;
  return argument.kind != ExprKind::Keyword && (kind == TypeKind::Signed || kind == TypeKind::Unknown);
}

bool isWritable(Environment& environment, const Expr& argument) {
  const auto isSame = [&](const Expr& counter) {
    return counter.kind == argument.kind && counter.kind != ExprKind::Deref && counter.integer == argument.integer &&
           counter.name == argument.name;
  };
  return ir::isPlace(argument) && std::ranges::none_of(environment.procedure().counters, isSame);
}

Expr callUndeclared(Environment& environment, const Expr& name, Symbol* unresolved, Arguments arguments,
                    bool isStatement) {
  const Name linkName((unresolved ? unresolved->name() : name.name).str() + '_');
  if (isStatement) {
    Expr call = withoutInterface(linkName, std::move(arguments), noResult());
    call.isSystemCall = isReserved(name.name);
    return call;
  }
  if (unresolved || environment.mayHide(name.name)) {
    if (!std::ranges::all_of(arguments, couldBeSubscript)) return withoutInterface(linkName, std::move(arguments), {});
    Symbol& perhapsArray = unresolved ? *unresolved : environment.project().unresolved(name.name);
    Expr unknown = node(ExprKind::Unknown, placeOf(environment, perhapsArray, name.span));
    unknown.name = name.name;
    for (Expr& argument : arguments) {
      unknown.operands.push_back(isWritable(environment, argument) ? addressOf(std::move(argument))
                                                                   : std::move(argument));
    }
    return unknown;
  }
  Environment* where = nullptr;
  const TypeSpec* spec = environment.implicitType(name.name, &where);
  return withoutInterface(linkName, std::move(arguments), spec ? resolveType(*where, *spec) : Type());
}

Expr callSpecific(Environment& environment, Symbol& symbol, ir::Span span, Arguments arguments, bool isStatement) {
  Environment* signature = signatureOf(&symbol);
  const Type result = isStatement ? noResult() : signature ? Type() : typeOf(symbol);
  if (symbol.isDummy || symbol.has(Pointer)) {
    return invokePointer(placeOf(environment, symbol, span), signature, std::move(arguments), result);
  }
  if (!signature) return withoutInterface(linkNameOf(symbol), std::move(arguments), result);
  return invoke({signature, linkNameOf(symbol), orderedFor(*signature, std::move(arguments))});
}

}  // namespace

std::vector<Expr> inOrder(std::vector<Expr> arguments, std::span<const std::string_view> names) {
  std::vector<Expr> ordered(names.size(), absent());
  for (size_t i = 0; i < arguments.size(); ++i) {
    Expr& argument = arguments[i];
    const bool isNamed = argument.kind == ExprKind::Keyword;
    const size_t position = isNamed ? std::ranges::find(names, argument.name.str()) - names.begin() : i;
    Expr value = std::move(isNamed ? argument.operands[0] : argument);
    if (position < names.size()) {
      ordered[position] = std::move(value);
    } else {
      ordered.push_back(std::move(value));
    }
  }
  return ordered;
}

Expr byReference(Expr argument) {
  if (argument.kind == ExprKind::Builtin && argument.name == "%val") return std::move(argument.operands[0]);
  if (isAddressConstant(argument) || argument.type == procedurePointer()) return argument;
  return addressOf(std::move(argument));
}

Expr procedureValue(Environment& environment, Symbol& procedure, ir::Span span) {
  if (procedure.isDummy || procedure.has(Pointer)) return placeOf(environment, procedure, span);
  return {.kind = ExprKind::FunctionRef, .type = procedurePointer(), .name = linkNameOf(procedure)};
}

Expr callNamed(Environment& environment, const Expr& name, std::span<const Expr> unresolved, bool isStatement) {
  Arguments arguments = lowerAll(environment, unresolved);
  Symbol* symbol = environment.find(name.name);
  // The function's own name is its result here, so this is a recursive call that the standard doesn't allow.
  if (symbol && symbol->owner && symbol == symbol->owner->result())
    return {.operands = inOrder(std::move(arguments), {})};
  if (symbol && symbol->owner && symbol->isData() && !symbol->storage) symbol->isCalled = true;
  const Name original = symbol ? symbol->name() : name.name;
  const mpi::Routine* routine = mpi::findRoutine(original.str());
  if (routine && standsForMpi(symbol, *routine, arguments.size()))
    return callMpi(environment, *routine, std::move(arguments));

  const bool isGeneric = symbol && !symbol->specifics.empty();
  if (isGeneric || (symbol && symbol->isTypeName)) {
    std::vector<Candidate> candidates;
    addGenerics(environment, name.name, arguments, candidates);
    if (Candidate* chosen = choose(candidates)) return invoke(std::move(*chosen));
    if (symbol->isTypeName) return construct(environment, typeOf(*symbol), std::move(arguments));
  }
  if (!symbol || isGeneric ||
      !(symbol->procedure || symbol->isDummy || symbol->isUnresolved || symbol->has(External))) {
    if (auto call = callIntrinsic(environment, original, arguments, isStatement)) return std::move(*call);
  }
  if (isGeneric)
    return withoutInterface(symbol->owner->qualify(Name("generic " + original.str())), std::move(arguments), {});
  if (!symbol || symbol->isUnresolved)
    return callUndeclared(environment, name, symbol, std::move(arguments), isStatement);
  return callSpecific(environment, *symbol, name.span, std::move(arguments), isStatement);
}

std::optional<Expr> callBound(Environment& environment, const Expr& object, const Expr& member,
                              std::span<const Expr> unresolved, bool isStatement) {
  const RecordLayout* layout = layoutOf(environment.project(), ir::innermostElement(object.type));
  for (const Component& component : layout ? std::span(layout->components) : std::span<const Component>()) {
    const Declaration& declaration = *component.declaration;
    if (declaration.name != member.name) continue;
    if (!(declaration.attributes & External)) return {};
    Environment* signature =
        declaration.interface.empty() ? nullptr : signatureOf(component.home->find(declaration.interface));
    return invokePointer(selectComponent(environment, object, member.name, member.span), signature,
                         withObject(declaration, signature, object, lowerAll(environment, unresolved)), {});
  }
  const bool hasKeyword = std::ranges::find(unresolved, ExprKind::Keyword, &Expr::kind) != unresolved.end();
  if (!layout && !isStatement && !unresolved.empty() && !hasKeyword) return {};

  Arguments arguments = lowerAll(environment, unresolved);
  std::vector<Candidate> candidates;
  if (addBoundGenerics(layout, member.name, &object, arguments, candidates)) {
    if (Candidate* chosen = choose(candidates)) return invoke(std::move(*chosen));
  } else {
    addMethod(findMethod(layout, member.name), &object, arguments, candidates);
    if (!candidates.empty()) return invoke(std::move(candidates[0]));
  }
  arguments.insert(arguments.begin(), object);
  return withoutInterface(Name("?%" + member.name.str()), std::move(arguments), isStatement ? noResult() : Type());
}

std::optional<Expr> callOperator(Environment& environment, Name generic, const std::vector<Expr>& operands) {
  std::vector<Candidate> candidates;
  addGenerics(environment, generic, operands, candidates);
  for (const Expr& operand : operands) {
    const RecordLayout* layout = layoutOf(environment.project(), ir::innermostElement(operand.type));
    addBoundGenerics(layout, generic, nullptr, operands, candidates);
  }
  Candidate* chosen = choose(candidates);
  return chosen ? std::optional(invoke(std::move(*chosen))) : std::nullopt;
}

std::optional<Expr> callFinal(const RecordLayout& layout, const Expr& object) {
  for (const Name name : layout.symbol->derived->finals) {
    Symbol* procedure = layout.symbol->owner->find(name);
    Environment* signature = signatureOf(procedure);
    if (signature && signature->dummies().size() == 1 && typeOf(*signature->dummies()[0])->rank == object.type->rank)
      return invoke({signature, linkNameOf(*procedure), {object}});
  }
  return std::nullopt;
}

std::vector<ir::Overrider> overridersOf(const RecordLayout& layout) {
  std::vector<ir::Overrider> overriders;
  for (const RecordLayout* type = &layout; type; type = type->parent) {
    for (const Declaration& binding : type->symbol->derived->bindings) {
      overriders.push_back({findMethod(type, binding.name).linkName, findMethod(&layout, binding.name).linkName});
    }
  }
  return overriders;
}

}  // namespace mpils::fortran
