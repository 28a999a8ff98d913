#include "analysis/parallelize/names.h"

#include <algorithm>

#include "analysis/edit/scan.h"
#include "analysis/ir/walk.h"
#include "analysis/parallelize/words.h"

namespace mpils::parallelize {
namespace {

using ir::Expr;
using ir::ExprKind;
using ir::TypeKind;

constexpr int maxDepth = 3;

bool isWord(std::string_view text) { return !text.empty() && std::ranges::all_of(text, isWordCharacter); }

bool isSum(const std::string& text) { return text.find(" + ") != text.npos || text.find('-') != text.npos; }

std::string asFactor(const std::string& text) { return isSum(text) ? "(" + text + ")" : text; }

/// The locals of a C function that a statement sees, innermost first.
std::vector<int64_t> localsInScope(const flow::Cfg& cfg, const ir::Stmt& stmt) {
  std::vector<int64_t> locals;
  for (const ir::Stmt* at = &stmt; at; at = cfg.parentOf(*at)) {
    for (const ir::Stmt* earlier = cfg.siblingsOf(*at).data(); earlier != at; ++earlier) {
      // New code goes before the whole of `int a = 1, b = f(a);`.
      const bool isBefore = earlier->span.end <= stmt.span.begin;
      if (earlier->kind == ir::StmtKind::Declare && earlier->exprs[0].kind == ExprKind::Local && isBefore)
        locals.push_back(earlier->exprs[0].integer);
    }
  }
  for (uint32_t index = 0; index < cfg.function().parameterCount; ++index) locals.push_back(index);
  return locals;
}

bool isDeclaredConst(const ir::Program& program, const ir::Function& function, const ir::Variable& variable) {
  const std::string_view before = ir::textOf(program, function, {0, std::max(0, variable.span.begin)});
  const size_t start = before.find_last_of(",(;{");
  return start != before.npos && before.find("const", start) != before.npos;
}

}  // namespace

Names::Names(const Trace& trace, const flow::Facts& facts, NodeId entry, bool isWide)
    : trace_(trace),
      program_(facts.program()),
      function_(*trace.frames[trace.spots[trace.nodes[entry].spot].frame]),
      cells_(*trace.nodes[entry].cells),
      isFortran_(isFortran(function_.language)),
      isWide_(isWide) {
  ir::forEachExpr(function_.body, [&](const Expr& expr) {
    if (expr.kind == ExprKind::Member) mentionedFields_.insert(expr.name);
  });
  for (const ir::Variable& local : function_.locals) hasSize_ &= local.name != "size";
  for (const auto& [name, global] : program_.globals) hasSize_ &= global->displayName != "size";
  addLocals(facts, trace.spots[trace.nodes[entry].spot]);
  isReadOnly_ = false;
  addGlobals(program_);
  addConstants(program_);
  for (const NamedArray& array : std::vector(arrays_)) addPlanes(array);
}

void Names::addLocals(const flow::Facts& facts, const Spot& spot) {
  std::vector<int64_t> visible;
  if (!isFortran_) visible = localsInScope(facts.cfg(function_), *spot.stmt);
  for (size_t index = 0; isFortran_ && index < function_.locals.size(); ++index) {
    const ir::Variable& variable = function_.locals[index];
    const bool isMadeUp = variable.isImplicit && index >= function_.parameterCount;
    const bool isHidden = std::ranges::count(function_.locals, variable.name, &ir::Variable::name) > 1;
    const bool isInConstruct = variable.span.begin >= function_.bodySpan.begin && !variable.isReference;
    if (isMadeUp || isHidden || variable.isOptional ||
        (isInConstruct && ir::textOf(program_, function_, function_.bodySpan).find("::") != std::string::npos))
      taken_.insert(variable.name.str());
    else
      visible.push_back(index);
  }
  for (const int64_t index : visible) {
    const ir::Variable& variable = function_.locals[index];
    const auto object = trace_.memory.find(Memory::localKey(function_, spot.frame, index));
    if (!taken_.insert(variable.name.str()).second || !object) continue;
    const std::string_view written = ir::textOf(program_, function_, variable.span);
    isReadOnly_ = isFortran_ ? variable.intent == ir::Intent::In : isDeclaredConst(program_, function_, variable);
    add(lowerCase(written) == variable.name.str() ? std::string(written) : variable.name.str(), variable.type,
        {*object}, 0);
  }
}

void Names::addGlobals(const ir::Program& program) {
  const auto offer = [&](const std::string& text, Name link, ir::Type type, std::optional<int64_t> member) {
    const auto object = trace_.memory.find(Memory::globalKey(link));
    if (object && taken_.insert(isFortran_ ? lowerCase(text) : text).second)
      add(text, type, {*object, member.value_or(0)}, 0);
  };
  ir::forEachExpr(function_.body, [&](const Expr& expr) {
    const bool isInCommon = isFortran_ && expr.kind == ExprKind::Member && expr.operands[0].kind == ExprKind::Global;
    const ir::Global* global = expr.kind == ExprKind::Global ? program.global(expr.name) : nullptr;
    const std::string text(ir::textOf(program, function_, expr.span));
    if (isInCommon && lowerCase(text) == expr.name.str()) offer(text, expr.operands[0].name, expr.type, expr.integer);
    if (!global || (isFortran_ && lowerCase(text) != global->displayName.str())) return;
    if (isFortran_ || !program.locate(function_).contains(global->location.begin))
      offer(isFortran_ ? text : global->displayName.str(), expr.name, global->type, {});
  });
  if (isFortran_) return;
  std::map<Name, const ir::Global*> earlier;
  for (const auto& [name, global] : program.globals) {
    const Location& place = global->location;
    if (place.path == program.locate(function_).path && place.begin < program.locate(function_).begin &&
        !program.functionAt(place))
      earlier[name] = global;
  }
  for (const auto& [name, global] : earlier) offer(global->displayName.str(), name, global->type, {});
}

/// A macro or PARAMETER is known to be in scope where it is used already, and in C from then on.
void Names::addConstants(const ir::Program& program) {
  for (const ir::Function* other : program.functions) {
    const bool isEarlier = program.locate(*other).path == program.locate(function_).path &&
                           program.locate(*other).begin < program.locate(function_).begin;
    if (other != &function_ && (isFortran_ || !isEarlier)) continue;
    const auto visit = [&](const Expr& expr) {
      if (!ir::isInteger(expr.type) || (!expr.fromMacro && (expr.kind != ExprKind::Integer || expr.name.empty())))
        return;
      const std::string text(ir::textOf(program, *other, expr.span));
      const std::string key = isFortran_ ? lowerCase(text) : text;
      if (!isWord(text) || taken_.contains(key)) return;
      const auto constant =
          trace_.symbols.constantCalled(Name(key), isFortran_ ? std::optional(expr.integer) : std::nullopt);
      if (constant && taken_.insert(key).second) addNumber(text, expr.type, *constant);
    };
    ir::forEachExpr(other->body, visit);
  }
}

void Names::add(const std::string& text, ir::Type type, const Cell& place, int depth) {
  if (depth > maxDepth) return;
  if (isFewScalars(type)) {
    const ir::Type element = type->element;
    if (type->rank > 1 || element->kind == TypeKind::Array) return;
    for (int64_t index = 0; index * element->size < type->size; ++index) {
      const std::string subscript = std::to_string(index + (type->bounds.empty() ? 0 : type->bounds[0].lower));
      add(text + (isFortran_ ? "(" + subscript + ")" : "[" + subscript + "]"), element,
          {place.object, place.offset + index * element->size}, depth + 1);
    }
  } else if (type->kind == TypeKind::Array) {
    const auto object = trace_.memory[place.object].isArray
                            ? place.object
                            : trace_.memory.find(Memory::memberKey(place.object, place.offset));
    if (object)
      addArray(text, type, *object, type->bounds.empty() ? trace_.memory[*object].shape : declaredShape(type));
  } else if (type->kind == TypeKind::Record) {
    addFields(text + (isFortran_ ? "%" : "."), type, place, depth);
  } else {
    scalars_.emplace_back(text, place);
    const auto held = cells_.find(place);
    if (held == cells_.end() || !held->second->writers.empty()) return;
    const Value& value = *held->second;
    if (value.isSelector) selectors_.emplace_back(text, *value.number->constant());
    if (type->kind == TypeKind::Pointer && value.pointer) addPointer(text, type, *value.pointer, depth);
    if ((type->kind == TypeKind::Signed || type->kind == TypeKind::Unsigned) && value.number)
      addNumber(text, type, *value.number);
  }
}

void Names::addFields(const std::string& prefix, ir::Type type, const Cell& place, int depth) {
  const ir::Record* record = program_.record(type->name);
  for (const ir::Field& field : record ? std::span(record->fields) : std::span<const ir::Field>()) {
    // A Fortran component may be private.
    if (!field.name.empty() && (!isFortran_ || mentionedFields_.contains(field.name)))
      add(prefix + field.name.str(), field.type, {place.object, place.offset + field.offset}, depth + 1);
  }
}

void Names::addPointer(const std::string& text, ir::Type type, const Pointer& pointer, int depth) {
  const auto offset = pointer.isExact() && !pointer.mayBeNull ? trace_.symbols.number(*pointer.offset) : std::nullopt;
  if (!offset || pointer.objects[0] == Memory::outside) return;
  const Cell target{pointer.objects[0], *offset};
  const ir::Type element = type->element;
  if (trace_.memory[target.object].isArray) {
    if (*offset == 0 && (!isFortran_ || element->rank > 0))
      addArray(text, isFortran_ ? element : type, target.object, pointer.shape);
  } else if (isFortran_) {
    add(text, element, target, depth);
  } else if (element->kind == TypeKind::Record) {
    isReadOnly_ = false;
    addFields(text + "->", element, target, depth);
  } else if (element->size > 0) {
    add(element->kind == TypeKind::Pointer ? "(*" + text + ")" : "*" + text, element, target, depth + 1);
    const ir::Type whole = trace_.memory[target.object].type;
    for (int64_t at = element->size; isFewScalars(whole) && target.offset + at < whole->size; at += element->size)
      add(text + "[" + std::to_string(at / element->size) + "]", element, {target.object, target.offset + at},
          depth + 1);
  }
}

void Names::addArray(const std::string& text, ir::Type type, ObjectId object, const Shape& shape) {
  if (!trace_.memory[object].separateRowBytes) arrays_.push_back({text, object, type, shape, false, isReadOnly_});
  for (size_t index = 0; index < shape.size() && hasSize_; ++index) {
    if (!shape[index].extent || shape[index].extent->constant()) continue;
    sizes_.emplace_back("size(" + text + (shape.size() > 1 ? ", " + std::to_string(index + 1) : "") + ")",
                        *shape[index].extent);
  }
  const Table& table = trace_.memory[object].table;
  if (table.targets.size() != 1 || table.isTangled || table.start != Poly(0) ||
      type->element->kind != TypeKind::Pointer)
    return;
  const bool isSeparate = trace_.memory[table.targets[0]].separateRowBytes.has_value();
  arrays_.push_back({isSeparate ? text : text + "[0]",
                     table.targets[0],
                     isSeparate ? type : type->element,
                     {},
                     isSeparate,
                     isReadOnly_});
}

void Names::addPlanes(const NamedArray& whole) {
  const auto planes = trace_.memory.membersOf(whole.object);
  if (planes.empty() || !trace_.memory[planes.front().second].isPlane) return;
  const Object& plane = trace_.memory[planes.front().second];
  Shape shape(whole.shape.begin(), whole.shape.end() - (whole.shape.empty() ? 0 : 1));
  const auto count = parallelize::elementCount(shape);
  const auto bytes =
      !isFortran_ ? Poly(whole.type->element->size) : count.value_or(0) * ir::innermostElement(whole.type)->size;
  const auto lower = isFortran_ && count ? whole.shape.back().lower.constant() : 0;
  if (!lower || !trace_.symbols.equal(bytes, *plane.bytes)) return;
  for (Dimension& dimension : shape) dimension.lower = 1;
  std::vector<std::tuple<std::string, int64_t, std::string>> subscripts;
  for (const auto& [text, value] : selectors_) subscripts.emplace_back(text, value, text);
  for (const auto& [text, value] : selectors_)
    subscripts.emplace_back(std::to_string(2 * *lower + 1) + " - " + text, 2 * *lower + 1 - value, text);
  for (const auto& [index, object] : planes)
    subscripts.emplace_back(std::to_string(index + *lower), index + *lower, "");
  for (const auto& [text, value, selector] : subscripts) {
    if (value < *lower || value - *lower >= std::ssize(planes)) continue;
    const std::string name = isFortran_
                                 ? "(" + joined(std::vector<std::string>(shape.size(), ":"), ",") + "," + text + ")"
                                 : "[" + text + "]";
    arrays_.push_back({whole.text + name, planes[value - *lower].second, isFortran_ ? whole.type : whole.type->element,
                       shape, false, whole.isReadOnly, selector});
  }
}

void Names::addNumber(const std::string& text, ir::Type type, const Poly& value) {
  numbers_.emplace_back(isFortran_ && !isWide_ && type->size != 4 ? "int(" + text + ")" : text, value);
}

std::optional<std::string> Names::scalar(const Cell& cell) const {
  const auto found = std::ranges::find(scalars_, cell, &std::pair<std::string, Cell>::second);
  return found == scalars_.end() ? std::nullopt : std::optional(found->first);
}

std::optional<std::string> Names::spell(Atom atom) const {
  for (const bool isExact : {true, false}) {
    for (const auto* list : {&numbers_, &sizes_}) {
      for (const auto& [text, value] : *list) {
        const auto excess = (Poly::of(atom) - value).constant();
        if (excess && (*excess == 0) == isExact) return asFactor(plus(text, std::to_string(*excess)));
      }
    }
  }
  const Symbol& symbol = trace_.symbols[atom];
  const auto dividend = symbol.divisor != 0 ? spell(symbol.dividend) : std::nullopt;
  if (dividend) return "(" + asFactor(*dividend) + " / " + std::to_string(symbol.divisor) + ")";
  return std::nullopt;
}

std::optional<std::string> Names::spell(const Poly& poly) const {
  std::string sum;
  for (const Poly::Term& term : poly.terms()) {
    std::vector<std::string> factors;
    if (std::abs(term.coefficient) != 1 || term.factors.empty())
      factors.push_back(std::to_string(std::abs(term.coefficient)));
    for (const Atom atom : term.factors) {
      const auto text = spell(atom);
      if (!text) return std::nullopt;
      factors.push_back(*text);
    }
    sum += (term.coefficient < 0 ? (sum.empty() ? "-" : " - ") : (sum.empty() ? "" : " + ")) + joined(factors, " * ");
  }
  return sum.empty() ? "0" : sum;
}

std::optional<std::string> Names::number(const Poly& poly) const {
  if (poly.constant()) return spell(poly);
  std::optional<std::string> best;
  int64_t least = INT64_MAX;
  for (const auto* list : {&numbers_, &sizes_}) {
    for (const auto& [text, value] : best ? std::span<const std::pair<std::string, Poly>>() : std::span(*list)) {
      const auto excess = (poly - value).constant();
      if (!excess || std::abs(*excess) >= least) continue;
      least = std::abs(*excess);
      best = plus(text, std::to_string(*excess));
    }
  }
  if (best) return best;
  best = spell(poly);
  const std::vector<Atom> atoms = poly.atoms();
  if (best && atoms.size() == 1 && poly == Poly::of(atoms[0]) && best->starts_with('('))
    return best->substr(1, best->size() - 2);
  // The square of a side, such as (n + 2) * (n + 2).
  for (const auto& [text, value] : numbers_) {
    if (best && best->find(" + ") != best->npos && value.degree() > 0 && value * value == poly)
      return text + " * " + text;
  }
  return best ? best : spell(trace_.symbols.settled(poly));
}

std::optional<std::string> Names::lastRow(const NamedArray& array, const Poly& rowBytes, int64_t first,
                                          const Poly& last) const {
  const Symbols& symbols = trace_.symbols;
  const auto& bytes = trace_.memory[array.object].bytes;
  if (!last.constant() || !bytes || !symbols.equal(*bytes, (last - first + 1) * rowBytes)) return number(last);
  if (!array.shape.empty() && symbols.equal(array.shape.back().lower, first) && array.shape.back().extent &&
      symbols.equal(*array.shape.back().extent, last - first + 1))
    return "ubound(" + array.text + ", " + std::to_string(array.shape.size()) + ")";
  if (!isFortran_ && array.type->kind == TypeKind::Array && rowBytes == array.type->element->size)
    return plus("sizeof " + array.text + " / sizeof " + array.text + "[0]", std::to_string(first - 1));
  return number(last);
}

std::optional<std::string> Names::elementCount(const NamedArray& array, const Poly& bytes, ir::Type element) const {
  const auto count = trace_.symbols.exactQuotient(bytes, element->size);
  if (!count) return std::nullopt;
  const auto whole = parallelize::elementCount(array.shape);
  if (whole && trace_.symbols.equal(*whole, *count) && hasSize_) return "size(" + array.text + ")";
  if (!isFortran_ && array.type->kind == TypeKind::Array && bytes == array.type->size)
    return "sizeof " + array.text + " / sizeof(" + element->name.str() + ")";
  return number(*count);
}

std::optional<std::string> Names::length(const NamedArray& array, const Poly& bytes) const {
  const Symbols& symbols = trace_.symbols;
  if (isFortran_) {
    const auto count = symbols.exactQuotient(bytes, ir::innermostElement(array.type)->size);
    const auto row =
        array.shape.size() > 1 ? parallelize::elementCount({array.shape.begin(), array.shape.end() - 1}) : std::nullopt;
    if (!count || !row || !symbols.equal(*row, *count) || !hasSize_) return count ? number(*count) : std::nullopt;
    std::vector<std::string> extents;
    for (size_t index = 1; index < array.shape.size(); ++index)
      extents.push_back("size(" + array.text + ", " + std::to_string(index) + ")");
    return joined(extents, " * ");
  }
  std::string part = array.text + (array.isTable ? "[0]" : "");
  for (ir::Type type = array.isTable ? array.type->element : array.type;
       type->kind == TypeKind::Array || type->kind == TypeKind::Pointer;) {
    type = type->element;
    part += "[0]";
    const auto count = type->size > 0 ? symbols.exactQuotient(bytes, type->size) : std::nullopt;
    if (count && symbols.number(*count) == 1 && (*count == 1 || type->kind == TypeKind::Array)) return "sizeof " + part;
    const auto text = count && type->kind != TypeKind::Array ? number(*count) : std::nullopt;
    if (text) return asFactor(*text) + " * sizeof " + part;
    if (type->kind != TypeKind::Array) break;
  }
  return std::nullopt;
}

std::string plus(const std::string& text, const std::string& amount, bool isSubtracted) {
  if (amount == "0") return text;
  const auto isDigits = [](const std::string& number) {
    return number.size() < 10 && number.find_first_not_of("0123456789", number.starts_with('-')) == number.npos;
  };
  if (!text.empty() && !amount.empty() && isDigits(text) && isDigits(amount))
    return std::to_string(std::stol(text) + (isSubtracted ? -1 : 1) * std::stol(amount));
  const bool isNegativeNumber = amount.starts_with('-') && isWord(std::string_view(amount).substr(1));
  const std::string term = isNegativeNumber ? amount.substr(1) : asFactor(amount);
  return text + (isNegativeNumber != isSubtracted ? " - " : " + ") + term;
}

}  // namespace mpils::parallelize
