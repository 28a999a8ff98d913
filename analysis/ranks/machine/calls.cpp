// Entering and leaving functions, from `main` down, and calling those that the project doesn't define.
#include <algorithm>

#include "analysis/ir/walk.h"
#include "analysis/ranks/machine/arithmetic.h"
#include "analysis/ranks/machine/process.h"
#include "analysis/store/culprit.h"

namespace mpils::ranks {
namespace {

bool finalizes(const ir::Function& function) {
  return std::ranges::any_of(function.contents.mpiCalls, [](const ir::Expr* call) {
    return ir::routineOf(*call)->operation == mpi::Operation::Finalize;
  });
}

using ir::Expr;
using ir::ExprKind;
using ir::TypeKind;

constexpr size_t deepestCall = 48;

bool isCommunicator(const Value& value) {
  const mpi::Constant* constant = value.isInteger() ? mpi::constantWithValue(value.bits) : nullptr;
  return constant && constant->meaning == mpi::Meaning::CommWorld;
}

/// A pointer into one field of a structure is not used to reach the others.
int64_t restOfField(const ir::Program& program, const Value& place) {
  const ir::Type type = place.object->type;
  const ir::Record* record =
      type->kind == TypeKind::Record && place.isExactAddress() ? program.record(type->name) : nullptr;
  if (!record || place.bits == 0) return unknownSize;
  for (const ir::Field& field : record->fields) {
    if (place.bits >= field.offset && place.bits < field.offset + field.type->size)
      return field.offset + field.type->size - place.bits;
  }
  return unknownSize;
}

}  // namespace

Process::Ending Process::run() {
  const ir::Function& entry = madeUp_ ? *madeUp_->start().function : *program_.code().entry;
  Frame outside{.function = &entry};
  frame_ = &outside;
  if (!madeUp_) {
    for (const ir::Global* global : program_.eagerGlobals()) globalAddress(*global);
  }
  const Values arguments =
      madeUp_ ? madeUpArguments(entry)
              : Values{argumentCount({}), host_.givenArguments() ? givenArgumentVector() : Value::opaque(1, 0),
                       Value::opaque(2, 0)};
  try {
    ending_.status = invoke(entry, nullptr, {arguments.data(), arguments.size()});
  } catch (const Exit& exit) {
    ending_ = exit.ending;
    frames_.clear();
    declarations_.clear();
    frame_ = &outside;
  }
  while (!destructible_.empty()) {
    const ir::Global& global = *destructible_.back();
    destructible_.pop_back();
    evaluate(global.destructor);
  }
  frame_ = nullptr;
  return ending_;
}

std::vector<ir::Site> Process::callers() const {
  std::vector<ir::Site> sites;
  for (const Frame* frame : frames_) {
    if (frame->caller && frame != frames_.front()) sites.push_back(frame->caller);
  }
  return sites;
}

ir::Site Process::latestGuess() const {
  const auto frame =
      std::find_if(frames_.rbegin(), frames_.rend(), [](const Frame* each) { return bool(each->guess); });
  return frame == frames_.rend() ? ir::Site() : (*frame)->guess;
}

void Process::suspectCurrentFunction() const {
  if (frame_->original) worker::Suspect::moveOn(store::culpritOf(*frame_->original));
}

Value Process::fresh(const Expr& expr, Taints taints) {
  return Value::opaque(mix(identityOfNode(&expr), ++visits_[&expr]), taints);
}

Process::Values Process::evaluateAll(std::span<const Expr> operands) {
  Values values;
  for (const Expr& operand : operands) values.push_back(evaluate(operand));
  return values;
}

Value Process::summaryOf(const Expr& expr, std::span<const Value> arguments) {
  Value summary = Value::opaque(mix(std::hash<Name>()(expr.name), static_cast<uint64_t>(expr.op)), 0);
  for (const Value& argument : arguments) {
    summary = derive(summary, argument.isAddress() ? memory_.digest(argument) : argument, 0);
  }
  return summary;
}

Value Process::evaluateMpiCall(const Expr& expr) {
  std::vector<Value> arguments;
  arguments.reserve(expr.operands.size());
  for (const Expr& operand : expr.operands) {
    Value argument = evaluate(operand);
    if (argument.kind == ValueKind::Aggregate) argument.kind = ValueKind::Pointer;
    arguments.push_back(argument);
  }
  if (isStateful(*ir::routineOf(expr))) ++mpiCalls_;
  step(20);
  const Value result = host_.callMpi(*this, siteOf(expr), std::move(arguments));
  suspectCurrentFunction();
  return result;
}

const ir::Function* Process::overriderOf(const Expr& expr, const Value& self) {
  const ir::Program& program = program_.code();
  if (!program_.isOverridden(expr.name)) return program.function(expr.name);
  if (!isLive(self)) return nullptr;
  const auto overriderIn = [&](Name type) -> const ir::Function* {
    const ir::Record* record = program.record(type);
    if (!record) return nullptr;
    const auto found = std::ranges::find(record->overriders, expr.name, &ir::Overrider::method);
    return found == record->overriders.end() ? nullptr : program.function(found->function);
  };
  if (const auto built = dynamicTypes_.find({self.object->serial, self.bits}); built != dynamicTypes_.end())
    return overriderIn(built->second);
  // Otherwise it is the outermost object at that address which has the method.
  int64_t offset = self.bits;
  for (ir::Type type = ir::innermostElement(self.object->type); type->size > 0 && program.record(type->name);) {
    offset %= type->size;
    if (const ir::Function* found = offset == 0 ? overriderIn(type->name) : nullptr) return found;
    const auto& fields = program.record(type->name)->fields;
    const auto field = std::ranges::find_if(fields, [&](const ir::Field& each) {
      return offset >= each.offset && offset < each.offset + each.type->size && each.type != type;
    });
    if (field == fields.end()) break;
    offset -= field->offset;
    type = ir::innermostElement(field->type);
  }
  return nullptr;
}

/// A function that is run by itself needs its helpers and wrappers, and not the rest of the program.
bool Process::isWorthEntering(const ir::Function& callee) const {
  constexpr size_t deepestHelper = 4;
  if (!madeUp_) return true;
  const Traits& traits = program_.traitsOf(callee);
  return frames_.size() < deepestHelper && (traits.communicates || !traits.loopsLong);
}

Value Process::passOver(const Expr& call, std::span<const Value> arguments) {
  if (program_.traitsOfCallees(call).communicates) host_.doubt(siteOf(call), "{} is not followed", true);
  const Value unknown = derive(fresh(call, 0), summaryOf(call, arguments), 0);
  const std::span<const Expr> operands = std::span(call.operands).last(arguments.size());
  for (size_t index = 0; index < arguments.size(); ++index)
    forgetThrough(operands[index], arguments[index], derive(unknown, index).with(storeTaints()));
  return unknown;
}

Value Process::evaluateCall(const Expr& expr) {
  const Values values = evaluateAll(expr.operands);
  const size_t skipped = expr.kind == ExprKind::IndirectCall ? 1 : 0;
  const std::span<const Value> arguments(values.data() + skipped, values.size() - skipped);
  const ir::Function* callee = nullptr;
  if (expr.kind == ExprKind::IndirectCall) {
    // One entry of a table of functions stands for the others, as long as none of them communicates.
    const bool isDoubtful = values[0].isOneOfMany && program_.traitsOfCallees(expr).communicates;
    if (values[0].kind == ValueKind::Function && !isDoubtful) callee = program_.code().function(values[0].asName());
  } else {
    callee = expr.isVirtual && !values.empty() ? overriderOf(expr, values[0]) : program_.code().function(expr.name);
  }
  if (callee && !isWorthEntering(*callee)) return passOver(expr, arguments);
  if (callee && frames_.size() < deepestCall) {
    const Value result = invoke(*callee, &expr, arguments);
    return skipped == 1 && values[0].isOneOfMany ? result.vague(expr.type->element->size) : result;
  }
  if (program_.traitsOfCallees(expr).communicates)
    host_.doubt(siteOf(expr), "it is not known where {} leads, which may communicate", true);
  return callUnknown(expr, std::span(expr.operands).subspan(skipped), arguments);
}

void Process::construct(const Value& place, const Expr& expr) {
  Values arguments = evaluateAll(expr.operands);
  const ir::Function* constructor = program_.code().function(expr.name);
  if (!constructor || frames_.size() >= deepestCall) {
    const Value unknown = callUnknown(expr, expr.operands, {arguments.data(), arguments.size()});
    memory_.fill(place, expr.type->size, 1, unknown);
    return;
  }
  arguments.insert(arguments.begin(), place);
  const ir::Record* record = program_.code().record(expr.type->name);
  const bool isPolymorphic = record && !record->overriders.empty() && isLive(place);
  invoke(*constructor, &expr, {arguments.data(), arguments.size()});
  if (isPolymorphic) dynamicTypes_[{place.object->serial, place.bits}] = expr.type->name;
}

void Process::bindParameters(std::span<const Value> arguments, const Expr* expr) {
  const ir::Function& function = *frame_->function;
  for (size_t index = 0; index < function.parameterCount; ++index) {
    const ir::Variable& parameter = function.locals[index];
    const Value place = frame_->locals[index] =
        memory_.allocate(Storage::Stack, parameter.type->size > 0 ? parameter.type->size : 8, parameter.type);
    place.object->name = parameter.name;
    const Value argument = index < arguments.size() ? arguments[index] : Value::integer(0);
    if (argument.kind == ValueKind::Aggregate && parameter.type->kind != TypeKind::Pointer) {
      memory_.copy(place, argument, place.object->size, 0);
    } else {
      const bool isAggregate = argument.kind == ValueKind::Aggregate;
      memory_.store(place, place.object->size,
                    isAggregate ? argument.as(ValueKind::Pointer) : convert(argument, parameter.type));
    }
  }
  if (!isFortran() || !expr) return;
  // Bounds may name any parameter, so dummy arrays take their shape only now.
  for (size_t index = 0; index < function.parameterCount && index < arguments.size(); ++index) {
    const ir::Variable& parameter = function.locals[index];
    const ir::Type array = parameter.type->element;
    const bool hasOwnShape = !parameter.dimensions.empty() || !array->bounds.empty();
    if (!isFortranArray(array) || !hasOwnShape || !arguments[index].isAddress()) continue;
    const Shape& actual = shapes_[arguments[index].detail];
    const Shape shape = parameter.dimensions.empty() ? shapes_[shapes_.of(array)]
                                                     : shapeFrom(parameter.dimensions, array->element->size, &actual);
    const bool isCopied = shape.isContiguous && !actual.isContiguous;
    Value dummy = isCopied ? arguments[index].vague(array->element->size) : arguments[index].plus(0);
    dummy.detail = shapes_.add(shape);
    memory_.store(frame_->locals[index], 8, dummy);
  }
}

Value Process::invoke(const ir::Function& function, const Expr* expr, std::span<const Value> arguments) {
  const bool isQuiet = !program_.traitsOf(function).communicates;
  if (isQuiet && expr && !madeUp_) {
    if (const std::optional<Value> result = applyKernel(function, *expr, arguments)) return *result;
  }
  // Speculating on a recursion would go on to the depth limit, and write nothing that its first pass doesn't.
  const auto isRecursion = [&] { return std::ranges::count(frames_, &function, &Frame::function) > 1; };
  if (isSpeculating() && isQuiet && expr &&
      (isRecursion() || (isSpeculationOverdue() && summarisedCalls_.contains(identityOfNode(&function))))) {
    const Value unknown = summaryOf(*expr, arguments).with(storeTaints());
    const bool hasOwnOperands = expr->kind == ExprKind::Call;
    for (size_t index = 0; hasOwnOperands && index < arguments.size() && index < function.parameterCount; ++index) {
      // Its earlier pass has weakly updated the fields that it writes, and the others are worth keeping.
      const ir::Variable& parameter = function.locals[index];
      if (parameter.intent != ir::Intent::In && parameter.type->element->kind != TypeKind::Record)
        forgetThrough(expr->operands[index], arguments[index], unknown);
    }
    return unknown;
  }
  uint64_t signature = 0;
  if (isSpeculating() && isQuiet && expr) {
    // Speculating on the same costly call again would make the same weak updates again.
    signature = mix(identityOfNode(expr), memory_.losses());
    for (const Value& argument : arguments) {
      signature = mix(signature, argument.isAddress()  ? identityOfNode(argument.object)
                                 : argument.isOpaque() ? 0
                                                       : argument.bits);
    }
    if (summarisedCalls_.contains(signature)) return derive(summaryOf(*expr, arguments), 0).with(taint::ranked);
  }
  step(4);
  entered_.insert(&function);
  const ir::Type type = function.returnType;
  const bool returnsValue = type->kind != TypeKind::Void && !isFortranArray(type);
  Frame frame{.function = &function, .caller = {frame_->function, expr}};
  if (returnsValue) frame.result = temporary(type, type->size > 0 ? type->size : 8);
  frame.locals.resize(function.locals.size());
  frame.firstSerial = memory_.nextSerial();
  // The caller's temporaries and variables may be older than the speculation, but the callee's are not.
  Frame* const caller = std::exchange(frame_, &frame);
  frames_.push_back(&frame);
  frame.original = program_.sliceBehind(function)->original.get();
  suspectCurrentFunction();
  const Weakness earlier{memory_.weakBefore, weakTaints_};
  const uint64_t firstStep = budget_.steps();
  const int outerQuiet = quiet_;
  quiet_ = isQuiet || isSpeculating() ? quiet_ + 1 : 0;

  bindParameters(arguments, expr);
  for (size_t index = function.parameterCount; index < function.locals.size() && isFortran(); ++index) {
    if (!function.locals[index].dimensions.empty()) localAddress(static_cast<int64_t>(index));
  }
  execute(function.body);

  quiet_ = outerQuiet;
  memory_.weakBefore = earlier.before;
  weakTaints_ = earlier.taints;
  // Fortran compilers keep a program's variables, and often a procedure's arrays, in static memory.
  for (const Value& local : frame.locals) {
    if (isLive(local) && !(isFortran() && local.object->watchers > 0)) release(local, nullptr);
  }
  frames_.pop_back();
  frame_ = caller;
  suspectCurrentFunction();
  if (!expr) ending_ = {{&function, frame.returned}, {}, frame.returnsEarly};
  constexpr uint64_t costly = 300;
  if (signature != 0 && budget_.steps() - firstStep > costly)
    summarisedCalls_.insert({signature, identityOfNode(&function)});
  if (frame.resultElements && type->rank == 1) return makeArray(*frame.resultElements, type, {});
  if (returnsValue && frame.returned) return load(frame.result, type, *frame.returned);
  return expr ? summaryOf(*expr, arguments).with(taint::ranked) : Value::integer(0);
}

void Process::forgetThrough(const Expr& operand, const Value& place, const Value& opaque) {
  const Expr& bare = ir::withoutCasts(operand);
  if (operand.isConstAddress || bare.isConstAddress || !isLive(place) || place.kind == ValueKind::Aggregate) return;
  const Expr* target = bare.kind == ExprKind::AddressOf ? &bare.operands[0] : nullptr;
  if (bare.kind == ExprKind::String || (target && target->kind == ExprKind::String)) return;
  const ir::Type pointee = target ? target->type : bare.type->element;
  const bool isOneThing = target ? target->kind != ExprKind::Index || pointee->kind == TypeKind::Vector
                                 : pointee->kind == TypeKind::Record || pointee->kind == TypeKind::Vector;
  const int64_t bytes = isOneThing && pointee->size > 0 ? pointee->size : restOfField(program_.code(), place);
  memory_.forgetReachable(place, bytes, opaque);
  if (pointee->kind == TypeKind::Pointer && isOneThing) memory_.store(place, bytes, opaque);
}

Value Process::callUnknown(const Expr& expr, std::span<const Expr> operands, std::span<const Value> arguments) {
  const Value summary = summaryOf(expr, arguments);
  const bool isForeign = expr.kind != ExprKind::Unknown && !expr.isSystemCall;
  const Value unknown = derive(fresh(expr, taint::foreign), summary, 0);
  bool mayCommunicate = (control_ & taint::ranked) && frames_.size() == 1 && operands.size() < 4;
  for (size_t index = 0; index < operands.size() && index < arguments.size(); ++index) {
    const bool isByReference = isFortran() && operands[index].type->element->size == 4;
    const Value passed = isByReference ? memory_.load(arguments[index], 4) : arguments[index];
    memory_.escapeHandle(passed);
    const ir::Function* callback =
        passed.kind == ValueKind::Function ? program_.code().function(passed.asName()) : nullptr;
    if (callback && program_.traitsOf(*callback).communicates) {
      hasCalledForeignCode_ = true;
      host_.doubt(siteOf(expr), "{} may call back into a function that communicates", true, Lack::Definition);
    }
    mayCommunicate |= isCommunicator(passed) || mayBeCreatedHandle(passed);
    mayCommunicate |= passed.isInteger() && (passed.taints & taint::computed) && (passed.taints & taint::ranked);
    // A Fortran scalar is passed by reference whether or not it changes, and sizes and ranks seldom do.
    const bool isLikelyInput = isFortran() && passed.isInteger() && (passed.taints & taint::computed);
    if (!isLikelyInput) forgetThrough(operands[index], arguments[index], derive(unknown, index).with(storeTaints()));
  }
  // A helper that has finalized and then calls missing code is on its way out.
  if (isForeign && !isSpeculating() && frames_.size() > 1 && finalizes(*siteOf(expr).function) &&
      host_.hasFinalized(*this))
    throw Exit{{siteOf(expr), Value::integer(1), true}};
  hasCalledForeignCode_ |= isForeign;
  if (isForeign && mayCommunicate)
    host_.doubt(siteOf(expr), "{} has no definition, and may communicate", false, Lack::Definition);
  return unknown;
}

}  // namespace mpils::ranks
