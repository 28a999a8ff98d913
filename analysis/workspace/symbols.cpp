#include "analysis/workspace/symbols.h"

#include <boost/core/demangle.hpp>
#include <cctype>
#include <unordered_set>

#include "analysis/ir/walk.h"

namespace mpils::workspace {
namespace {

/// "mesh::Grid<double>::swap(int)" gives "mesh::Grid::swap".
std::string qualifiedNameOf(Name linkName) {
  const std::string& link = linkName.str();
  const std::string readable = link.starts_with("_Z") ? boost::core::demangle(link.c_str()) : link;
  std::string name;
  int depth = 0;
  for (const char letter : readable) {
    if (depth == 0 && (letter == '(' || (name.ends_with("operator") && !std::isalnum(letter) && letter != '_'))) break;
    if (letter == '<' || letter == '[') ++depth;
    if (depth == 0) name += letter;
    if (letter == '>' || letter == ']') --depth;
  }
  return name.substr(name.rfind(' ') + 1);
}

}  // namespace

Word wordOf(std::string_view identifier) {
  std::string word(identifier.substr(0, identifier.find_last_not_of('_') + 1));
  for (char& letter : word) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return std::hash<std::string>()(word);
}

Word wordOfLinkName(Name linkName) {
  const std::string name = qualifiedNameOf(linkName);
  return wordOf(std::string_view(name).substr(name.find_last_of(":~") + 1));
}

Symbols symbolsOf(const ir::Unit& unit) {
  Symbols symbols;
  for (const auto& function : unit.functions) {
    symbols.defined.push_back(function->name);
    symbols.hasMain |= function->isMain;
  }
  for (const ir::Global& global : unit.globals) {
    symbols.defined.push_back(global.name);
    symbols.hasCommonBlock |= isFortran(unit.language) && global.name.str().starts_with('/');
  }

  std::unordered_set<Name> seen(symbols.defined.begin(), symbols.defined.end());
  const auto refer = [&](Name name) {
    if (!name.empty() && seen.insert(name).second) symbols.undefined.push_back({name, wordOfLinkName(name)});
  };
  const auto visit = [&](const ir::Expr& expr) {
    using enum ir::ExprKind;
    if (expr.isSystemCall) return;
    if (expr.kind == Call || expr.kind == Construct || expr.kind == FunctionRef || expr.kind == Global)
      refer(expr.name);
  };
  for (const auto& function : unit.functions) ir::forEachExpr(function->body, visit);
  for (const ir::Global& global : unit.globals) {
    ir::forEachExpr(global.initialiser, visit);
    ir::forEachExpr(global.destructor, visit);
  }
  for (const ir::Record& record : unit.records) {
    for (const ir::Overrider& overrider : record.overriders) refer(overrider.function);
  }
  return symbols;
}

}  // namespace mpils::workspace
