#include "measure/profile/records.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "measure/profile/system.h"

namespace mpils::profile {
namespace {

using Matrix = std::map<std::pair<uint32_t, uint32_t>, Traffic>;

double readSeconds(std::istream& line) {
  uint64_t nanoseconds = 0;
  line >> nanoseconds;
  return nanoseconds / 1e9;
}

std::string readRest(std::istream& line) {
  std::string rest;
  std::getline(line.ignore(1), rest);
  return rest;
}

class Reader {
 public:
  void read(const std::string& text) {
    if (text.empty()) return;
    std::istringstream lines(text);
    std::string line;
    std::string kind;
    std::getline(lines, line);
    if (line != "mpils-record 1") throw Error("the profiler library belongs to another version of mpils");
    uint32_t size = 0;
    lines >> kind >> rank_ >> size;
    records_.hasUnknownLibrary |= kind == "unknown-library";
    if (!lines || rank_ >= size) return;
    join(size);
    if (text.ends_with("\nout-of-memory\n")) throw Error("rank " + std::to_string(rank_) + " ran out of memory");
    if (!text.ends_with("\nend\n")) return records_.unfinished.push_back(rank_);
    while (std::getline(lines >> std::ws, line)) readLine(line);
  }

  Records finish() && {
    Profile& profile = records_.profile;
    for (const auto& [pair, cell] : direct_) profile.matrix.push_back(cell);
    for (const auto& [pair, cell] : collective_) profile.collectiveMatrix.push_back(cell);
    for (const auto& [name, timer] : timers_) profile.timers.push_back(timer);
    std::ranges::stable_sort(profile.timers, std::greater(), &Timer::seconds);
    std::ranges::sort(records_.unfinished);
    records_.started = ranks_.size();
    if (files_ > ranks_.size()) profile.notes.emplace_back("The command ran several MPI jobs, which are added up.");
    return std::move(records_);
  }

 private:
  void join(uint32_t size) {
    Profile& profile = records_.profile;
    if (profile.ranks != 0 && profile.ranks != size) {
      throw Error("the command ran MPI jobs of " + std::to_string(std::min(size, profile.ranks)) + " and of " +
                  std::to_string(std::max(size, profile.ranks)) + " ranks; profile one job at a time");
    }
    profile.ranks = size;
    profile.times.resize(size);
    ranks_.insert(rank_);
    ++files_;
  }

  void readLine(const std::string& text) {
    std::istringstream line(text);
    std::string kind;
    line >> kind;
    if (kind == "site") readSite(line);
    if (kind == "direct") readCell(line, direct_);
    if (kind == "collective") readCell(line, collective_);
    if (kind == "timer") readTimer(line);
    if (kind == "time") {
      records_.profile.times[rank_].seconds += readSeconds(line);
      records_.profile.times[rank_].mpiSeconds += readSeconds(line);
      records_.profile.times[rank_].cpuSeconds += readSeconds(line);
    }
    if (!line) throw Error("the record of rank " + std::to_string(rank_) + " is damaged");
  }

  void readSite(std::istream& line) {
    lines::Call call;
    std::string starts;
    Tally tally;
    line >> call.function >> starts >> tally.calls >> tally.bytes >> tally.fetched >> tally.messages >> tally.members;
    tally.seconds = readSeconds(line);
    line >> call.offset;
    call.binary = readRest(line);
    Site& site = records_.sites[call];
    site.function = call.function;
    if (starts != "-") site.starts = std::max(site.starts, starts);
    site.ranks.resize(records_.profile.ranks);
    site.ranks[rank_] += tally;
  }

  static void readCell(std::istream& line, Matrix& matrix) {
    Traffic added;
    line >> added.from >> added.to >> added.messages >> added.bytes;
    Traffic& cell = matrix[{added.from, added.to}];
    cell = {added.from, added.to, cell.messages + added.messages, cell.bytes + added.bytes};
  }

  void readTimer(std::istream& line) {
    uint64_t calls = 0;
    line >> calls;
    const double seconds = readSeconds(line);
    const double inMpi = readSeconds(line);
    const std::string name = readRest(line);
    Timer& timer = timers_[name];
    timer = {name, timer.calls + calls, timer.seconds + seconds, timer.mpiSeconds + inMpi,
             std::max(timer.maxSeconds, seconds)};
  }

  Records records_;
  uint32_t rank_ = 0;
  std::set<uint32_t> ranks_;
  size_t files_ = 0;
  Matrix direct_;
  Matrix collective_;
  std::map<std::string, Timer> timers_;
};

}  // namespace

Records readRecords(const std::string& folder) {
  Reader reader;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) reader.read(readFile(entry.path()));
  return std::move(reader).finish();
}

}  // namespace mpils::profile
