#include "inference/encoding/window.h"

#include <bitset>

#include "inference/encoding/critique.h"
#include "inference/encoding/echoes.h"
#include "inference/encoding/placement.h"

namespace mpils::inference {
namespace {

constexpr size_t maxEntryMentions = 16;
constexpr size_t maxStepMentions = 14;
constexpr size_t maxDistantCandidates = 32;

template <class Bits>
void addBits(Bags& bags, Topic topic, Bits bits) {
  for (; bits; bits &= bits - 1) bags.add(token(topic, std::countr_zero(bits)));
}

constexpr uint32_t useBits(Use first, Use last) {
  return (2U << static_cast<int>(last)) - (1U << static_cast<int>(first));
}

int sign(int value) { return (value > 0) - (value < 0); }

uint32_t distanceBit(int offset) {
  const int distance = std::abs(offset);
  const int bucket = distance <= 2 ? distance : distance <= 4 ? 3 : distance <= 9 ? 4 : 5;
  return FirstDistance << (offset < 0 ? 5 + bucket : bucket);
}

class WindowEncoder {
 public:
  WindowEncoder(const Lineage& lineage, int first)
      : lineage_(lineage),
        sketch_(lineage.sketch()),
        echoes_(sketch_),
        critique_(lineage),
        slots_(sketch_.operands.size(), -1) {
    const int total = std::ssize(sketch_.steps);
    window_.first = std::clamp(first, 1, std::max(1, total - windowSteps));
    last_ = std::min(total, window_.first + windowSteps);
  }

  Window run(bool withCandidates) && {
    addEntry();
    for (int step = window_.first; step < last_; ++step) addStep(step);
    addRelations();
    if (withCandidates) addCandidates();
    return std::move(window_);
  }

 private:
  int32_t slotOf(OperandId id) {
    if (slots_[id] < 0) {
      slots_[id] = std::ssize(window_.operandIds);
      window_.operandIds.push_back(id);
      describeOperand(id);
    }
    return slots_[id];
  }

  void describeOperand(OperandId id) {
    const Operand& operand = sketch_.operands[id];
    const OperandFacts& facts = lineage_.operand(id);
    Bags& bags = window_.operands;
    bags.open();
    bags.add(token("source", operand.source, !operand.parts.empty()));
    bags.add(operand.name);
    addBits(bags, "role here", facts.roles);
    if (facts.sentMinusReceived) bags.add(token("tag surplus", sign(facts.sentMinusReceived)));
    if (facts.postedMinusCompleted) bags.add(token("request surplus", sign(facts.postedMinusCompleted)));
    if (operand.source == Source::MpiConstant) bags.add(token("constant", mpi::constant(operand.value).name));
    if (operand.source == Source::Number || operand.source == Source::NamedConstant)
      bags.add(token("number", magnitude(operand.value)));
    if (operand.source >= Source::Number && operand.source != Source::Expression) return;

    const Shape& shape = operand.shape;
    bags.add(token("shape", shape.element, shape.dimensions > 0));
    if (shape.handle != mpi::HandleKind::None) bags.add(token("handle", shape.handle));
    if (shape.dimensions) bags.add(token("array", std::min<int>(shape.dimensions, 3), magnitude(shape.length, 4)));
    addBits(bags, "role elsewhere", operand.elsewhere.roles);
    addBits(bags, "used to", facts.uses & ~useBits(Use::Declare, Use::Declare));
    const bool isRead = facts.uses & useBits(Use::Read, Use::MpiUpdate);
    const bool isWritten = facts.uses & useBits(Use::Update, Use::ErrorCode);
    bags.add(token("life", operand.source, isRead, isWritten));
    if (operand.isResult) bags.add(token("result", isWritten));
    if (const uint8_t traffic = operand.elsewhere.traffic; traffic && operand.isVariable()) {
      addBits(bags, "elsewhere", traffic);
      bags.add(token("whole life", isRead || (traffic & (IsRead | IsSent)),
                     isWritten || (traffic & (IsWritten | IsReceived))));
    }
  }

  Bags& openMention(int position, OperandId id) {
    window_.mentionPositions.push_back(position);
    window_.mentionOperands.push_back(slotOf(id));
    window_.mentions.open();
    return window_.mentions;
  }

