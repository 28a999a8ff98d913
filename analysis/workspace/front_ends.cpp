#include "analysis/workspace/front_ends.h"

#include <algorithm>
#include <atomic>

#include "analysis/frontend/c/request.h"
#include "analysis/frontend/fortran/excerpt.h"
#include "analysis/ir/delta.h"

namespace mpils::workspace {
namespace {

/// A few lines of macros can expand without end. Dense Fortran takes 250 times its size, and C++ with LibTorch's
/// headers half a gigabyte.
worker::Supervisor::Options parserOptions(const char* executable, std::chrono::seconds timeout) {
  return {.executable = executable,
          .timeout = timeout,
          .memoryLimit = size_t{1} << 30,
          .memoryPerMegabyte = size_t{256} << 20};
}

/// Flang's time grows with the cube of the depth.
constexpr size_t deepestFortranBrackets = 256;

/// Counts only brackets that are closed, so that stray ones in comments don't add up.
size_t deepestBrackets(std::string_view text) {
  std::vector<size_t> depthsInside{0};
  size_t deepest = 0;
  for (const char letter : text) {
    if (letter == '(' || letter == '[') depthsInside.push_back(0);
    if ((letter != ')' && letter != ']') || depthsInside.size() == 1) continue;
    const size_t depth = depthsInside.back() + 1;
    depthsInside.pop_back();
    depthsInside.back() = std::max(depthsInside.back(), depth);
    deepest = std::max(deepest, depth);
  }
  return deepest;
}

}  // namespace

FrontEnds::FrontEnds(std::chrono::seconds timeout, std::stop_token abandon)
    : abandon_(std::move(abandon)),
      clang_(parserOptions("mpils-clang", timeout)),
      flang_(parserOptions("mpils-flang", timeout)) {}

void FrontEnds::parse(const frontend::ParseRequest& request, Parsed& parsed) {
  try {
    if (isFortran(request.language)) {
      auto file = std::make_shared<fortran::ParsedFile>(askFlang(request));
      fortran::numberProcedures(file->scopes);
      parsed.fortran = std::move(file);
    } else {
      parsed.unit = askClang(request);
    }
  } catch (const std::runtime_error& error) {
    parsed.problem = std::string("could not be parsed: ") + error.what();
  }
  parsed.restart = (isFortran(request.language) ? flang_ : clang_).takeRestart();
}

std::shared_ptr<const ir::Unit> FrontEnds::askClang(const frontend::ParseRequest& request) {
  const std::scoped_lock lock(clangMutex_);
  static std::atomic<uint64_t> serials = 0;
  const uint64_t serial = ++serials;
  auto delta = clang_.call<ir::UnitDelta>(frontend::ClangRequest{request, serial, lastSerial_}, abandon_);
  auto unit = std::make_shared<const ir::Unit>(ir::applyDelta(*lastUnit_, std::move(delta)));
  if (request.isOpen) {
    lastSerial_ = serial;
    lastUnit_ = unit;
  }
  return unit;
}

fortran::ParsedFile FrontEnds::askFlang(const frontend::ParseRequest& request) {
  if (deepestBrackets(request.text) > deepestFortranBrackets)
    throw InputError("its brackets nest more than " + std::to_string(deepestFortranBrackets) + " deep");
  return flang_.call<fortran::ParsedFile>(request, abandon_);
}

bool FrontEnds::parseEditedProcedure(const frontend::ParseRequest& request, const Parsed& earlier, Parsed& parsed) {
  const bool includesDirectives = std::any_of(earlier.inputs.begin() + 1, earlier.inputs.end(), [](const auto& input) {
    return !input.second || input.second->bytes().find('#') != std::string::npos;
  });
  const auto excerpt = fortran::Excerpt::of({*earlier.fortran, *earlier.inputs.front().second, includesDirectives},
                                            request, *parsed.inputs.front().second);
  if (!excerpt) return false;
  try {
    auto file = excerpt->graft(askFlang(excerpt->request()));
    if (!file) return false;
    parsed.fortran = std::make_shared<fortran::ParsedFile>(std::move(*file));
  } catch (const std::runtime_error& error) {
    parsed.problem = std::string("could not be parsed: ") + error.what();
  }
  parsed.restart = flang_.takeRestart();
  return true;
}

}  // namespace mpils::workspace
