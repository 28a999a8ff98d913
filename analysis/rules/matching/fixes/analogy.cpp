#include "analysis/rules/matching/fixes/analogy.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "analysis/edit/scan.h"
#include "analysis/ir/compare.h"
#include "analysis/ir/walk.h"

namespace mpils::rules {
namespace {

using ir::ExprKind;
using Pair = std::pair<std::string_view, std::string_view>;

constexpr Pair ends[] = {{"send", "recv"}, {"send", "receive"}, {"snd", "rcv"}, {"sbuf", "rbuf"},
                         {"out", "in"},    {"dest", "source"},  {"dst", "src"}};
constexpr Pair directions[] = {{"left", "right"}, {"prev", "next"},  {"up", "down"},     {"north", "south"},
                               {"east", "west"},  {"top", "bottom"}, {"above", "below"}, {"lower", "upper"},
                               {"front", "back"}, {"pred", "succ"},  {"dest", "source"}, {"dst", "src"}};

/// The spelling of `name` in the text, in which Fortran's letter case doesn't count. Empty if it is not there.
std::string spellingIn(const std::string& text, const std::string& lowered, const std::string& name) {
  for (size_t at = lowered.find(name); at != std::string::npos; at = lowered.find(name, at + 1)) {
    const size_t end = at + name.size();
    if ((at == 0 || !isWordCharacter(text[at - 1])) && (end == text.size() || !isWordCharacter(text[end])))
      return text.substr(at, name.size());
  }
  return {};
}

std::string oppositeOf(const std::string& word, std::span<const Pair> pairs, const std::string& text,
                       const std::string& lowered) {
  const std::string name = lowerCase(word);
  if (name.starts_with("mpi_")) return word;
  for (const Pair& pair : pairs) {
    for (const auto& [from, to] : {pair, Pair{pair.second, pair.first}}) {
      const size_t at = name.find(from);
      const std::string wanted = at == std::string::npos ? "" : std::string(name).replace(at, from.size(), to);
      if (std::string found = wanted.size() > 2 ? spellingIn(text, lowered, wanted) : ""; !found.empty()) return found;
    }
  }
  return word;
}

}  // namespace

const Side& Side::opposite() const { return isSend() ? receivingSide : sendingSide; }

bool Side::isOf(const ir::Expr& call) const {
  return std::ranges::all_of(std::array{buffer, count, type, peer, tag, mpi::Role::Comm},
                             [&](mpi::Role role) { return ir::argumentOf(call, role); });
}

const std::vector<size_t>& Likeness::nodesOf(const ir::Stmt& stmt, bool withBodies) {
  const auto [entry, isNew] = nodes_.try_emplace({&stmt, withBodies});
  std::vector<size_t>& nodes = entry->second;
  if (!isNew) return nodes;
  constexpr size_t mostNodes = 400;
  const auto add = [&](const ir::Expr& expr) {
    if (nodes.size() >= mostNodes) return;
    size_t hash = boost::hash_value(std::tuple(expr.kind, expr.op, expr.kind == ExprKind::MpiCall ? expr.integer : 0));
    nodes.push_back(hash);
    boost::hash_combine(hash, std::tuple(expr.name.str(), expr.integer));
    nodes.push_back(hash);
  };
  if (withBodies) ir::forEachExpr(stmt, add);
  for (size_t index = 0; !withBodies && index < stmt.exprs.size(); ++index) ir::forEachExpr(stmt.exprs[index], add);
  std::ranges::sort(nodes);
  return nodes;
}

double Likeness::of(const ir::Stmt* left, const ir::Stmt* right, bool withBodies) {
  if (!left || !right) return left == right;
  const ir::Expr *one = edit::soleMpiCall(*left), *other = edit::soleMpiCall(*right);
  if (left->kind != right->kind || (one ? one->integer : -1) != (other ? other->integer : -1)) return 0;
  const std::vector<size_t>&first = nodesOf(*left, withBodies), &second = nodesOf(*right, withBodies);
  std::vector<size_t> shared;
  std::ranges::set_intersection(first, second, std::back_inserter(shared));
  return first.empty() && second.empty()
             ? 1
             : 2.0 * static_cast<double>(shared.size()) / static_cast<double>(first.size() + second.size());
}

void addDifferences(const ir::Expr& model, const ir::Expr& other, Differences& differences) {
  const ir::Expr &one = ir::withoutCasts(model), &two = ir::withoutCasts(other);
  if (ir::isSameExpr(one, two)) return;
  // A plain number means something else in each place, so it counts only as the subscript of its array.
  const auto isNumber = [](const ir::Expr& expr) { return expr.kind == ExprKind::Integer && expr.name.empty(); };
  const bool isNamed = (one.operands.empty() && !isNumber(one)) ||
                       (one.kind == ExprKind::Member && one.name != two.name) ||
                       (one.kind == ExprKind::Index && isNumber(one.operands.back()));
  if (isNamed && one.type == two.type) differences.emplace_back(&one, &two);
  if (one.kind != two.kind || one.operands.size() != two.operands.size()) return;
  for (size_t index = 0; index < one.operands.size(); ++index)
    addDifferences(one.operands[index], two.operands[index], differences);
}

void addDifferences(const ir::Stmt* model, const ir::Stmt* other, Differences& differences) {
  if (!model || !other || model->kind != other->kind || model->exprs.size() != other->exprs.size()) return;
  for (size_t index = 0; index < model->exprs.size(); ++index)
    addDifferences(model->exprs[index], other->exprs[index], differences);
  for (size_t index = 0; index < model->body.size() && model->body.size() == other->body.size(); ++index)
    addDifferences(&model->body[index], &other->body[index], differences);
}

std::string textWith(edit::Editor& editor, const ir::Expr& expr, const Differences& differences) {
  const auto found = std::ranges::find_if(differences, [&](const auto& pair) {
    return ir::isSameExpr(*pair.first, expr) && pair.first->name == ir::withoutCasts(expr).name;
  });
  if (found != differences.end() && editor.canQuote(*found->second)) return editor.text(*found->second);
  std::string text = editor.text(expr);
  size_t done = 0;
  for (const ir::Expr& operand : expr.operands) {
    if (!editor.canQuote(operand)) continue;
    const std::string before = editor.text(operand), after = textWith(editor, operand, differences);
    const size_t at = text.find(before, done);
    if (at == std::string::npos) continue;
    text.replace(at, before.size(), after);
    done = at + after.size();
  }
  return text;
}

std::string mirrored(const ir::Program& program, const ir::Function& function, const std::string& text,
                     Opposites kind) {
  // The function's own spelling comes first.
  const std::string own(ir::textOf(
      program, function, {0, static_cast<int32_t>(program.locate(function).end - program.locate(function).begin)}));
  const SourceText* source = program.source(program.locate(function).path);
  const std::string whole = own + "\n" + (source ? source->bytes() : ""), lowered = lowerCase(whole);
  std::string result;
  for (auto at = text.begin(); at != text.end();) {
    const auto end = std::find_if_not(at, text.end(), isWordCharacter);
    if (end == at) {
      result += *at++;
      continue;
    }
    result += oppositeOf({at, end}, kind == Opposites::Ends ? std::span<const Pair>(ends) : directions, whole, lowered);
    at = end;
  }
  return result;
}

}  // namespace mpils::rules
