#include "analysis/rules/proof/threads.h"

#include <algorithm>
#include <span>

#include "analysis/ir/walk.h"
#include "analysis/rules/proof/builds.h"

namespace mpils::rules {
namespace {

using edit::ThreadLine;
using Kind = ThreadRegion::Kind;

bool hasAny(const ThreadLine& line, std::initializer_list<std::string_view> words) {
  return std::ranges::find_first_of(line.words, words) != line.words.end();
}

std::string_view constructOf(const ThreadLine& line) {
  return line.words.size() > 1 ? line.words[1] : std::string_view();
}

bool isEnd(const ThreadLine& line) { return constructOf(line).starts_with("end"); }

bool standsAlone(const ThreadLine& line) {
  return line.words.size() < 2 || isEnd(line) ||
         (hasAny(line, {"barrier", "taskwait", "taskyield", "flush", "update", "wait", "enter", "exit", "cancel",
                        "threadprivate", "declare", "routine"}) &&
          !hasAny(line, {"atomic", "parallel", "kernels"}));
}

/// In Fortran, these need no directive that ends them.
bool governsOneStatement(const ThreadLine& line) {
  return hasAny(line, {"do", "paralleldo", "loop", "simd", "taskloop", "distribute", "atomic", "kernel"});
}

Kind kindOf(const ThreadLine& line) {
  if (standsAlone(line) || line.words[0] != "omp") return Kind::Other;
  if (hasAny(line, {"master", "masked", "single"}) && !hasAny(line, {"nowait", "taskloop"})) return Kind::OneThread;
  const bool isShared = hasAny(line, {"parallel", "paralleldo", "teams", "sections", "section", "task", "taskloop",
                                      "for", "do", "single", "critical"});
  return isShared ? Kind::Concurrent : Kind::Other;
}

uint32_t endOfStatementAfter(const ir::PlacedFunction& function, uint32_t offset) {
  std::optional<Location> next;
  ir::forEachStmt(function->body, [&](const ir::Stmt& stmt) {
    const Location place = function.locate(stmt.span);
    const bool isEarlier = !next || place.begin < next->begin || (place.begin == next->begin && place.end > next->end);
    if (place.begin >= offset && stmt.kind != ir::StmtKind::Label && isEarlier) next = place;
  });
  return next ? next->end : offset;
}

/// The line that ends the first of `lines`, or null.
const ThreadLine* endOfBlock(std::span<const ThreadLine> lines) {
  const std::string_view construct = constructOf(lines.front());
  int depth = 0;
  for (const ThreadLine& line : lines) {
    if (governsOneStatement(line)) continue;
    const std::string_view named = constructOf(line) == "end" && line.words.size() > 2 ? line.words[2]
                                   : isEnd(line)                                       ? constructOf(line).substr(3)
                                                                                       : constructOf(line);
    if (named == construct && !(standsAlone(line) && !isEnd(line))) depth += isEnd(line) ? -1 : 1;
    if (depth == 0) return &line;
  }
  return nullptr;
}

/// Far cheaper than reading the directives of its whole file.
bool mayHaveOpenMp(const ir::Program& program, const ir::Function& function) {
  const Location& place = program.locate(function);
  const SourceText* source = program.source(place.path);
  if (!source || place.begin > source->bytes().size()) return false;
  const std::string_view text = std::string_view(source->bytes()).substr(place.begin, place.end - place.begin);
  return text.find(isFortran(function.language) ? "$" : "omp") != std::string_view::npos;
}

}  // namespace

std::vector<ThreadRegion> threadRegionsIn(const ir::Program& program, const ir::Function& function) {
  const auto file = directivesOf(program, function);
  if (!file) return {};
  const std::vector<ThreadLine>& all = file->threadLines();
  const std::span lines(std::ranges::lower_bound(all, program.locate(function).begin, {}, &ThreadLine::begin),
                        std::ranges::lower_bound(all, program.locate(function).end, {}, &ThreadLine::begin));
  std::vector<ThreadRegion> regions;
  for (size_t index = 0; index < lines.size(); ++index) {
    const ThreadLine& line = lines[index];
    if (isEnd(line)) continue;
    const bool isOnDevice = !line.words.empty() && (line.words[0] != "omp" || hasAny(line, {"target"}));
    ThreadRegion region{{program.locate(function).path, line.begin, line.end},
                        kindOf(line),
                        isOnDevice || hasAny(line, {"task", "taskloop", "nowait", "threadprivate"}),
                        line.words.empty()};
    if (!standsAlone(line)) {
      const ThreadLine* end =
          file->isFortran() && !governsOneStatement(line) ? endOfBlock(lines.subspan(index)) : nullptr;
      region.extent.end = end ? end->end : endOfStatementAfter(program.placed(function), line.end);
      if (end && hasAny(*end, {"nowait"})) region.kind = Kind::Concurrent;
    }
    regions.push_back(region);
  }
  return regions;
}

bool Concurrency::isConcurrent(const ir::Site& call) {
  const auto [known, isNew] = functions_.try_emplace(call.function);
  Entry& entry = known->second;
  if (isNew && mayHaveOpenMp(facts_.program(), *call.function))
    entry.regions = threadRegionsIn(facts_.program(), *call.function);
  for (auto region = entry.regions.rbegin(); region != entry.regions.rend(); ++region) {
    if (region->kind != Kind::Other && region->extent.contains(facts_.program().locate(call).begin))
      return region->kind == Kind::Concurrent;
  }
  if (!entry.isCalledConcurrently) {
    entry.isCalledConcurrently = false;  // Ends recursion.
    entry.isCalledConcurrently = std::ranges::any_of(facts_.callersOf(*call.function),
                                                     [&](const ir::Site& caller) { return isConcurrent(caller); });
  }
  return *entry.isCalledConcurrently;
}

}  // namespace mpils::rules
