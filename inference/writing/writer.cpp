#include "inference/writing/writer.h"

#include "inference/writing/site.h"

namespace mpils::inference {

Writer::Writer(const ir::Program& program, const edit::Scan& scan, const AnchoredSketch& function)
    : program_(program), scan_(scan), function_(function), editor_(program, *function.function) {}

std::vector<std::string> Writer::argumentsOf(const Proposal& proposal) {
  const auto& parameters = mpi::routine(proposal.call.routine).parameters;
  std::vector<std::string> arguments;
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (parameters[index].onlyInC && editor_.isFortran()) continue;
    arguments.push_back(parameters[index].onlyInC ? commandLineArgument(index)
                                                  : textOf(proposal.call, index, proposal.gap));
    if (!arguments.back().empty()) continue;
    arguments.back() = parameters[index].name;
    editor_.fail();
  }
  return arguments;
}

std::vector<std::string> Writer::insert(const Proposal& proposal) {
  std::vector<std::string> arguments = argumentsOf(proposal);
  const edit::Code code{editor_.callWith(mpi::routine(proposal.call.routine), arguments)};
  const StepAnchor& anchor = function_.steps[proposal.gap];
  if (!anchor.body) {
    editor_.fail();
  } else if (const ir::Stmt* next = anchor.stmt()) {
    editor_.insertBefore(*next, code);
  } else {
    editor_.append(*anchor.body, code);
  }
  gaps_.push_back(proposal.gap);
  return arguments;
}

std::string Writer::typedCall(const Proposal& proposal) {
  const std::string text = editor_.callWith(mpi::routine(proposal.call.routine), argumentsOf(proposal)).text;
  return editor_.isFortran() ? text.substr(text.find(' ') + 1) : text;
}

std::string Writer::replaceArgument(const Dispute& dispute) {
  Call call = *function_.sketch.steps[dispute.step].call;
  call.arguments[dispute.parameter] = dispute.replacement;
  std::string text = textOf(call, dispute.parameter, dispute.step);
  editor_.replaceArgument(*function_.steps[dispute.step].call,
                          mpi::routine(call.routine).parameters[dispute.parameter].role, text);
  return text;
}

void Writer::remove(int step) {
  const ir::Stmt* stmt = function_.steps[step].stmt();
  stmt&& function_.sketch.steps[step].isRemovable ? editor_.remove(*stmt) : editor_.fail();
}

std::vector<Edit> Writer::finish() {
  std::vector<Edit> edits = editor_.finish().value_or(std::vector<Edit>());
  // The editor writes next to a statement. Whole lines can move from there to any other line of the same gap.
  for (Edit& edit : edits) {
    const uint32_t offset = edit.where.begin;
    if (offset != edit.where.end || scan_.lineStart(offset) != offset || edits.size() > gaps_.size()) continue;
    const auto gap = std::ranges::find(gaps_, scan_.codeEndBefore(offset),
                                       [&](int each) { return scan_.codeEndBefore(placeOf(each)); });
    const auto vacant = gap == gaps_.end() ? std::nullopt : vacantLine(scan_, offset);
    if (vacant) edit.where.begin = edit.where.end = *vacant;
  }
  return edits;
}

uint32_t Writer::placeOf(int gap) const {
  const StepAnchor& anchor = function_.steps[gap];
  const size_t next = offsetOf(anchor.stmt() ? anchor.stmt()->span.begin : anchor.bodySpan.end);
  const size_t afterPrevious = scan_.nextLineStart(std::max<size_t>(scan_.codeEndBefore(next), 1) - 1);
  return vacantLine(scan_, next).value_or(anchor.stmt() ? next : std::min(afterPrevious, next));
}

