// Linked units: what every analysis reads. It is either one `main` with what that reaches, or library code.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <unordered_map>
#include <vector>

#include "analysis/base/text.h"
#include "analysis/ir/unit.h"

namespace mpils::ir {

/// An expression, usually a call, with the function that its span counts from. It has no position: a Program gives one.
struct Site {
  const Function* function = nullptr;
  const Expr* expr = nullptr;

  explicit operator bool() const { return expr != nullptr; }
  friend bool operator==(const Site&, const Site&) = default;
};

struct Program {
  const Function* entry = nullptr;  ///< Null for library code.
  /// The functions to report on, each link name once, in a repeatable order: those that `entry` may reach, or for
  /// library code those that no `main` reaches, with their callees.
  std::vector<const Function*> functions;
  boost::unordered_flat_map<Name, const Function*> functionsByName;
  boost::unordered_flat_map<const Function*, const PlacedFunction*> places;  ///< Of every function in `units`.
  std::unordered_map<Name, const Global*> globals;
  std::unordered_map<Name, const Record*> records;
  std::vector<LostCall> lostCalls;
  std::vector<std::shared_ptr<const Unit>> units;  ///< Own everything above.
  /// The text of each unit, and of the project's files that it includes.
  std::unordered_map<Name, std::shared_ptr<const SourceText>> sources;
  std::vector<std::shared_ptr<const PlacedFunction>> replacements;  ///< See `replace`.

  /// Each is null for what the project doesn't define, or defines ambiguously.
  const Function* function(Name name) const { return find(functionsByName, name); }
  const Global* global(Name name) const { return find(globals, name); }
  const Record* record(Name name) const { return find(records, name); }
  const SourceText* source(Name path) const {
    const auto found = sources.find(path);
    return found == sources.end() ? nullptr : found->second.get();
  }

  const PlacedFunction& placed(const Function& function) const { return *places.at(&function); }
  const Location& locate(const Function& function) const { return placed(function).location; }
  Location locate(const Function& function, Span span) const { return ir::locate(locate(function), span); }
  Location locate(const Site& site) const { return locate(*site.function, site.expr->span); }
  /// The function that holds the start of `place`, or null.
  const Function* functionAt(const Location& place) const;

  /// Puts `changed` where `old` is, and returns it.
  const Function& replace(const Function& old, Function changed);

 private:
  template <class Table>
  static typename Table::mapped_type find(const Table& table, Name name) {
    const auto found = table.find(name);
    return found == table.end() ? nullptr : found->second;
  }
};

/// One file by itself, with nothing linked and no text.
Program programOf(const std::shared_ptr<const Unit>& unit);

/// The source text of a span, or nothing if the file's text is not at hand.
std::string_view textOf(const Program& program, const Function& function, Span span);

/// The text of an expression for a message: in backticks, on one line, and cut short if it is long.
std::string quote(const Program& program, const Site& site);

/// "line 40", or "line 40 of halo.c" for a reader who is in another file.
std::string describeLine(const Program& program, const Location& place, Name readerPath);

}  // namespace mpils::ir
