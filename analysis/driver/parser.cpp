#include "analysis/driver/parser.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/scope/defer.hpp>

#include "analysis/project/fortran/parsed.h"
#include "analysis/project/paths.h"
#include "analysis/worker/supervisor.h"

namespace mpils::driver {
namespace {

size_t hashOfOptions(const frontend::ParseRequest& request) {
  size_t hash = boost::hash_value(request.flags);
  boost::hash_combine(hash, request.language);
  boost::hash_combine(hash, request.flagsAreComplete);
  for (const Name header : request.headers) boost::hash_combine(hash, std::hash<Name>()(header));
  return hash;
}

/// The unsaved files that `path` may include: headers, and any source that it included before.
std::vector<frontend::Buffer> includableBuffers(Name path, const Files& files, const Parsed* earlier) {
  std::vector<frontend::Buffer> buffers;
  for (const auto& [other, text] : files.buffers()) {
    const bool wasIncluded = earlier && std::ranges::count(earlier->inputs, other, &std::pair<Name, Text>::first) > 0;
    if (other != path && (wasIncluded || !project::isSourceFile(other.str())))
      buffers.push_back({other, text->bytes()});
  }
  return buffers;
}

}  // namespace

/// One worker of each kind. Neither starts until it is needed.
struct Parser::Lane {
  explicit Lane(std::chrono::seconds timeout)
      : clang({.executable = "mpils-clang", .timeout = timeout}),
        flang({.executable = "mpils-flang", .timeout = timeout}) {}

  void parse(const frontend::ParseRequest& request, Parsed& parsed, const std::stop_token& abandon) {
    try {
      if (isFortran(request.language)) {
        parsed.fortran = std::make_shared<fortran::ParsedFile>(flang.call<fortran::ParsedFile>(request, abandon));
      } else {
        parsed.unit = std::make_shared<ir::Unit>(clang.call<ir::Unit>(request, abandon));
      }
    } catch (const worker::WorkerError& error) {
      parsed.problem = std::string("could not be parsed: ") + error.what();
    }
  }

  worker::Supervisor clang;
  worker::Supervisor flang;
};

bool Parsed::isCurrent(const Files& files) const {
  return std::ranges::all_of(inputs, [&](auto& input) { return sameText(input.second, files.read(input.first).text); });
}

Parser::Parser(const Options& options)
    : isInteractive_(options.isInteractive), editorLane_(std::make_unique<Lane>(std::chrono::seconds(30))) {
  while (idleLanes_.size() < std::max(options.jobs, 1U)) {
    idleLanes_.push_back(std::make_unique<Lane>(std::chrono::seconds(120)));
  }
}

Parser::~Parser() = default;

std::shared_ptr<const Parsed> Parser::remembered(Name path) {
  const std::scoped_lock lock(mutex_);
  const auto found = parsed_.find(path);
  return found == parsed_.end() ? nullptr : found->second;
}

std::shared_ptr<const Parsed> Parser::recall(Name path, const Project& project, const Files& files) {
  auto parsed = remembered(path);
  const bool holds = parsed && parsed->isCurrent(files) &&
                     parsed->optionsHash == hashOfOptions(project.workspace().requestFor(path, {}));
  return holds ? parsed : nullptr;
}

std::shared_ptr<const Parsed> Parser::parse(Name path, const Project& project, const Files& files) {
  auto parsed = tryOut(path, project, files);
  const std::scoped_lock lock(mutex_);
  return parsed_[path] = std::move(parsed);
}

std::shared_ptr<const Parsed> Parser::tryOut(Name path, const Project& project, const Files& files) {
  const File file = files.read(path);
  frontend::ParseRequest request = project.workspace().requestFor(path, file.text ? file.text->bytes() : "");
  auto parsed = std::make_shared<Parsed>(
      Parsed{.problem = file.problem, .inputs = {{path, file.text}}, .optionsHash = hashOfOptions(request)});
  if (!file.text) return parsed;

  request.isOpen = isInteractive_ && files.buffers().contains(path);
  request.unsaved = includableBuffers(path, files, remembered(path).get());
  run(request, *parsed);
  if (parsed->problem.empty()) {
    for (const Name include : parsed->unit ? parsed->unit->includes : parsed->fortran->includes) {
      parsed->inputs.emplace_back(include, files.read(include).text);
    }
  }
  return parsed;
}

void Parser::run(const frontend::ParseRequest& request, Parsed& parsed) {
  if (request.isOpen) return editorLane_->parse(request, parsed, shutdown_.get_token());
  std::unique_lock lock(mutex_);
  laneFreed_.wait(lock, [&] { return !idleLanes_.empty(); });
  std::unique_ptr<Lane> lane = std::move(idleLanes_.back());
  idleLanes_.pop_back();
  lock.unlock();
  const boost::scope::defer_guard release([&] {
    lock.lock();
    idleLanes_.push_back(std::move(lane));
    laneFreed_.notify_one();
  });
  lane->parse(request, parsed, shutdown_.get_token());
}

}  // namespace mpils::driver
