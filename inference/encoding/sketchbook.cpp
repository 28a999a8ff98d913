#include "inference/encoding/sketchbook.h"

#include <xxhash.h>

#include "analysis/ir/walk.h"
#include "inference/encoding/echoes.h"
#include "inference/encoding/lineage.h"

namespace mpils::inference {
namespace {

constexpr size_t maxPages = 100000;

uint8_t trafficOf(Use use) {
  if (use == Use::Declare || use == Use::Allocate || use == Use::Free || use == Use::ErrorCode) return 0;
  if (use == Use::MpiRead || use == Use::MpiWrite || use == Use::MpiUpdate)
    return (reads(use) ? IsSent : 0) | (writes(use) ? IsReceived : 0);
  return (reads(use) ? IsRead : 0) | (writes(use) ? IsWritten : 0);
}

void addDetails(Digest& digest, const AnchoredSketch& drawn) {
  const Lineage lineage(drawn.sketch);
  for (OperandId id = 0; id < std::ssize(drawn.operands); ++id) {
    const OperandFacts& facts = lineage.operand(id);
    Digest::Named named{drawn.operands[id].name, facts.roles};
    if (drawn.sketch.operands[id].isShared()) {
      for (const Occurrence& occurrence : facts.occurrences) named.traffic |= trafficOf(occurrence.use);
      named.sentMinusReceived = facts.sentMinusReceived;
    }
    if (!named.name.empty() && (named.roles || named.traffic)) digest.names.push_back(named);
  }
  if (!digest.routines.empty()) digest.echoes = echoesOf(drawn.sketch);
}

}  // namespace

/// An edit above a function moves it, which changes nothing that is drawn from it.
Sketchbook::Page& Sketchbook::pageOf(const Function& function) {
  if (pages_.size() > maxPages) pages_.clear();
  Page& page = pages_[{&function.location.path.str(), &function->name.str()}];
  if (page.function.get() == function.get()) return page;
  if (!page.function.get() || page.function->body != function->body || page.function->locals != function->locals)
    page = {};
  page.function = function;
  return page;
}

std::shared_ptr<const Digest> Sketchbook::digestOf(const Function& function, bool inDetail) {
  const std::scoped_lock lock(mutex_);
  Page& page = pageOf(function);
  if (page.digest && (page.isInDetail || !inDetail)) return page.digest;
  Digest digest;
  ir::forEachExpr(function->body, [&](const ir::Expr& expr) {
    if (expr.kind == ir::ExprKind::Call || expr.kind == ir::ExprKind::Construct) digest.callees.push_back(expr.name);
    const mpi::Routine* routine = ir::routineOf(expr);
    if (routine && !std::ranges::count(digest.routines, routine->id)) digest.routines.push_back(routine->id);
  });
  if (inDetail) addDetails(digest, sketchAlone(function, nullptr));
  page.isInDetail = inDetail;
  return page.digest = std::make_shared<Digest>(std::move(digest));
}

std::shared_ptr<const Draft> Sketchbook::draftOf(const Function& function, FileText& text) {
  const std::string_view written = text.of(function.location);
  const uint64_t hash = XXH3_64bits(written.data(), written.size());
  const std::scoped_lock lock(mutex_);
  Page& page = pageOf(function);
  if (page.draft && page.textHash == hash) return page.draft;
  AnchoredSketch drawn = sketchAlone(function, &text);
  Draft draft{std::move(drawn.sketch)};
  for (const OperandAnchor& anchor : drawn.operands) draft.names.push_back(anchor.name);
  ++drafted_;
  page.textHash = hash;
  return page.draft = std::make_shared<Draft>(std::move(draft));
}

}  // namespace mpils::inference
