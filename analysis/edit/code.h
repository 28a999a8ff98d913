// New statements, before they are laid out. They say what to write; the file's style decides how.
#pragma once

#include <string>
#include <vector>

#include "analysis/ir/code.h"

namespace mpils::edit {

struct Snippet {
  enum class Kind : uint8_t {
    Statement,  ///< `text`, on one line and without C's semicolon.
    Copy,       ///< The source text of `original`, comments included, with `substitutions` made.
    If,         ///< `body` under the condition `text`, else `otherwise`.
    Loop,       ///< `body` under the opening line `text`.
    Comment,    ///< The plain words of `text`.
  };
  struct Substitution {
    ir::Span span;
    std::string text;
  };

  Kind kind = Kind::Statement;
  std::string text;
  const ir::Stmt* original = nullptr;
  std::vector<Substitution> substitutions;
  std::vector<Snippet> body;
  std::vector<Snippet> otherwise;
};

using Code = std::vector<Snippet>;

inline Snippet statement(std::string text) { return {.text = std::move(text)}; }

inline Snippet comment(std::string text) { return {.kind = Snippet::Kind::Comment, .text = std::move(text)}; }

inline Snippet copyOf(const ir::Stmt& stmt, std::vector<Snippet::Substitution> substitutions = {}) {
  return {.kind = Snippet::Kind::Copy, .original = &stmt, .substitutions = std::move(substitutions)};
}

/// `guarded(editor.compare("rank", ir::Op::Equal, "0"), {call})`.
inline Snippet guarded(std::string condition, Code body, Code otherwise = {}) {
  return {.kind = Snippet::Kind::If,
          .text = std::move(condition),
          .body = std::move(body),
          .otherwise = std::move(otherwise)};
}

}  // namespace mpils::edit
