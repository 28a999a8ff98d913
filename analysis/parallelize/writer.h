// Turns a plan into edits. writer.cpp adds the exchanges and what starts and ends MPI, bounds.cpp rewrites the kernels,
// and root.cpp keeps input and output on rank 0.
#pragma once

#include "analysis/edit/editor.h"
#include "analysis/parallelize/helpers.h"
#include "analysis/parallelize/plan.h"

namespace mpils::parallelize {

class Writer {
 public:
  explicit Writer(const Plan& plan);

  /// The kernels whose text can't be rewritten.
  Obstacles findUnwritable();
  /// Empty if there are refusals.
  std::vector<Edit> write();
  const std::vector<std::string>& refusals() const { return refusals_; }

 private:
  using Editor = edit::Editor;
  using Code = edit::Code;
  /// All that differs between the calls of a kernel, and must not.
  struct KernelText {
    std::string blocks, shift, first, last;
    std::vector<std::string> offsets;
    std::vector<std::pair<std::string, std::string>> reduced;  ///< Each variable with its count.

    friend bool operator==(const KernelText&, const KernelText&) = default;
  };
  /// What rank 0 has stored and the others need.
  struct Stored {
    std::string address, count, datatype;
  };

  // writer.cpp
  Editor& editorOf(const ir::Function& function);
  void refuse(const ir::Function& function, ir::Span span, const std::string& what);
  edit::Snippet call(const std::string& routine, const std::vector<std::string>& arguments);
  edit::Snippet mpi(mpi::Operation operation, std::vector<std::string> arguments);
  /// A stand-in, which fillComments replaces once the editor has chosen its indentation.
  edit::Snippet comment(std::string words);
  void fillComments(Edit& edit) const;
  std::string apply(const std::string& function, const std::vector<std::string>& arguments) const;
  std::string index(const std::string& text) const;
  std::string bytesOf(const std::string& variable, const std::string& count) const;
  std::string blocksOf(SplitId split);
  std::string isRoot(Editor& editor, bool holds = true);
  void checkIntrinsics(const ir::Function& function, const std::vector<Edit>& changes);
  void start();
  void writeExchange(const Exchange& exchange);
  void finish();
  void addUse(const ir::Function& function, std::vector<Edit>& edits);

  // bounds.cpp
  std::optional<KernelText> textOf(uint32_t kernel);
  void writeKernel(Editor& editor, uint32_t kernel, const KernelText& text);
  std::string bound(const std::string& routine, const KernelText& text, const std::string& value);
  void writeLoop(Editor& editor, const Kernel& kernel, const KernelText& text);
  void writeTurns(Editor& editor, const Kernel& kernel);
  void writeSlices(Editor& editor, const Kernel& kernel, const KernelText& text);
  std::pair<std::string, std::string> combination(Editor& editor, const Kernel& kernel, const ir::Expr& fold);
  void writeMemoryCall(Editor& editor, const Kernel& kernel, const KernelText& text);
  void writeReductions(Editor& editor, const Kernel& kernel, const KernelText& text);

  // root.cpp
  void keepOnRoot(const ir::Function& function, const std::vector<ir::Stmt>& body);
  void checkForeign(const ir::Function& function);
  bool isPlainOutput(const ir::Function& function, const ir::Stmt& stmt) const;
  size_t guardOutputs(const ir::Function& function, std::span<const ir::Stmt> rest);
  void guard(const ir::Function& function, const ir::Stmt& first, const ir::Stmt& last);
  void liftCalls(const ir::Function& function, const ir::Stmt& stmt);
  void checkRootOnly(const ir::Function& function, const ir::Stmt& stmt, const std::vector<ir::Expr>& arguments);
  void writeStatement(const ir::Function& function, std::span<const ir::Stmt> rest);
  void writeNested(const ir::Function& function, const ir::Stmt& stmt, const ir::Expr& expr);
  void endProgram(const ir::Function& function, const ir::Stmt& stmt);
  std::vector<Stored> storedBy(const ir::Function& function, const ir::Expr& call);
  std::optional<Stored> storedAt(const ir::Function& function, const ir::Expr& place);
  void broadcast(const ir::Function& function, const ir::Stmt& stmt, const std::vector<Stored>& stored,
                 const std::string& why);

  const Plan& plan_;
  const ir::Program& program_;
  const bool isFortran_;
  Helpers helpers_;
  std::map<const ir::Function*, Editor> editors_;
  std::set<const ir::Stmt*> anchors_;
  std::vector<std::string> comments_;
  std::vector<std::string> refusals_;
};

/// "`u`: `u[i - 1]` reads 1 row of each neighbour's block".
std::string describe(const Plan& plan, const Need& need, const std::string& array,
                     const ir::Function* reader = nullptr);
/// "sum", "maximum".
std::string_view nameOf(ir::Op reduction);

}  // namespace mpils::parallelize
