// What was drawn from each function, kept until that function changes, so that an edit costs one function's work.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "inference/encoding/sketcher.h"

namespace mpils::inference {

/// What other functions may know of one.
struct Digest {
  struct Named {
    Name name;
    uint64_t roles = 0;   ///< Bits by mpi::Role.
    uint8_t traffic = 0;  ///< Bits of Traffic, for what outlives the function.
    int16_t sentMinusReceived = 0;
  };

  std::vector<Name> callees;
  std::vector<mpi::RoutineId> routines;  ///< That it calls itself, each once.
  std::vector<Named> names;
  std::vector<Echo> echoes;  ///< Empty unless it calls MPI.
};

/// A sketch that knows nothing of other functions yet.
struct Draft {
  Sketch sketch;
  std::vector<Name> names;  ///< Of the operands.
};

/// Thread-safe.
class Sketchbook {
 public:
  using Function = ir::PlacedFunction;

  /// Without `inDetail`, only its callees and routines.
  std::shared_ptr<const Digest> digestOf(const Function& function, bool inDetail);
  std::shared_ptr<const Draft> draftOf(const Function& function, FileText& text);
  /// How many drafts were made. The others were remembered.
  size_t drafted() const { return drafted_; }

 private:
  struct Page {
    Function function;
    std::shared_ptr<const Digest> digest;
    bool isInDetail = false;
    std::shared_ptr<const Draft> draft;
    uint64_t textHash = 0;
  };

  Page& pageOf(const Function& function);

  std::mutex mutex_;
  std::map<std::pair<const std::string*, const std::string*>, Page> pages_;  ///< By path and name.
  std::atomic<size_t> drafted_ = 0;
};

}  // namespace mpils::inference
