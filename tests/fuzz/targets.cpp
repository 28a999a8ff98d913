// libFuzzer's way into the readers of untrusted bytes. $MPILS_FUZZ names the one to try.
#include <algorithm>
#include <fstream>
#include <map>

#include "analysis/base/files.h"
#include "analysis/ir/delta.h"
#include "analysis/workspace/builds/cmake_lists.h"
#include "analysis/workspace/builds/makefile.h"
#include "analysis/workspace/exclusions.h"
#include "analysis/workspace/settings.h"
#include "analysis/workspace/stored_parses.h"
#include "inference/network/weights.h"
#include "protocol/framing.h"
#include "protocol/json.h"

namespace {

using namespace mpils;

void require(bool holds) {
  if (!holds) std::abort();
}

std::vector<std::string> bodiesIn(std::string_view stream, size_t chunkSize) {
  protocol::FrameReader reader;
  std::vector<std::string> bodies;
  for (size_t at = 0; at < stream.size(); at += chunkSize) {
    reader.feed(stream.substr(at, chunkSize));
    while (auto body = reader.next()) bodies.push_back(std::move(*body));
  }
  return bodies;
}

void fuzzFraming(std::string_view bytes) {
  const std::vector<std::string> bodies = bodiesIn(bytes, bytes.size());
  require(bodies == bodiesIn(bytes, 1 + bytes.size() % 7));
  for (const std::string& body : bodies) {
    if (const auto message = protocol::parseJson(body))
      require(protocol::parseJson(protocol::serialise(*message)).has_value());
  }
}

template <class T>
void decodeAs(std::string_view bytes) {
  std::string canonical;
  try {
    canonical = encode(decode<T>(bytes));
  } catch (const DecodeError&) {
    return;
  }
  require(encode(decode<T>(canonical)) == canonical);
}

void fuzzDecoder(std::string_view bytes) {
  decodeAs<ir::UnitDelta>(bytes);
  decodeAs<workspace::StoredParse>(bytes);
}

void fuzzWeights(std::string_view bytes) {
  const std::filesystem::path path = "fuzzed.weights";
  const auto load = [&] {
    try {
      require(!inference::loadModel(path).networks.empty());
    } catch (const inference::FileError& error) {
      require(std::string_view(error.what()).find(path.native()) != std::string_view::npos);
    }
  };
  std::ofstream(path, std::ios::binary) << bytes;
  load();
  // No mutation would ever get past the checksum.
  inference::writeSealed(path, "mpils weights", bytes);
  load();
}

void fuzzSettings(std::string_view bytes) {
  try {
    const workspace::Settings settings = workspace::parseSettings(bytes, "/project/mpils.toml");
    require(std::ranges::all_of(settings.rankCounts,
                                [](int count) { return count > 0 && count <= workspace::maxRankCount; }));
    workspace::Exclusions("/project", settings).isExcluded("/project/src/deep/old_halo.f90");
  } catch (const InputError& error) {
    require(std::string_view(error.what()).find("mpils.toml") != std::string_view::npos);
  }
}

void fuzzBuilds(std::string_view bytes) {
  const std::string text(bytes);
  workspace::optionsOfMakefile(text, [&](const std::string&) { return std::string(bytes); });
  workspace::optionsOfCMakeLists({&text, 1});
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::map<std::string, void (*)(std::string_view)> targets{{"framing", fuzzFraming},
                                                                         {"decoder", fuzzDecoder},
                                                                         {"weights", fuzzWeights},
                                                                         {"settings", fuzzSettings},
                                                                         {"builds", fuzzBuilds}};
  const char* name = std::getenv("MPILS_FUZZ");
  targets.at(name ? name : "")({reinterpret_cast<const char*>(data), size});
  return 0;
}
