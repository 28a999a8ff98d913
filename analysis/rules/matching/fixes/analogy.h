// Message code repeats itself: one block for each direction, one arm for each end. So a call that is missing can be
// written after one that is there.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/edit/editor.h"

namespace mpils::rules {

/// The roles of one end of a message.
struct Side {
  mpi::Operation operation;
  mpi::Role buffer, count, type, peer, tag;

  bool isSend() const { return operation == mpi::Operation::Send; }
  const Side& opposite() const;
  /// Whether the call is this end of a message, with a buffer for it alone.
  bool isOf(const ir::Expr& call) const;
};
inline constexpr Side sendingSide{mpi::Operation::Send, mpi::Role::SendBuffer,  mpi::Role::SendCount,
                                  mpi::Role::SendType,  mpi::Role::Destination, mpi::Role::SendTag};
inline constexpr Side receivingSide{mpi::Operation::Recv, mpi::Role::RecvBuffer, mpi::Role::RecvCount,
                                    mpi::Role::RecvType,  mpi::Role::Source,     mpi::Role::RecvTag};

class Likeness {
 public:
  /// From 0 to 1, by the nodes that they share. Null is like null only.
  double of(const ir::Stmt* left, const ir::Stmt* right, bool withBodies = true);

 private:
  const std::vector<size_t>& nodesOf(const ir::Stmt& stmt, bool withBodies);

  std::map<std::pair<const ir::Stmt*, bool>, std::vector<size_t>> nodes_;
};

/// Where one piece of code has the first expression, a like one has the second.
using Differences = std::vector<std::pair<const ir::Expr*, const ir::Expr*>>;

void addDifferences(const ir::Expr& model, const ir::Expr& other, Differences& differences);
void addDifferences(const ir::Stmt* model, const ir::Stmt* other, Differences& differences);
/// The text of `expr`, an expression of the editor's function, as the other piece would have it.
std::string textWith(edit::Editor& editor, const ir::Expr& expr, const Differences& differences);

enum class Opposites : uint8_t {
  Ends,        ///< `sendbuf` and `recvbuf`.
  Directions,  ///< `left` and `right`.
};

/// `text` with each name replaced by its opposite, where the function's file has that name.
std::string mirrored(const ir::Program& program, const ir::Function& function, const std::string& text, Opposites kind);

}  // namespace mpils::rules
