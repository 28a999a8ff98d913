// One Clang worker and one Flang worker. Neither starts until it is needed.
#pragma once

#include "analysis/base/worker/supervisor.h"
#include "analysis/workspace/parser.h"

namespace mpils::workspace {

/// Thread-safe.
class FrontEnds {
 public:
  FrontEnds(std::chrono::seconds timeout, std::stop_token abandon);

  /// Sets one of the `unit`, `fortran` and `problem` of `parsed`.
  void parse(const frontend::ParseRequest& request, Parsed& parsed);
  /// Parses only the procedure in which `parsed` differs from `earlier`, a Fortran parse without errors under the same
  /// options and includes. False if that won't do.
  bool parseEditedProcedure(const frontend::ParseRequest& request, const Parsed& earlier, Parsed& parsed);

 private:
  std::shared_ptr<const ir::Unit> askClang(const frontend::ParseRequest& request);
  fortran::ParsedFile askFlang(const frontend::ParseRequest& request);

  std::stop_token abandon_;
  worker::Supervisor clang_;
  worker::Supervisor flang_;
  std::mutex clangMutex_;
  uint64_t lastSerial_ = 0;
  std::shared_ptr<const ir::Unit> lastUnit_ = std::make_shared<ir::Unit>();
};

}  // namespace mpils::workspace
