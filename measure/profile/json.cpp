// The stored form of profiles and of their sources. Keys are only ever added, so that old files keep opening.
#include <algorithm>
#include <charconv>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "measure/profile/profile.h"
#include "measure/profile/system.h"

namespace mpils::profile {
namespace {

using Json = nlohmann::ordered_json;

constexpr int formatVersion = 1;
constexpr size_t digitsPerLine = 6;

constexpr std::pair<const char*, uint64_t Tally::*> counters[] = {{"calls", &Tally::calls},
                                                                  {"bytes", &Tally::bytes},
                                                                  {"fetched", &Tally::fetched},
                                                                  {"messages", &Tally::messages},
                                                                  {"members", &Tally::members}};

/// Null, which has no elements, where the key is missing.
const Json& listAt(const Json& object, const char* key) {
  static const Json nothing;
  const auto found = object.find(key);
  if (found == object.end()) return nothing;
  if (!found->is_array()) throw Error(std::string(key) + " is not a list");
  return *found;
}

Json siteToJson(const Site& site) {
  Json json{{"path", site.path}, {"line", site.line}, {"function", site.function}};
  Json perRank = Json::object();
  for (const auto& [key, counter] : counters) {
    if (site.total.*counter == 0 && counter != &Tally::calls && counter != &Tally::bytes) continue;
    json[key] = site.total.*counter;
    for (const Tally& rank : site.ranks) perRank[key].push_back(rank.*counter);
  }
  json["seconds"] = site.total.seconds;
  for (const Tally& rank : site.ranks) perRank["seconds"].push_back(rank.seconds);
  json["caller"] = site.caller;
  if (!site.starts.empty()) json["starts"] = site.starts;
  json["perRank"] = std::move(perRank);
  return json;
}

template <class Number>
void readColumn(const Json& json, const char* key, Number Tally::* member, uint32_t ranks, Site& site) {
  site.total.*member = json.value(key, Number{});
  if (!json.contains("perRank")) return;
  const Json& column = listAt(json["perRank"], key);
  if (column.empty()) return;
  if (column.size() != ranks) throw Error(std::string("a site has no ") + key + " for each rank");
  site.ranks.resize(ranks);
  for (uint32_t rank = 0; rank < ranks; ++rank) site.ranks[rank].*member = column[rank].get<Number>();
}

Site siteFromJson(const Json& json, uint32_t ranks) {
  Site site{json.at("path"), json.at("line"), json.at("function"), json.value("caller", ""), json.value("starts", "")};
  for (const auto& [key, counter] : counters) readColumn(json, key, counter, ranks, site);
  readColumn(json, "seconds", &Tally::seconds, ranks, site);
  return site;
}

Json matrixToJson(const std::vector<Traffic>& matrix) {
  Json json = Json::array();
  for (const auto& [from, to, messages, bytes] : matrix) {
    json.push_back({{"from", from}, {"to", to}, {"messages", messages}, {"bytes", bytes}});
  }
  return json;
}

std::vector<Traffic> matrixFromJson(const Json& json, uint32_t ranks) {
  std::vector<Traffic> matrix;
  for (const Json& cell : json) {
    matrix.push_back({cell.at("from"), cell.at("to"), cell.at("messages"), cell.at("bytes")});
    if (std::max(matrix.back().from, matrix.back().to) >= ranks) throw Error("the matrix names a rank beyond the last");
  }
  return matrix;
}

/// One site, cell or timer a line: short enough to read, and friendly to grep and diff.
std::string layOut(const Json& root) {
  const auto dump = [](const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); };
  std::string text;
  for (const auto& [key, value] : root.items()) {
    text += (text.empty() ? "{\"" : ",\n \"") + key + "\": ";
    if (!value.is_array() || value.empty() || !value[0].is_object()) {
      text += dump(value);
      continue;
    }
    for (const Json& element : value) text += (&element == &value[0] ? "[\n  " : ",\n  ") + dump(element);
    text += "]";
  }
  return text + "}\n";
}

Profile profileFromJson(const Json& json) {
  if (json.value("kind", std::string(profileKind)) != profileKind) throw Error("it is a " + json.value("kind", ""));
  if (json.at("version").get<int>() > formatVersion) throw Error("a later mpils wrote it");
  Profile profile{.ranks = json.at("ranks"), .command = json.value("command", std::vector<std::string>())};
  if (profile.ranks == 0 || !json.contains("sites")) throw Error("it lists no ranks or no sites");
  for (const Json& time : listAt(json, "perRank")) {
    profile.times.push_back({time.at("seconds"), time.at("mpiSeconds"), time.value("cpuSeconds", 0.0)});
  }
  if (!profile.times.empty() && profile.times.size() != profile.ranks) throw Error("it has no time for each rank");
  for (const Json& site : listAt(json, "sites")) profile.sites.push_back(siteFromJson(site, profile.ranks));
  profile.matrix = matrixFromJson(listAt(json, "matrix"), profile.ranks);
  profile.collectiveMatrix = matrixFromJson(listAt(json, "collectiveMatrix"), profile.ranks);
  for (const Json& timer : listAt(json, "timers")) {
    profile.timers.push_back(
        {timer.at("name"), timer.at("calls"), timer.at("seconds"), timer.at("mpiSeconds"), timer.at("maxSeconds")});
  }
  if (json.contains("sources")) profile.sources = sourcesFromJson(json["sources"]);
  profile.notes = json.value("notes", profile.notes);
  return profile;
}

}  // namespace

