#include "analysis/frontend/fortran/parser/reader.h"

namespace mpils::flang {
namespace {

using fortran::BaseType;
using fortran::TypeSpec;

/// What a keyword in a declaration, or the statement of that name, says.
template <class T>
constexpr uint32_t attributeOf() {
  if (OneOf<T, fp::Allocatable, fp::AllocatableStmt>) return fortran::Allocatable;
  if (OneOf<T, fp::Pointer, fp::PointerStmt>) return fortran::Pointer;
  if (OneOf<T, fp::Optional, fp::OptionalStmt>) return fortran::Optional;
  if (OneOf<T, fp::Parameter>) return fortran::Parameter;
  if (OneOf<T, fp::Save>) return fortran::Save;
  if (OneOf<T, fp::Value, fp::ValueStmt>) return fortran::Value;
  if (OneOf<T, fp::Volatile, fp::VolatileStmt>) return fortran::Volatile;
  if (OneOf<T, fp::Asynchronous, fp::AsynchronousStmt>) return fortran::Asynchronous;
  if (OneOf<T, fp::External, fp::ExternalStmt, fp::BindAttr::Deferred>) return fortran::External;
  if (OneOf<T, fp::Intrinsic, fp::IntrinsicStmt>) return fortran::Intrinsic;
  if (OneOf<T, fp::NoPass>) return fortran::NoPass;
  if (OneOf<T, fp::AssumedRankSpec>) return fortran::AssumedRank;
  return 0;
}

std::vector<Name> namesOf(const std::list<fp::Name>& names) {
  std::vector<Name> result;
  result.reserve(names.size());
  for (const fp::Name& name : names) result.push_back(nameOf(name));
  return result;
}

Name operatorName(const fp::DefinedOpName& name) { return Name("operator(" + name.v.ToString() + ")"); }

fortran::Rename renaming(const fp::Rename& rename) {
  if (const auto* names = std::get_if<fp::Rename::Names>(&rename.u)) {
    return {nameOf(std::get<0>(names->t)), nameOf(std::get<1>(names->t))};
  }
  const auto& [local, remote] = std::get<fp::Rename::Operators>(rename.u).t;
  return {operatorName(local), operatorName(remote)};
}

}  // namespace

Name Reader::genericName(const fp::GenericSpec& spec) {
  static constexpr std::string_view symbols[] = {
      "**", "*", "/", "+", "-", "//", "<", "<=", "==", "/=", ">=", ">", ".not.", ".and.", ".or.", "==", "/="};
  if (const auto* name = std::get_if<fp::Name>(&spec.u)) return nameOf(*name);
  if (std::holds_alternative<fp::GenericSpec::Assignment>(spec.u)) return Name("assignment(=)");
  const auto* op = std::get_if<fp::DefinedOperator>(&spec.u);
  if (!op) return Name("transfer()");
  if (const auto* name = std::get_if<fp::DefinedOpName>(&op->u)) return operatorName(*name);
  return Name("operator(" + std::string(symbols[static_cast<size_t>(std::get<1>(op->u))]) + ")");
}

void Reader::passDeclaration(const Heading& heading) {
  if (!frame_.isExecuting) frame_.declarationsEnd = heading.span.end;
}

Name Reader::bindName(const fp::LanguageBindingSpec& spec, Name otherwise) {
  const Expr name = expr(std::get<0>(spec.t));
  return name.kind == ExprKind::String ? name.name : otherwise;
}

Expr Reader::kind(const std::optional<fp::KindSelector>& selector, int parts) {
  const auto* bytes = selector ? std::get_if<fp::KindSelector::StarSize>(&selector->u) : nullptr;
  return bytes ? fortran::integer(bytes->v / parts) : expr(selector);
}

template <class T>
TypeSpec Reader::typeSpec(const T& node) {
  using Spec = fp::IntrinsicTypeSpec;
  if constexpr (OneOf<T, fp::IntegerTypeSpec, fp::UnsignedTypeSpec>) {
    return {.base = BaseType::Integer, .kind = kind(node.v)};
  } else if constexpr (OneOf<T, Spec::Real>) {
    return {.base = BaseType::Real, .kind = kind(node.v)};
  } else if constexpr (OneOf<T, Spec::Complex>) {
    return {.base = BaseType::Complex, .kind = kind(node.v, 2)};
  } else if constexpr (OneOf<T, Spec::Logical>) {
    return {.base = BaseType::Logical, .kind = kind(node.v)};
  } else if constexpr (OneOf<T, Spec::DoublePrecision>) {
    return {.base = BaseType::Double};
  } else if constexpr (OneOf<T, Spec::DoubleComplex>) {
    return {.base = BaseType::DoubleComplex};
  } else if constexpr (OneOf<T, Spec::Character>) {
    const auto* both = node.v ? std::get_if<fp::CharSelector::LengthAndKind>(&node.v->u) : nullptr;
    return {.base = BaseType::Character, .length = both ? expr(std::get<0>(both->t)) : expr(node.v)};
  } else if constexpr (OneOf<T, fp::DerivedTypeSpec>) {
    return {.base = BaseType::Derived, .name = nameOf(std::get<fp::Name>(node.t))};
  } else if constexpr (OneOf<T, fp::DeclarationTypeSpec::Type, fp::DeclarationTypeSpec::Class>) {
    return typeSpec(node.v);
  } else if constexpr (Choosing<T>) {
    return std::visit([this](const auto& choice) { return this->typeSpec(choice); }, node.u);
  } else {
    return {.base = BaseType::Any};
  }
}

TypeSpec Reader::declaredType(const fp::DeclarationTypeSpec& node) { return typeSpec(node); }
TypeSpec Reader::guardType(const fp::TypeGuardStmt& node) { return typeSpec(std::get<0>(node.t)); }

/// Adds what a part of a declaration says.
template <class T>
void Reader::apply(const T& node, Declaration& declaration) {
  const auto dimension = [&](Expr lower, Expr upper) {
    declaration.dimensions.push_back(fortran::section(std::move(lower), std::move(upper)));
  };
  if constexpr (OneOf<T, fp::ArraySpec, fp::ComponentArraySpec>) declaration.dimensions.clear();

  if constexpr (attributeOf<T>() != 0) {
    declaration.attributes |= attributeOf<T>();
  } else if constexpr (OneOf<T, fp::Name>) {
    declaration = named(std::move(declaration), node);
  } else if constexpr (OneOf<T, fp::AccessSpec>) {
    declaration.attributes |= node.v == fp::AccessSpec::Kind::Public ? fortran::Public : fortran::Private;
  } else if constexpr (OneOf<T, fp::IntentSpec>) {
    if (node.v != fp::IntentSpec::Intent::Out) declaration.attributes |= fortran::IntentIn;
    if (node.v != fp::IntentSpec::Intent::In) declaration.attributes |= fortran::IntentOut;
  } else if constexpr (OneOf<T, fp::LanguageBindingSpec>) {
    declaration.attributes |= fortran::BindC;
    declaration.bindName = bindName(node, {});
  } else if constexpr (OneOf<T, fp::Pass>) {
    declaration.passName = nameOf(node.v);
  } else if constexpr (OneOf<T, fp::DeclarationTypeSpec>) {
    declaration.type = typeSpec(node);
  } else if constexpr (OneOf<T, fp::ProcInterface>) {
    if (const auto* name = std::get_if<fp::Name>(&node.u)) declaration.interface = nameOf(*name);
    if (const auto* type = std::get_if<fp::DeclarationTypeSpec>(&node.u)) declaration.type = typeSpec(*type);
  } else if constexpr (OneOf<T, fp::CharLength>) {
    const bool isText = declaration.type.base == BaseType::Character;
    (isText ? declaration.type.length : declaration.type.kind) = expr(node);
  } else if constexpr (OneOf<T, fp::Initialization>) {
    const auto* values = std::get_if<3>(&node.u);
    if (!values) declaration.initialiser = expr(node);
    if (values) frame_.scope->data.push_back({{fortran::identifier(declaration.name.str(), {})}, exprs(*values)});
  } else if constexpr (OneOf<T, fp::ProcPointerInit, fp::ConstantExpr>) {
    declaration.initialiser = expr(node);
  } else if constexpr (OneOf<T, fp::ExplicitShapeSpec>) {
    dimension(expr(std::get<0>(node.t)), expr(std::get<1>(node.t)));
  } else if constexpr (OneOf<T, fp::AssumedShapeSpec>) {
    dimension(expr(node.v), fortran::absent());
  } else if constexpr (OneOf<T, fp::AssumedImpliedSpec>) {
    dimension(expr(node.v), Expr{});
  } else if constexpr (OneOf<T, fp::DeferredShapeSpecList>) {
    for (int i = 0; i < node.v; ++i) dimension(fortran::absent(), fortran::absent());
  } else if constexpr (OneOf<T, fp::CoarraySpec>) {
    declaration.attributes |= fortran::Volatile;  // Other images may write it.
  } else if constexpr (requires { node.has_value(); }) {
    if (node) apply(*node, declaration);
  } else if constexpr (requires { node.begin(); }) {
    for (const auto& part : node) apply(part, declaration);
  } else if constexpr (Wrapping<T>) {
    apply(node.v, declaration);
  } else if constexpr (Choosing<T>) {
    std::visit([&](const auto& choice) { apply(choice, declaration); }, node.u);
  } else if constexpr (requires { node.t; }) {
    std::apply([&](const auto&... parts) { (apply(parts, declaration), ...); }, node.t);
  }
}

template <class T>
Declaration Reader::entity(const T& node, const Declaration& shared) {
  Declaration result = shared;
  apply(node, result);
  return result;
}

Declaration Reader::named(Declaration shared, const fp::Name& name) const {
  shared.name = nameOf(name);
  shared.span = span(view(name.source));
  return shared;
}

Declaration& Reader::add(const fp::Name& name, uint32_t attributes) {
  return frame_.scope->declarations.emplace_back(named({.attributes = attributes}, name));
}

void Reader::declare(const fp::UseStmt& node) {
  fortran::Use use{.module = nameOf(node.moduleName)};
  if (const auto* renames = std::get_if<std::list<fp::Rename>>(&node.u)) {
    for (const fp::Rename& rename : *renames) use.names.push_back(renaming(rename));
  } else {
    use.isOnly = true;
    for (const fp::Only& only : std::get<std::list<fp::Only>>(node.u)) {
      if (const auto* rename = std::get_if<fp::Rename>(&only.u)) {
        use.names.push_back(renaming(*rename));
      } else {
        const auto* plain = std::get_if<fp::Name>(&only.u);
        const Name name = plain ? nameOf(*plain) : genericName(std::get<0>(only.u).value());
        use.names.push_back({name, name});
      }
    }
  }
  frame_.scope->uses.push_back(std::move(use));
}

void Reader::declare(const fp::ImplicitStmt& node) {
  const auto* specs = std::get_if<std::list<fp::ImplicitSpec>>(&node.u);
  if (!specs) {
    const auto& subjects = std::get<1>(node.u);
    const bool sparesTypes =
        subjects.size() == 1 && subjects.front() == fp::ImplicitStmt::ImplicitNoneNameSpec::External;
    if (!sparesTypes) frame_.scope->implicitRules.push_back({.letters = ~0U});
    return;
  }
  for (const fp::ImplicitSpec& spec : *specs) {
    fortran::ImplicitRule rule{.type = typeSpec(std::get<0>(spec.t))};
    for (const fp::LetterSpec& range : std::get<1>(spec.t)) {
      const auto& [first, last] = range.t;
      for (char letter = *first; letter >= 'a' && letter <= *last.value_or(first); ++letter) {
        rule.letters |= 1U << (letter - 'a');
      }
    }
    frame_.scope->implicitRules.push_back(std::move(rule));
  }
}

void Reader::declare(const fp::TypeDeclarationStmt& node) {
  const auto& [type, attributes, entities] = node.t;
  const Declaration shared = entity(attributes, {.type = typeSpec(type)});
  for (const fp::EntityDecl& one : entities) frame_.scope->declarations.push_back(entity(one, shared));
}

void Reader::declare(const fp::ProcedureDeclarationStmt& node) {
  const auto& [interface, attributes, entities] = node.t;
  const Declaration shared = entity(attributes, entity(interface, {.attributes = fortran::External}));
  for (const fp::ProcDecl& one : entities) frame_.scope->declarations.push_back(entity(one, shared));
}

void Reader::declare(const fp::AccessStmt& node) {
  const auto& [access, names] = node.t;
  Declaration declaration = entity(access, {});
  if (names.empty()) frame_.scope->attributes |= declaration.attributes;
  for (const fp::AccessId& name : names) {
    declaration.name = genericName(name.v.value());
    frame_.scope->declarations.push_back(declaration);
  }
}

void Reader::declare(const fp::CommonStmt& node) {
  for (const fp::CommonStmt::Block& block : node.v) {
    fortran::NameGroup common{nameOf(std::get<0>(block.t))};
    for (const fp::CommonBlockObject& object : std::get<1>(block.t)) {
      common.members.push_back(frame_.scope->declarations.emplace_back(entity(object, {})).name);
    }
    frame_.scope->commons.push_back(std::move(common));
  }
}

void Reader::declare(const fp::NamelistStmt& node) {
  for (const fp::NamelistStmt::Group& group : node.v) {
    frame_.scope->namelists.push_back({nameOf(std::get<0>(group.t)), namesOf(std::get<1>(group.t))});
  }
}

void Reader::declare(const fp::EquivalenceStmt& node) {
  for (const auto& set : node.v) frame_.scope->equivalences.push_back({.kind = ExprKind::List, .operands = exprs(set)});
}

void Reader::declare(const fp::DataStmt& node) {
  for (const fp::DataStmtSet& set : node.v) {
    frame_.scope->data.push_back({exprs(std::get<0>(set.t)), exprs(std::get<1>(set.t))});
  }
}

void Reader::declare(const fp::EnumDef& node) {
  Expr next = fortran::integer(0);
  for (const auto& line : std::get<1>(node.t)) {
    for (const fp::Enumerator& enumerator : line.statement.v) {
      const auto& [name, value] = enumerator.t;
      Declaration& declaration = add(name.v, fortran::Parameter);
      declaration.type = {.base = BaseType::Integer};
      declaration.initialiser = value ? expr(value) : next;
      next = fortran::binary(ir::Op::Add, expr(name), fortran::integer(1));
    }
  }
  passDeclaration(pass(std::get<2>(node.t)));
}

void Reader::components(const fp::ComponentDefStmt& node, fortran::DerivedType& type) {
  if (const auto* data = std::get_if<fp::DataComponentDefStmt>(&node.u)) {
    const auto& [spec, attributes, entities] = data->t;
    const Declaration shared = entity(attributes, {.type = typeSpec(spec)});
    for (const fp::ComponentOrFill& one : entities) type.components.push_back(entity(one, shared));
  } else if (const auto* procedures = std::get_if<fp::ProcComponentDefStmt>(&node.u)) {
    const auto& [interface, attributes, entities] = procedures->t;
    const Declaration shared = entity(attributes, entity(interface, {.attributes = fortran::External}));
    for (const fp::ProcDecl& one : entities) type.components.push_back(entity(one, shared));
  }
}

void Reader::bindings(const fp::TypeBoundProcBinding& node, fortran::DerivedType& type) {
  if (const auto* generic = std::get_if<fp::TypeBoundGenericStmt>(&node.u)) {
    type.generics.push_back({genericName(std::get<1>(generic->t).value()), namesOf(std::get<2>(generic->t))});
  }
  if (const auto* finals = std::get_if<fp::FinalProcedureStmt>(&node.u)) {
    for (const fp::Name& name : finals->v) type.finals.push_back(nameOf(name));
  }
  const auto* specific = std::get_if<fp::TypeBoundProcedureStmt>(&node.u);
  if (!specific) return;
  if (const auto* deferred = std::get_if<fp::TypeBoundProcedureStmt::WithInterface>(&specific->u)) {
    const Declaration shared = entity(deferred->attributes, {.interface = nameOf(deferred->interfaceName)});
    for (const fp::Name& name : deferred->bindingNames) type.bindings.push_back(named(shared, name));
    return;
  }
  const auto& bound = std::get<fp::TypeBoundProcedureStmt::WithoutInterface>(specific->u);
  for (const fp::TypeBoundProcDecl& one : bound.declarations) {
    const auto& [name, procedure] = one.t;
    type.bindings.push_back(named(entity(bound.attributes, {.interface = nameOf(procedure.value_or(name))}), name));
  }
}

void Reader::declare(const fp::DerivedTypeDef& node) {
  const auto& [first, parameters, options, lines, procedures, last] = node.t;
  pass(first);
  const fp::Name& name = std::get<fp::Name>(first.statement.t);
  fortran::DerivedType type{.name = nameOf(name)};
  for (const fp::TypeAttrSpec& attribute : std::get<0>(first.statement.t)) {
    if (const auto* parent = std::get_if<fp::TypeAttrSpec::Extends>(&attribute.u)) type.parent = nameOf(parent->v);
    if (const auto* access = std::get_if<fp::AccessSpec>(&attribute.u)) apply(*access, add(name, 0));
  }
  for (const auto& line : lines) components(line.statement, type);
  if (procedures) {
    for (const auto& line : std::get<2>(procedures->t)) bindings(line.statement, type);
  }
  passDeclaration(pass(last));
  frame_.scope->types.push_back(std::move(type));
}

void Reader::declare(const fp::InterfaceBlock& node) {
  const auto& [first, members, last] = node.t;
  pass(first);
  fortran::NameGroup generic;
  for (const fp::InterfaceSpecification& member : members) {
    if (const auto* body = std::get_if<fp::InterfaceBody>(&member.u)) {
      interfaceBody(*body);
      generic.members.push_back(frame_.scope->children.back().name);
    } else {
      for (const fp::Name& name : std::get<1>(std::get<1>(member.u).statement.t)) {
        generic.members.push_back(nameOf(name));
      }
    }
  }
  passDeclaration(pass(last));
  const auto* spec = std::get_if<std::optional<fp::GenericSpec>>(&first.statement.u);
  if (!spec || !*spec) return;
  generic.name = genericName(**spec);
  frame_.scope->generics.push_back(std::move(generic));
}

void Reader::declare(const fp::Statement<Fortran::common::Indirection<fp::StmtFunctionStmt>>& node) {
  Body& out = frame_.scope->statementFunctions;
  const Heading heading = begin(pass(node), out);
  const auto& [name, dummies, value] = node.statement.value().t;
  Expr target = fortran::node(ExprKind::Apply, expr(name));
  for (const fp::Name& dummy : dummies) target.operands.push_back(expr(dummy));
  target = placed(std::move(target), withBrackets(view(name.source)));
  place({fortran::statement(fortran::assign(std::move(target), expr(value)))}, heading, out);
}

/// The statements that give a list of names one attribute.
template <class T>
void Reader::declareAttributes(const T& node) {
  std::vector<Declaration>& out = frame_.scope->declarations;
  if constexpr (OneOf<T, fp::ParameterStmt, fp::OldParameterStmt>) {
    for (const fp::NamedConstantDef& one : node.v) out.push_back(entity(one, {.attributes = fortran::Parameter}));
  } else if constexpr (attributeOf<T>() != 0 || OneOf<T, fp::DimensionStmt, fp::TargetStmt>) {
    for (const auto& one : node.v) out.push_back(entity(one, {.attributes = attributeOf<T>()}));
  } else if constexpr (OneOf<T, fp::IntentStmt>) {
    for (const fp::Name& name : std::get<1>(node.t)) apply(std::get<0>(node.t), add(name, 0));
  } else if constexpr (OneOf<T, fp::SaveStmt>) {
    if (node.v.empty()) frame_.scope->attributes |= fortran::Save;
    for (const fp::SavedEntity& one : node.v) {
      if (std::get<0>(one.t) == fp::SavedEntity::Kind::Entity) add(std::get<1>(one.t), fortran::Save);
    }
  } else if constexpr (OneOf<T, fp::BasedPointerStmt>) {
    for (const fp::BasedPointer& one : node.v) {
      const auto& [pointer, pointee, shape] = one.t;
      add(pointer, 0).type = {.base = BaseType::Integer, .kind = fortran::integer(8)};
      apply(shape, add(pointee, fortran::Volatile));
    }
  }
}

template <class T>
void Reader::declare(const T& node) {
  if constexpr (Statement<T>) {
    // These may also stand among the first statements, which Flang takes for statement functions.
    using Fortran::common::Indirection;
    const bool floats = OneOf<decltype(node.statement), Indirection<fp::FormatStmt>, Indirection<fp::DataStmt>,
                              Indirection<fp::EntryStmt>>;
    const Heading heading = pass(node);
    if (!floats || frame_.scope->statementFunctions.empty()) passDeclaration(heading);
    declare(node.statement);
  } else if constexpr (Indirect<T>) {
    declare(node.value());
  } else if constexpr (OneOf<T, fp::CompilerDirective>) {
    pass(node.source, {});
  } else if constexpr (OneOf<T, fp::ErrorRecovery>) {
    Stmt lost = lostStatement();
    frame_.scope->lacksDeclarations = true;
    frame_.scope->statementFunctions.push_back(std::move(lost));
  } else if constexpr (OneOf<T, fp::GenericStmt>) {
    frame_.scope->generics.push_back({genericName(std::get<1>(node.t)), namesOf(std::get<2>(node.t))});
  } else if constexpr (OneOf<T, fp::EntryStmt>) {
    entry(node, frame_.scope->statementFunctions);
  } else if constexpr (OneOf<T, fp::ImplicitPartStmt, fp::DeclarationConstruct, fp::SpecificationConstruct,
                             fp::OtherSpecificationStmt>) {
    std::visit([this](const auto& choice) { this->declare(choice); }, node.u);
  } else {
    declareAttributes(node);
  }
}

void Reader::declareAmongStatements(const fp::ExecutionPartConstruct& node) {
  if (const auto* data = std::get_if<3>(&node.u)) declare(data->statement);
  if (const auto* namelist = std::get_if<4>(&node.u)) declare(namelist->statement);
}

void Reader::specification(const fp::SpecificationPart& part) {
  const auto declareAll = [this](const auto& nodes) {
    for (const auto& node : nodes) declare(node);
  };
  declareAll(std::get<2>(part.t));
  declareAll(std::get<3>(part.t));
  declareAll(std::get<4>(part.t));
  declareAll(std::get<fp::ImplicitPart>(part.t).v);
  declareAll(std::get<6>(part.t));
}

}  // namespace mpils::flang
