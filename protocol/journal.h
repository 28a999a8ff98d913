// Follows a conversation, so that a new server can take over from one that was lost.
#pragma once

#include <map>
#include <set>
#include <vector>
#include "protocol/json.h"
#include "protocol/positions.h"

namespace mpils::protocol {

class Journal {
 public:
  void noteFromClient(const Json& message);
  /// False if it answers the replay, and so is not for the client.
  bool noteFromServer(const Json& message);

  /// What ends the lost server's business with the client: its unanswered requests fail with `reason`.
  std::vector<Json> settle(std::string_view reason);
  /// What brings a new server to the same state.
  std::vector<Json> replay() const;

 private:
  void follow(const std::string& method, const Json& message);

  Json initialize_;
  Encoding encoding_ = Encoding::Utf16;
  std::vector<Json> settings_;      ///< Changes of the configuration and of the folders.
  std::map<Json, Json> documents_;  ///< By URI, as for a didOpen.
  std::set<Json> unanswered_;
  std::set<Json> progressTokens_;
  bool isShutDown_ = false;
};

}  // namespace mpils::protocol