Json sourcesToJson(const Sources& sources) {
  Json files = Json::object();
  for (const auto& [path, source] : sources.files) {
    std::string lines;
    for (const uint32_t hash : source.lines) {
      char digits[2 * digitsPerLine];
      std::snprintf(digits, sizeof digits, "%06x", hash);
      lines += digits;
    }
    files[path] = {{"newerThanProgram", source.isNewerThanProgram}, {"lines", lines}};
  }
  return {{"directory", sources.directory}, {"files", files}};
}

Sources sourcesFromJson(const Json& json) {
  Sources sources{json.at("directory")};
  for (const auto& [path, file] : json.at("files").items()) {
    const auto& lines = file.at("lines").get_ref<const std::string&>();
    Source source{Fingerprint(lines.size() / digitsPerLine), file.value("newerThanProgram", false)};
    const char* digits = lines.data();
    for (uint32_t& hash : source.lines) {
      const char* end = digits + digitsPerLine;
      if (std::from_chars(digits, end, hash, 16).ptr != end) throw Error("the lines of " + path + " are damaged");
      digits = end;
    }
    sources.files[path] = std::move(source);
  }
  return sources;
}

std::string toJson(const Profile& profile) {
  Json json{{"kind", profileKind},
            {"version", formatVersion},
            {"ranks", profile.ranks},
            {"command", profile.command},
            {"seconds", profile.seconds()},
            {"communicationShare", profile.communicationShare()},
            {"imbalance", profile.imbalance()},
            {"notes", profile.notes}};
  json["sites"] = Json::array();
  for (const Site& site : profile.sites) json["sites"].push_back(siteToJson(site));
  json["perRank"] = Json::array();
  for (const auto& [seconds, inMpi, onCpu] : profile.times) {
    json["perRank"].push_back({{"seconds", seconds}, {"mpiSeconds", inMpi}, {"cpuSeconds", onCpu}});
  }
  json["timers"] = Json::array();
  for (const auto& [name, calls, seconds, inMpi, most] : profile.timers) {
    json["timers"].push_back(
        {{"name", name}, {"calls", calls}, {"seconds", seconds}, {"mpiSeconds", inMpi}, {"maxSeconds", most}});
  }
  json["matrix"] = matrixToJson(profile.matrix);
  json["collectiveMatrix"] = matrixToJson(profile.collectiveMatrix);
  json["sources"] = sourcesToJson(profile.sources);
  return layOut(json);
}

Profile fromJson(std::string_view text) {
  try {
    return profileFromJson(Json::parse(text));
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error(std::string(cause.substr(cause.find(' ') + 1)));
  }
}

Profile readProfile(const std::string& path) {
  const std::string text = readFile(path);
  try {
    return fromJson(text);
  } catch (const Error& error) {
    throw Error(path + " is not a profile that this mpils can read: " + error.what());
  }
}

}  // namespace mpils::profile