Location Writer::neighbourOf(int gap) const {
  const ir::Stmt* next = function_.steps[gap].stmt();
  const size_t inLine = next ? offsetOf(next->span.begin) : std::max<size_t>(scan_.codeEndBefore(placeOf(gap)), 1) - 1;
  const size_t begin = next ? inLine : scan_.codeFrom(scan_.lineStart(inLine));
  const size_t end = std::max(begin, scan_.codeEndBefore(scan_.lineEnd(begin)));
  return {program_.locate(*function_.function).path, static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
}

std::string Writer::textOf(const Call& call, size_t index, int gap) {
  const OperandId id = call.arguments[index];
  if (id == noOperand) return {};
  const mpi::Parameter& parameter = mpi::routine(call.routine).parameters[index];
  const Operand& operand = function_.sketch.operands[id];
  const OperandId buffer = bufferBefore(call, index);
  switch (operand.source) {
    case Source::TypeOfBuffer: return editor_.datatypeFor(function_.operands[buffer].type);
    case Source::LengthOfBuffer: return std::to_string(function_.sketch.operands[buffer].shape.length);
    case Source::NewVariable: return declare(parameter, gap);
    case Source::Number: return numberText(operand.value, parameter);
    case Source::MpiConstant: return editor_.constant(mpi::constant(operand.value).name);
    case Source::Expression: return editor_.text(*function_.operands[id].expr);
    default: return variableText(id, parameter);
  }
}

std::string Writer::variableText(OperandId id, const mpi::Parameter& parameter) {
  std::string name = nameOf(id);
  if (!parameter.isAddress()) return name;
  const Shape& shape = function_.sketch.operands[id].shape;
  const bool wantsElement = parameter.role == mpi::Role::Request && shape.dimensions > 0 && !shape.isPointer;
  if (wantsElement) return editor_.addressOf(editor_.element(name, 0), {});
  // Of a variable whose type is unknown, the way that it is indexed tells that it is an array already.
  const bool isIndexed = shape.element == Element::Unknown && (parameter.isArray || function_.operands[id].isIndexed);
  return isIndexed ? name : editor_.addressOf(name, function_.operands[id].type);
}

std::string Writer::nameOf(OperandId id) {
  const OperandAnchor& anchor = function_.operands[id];
  const std::string& name = anchor.name.str();
  if (anchor.expr && anchor.expr->kind == ir::ExprKind::Member) return editor_.text(*anchor.expr);
  // Fortran's names are in lower case, so the spelling is taken from the source where it can be.
  const auto& locals = function_.function->locals;
  const auto local = static_cast<size_t>(id) - commonOperands().size();
  const ir::Span span = anchor.expr ? anchor.expr->span : local < locals.size() ? locals[local].span : ir::Span{};
  const std::string_view written = ir::textOf(program_, *function_.function, span);
  const bool isQualified = !editor_.isFortran() && written.ends_with("::" + name);
  return isQualified || lowerCase(written) == name ? std::string(written) : name;
}

std::string Writer::numberText(int64_t value, const mpi::Parameter& parameter) const {
  std::string digits = std::to_string(value);
  if (!editor_.isFortran() || parameter.type == mpi::ValueType::Int) return digits;
  if (parameter.type == mpi::ValueType::Logical) return editor_.keyword(value ? ".true." : ".false.");
  const bool isAddress = parameter.type == mpi::ValueType::Aint;
  return digits + "_" + editor_.constant(isAddress ? "MPI_ADDRESS_KIND" : "MPI_OFFSET_KIND");
}

std::string Writer::declare(const mpi::Parameter& parameter, int gap) {
  const ir::Type type = parameter.type == mpi::ValueType::Handle ? ir::handleType(parameter.handle)
                                                                 : ir::scalarType(ir::TypeKind::Signed, 4, "int");
  while (gap > 1 && !function_.steps[gap].stmt()) --gap;
  const ir::Stmt* user = function_.steps[gap].stmt();
  return user ? editor_.addressOf(editor_.declare({std::string(parameter.name), type}, *user), type) : "";
}

std::string Writer::commandLineArgument(size_t index) const {
  const ir::Function& function = *function_.function;
  const bool hasBoth = function.isMain && function.parameterCount >= 2 && !function.locals[0].name.empty() &&
                       !function.locals[1].name.empty();
  return hasBoth ? "&" + function.locals[index].name.str() : "NULL";
}

}  // namespace mpils::inference