  bool isIdle(OperandId id) const {
    const Operand& operand = sketch_.operands[id];
    const bool isUnused = !(lineage_.operand(id).uses & ~useBits(Use::Declare, Use::Declare));
    return isUnused && operand.source <= Source::Parameter && operand.parts.empty() && !operand.isImplicit;
  }

  void addEntry() {
    Bags& bags = window_.steps;
    bags.open();
    bags.add(token("entry", sketch_.isMain, sketch_.isFortran));
    bags.add(token("length", magnitude(std::ssize(sketch_.steps), 9)));
    bags.add(sketch_.steps[0].tokens);
    bags.add(sketch_.steps[0].calleeTokens);
    for (size_t purpose = 0; purpose < purposeCount; ++purpose) {
      const int count = lineage_.countOf(static_cast<Purpose>(purpose));
      if (count) bags.add(token("has", purpose, magnitude(count, 3)));
      calls_ += count;
    }
    for (OperandId id = 0; id < std::ssize(sketch_.operands) && window_.mentions.size() < maxEntryMentions; ++id) {
      if (isIdle(id)) openMention(0, id).add(token("idle"));
    }
  }

  void addStep(int index) {
    const Step& step = sketch_.steps[index];
    const StepFacts& facts = lineage_.step(index);
    Bags& bags = window_.steps;
    bags.open();
    bags.add(step.tokens);
    bags.add(step.calleeTokens);
    bags.add(token("step", step.kind, step.comparison));
    bags.add(token("after", sketch_.steps[index - 1].kind, closesBody(step.kind), step.followsGap));
    bags.add(token("depth", std::min<int>(facts.depth, 4), std::min<int>(facts.loopDepth, 2)));
    bags.add(token("within", sketch_.isMain, sketch_.isFortran, magnitude(calls_, 2)));
    bags.add(token("to end", magnitude(std::ssize(sketch_.steps) - 1 - index, 4)));
    bags.add(lineage_.guardToken(facts.guard));
    addBits(bags, "reads from", facts.origins);
    if (facts.lacking) bags.add(token("lacking", std::min<int>(facts.lacking, 4), facts.guard >= 0));
    if (facts.awaited) bags.add(token("awaited", magnitude(facts.awaited, 2)));
    if (facts.unspent) bags.add(token("unspent", magnitude(facts.unspent, 2)));
    addCallContext(index);
    describeAsides(bags, step);
    echoes_.describe(bags, index);
    critique_.describeGap(bags, index);
    if (step.call) critique_.describeCall(bags, index);

    size_t mentions = 0;
    for (const Mention& mention : step.mentions) {
      if (mention.use != Use::ErrorCode && ++mentions <= maxStepMentions) addMention(index, mention);
    }
  }

  void addCallContext(int index) {
    const StepFacts& facts = lineage_.step(index);
    Bags& bags = window_.steps;
    const auto purposeAt = [&](int step) { return purposeOf(mpi::routine(sketch_.steps[step].call->routine)); };
    if (facts.previousCall >= 0) bags.add(token("previous call", purposeAt(facts.previousCall)));
    if (facts.nextCall >= 0) bags.add(token("next call", purposeAt(facts.nextCall)));
    if (facts.pending) bags.add(token("pending", std::min<int>(facts.pending, 4)));
    const int sends = lineage_.countOf(Purpose::Send), receives = lineage_.countOf(Purpose::Receive);
    if (sends || receives) bags.add(token("balance", std::clamp(sends - receives, -2, 2), sends && receives));
    if (facts.previousCall >= 0 && facts.nextCall >= 0)
      bags.add(token("between calls", purposeAt(facts.previousCall), purposeAt(facts.nextCall)));
    if (!sketch_.isMain) return;
    const auto state = [&](Purpose purpose) {
      return facts.purposesBefore >> static_cast<int>(purpose) & 1 ? 2 : lineage_.countOf(purpose) > 0;
    };
    bags.add(token("library", state(Purpose::Init), state(Purpose::Finalize)));
    bags.add(token("identity", state(Purpose::Rank), state(Purpose::Size)));
  }

