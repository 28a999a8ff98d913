#include "analysis/frontend/c/parser.h"

#include "analysis/frontend/c/arguments.h"
#include "analysis/frontend/c/compilation.h"
#include "analysis/frontend/c/finish.h"
#include "analysis/frontend/c/handle_style.h"
#include "analysis/frontend/c/recovery.h"
#include "analysis/frontend/c/reuse.h"
#include "analysis/frontend/c/shared_preambles.h"

namespace mpils::frontend {

using namespace clang;

namespace {

/// Each holds a precompiled preamble in memory: some megabytes for C++.
constexpr size_t maxOpenFiles = 8;

}  // namespace

struct Parser::OpenFile {
  Name path;
  HandleStyle style = HandleStyle::Integers;
  std::vector<std::string> arguments;
  std::vector<Name> headers;
  std::optional<PrecompiledPreamble> preamble;
  Lowered lowered;  ///< What the preamble holds.
  std::optional<PreviousParse> previous;
  LookupLog lookups;  ///< Of both. Clang's own test misses most files that appear, and changes within a second.

  /// Leaves `preamble` empty if there can't be one.
  void refresh(const ParseRequest& request, const std::vector<std::string>& wanted,
               const CompilerInvocation& invocation, const llvm::MemoryBuffer& text, const FileSystem& files) {
    const PreambleBounds bounds = ComputePreambleBounds(invocation.getLangOpts(), text, 0);
    if (preamble && arguments == wanted && headers == request.headers && lookups.holds(request) &&
        preamble->CanReuse(invocation, text, bounds, *files))
      return;
    *this = {
        .path = path, .style = style, .arguments = wanted, .headers = request.headers, .lowered = startUnit(request)};
    preamble = precompile(request, invocation, files, lowered);
  }

  Lowered compileOnPreamble(const ParseRequest& request, const CompilerInvocation& plain, FileSystem files,
                            BodyReuse* reuse) const {
    auto invocation = std::make_shared<CompilerInvocation>(plain);
    const std::string& text = reuse ? reuse->hollowText() : request.text;
    preamble->AddImplicitPreamble(*invocation, files, llvm::MemoryBuffer::getMemBuffer(text, path.str()).release());
    Lowered result = lowered;
    compile(request, std::move(invocation), std::move(files), result, reuse);
    return result;
  }

  Lowered reparse(const ParseRequest& request, const CompilerInvocation& invocation, const FileSystem& files) {
    // A file that is included below the preamble may have changed unnoticed.
    const bool mayReuse = previous && previous->lowered.unit.includes.size() == lowered.unit.includes.size();
    std::optional<BodyReuse> reuse;
    if (mayReuse) reuse.emplace(*previous, request.text);
    Lowered result = compileOnPreamble(request, invocation, files, reuse ? &*reuse : nullptr);
    if (reuse && !reuse->complete(result)) result = compileOnPreamble(request, invocation, files, nullptr);
    dropUnusedRecords(result);
    previous = {request.text, result};
    return result;
  }
};

Parser::Parser() : shared_(std::make_unique<SharedPreambles>()) {}
Parser::~Parser() = default;

ir::Unit Parser::parse(const ParseRequest& request) {
  LookupLog lookups;
  const auto outlines = outlinesOf(request, *fileSystemFor(request, lookups), outlines_);
  const std::vector<std::string> arguments = compilerArguments(request, outlines);
  const auto lowerText = [&](const ParseRequest& text) {
    return lowerInFittingStyle([&](HandleStyle style) { return lower(text, arguments, style, lookups); });
  };
  Lowered result = lowerText(request);
  const std::vector<uint32_t> gaps = missingStatements(request, result.errors);
  if (!gaps.empty()) {
    ParseRequest repaired = request;
    for (const uint32_t gap : gaps) repaired.text[gap] = ';';
    result = lowerText(repaired);
    for (const uint32_t gap : gaps)
      result.errors.push_back({.location = {request.path, gap, gap}, .message = "expected statement"});
  }
  ir::Unit unit = finishUnit(std::move(result), outlines);
  unit.lookups = lookups.besides(unit.includes);
  return unit;
}

Lowered Parser::lower(const ParseRequest& request, std::vector<std::string> arguments, HandleStyle style,
                      LookupLog& lookups) {
  llvm::append_range(arguments, argumentsFor(style));
  FileSystem files = fileSystemFor(request, lookups);
  std::shared_ptr<CompilerInvocation> invocation = invocationFor(arguments);
  if (request.isOpen) {
    const auto known = std::ranges::find_if(
        openFiles_, [&](const OpenFile& file) { return file.path == request.path && file.style == style; });
    if (known == openFiles_.end()) openFiles_.push_front({.path = request.path, .style = style});
    if (known != openFiles_.end()) openFiles_.splice(openFiles_.begin(), openFiles_, known);
    if (openFiles_.size() > maxOpenFiles) openFiles_.pop_back();
    OpenFile& open = openFiles_.front();
    open.refresh(request, arguments, *invocation, *llvm::MemoryBuffer::getMemBuffer(request.text, request.path.str()),
                 files);
    if (open.preamble) {
      lookups.add(open.lookups);
      Lowered result = open.reparse(request, *invocation, files);
      open.lookups = lookups;
      return result;
    }
  }
  std::optional<Lowered> result = request.isOpen ? std::nullopt : shared_->lower(request, arguments, lookups);
  if (!result) compile(request, std::move(invocation), std::move(files), result.emplace(startUnit(request)));
  dropUnusedRecords(*result);
  return std::move(*result);
}

}  // namespace mpils::frontend
