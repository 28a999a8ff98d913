// What the parts of the editor share: text.cpp prints, declare.cpp declares, and change.cpp places.
#pragma once

#include "analysis/edit/editor.h"
#include "analysis/edit/survey.h"

namespace mpils::edit {

struct Editor::State {
  /// Insertions at one offset go in this order: what follows one statement comes before what precedes the next.
  enum class Order : uint8_t { AfterStatement, Closing, Opening, Declaration, BeforeStatement, Replacement };
  struct Change {
    size_t begin = 0;
    size_t end = 0;
    Order order = Order::Replacement;
    std::string text;
  };
  /// A bare body that has to become a block.
  struct Enclosure {
    const ir::Stmt* stmt = nullptr;
    const ir::Stmt* owner = nullptr;
    Code before;
    Code after;
  };

  State(const ir::Program& program, const ir::Function& function, const Survey& survey);

  size_t beginOf(ir::Span span) const { return program.locate(function, span).begin; }
  size_t endOf(ir::Span span) const { return program.locate(function, span).end; }
  /// With the semicolon that follows the use of a macro.
  size_t endOf(const ir::Stmt& stmt) const;
  bool isInText(ir::Span span) const;
  /// Whether `expr` is all that the text at its span stands for.
  bool isWritten(const ir::Expr& expr) const;
  std::string indentation(size_t offset) const { return indentationAt(scan, offset, function.language); }
  std::string keyword(std::string_view word) const;
  std::string endKeyword(std::string_view construct) const;
  std::string callText(const mpi::Routine& routine, const std::vector<std::string>& arguments) const;
  /// Whole lines.
  std::string render(const Code& code, const std::string& indent);
  std::string renderCopy(const Snippet& copy, const std::string& indent);

  /// The statement with text of its own that stands for `stmt`.
  std::optional<Cursor> anchor(const ir::Stmt& stmt);
  bool isBare(const Cursor& cursor) const;
  bool hasLabel(const ir::Stmt& stmt) const;
  bool startsLine(size_t offset) const;
  bool endsLine(size_t offset) const;
  /// Whether the statement has the label that ends a DO loop.
  bool endsLabelledLoop(const Cursor& cursor) const;
  size_t aboveAttachedLines(size_t lineStart) const;
  Enclosure& enclosureOf(const Cursor& cursor);
  void enclose(const Enclosure& enclosure);
  void insertBefore(const Cursor& cursor, const Code& code, Order order);
  void insertAfter(const Cursor& cursor, const Code& code);
  void overwrite(const Cursor& cursor, const Code& code, bool keepsComments);
  void remove(const ir::Stmt& stmt, bool keepsComments);
  void removeOtherwise(const ir::Stmt& branch);
  void change(size_t begin, size_t end, Order order, std::string text);

  const ir::Program& program;
  const ir::Function& function;
  bool isWide;
  Scan scan;
  Style style;
  bool failed = false;
  std::vector<Change> changes;
  std::vector<Enclosure> enclosures;
  std::vector<std::string> newNames;
  std::string errorVariable;
};

}  // namespace mpils::edit
