#include "analysis/workspace/parser.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/scope/defer.hpp>

#include "analysis/base/paths.h"
#include "analysis/frontend/fortran/parsed.h"
#include "analysis/workspace/front_ends.h"
#include "analysis/workspace/stored_parses.h"

namespace mpils::workspace {
namespace {

size_t hashOfOptions(const frontend::ParseRequest& request) {
  size_t hash = boost::hash_value(request.flags);
  boost::hash_combine(hash, request.language);
  boost::hash_combine(hash, request.flagsAreComplete);
  boost::hash_combine(hash, request.buildMayPromoteReals);
  for (const Name header : request.headers) boost::hash_combine(hash, std::hash<Name>()(header));
  return hash;
}

frontend::ParseRequest requestFor(Name path, std::string text, const Project& project, ExtraFlags flags) {
  frontend::ParseRequest request = project.workspace().requestFor(path, std::move(text));
  request.flags.insert(request.flags.end(), flags.begin(), flags.end());
  return request;
}

/// The unsaved files that `path` may include: headers, and any source that it included before.
std::vector<frontend::Buffer> includableBuffers(Name path, const Files& files, const Parsed* earlier) {
  std::vector<frontend::Buffer> buffers;
  for (const auto& [other, text] : files.buffers()) {
    const bool wasIncluded = earlier && std::ranges::count(earlier->inputs, other, &std::pair<Name, Text>::first) > 0;
    if (other != path && (wasIncluded || !isSourceFile(other.str()))) buffers.push_back({other, text->bytes()});
  }
  return buffers;
}

bool hasSameIncludes(const Parsed& parsed, const Files& files) {
  return files.holds(parsed.lookups()) &&
         std::all_of(parsed.inputs.begin() + 1, parsed.inputs.end(),
                     [&](const auto& input) { return sameText(input.second, files.read(input.first).text); });
}

/// Why the file can't be parsed by itself. Empty if it can.
std::string_view reasonToSkip(const frontend::ParseRequest& request) {
  const std::string& path = request.path.str();
  if (languageOf(path)) return {};
  if (isHeaderFile(path))
    return "is not checked, as no source that mpils reads includes it: name such a source, or switch its include on "
           "with -D";
  const auto kind = unreadKindOf(path);
  const bool isTakenForC = std::ranges::any_of(request.flags, [](auto& flag) { return flag.starts_with("-x"); });
  return kind && (kind->isFortran || !isTakenForC) ? kind->reason : std::string_view();
}

}  // namespace

std::span<const Lookup> Parsed::lookups() const {
  return unit ? std::span(unit->lookups) : fortran ? std::span(fortran->lookups) : std::span<const Lookup>();
}

bool Parsed::isCurrent(const Files& files) const {
  return sameText(inputs.front().second, files.read(inputs.front().first).text) && hasSameIncludes(*this, files);
}

Parser::Parser(const Options& options)
    : cache_(std::make_unique<Cache>(options.cacheFolder)),
      isInteractive_(options.isInteractive),
      forEditor_(std::make_unique<FrontEnds>(std::chrono::seconds(30), shutdown_.get_token())) {
  while (idle_.size() < std::max(options.jobs, 1U)) {
    idle_.push_back(std::make_unique<FrontEnds>(std::chrono::seconds(120), shutdown_.get_token()));
  }
}

Parser::~Parser() = default;

std::shared_ptr<const Parsed> Parser::lookUp(const Remembered& table, Name path) {
  const std::scoped_lock lock(mutex_);
  const auto found = table.find(path);
  return found == table.end() ? nullptr : found->second;
}

std::shared_ptr<const Parsed> Parser::recall(Name path, const Project& project, const Files& files, ExtraFlags flags) {
  auto parsed = lookUp(parsed_, path);
  const bool holds =
      parsed && parsed->isCurrent(files) && parsed->optionsHash == hashOfOptions(requestFor(path, {}, project, flags));
  return holds ? parsed : nullptr;
}

std::shared_ptr<const Parsed> Parser::parse(Name path, const Project& project, const Files& files, ExtraFlags flags) {
  auto parsed = produce(path, project, files, flags, cache_->isOn() && !files.buffers().contains(path));
  const std::scoped_lock lock(mutex_);
  if (parsed->fortran && parsed->fortran->errorCount == 0) soundFortran_[path] = parsed;
  return parsed_[path] = std::move(parsed);
}

std::shared_ptr<const Parsed> Parser::tryOut(Name path, const Project& project, const Files& files) {
  return produce(path, project, files, {}, false);
}

std::shared_ptr<const Parsed> Parser::produce(Name path, const Project& project, const Files& files, ExtraFlags flags,
                                              bool usesDisk) {
  const File file = files.read(path);
  frontend::ParseRequest request = requestFor(path, file.text ? file.text->bytes() : "", project, flags);
  auto parsed = std::make_shared<Parsed>(
      Parsed{.problem = file.problem, .inputs = {{path, file.text}}, .optionsHash = hashOfOptions(request)});
  if (!file.text) return parsed;
  parsed->key = mpils::digestOf(file.text->bytes()).low;
  if (const std::string_view reason = reasonToSkip(request); !reason.empty()) {
    parsed->unit = std::make_shared<ir::Unit>(ir::Unit{.path = path, .notes = {std::string(reason)}});
    return parsed;
  }
  const std::string key = usesDisk ? encode(request) : "";
  if (usesDisk && loadParse(*cache_, key, files, *parsed)) return parsed;

  request.isOpen = isInteractive_ && files.buffers().contains(path);
  request.unsaved = includableBuffers(path, files, lookUp(parsed_, path).get());
  const auto parseIn = [&](FrontEnds& frontEnds) {
    const auto earlier = lookUp(soundFortran_, path);
    const bool mayExcerpt = earlier && earlier->optionsHash == parsed->optionsHash && hasSameIncludes(*earlier, files);
    if (!mayExcerpt || !frontEnds.parseEditedProcedure(request, *earlier, *parsed)) frontEnds.parse(request, *parsed);
  };
  request.isOpen ? parseIn(*forEditor_) : withIdleFrontEnds(parseIn);
  if (!parsed->problem.empty()) return parsed;
  for (const Name include : parsed->unit ? parsed->unit->includes : parsed->fortran->includes) {
    parsed->inputs.emplace_back(include, files.read(include).text);
  }
  if (usesDisk) storeParse(*cache_, key, *parsed);
  return parsed;
}

void Parser::withIdleFrontEnds(const std::function<void(FrontEnds&)>& work) {
  std::unique_lock lock(mutex_);
  becameIdle_.wait(lock, [&] { return !idle_.empty(); });
  std::unique_ptr<FrontEnds> frontEnds = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();
  const boost::scope::defer_guard release([&] {
    lock.lock();
    idle_.push_back(std::move(frontEnds));
    becameIdle_.notify_one();
  });
  work(*frontEnds);
}

}  // namespace mpils::workspace
