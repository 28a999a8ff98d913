// What `suggest --apply` may write. The model's confidence changes no file: a call goes in only if the file has a fault
// or an unset value without it, and only if the result parses and checks clean.
#pragma once

#include <functional>

#include "inference/assistant/vetting.h"

namespace mpils::model {

struct Mending {
  Text text;  ///< The file's new text. Null if it is to be left alone.
  size_t callCount = 0;
  std::string reason;  ///< Why it is left alone.
};

/// Asks the model about a snapshot, and hands over its calls. `proposed` is valid only during the call.
using UseProposals = std::function<void(const inference::Restoration& proposed)>;
using AskModel = std::function<void(const ide::Snapshot&, const UseProposals&)>;

/// Whether the program of this file has no MPI in it, nor the gaps that lost calls would leave.
bool isSerial(const ide::Snapshot& snapshot, Name path, std::span<const Suggestion> suggestions);

Mending mend(ide::Driver& driver, const std::shared_ptr<const ide::Snapshot>& snapshot, Name path, const AskModel& ask);

}  // namespace mpils::model
