// Writes what the model proposes for a sketch as text and edits of the function that it came from.
#pragma once

#include "analysis/edit/editor.h"
#include "analysis/edit/scan.h"
#include "inference/decoding/messages.h"
#include "inference/encoding/sketcher.h"

namespace mpils::inference {

class Writer {
 public:
  /// `scan` is of the function's whole file.
  Writer(const ir::Program& program, const edit::Scan& scan, const AnchoredSketch& function);

  Location locate(ir::Span span) const { return program_.locate(*function_.function, span); }

  /// An argument that the function has nothing for is given as its parameter's name, and the edits then fail.
  std::vector<std::string> argumentsOf(const Proposal& proposal);
  /// Returns the call's arguments.
  std::vector<std::string> insert(const Proposal& proposal);
  /// From the routine's name to the closing parenthesis, for a user who is typing it.
  std::string typedCall(const Proposal& proposal);
  /// Returns the new text.
  std::string replaceArgument(const Dispute& dispute);
  void remove(int step);
  /// Empty if anything could not be written safely.
  std::vector<Edit> finish();

  /// The offset at which a call in this gap goes.
  uint32_t placeOf(int gap) const;
  /// The first line of the statement after the gap, or of the one before it at the end of a body.
  Location neighbourOf(int gap) const;

 private:
  std::string textOf(const Call& call, size_t index, int gap);
  std::string variableText(OperandId id, const mpi::Parameter& parameter);
  std::string nameOf(OperandId id);
  std::string numberText(int64_t value, const mpi::Parameter& parameter) const;
  std::string declare(const mpi::Parameter& parameter, int gap);
  std::string commandLineArgument(size_t index) const;
  size_t offsetOf(int32_t relative) const { return program_.locate(*function_.function).begin + relative; }

  const ir::Program& program_;
  const edit::Scan& scan_;
  const AnchoredSketch& function_;
  edit::Editor editor_;
  std::vector<int> gaps_;
};

}  // namespace mpils::inference
