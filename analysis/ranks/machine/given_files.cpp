// The input files of a run that the user has given. Whatever isn't understood here is read as a stand-in instead, and
// so is all that follows it in its file.
#include "analysis/flow/library.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/walk.h"
#include "analysis/ranks/machine/process.h"

namespace mpils::ranks {
namespace {

using ir::Expr;
using ir::TypeKind;

constexpr int64_t standardInput = -1;
/// A C++ stream, or a unit whose number is not known, is taken to be the file that was opened last.
constexpr int64_t latestFile = -2;
constexpr int64_t firstStream = 1000;

/// What NEWUNIT gives is a stand-in.
int64_t keyOf(const Value& stream) { return stream.isInteger() && stream.detail == 0 ? stream.bits : latestFile; }

std::optional<Value> valueIn(std::string_view item, ir::Type type) {
  if (type->kind == TypeKind::Character) return Value::named(ValueKind::Text, Name(withoutQuotes(item)));
  if (type->kind == TypeKind::Real) return realIn(item) ? std::optional(Value::real(*realIn(item))) : std::nullopt;
  const std::optional<int64_t> number =
      type->kind == TypeKind::Bool ? std::optional<int64_t>(logicalIn(item)) : integerIn(item);
  return number && (ir::isInteger(type) || type->kind == TypeKind::Bool) ? std::optional(Value::integer(*number))
                                                                         : std::nullopt;
}

ir::Type targetOf(const Expr& operand) {
  const Expr* place = ir::placeAt(operand);
  return place ? place->type : ir::withoutCasts(operand).type->element;
}

}  // namespace

std::optional<Value> Process::controlGivenFile(const Expr& expr, const Values& arguments) {
  if (arguments.size() < 2) return std::nullopt;
  const int64_t unit = expr.operands[1].kind == ir::ExprKind::Absent ? latestFile : keyOf(arguments[1]);
  if (const auto open = decks_.find(unit); open != decks_.end() && expr.name == "rewind") open->second->rewind();
  if (expr.name == "backspace" || expr.name == "fseek") decks_.erase(unit);
  if (expr.name != "open" && !expr.name.str().starts_with("fopen")) return std::nullopt;
  auto name = textAt(arguments[0]);
  if (name) name->erase(name->find_last_not_of(' ') + 1);
  const auto text = name && !name->empty() ? host_.givenFile(*name) : std::nullopt;
  const bool returnsStream = expr.type->kind == TypeKind::Pointer;
  const int64_t key = returnsStream ? firstStream + std::ssize(decks_) : unit;
  if (!text) {
    decks_.erase(key);
    decks_.erase(latestFile);
    return std::nullopt;
  }
  decks_[latestFile] = decks_[key] = std::make_shared<Deck>(*text);
  return returnsStream ? std::optional(Value::integer(key)) : std::nullopt;
}

bool Process::storeItems(const Expr& operand, const Value& place,
                         const std::function<std::optional<std::string_view>()>& next, bool mayEndEarly) {
  const ir::Type type = targetOf(operand), element = ir::innermostElement(type);
  if (!place.isExactAddress() || element->size == 0) return false;
  const bool isString = !isFortran() && element->kind == TypeKind::Character;
  const int64_t count = isString || type->kind != TypeKind::Array ? 1 : type->size / element->size;
  for (int64_t index = 0; index < count; ++index) {
    const auto item = next();
    const auto value = item ? valueIn(*item, element) : std::nullopt;
    if (!value) return !item && mayEndEarly;
    isString ? memory_.copy(place, newText(*item), std::ssize(*item) + 1, storeTaints())
             : store(place.plus(index * element->size), element, *value, operand);
  }
  return count > 0;
}

void Process::readNamelist(const Expr& expr, const Values& arguments, const Deck& deck) {
  for (size_t index = 1; index < arguments.size(); ++index) {
    const Expr* variable = ir::placeAt(expr.operands[index]);
    while (variable->kind == ir::ExprKind::Deref) variable = &variable->operands.front();
    const ir::Global* global =
        variable->kind == ir::ExprKind::Global ? program_.code().global(variable->name) : nullptr;
    const Name name = variable->kind == ir::ExprKind::Local ? frame_->function->locals[variable->integer].name
                      : global                              ? global->displayName
                                                            : variable->name;
    const auto values = deck.valuesOf(name.str());
    if (values && values->empty()) continue;
    size_t taken = 0;
    const auto next = [&] { return taken < values->size() ? std::optional((*values)[taken++]) : std::nullopt; };
    if (!values || !storeItems(expr.operands[index], arguments[index], next, true))
      readInto(expr.operands[index], arguments[index], Value::opaque(0, 0));
  }
}

std::optional<Value> Process::readDeck(const Expr& expr, const Values& arguments, Deck& deck) {
  const std::string& name = expr.name.str();
  if (name == "fgets" && arguments.size() > 1) {
    const auto line = deck.nextLine();
    if (line) memory_.copy(arguments[1], newText(*line), std::ssize(*line) + 1, storeTaints());
    return line ? arguments[1] : Value::integer(0);
  }
  if (!isFortran() && name != ">>" && !name.ends_with("scanf")) return std::nullopt;
  const Expr* first = arguments.size() > 1 ? ir::placeAt(expr.operands[1]) : nullptr;
  if (isFortran() && first && first->fromMacro) {
    readNamelist(expr, arguments, deck);
    return Value::integer(0);
  }
  // Whether a lone string takes a word or the line depends on the format.
  if (isFortran() && first && arguments.size() == 2 && first->type->kind == TypeKind::Character) {
    const auto line = deck.nextLine();
    Deck words(line.value_or(""));
    const auto word = words.nextItem();
    if (!line) return std::nullopt;
    const bool isOneWord = word && !words.nextItem();
    store(arguments[1], first->type, isOneWord ? *valueIn(*word, first->type) : fresh(expr, 0), expr);
    return Value::integer(0);
  }
  for (size_t index = 1; index < arguments.size(); ++index) {
    if (!storeItems(expr.operands[index], arguments[index], [&] { return deck.nextItem(); }, false))
      return std::nullopt;
  }
  if (isFortran()) deck.nextLine();
  return name == ">>" ? fresh(expr, 0) : Value::integer(std::ssize(arguments) - 1);
}

std::optional<Value> Process::readGivenFile(const Expr& expr, const Values& arguments) {
  if (flow::readsText(expr)) {
    const std::optional<std::string> text = textAt(arguments[0]);
    Deck deck(text ? std::string_view(*text) : "");
    return text ? readDeck(expr, arguments, deck) : std::nullopt;
  }
  const bool isStandard = expr.operands[0].kind == ir::ExprKind::Absent;
  if (const auto text = isStandard && !std::exchange(hasReadStandardInput_, true) ? host_.givenFile("") : std::nullopt)
    decks_[standardInput] = std::make_shared<Deck>(*text);
  const auto open = decks_.find(isStandard ? standardInput : keyOf(arguments[0]));
  if (open == decks_.end()) return std::nullopt;
  const std::shared_ptr<Deck> deck = open->second;
  const Expr* first = arguments.size() > 1 ? ir::placeAt(expr.operands[1]) : nullptr;
  const bool keepsPosition = isFortran() && first && first->fromMacro;
  const std::optional<Value> result =
      isSpeculating() && !keepsPosition ? std::nullopt : readDeck(expr, arguments, *deck);
  if (!result) std::erase_if(decks_, [&](const auto& each) { return each.second == deck; });
  return result;
}

}  // namespace mpils::ranks