  void addMention(int index, const Mention& mention) {
    Bags& bags = openMention(window_.positionOf(index), mention.operand);
    bags.add(token("use", mention.use));
    if (mention.detail) bags.add(mention.detail);
    const Operand& operand = sketch_.operands[mention.operand];
    if (operand.source >= Source::NamedConstant) return;

    const Value value = lineage_.valueAt(mention.operand, index);
    const Occurrence* previous = lineage_.before(mention.operand, index);
    const Occurrence* next = lineage_.from(mention.operand, index + 1);
    const bool isRead = reads(mention.use);
    bags.add(token("previous use", previous ? previous->use : Use::None, isRead));
    bags.add(token("next use", next ? next->use : Use::None, writes(mention.use)));
    if (!isRead) return;
    bags.add(token("set by", value.lastWrite, value.writtenBy));
    addBits(bags, "value from", value.origins);
    const bool isFirstRead = !previous || writes(previous->use);
    if (lineage_.isUnset(mention.operand, value)) bags.add(token("unset", isFirstRead, operand.shape.dimensions > 0));
    if (lineage_.isLacking(value, index)) {
      bags.add(token("lacks", lineage_.guardToken(value.arm)));
      bags.add(token("lacks first", previous && !lineage_.isLacking(value, previous->step),
                     lineage_.step(index).guard >= 0));
    }
  }

  using OperandSet = std::bitset<256>;
  struct Touch {
    OperandSet read, written;
    uint32_t outline = 0;
  };

  Touch touchOf(int index) const {
    const Step& step = sketch_.steps[index];
    Touch touch{.outline = step.likeness.outline};
    for (const Mention& mention : step.mentions) {
      const int32_t slot = slots_[mention.operand];
      if (slot < 0 || mention.use == Use::ErrorCode || sketch_.operands[mention.operand].source == Source::MpiConstant)
        continue;
      if (reads(mention.use)) touch.read.set(slot % touch.read.size());
      if (writes(mention.use)) touch.written.set(slot % touch.read.size());
    }
    return touch;
  }

  uint32_t relationOf(int step, int other, const Touch& own, const Touch& theirs) const {
    uint32_t bits = distanceBit(other - step);
    const auto setIf = [&](bool holds, Relation relation) { bits |= holds ? relation : 0U; };
    setIf(sketch_.steps[other].call.has_value(), OtherIsCall);
    if (step == other) return bits;
    setIf(((own.read | own.written) & (theirs.read | theirs.written)).any(), SharesVariable);
    setIf((own.read & theirs.written).any(), WritesWhatItReads);
    setIf((own.written & theirs.read).any(), ReadsWhatItWrites);
    setIf(lineage_.step(step).parent == lineage_.step(other).parent, SameBody);
    setIf(other < step && step <= lineage_.step(other).end, Encloses);
    setIf(step < other && other <= lineage_.step(step).end, IsEnclosed);
    setIf(own.outline == theirs.outline, SameOutline);
    return bits;
  }

  void addRelations() {
    const int size = window_.size();
    std::vector<Touch> touches(size);
    for (int position = 1; position < size; ++position) touches[position] = touchOf(window_.stepAt(position));
    window_.relations.assign(size * size, 0);
    for (int row = 0; row < size; ++row) {
      window_.relations[row * size] = OtherIsEntry;
      for (int column = 1; row > 0 && column < size; ++column) {
        window_.relations[row * size + column] =
            relationOf(window_.stepAt(row), window_.stepAt(column), touches[row], touches[column]);
      }
    }
  }

  void addCandidates() {
    for (OperandId id = 0; id < std::ssize(commonOperands()); ++id) slotOf(id);
    size_t added = 0;
    for (const bool wantsIdle : {true, false}) {
      for (OperandId id = 0; id < std::ssize(slots_) && added < maxDistantCandidates * (wantsIdle ? 1 : 2); ++id) {
        const bool isPassed = lineage_.operand(id).roles ||
                              (sketch_.operands[id].elsewhere.roles && !lineage_.operand(id).occurrences.empty());
        if (slots_[id] >= 0 || !(wantsIdle ? isIdle(id) : isPassed)) continue;
        slotOf(id);
        ++added;
      }
    }
  }

  const Lineage& lineage_;
  const Sketch& sketch_;
  const Echoes echoes_;
  const Critique critique_;
  std::vector<int32_t> slots_;
  Window window_;
  int last_ = 0;
  int calls_ = 0;
};

}  // namespace

Window encodeWindow(const Lineage& lineage, int first, bool withCandidates) {
  return WindowEncoder(lineage, first).run(withCandidates);
}

}  // namespace mpils::inference
