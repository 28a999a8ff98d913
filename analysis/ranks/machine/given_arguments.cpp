// The command line of a run that the user has given.
#include <algorithm>

#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {
namespace {

/// Of getopt_long's `struct option`.
constexpr int64_t optionBytes = 32, hasArgumentOffset = 8, flagOffset = 16, valueOffset = 24;

}  // namespace

Value Process::newText(std::string_view text) {
  const ir::Expr literal{.kind = ir::ExprKind::String, .name = Name(text)};
  return materialise(literal);
}

Value Process::givenArgumentVector() {
  const std::vector<std::string>& given = *host_.givenArguments();
  const Value vector = memory_.allocate(Storage::Static, 8 * (std::ssize(given) + 2));
  memory_.store(vector, 8, newText("program"));
  for (int64_t index = 0; index < std::ssize(given); ++index)
    memory_.store(vector.plus(8 * (index + 1)), 8, newText(given[index]));
  memory_.store(vector.plus(8 * (std::ssize(given) + 1)), 8, Value::integer(0));
  return vector;
}

std::optional<Value> Process::nextLongOption(std::string_view word, const Value& table) {
  const size_t equals = std::min(word.find('='), word.size());
  for (Value entry = table; const auto name = textAt(memory_.load(entry, 8, ir::TypeKind::Pointer));
       entry = entry.plus(optionBytes)) {
    if (*name != word.substr(0, equals)) continue;
    if (!memory_.load(entry.plus(flagOffset), 8).is(0)) return std::nullopt;
    const std::vector<std::string>& given = *host_.givenArguments();
    if (equals < word.size()) {
      optionValue_ = newText(word.substr(equals + 1));
    } else if (memory_.load(entry.plus(hasArgumentOffset), 4).is(1) && argumentsTaken_ < given.size()) {
      optionValue_ = newText(given[argumentsTaken_++]);
    }
    return memory_.load(entry.plus(valueOffset), 4);
  }
  return std::nullopt;
}

std::optional<Value> Process::nextOption(const Values& arguments) {
  const std::vector<std::string>& given = *host_.givenArguments();
  optionValue_ = Value::integer(0);
  if (argumentsTaken_ == given.size() || given[argumentsTaken_].size() < 2 || given[argumentsTaken_].front() != '-')
    return Value::integer(-1);
  const std::string& word = given[argumentsTaken_++];
  if (word.starts_with("--"))
    return arguments.size() > 3 ? nextLongOption(std::string_view(word).substr(2), arguments[3]) : std::nullopt;
  const auto letters = arguments.size() > 2 ? textAt(arguments[2]) : std::nullopt;
  if (!letters) return std::nullopt;
  if (letters->find(word[1]) == std::string::npos) return Value::integer('?');
  const bool takesValue = letters->find(std::string{word[1], ':'}) != std::string::npos;
  if (word.size() > 2 && !takesValue) return std::nullopt;
  if (word.size() > 2) optionValue_ = newText(word.substr(2));
  if (word.size() == 2 && takesValue && argumentsTaken_ < given.size())
    optionValue_ = newText(given[argumentsTaken_++]);
  return Value::integer(word[1]);
}

std::optional<Value> Process::readGivenArgument(const ir::Expr& expr, const Values& arguments) {
  const std::vector<std::string>& given = *host_.givenArguments();
  const std::string& name = expr.name.str();
  if (name.starts_with("getopt")) {
    const std::optional<Value> option = isSpeculating() || hasLostOptions_ ? std::nullopt : nextOption(arguments);
    hasLostOptions_ = !option;
    return option;
  }
  if (name == "optarg" || name == "optind") {
    if (hasLostOptions_) return fresh(expr, 0);
    return name == "optarg" ? optionValue_ : Value::integer(static_cast<int64_t>(argumentsTaken_) + 1);
  }
  if (name != "get_command_argument" || arguments.size() < 2) return std::nullopt;
  const Value number = arguments[0].isAddress() ? memory_.load(arguments[0], 4) : arguments[0];
  if (!number.isInteger() || number.bits < 1) return std::nullopt;
  const bool isGiven = number.bits <= std::ssize(given);
  const std::string text = isGiven ? given[number.bits - 1] : "";
  const std::array results{Value::named(ValueKind::Text, Name(text)), Value::integer(std::ssize(text)),
                           Value::integer(isGiven ? 0 : 1)};
  for (size_t index = 1; index < std::min(arguments.size(), results.size() + 1); ++index) {
    if (arguments[index].isAddress())
      store(arguments[index], expr.operands[index].type->element, results.at(index - 1), expr);
  }
  return Value::integer(0);
}

}  // namespace mpils::ranks
