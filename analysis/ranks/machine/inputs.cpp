#include "analysis/ranks/machine/inputs.h"

#include <algorithm>

#include "analysis/ir/fold.h"
#include "analysis/ranks/machine/arithmetic.h"

namespace mpils::ranks {
namespace {

constexpr size_t mostInputs = 256;
constexpr size_t mostTerms = 20000;
constexpr int largestTerm = 40;
constexpr int mostRecordsOfBranch = 4;
constexpr int64_t evenWitness = 24;

}  // namespace

Value Inputs::read(uint64_t key, Kind kind, ir::Site site, std::optional<int64_t> byDefault, std::string variable) {
  auto input = std::ranges::find(inputs_, key, &Input::key);
  if (input == inputs_.end()) {
    if (inputs_.size() == mostInputs) return Value::opaque(key, taint::assumed);
    const auto chosen = witnesses_.find(key);
    const int64_t first = byDefault.value_or(evenWitness % rankCount_ == 0 ? evenWitness : int64_t{4} * rankCount_);
    const int64_t number = chosen == witnesses_.end() ? first : chosen->second;
    input = inputs_.insert(inputs_.end(), {key, kind, site, number, std::move(variable), number == byDefault});
  }
  Value value = Value::integer(input->value, input->isDefault ? 0 : taint::assumed);
  value.detail = add({.left = static_cast<uint32_t>(input - inputs_.begin()) + 1});
  return value;
}

uint32_t Inputs::add(const Term& term) {
  if (terms_.size() >= mostTerms || term.size > largestTerm) return 0;
  const uint64_t hash = mix(mix(mix(static_cast<uint64_t>(term.op), term.left), term.right), term.constant);
  const auto [found, isNew] = termsByHash_.emplace(hash, terms_.size());
  if (isNew) terms_.push_back(term);
  return found->second;
}

uint32_t Inputs::combine(ir::Op op, const Value& left, const Value& right) {
  const auto termOf = [&](const Value& value) { return value.detail ? value.detail : add({.constant = value.bits}); };
  const uint32_t first = termOf(left);
  const uint32_t second = termOf(right);
  if (first == 0 || second == 0) return 0;
  return add({.op = op, .left = first, .right = second, .size = terms_[first].size + terms_[second].size + 1});
}

void Inputs::recordBranch(const Value& condition, const ir::Stmt& stmt, bool isGuard) {
  const auto isSame = [&](const Branch& branch) { return branch.term == condition.detail; };
  int& records = recorded_[&stmt];
  if (records == mostRecordsOfBranch || std::ranges::any_of(branches_, isSame)) return;
  ++records;
  branches_.push_back({condition.detail, condition.bits != 0, isGuard, &stmt});
}

std::optional<int64_t> Inputs::evaluate(uint32_t index, const std::vector<int64_t>& values) const {
  const Term& term = terms_[index];
  if (term.op == ir::Op::None) return term.left ? values[term.left - 1] : term.constant;
  const auto left = evaluate(term.left, values);
  const auto right = evaluate(term.right, values);
  return left && right ? ir::fold(term.op, *left, *right) : std::nullopt;
}

void Inputs::collect(uint32_t index, std::vector<size_t>& inputs, std::vector<int64_t>& constants) const {
  const Term& term = terms_[index];
  if (term.op != ir::Op::None) {
    collect(term.left, inputs, constants);
    collect(term.right, inputs, constants);
  } else if (term.left == 0) {
    constants.insert(constants.end(), {term.constant, term.constant + 1, term.constant - 1});
  } else if (std::ranges::find(inputs, term.left - 1) == inputs.end()) {
    inputs.push_back(term.left - 1);
  }
}

bool Inputs::satisfies(size_t flipped, const std::vector<int64_t>& values, bool onlyGuards) const {
  for (size_t index = flipped + 1; index-- > 0;) {
    const Branch& branch = branches_[index];
    if (index != flipped && onlyGuards && !branch.isGuard) continue;
    const auto outcome = evaluate(branch.term, values);
    if (!outcome || (*outcome != 0) != (branch.isTaken != (index == flipped))) return false;
  }
  return true;
}

std::optional<Witnesses> Inputs::flip(size_t branch) const {
  std::vector<size_t> involved;
  std::vector<int64_t> candidates;
  collect(branches_[branch].term, involved, candidates);
  std::vector<int64_t> current;
  for (const Input& input : inputs_) current.push_back(input.value);
  for (const size_t input : involved) candidates.insert(candidates.begin(), current[input] + 1);
  candidates.insert(candidates.end(), {rankCount_, 1, 2, 3, 4, 5, 6, 8, 16, 32, 48, 64, 1024, 0});
  // Negative inputs are nonsense to nearly every program, and zero to many.
  std::erase_if(candidates, [](int64_t number) { return number < 0; });
  std::ranges::stable_partition(candidates, [](int64_t number) { return number > 0; });

  for (const bool onlyGuards : {false, true}) {
    // A guard such as px * py == size needs the other factors out of the way.
    for (const bool resetsOthers : {false, true}) {
      for (const size_t input : involved) {
        std::vector<int64_t> values = current;
        for (const size_t other : involved) values[other] = resetsOthers ? 1 : current[other];
        for (const int64_t candidate : candidates) {
          values[input] = candidate;
          if (inputs_[input].kind == Kind::ArgumentCount && (candidate < 1 || candidate > 64)) continue;
          if (!satisfies(branch, values, onlyGuards)) continue;
          Witnesses result = witnesses_;
          for (const size_t each : involved) result[inputs_[each].key] = values[each];
          return result;
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace mpils::ranks
