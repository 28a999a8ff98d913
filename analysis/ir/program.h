// Linked units: what every analysis reads. It is either one `main` with what that reaches, or library code.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "analysis/base/text.h"
#include "analysis/ir/unit.h"

namespace mpils::ir {

struct Program {
  const Function* entry = nullptr;  ///< Null for library code.
  /// The functions to report on, each link name once, in a repeatable order: those that `entry` may reach, or for
  /// library code those that no `main` reaches, with their callees.
  std::vector<const Function*> functions;
  std::unordered_map<Name, const Function*> functionsByName;
  std::unordered_map<Name, const Global*> globals;
  std::unordered_map<Name, const Record*> records;
  std::vector<LostCall> lostCalls;
  std::vector<std::shared_ptr<const Unit>> units;  ///< Own everything above.
  /// The text of each unit, and of the project's files that it includes.
  std::unordered_map<Name, std::shared_ptr<const SourceText>> sources;

  /// Each is null for what the project doesn't define, or defines ambiguously.
  const Function* function(Name name) const { return find(functionsByName, name); }
  const Global* global(Name name) const { return find(globals, name); }
  const Record* record(Name name) const { return find(records, name); }
  const SourceText* source(Name path) const {
    const auto found = sources.find(path);
    return found == sources.end() ? nullptr : found->second.get();
  }

 private:
  template <class T>
  static const T* find(const std::unordered_map<Name, const T*>& table, Name name) {
    const auto found = table.find(name);
    return found == table.end() ? nullptr : found->second;
  }
};

/// An expression, usually a call, with the function that its span counts from.
struct Site {
  const Function* function = nullptr;
  const Expr* expr = nullptr;

  explicit operator bool() const { return expr != nullptr; }
  Location location() const { return function->locate(expr->span); }
  friend bool operator==(const Site&, const Site&) = default;
};

/// The source text of a span, or nothing if the file's text is not at hand.
std::string_view textOf(const Program& program, const Function& function, Span span);

/// The text of an expression for a message: in backticks, on one line, and cut short if it is long.
std::string quote(const Program& program, const Site& site);

/// "line 40", or "line 40 of halo.c" for a reader who is in another file.
std::string describeLine(const Program& program, const Location& place, Name readerPath);

}  // namespace mpils::ir
