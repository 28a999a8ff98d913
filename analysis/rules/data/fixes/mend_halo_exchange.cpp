// The fixes of halos that reuse the program's own exchange.
#include <algorithm>

#include "analysis/ir/compare.h"
#include "analysis/rules/data/fixes.h"
#include "analysis/rules/data/halo_findings.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using fields::Event;
using fields::HaloFault;
using ir::Expr;
using ir::Site;
using Kind = HaloFault::Kind;

const Expr* bufferOf(const Event& message) {
  const Expr* own = ir::argumentOf(*message.site.expr,
                                   message.kind == Event::Kind::Send ? mpi::Role::SendBuffer : mpi::Role::RecvBuffer);
  return own ? own : ir::argumentOf(*message.site.expr, mpi::Role::Buffer);
}

/// The argument of a call that hands over an array.
const Expr* arrayArgument(const fields::Trace& trace, uint32_t call, fields::ArrayId array) {
  const auto& passed = trace.calls[call].arrays;
  const auto found = std::ranges::find(passed, array, &std::pair<const Expr*, fields::ArrayId>::second);
  return found == passed.end() ? nullptr : found->first;
}

std::optional<uint32_t> callAt(const fields::Trace& trace, const Event& event, Site site) {
  for (uint32_t call = event.call; call != 0; call = trace.calls[call].caller) {
    if (trace.calls[call].site == site) return call;
  }
  return std::nullopt;
}

/// How `function`, which leads to the stencil, writes the array that the stencil reads. Empty if it has no name for it.
std::string arrayText(edit::Editor& editor, const fields::Trace& trace, const fields::Ghost& ghost, const Expr& like) {
  const Site read = ghost.read->site;
  const Expr* base = baseOf(*read.expr);
  for (uint32_t call = ghost.sweep->call; call != 0 && read.function != &editor.function();
       call = trace.calls[call].caller) {
    const Expr* argument = arrayArgument(trace, call, ghost.cell.array);
    if (argument && trace.calls[call].site.function == &editor.function()) return editor.text(*argument);
  }
  const Expr* model = baseOf(like);
  if (!base || !model) return {};
  if (read.function == &editor.function() && model->type == base->type) {
    std::string text = editor.text(like);
    const size_t at = text.find(editor.text(*model));
    return at == std::string::npos ? "" : text.replace(at, editor.text(*model).size(), editor.text(*base));
  }
  // Another field of the same record.
  const bool areSiblings = model->kind == ir::ExprKind::Member && base->kind == ir::ExprKind::Member &&
                           model->operands[0].type == base->operands[0].type && model->type == base->type;
  std::string text = editor.text(like);
  const size_t at = areSiblings ? text.rfind(model->name.str()) : std::string::npos;
  return at == std::string::npos ? "" : text.replace(at, model->name.str().size(), base->name.str());
}

void passOtherArray(const Context& context, const HaloFinding& finding, std::vector<Fix>& fixes) {
  const fields::Trace& trace = fields::traceOf(context.facts);
  const HaloFault& fault = finding.first();
  edit::Editor editor(context.program, *finding.site.function);
  std::vector<const Expr*> arguments;
  if (const auto call = callAt(trace, *fault.culprit, finding.site)) {
    arguments.push_back(
        arrayArgument(trace, *call, fault.kind == Kind::OtherSent ? fault.culprit->section.array : fault.filled));
  } else {
    for (const HaloFault* each : finding.faults) {
      const Site call = each->culprit->site;
      if (call.function != finding.site.function) return;
      arguments.push_back(bufferOf(*each->culprit));
      // A call that receives into the wrong array sends from it too.
      const Expr* sent = ir::argumentOf(*call.expr, mpi::Role::SendBuffer);
      if (sent && baseOf(*sent) && baseOf(*arguments.back()) &&
          ir::isSameExpr(*baseOf(*sent), *baseOf(*arguments.back())))
        arguments.push_back(sent);
    }
  }
  std::ranges::sort(arguments);
  arguments.erase(std::ranges::unique(arguments).begin(), arguments.end());
  for (const Expr* argument : arguments) {
    const std::string text = argument ? arrayText(editor, trace, *fault.ghost, *argument) : "";
    if (text.empty()) return;
    editor.replaceExpr(*argument, text);
  }
  offer(fixes, editor, "Exchange the array that the stencil reads", false);
}

void swapGhosts(const Context& context, const HaloFinding& finding, std::vector<Fix>& fixes) {
  edit::Editor editor(context.program, *finding.site.function);
  std::vector<const Expr*> done;
  for (const HaloFault* one : finding.faults) {
    const auto other = std::ranges::find_if(
        finding.faults, [&](const HaloFault* each) { return each->ghost->outward == -one->ghost->outward; });
    const Expr* buffer = bufferOf(*one->culprit);
    if (other == finding.faults.end() || one->culprit->site.function != finding.site.function ||
        (*other)->culprit->site.function != finding.site.function || one->ghost->origin.arrival != one->culprit)
      return;
    if (std::ranges::count(done, buffer) == 0) editor.replaceExpr(*buffer, editor.text(*bufferOf(*(*other)->culprit)));
    done.push_back(buffer);
  }
  offer(fixes, editor, "Swap the two receive buffers", false);
}

/// Moves a buffer by whole layers: through the subscript that steps by `stride`, or by the length of its message.
void moveBuffer(edit::Editor& editor, const Event& message, int64_t stride, int64_t width) {
  const Expr& buffer = ir::withoutCasts(*bufferOf(message));
  const Expr* element = buffer.kind == ir::ExprKind::AddressOf ? buffer.operands.data() : &buffer;
  const int64_t layers = stride < 0 ? -1 : 1;
  if (element->kind == ir::ExprKind::Index && std::abs(stride) == width && element->operands.size() == 2)
    return editor.replaceExpr(element->operands[1], editor.shifted(element->operands[1], layers));
  const bool isSlowest = message.section.steps.degree() == 0 && message.section.width > width;
  if (element->kind == ir::ExprKind::Index && editor.isFortran()) {
    const Expr& subscript = std::abs(stride) == width ? element->operands[1] : element->operands.back();
    if (subscript.kind == ir::ExprKind::Section || (std::abs(stride) != width && !isSlowest)) editor.fail();
    return editor.replaceExpr(subscript, editor.shifted(subscript, layers));
  }
  const Expr* count = ir::argumentOf(*message.site.expr,
                                     message.kind == Event::Kind::Send ? mpi::Role::SendCount : mpi::Role::RecvCount);
  if (editor.isFortran() || !count || message.section.width != std::abs(stride)) return editor.fail();
  editor.replaceExpr(buffer, editor.text(buffer) + (layers < 0 ? " - " : " + ") + editor.operand(*count));
}

void moveBuffers(const Context& context, const HaloFinding& finding, std::vector<Fix>& fixes) {
  edit::Editor editor(context.program, *finding.site.function);
  std::vector<Site> done;
  for (const HaloFault* fault : finding.faults) {
    const Event& message = *fault->culprit;
    if (message.site.function != finding.site.function || message.section.array != fault->ghost->cell.array) return;
    if (std::ranges::count(done, message.site) == 0)
      moveBuffer(editor, message, fault->ghost->outward, fault->ghost->read->section.width);
    done.push_back(message.site);
  }
  offer(fixes, editor,
        finding.first().kind == Kind::GhostsSent ? "Send the owned edge" : "Receive into the ghost cells", false);
}

}  // namespace

std::vector<Fix> mendHaloExchange(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const std::optional<HaloFinding> finding = haloFindingAt(context, detection.site);
  const Kind kind = finding ? finding->first().kind : Kind::Missing;
  if (kind == Kind::TooEarly || kind == Kind::OtherFilled || kind == Kind::OtherSent)
    passOtherArray(context, *finding, fixes);
  if (kind == Kind::Swapped) swapGhosts(context, *finding, fixes);
  if (kind == Kind::GhostsSent || kind == Kind::IntoInterior) moveBuffers(context, *finding, fixes);
  return fixes;
}

std::vector<Fix> callOwnExchange(const Context& context, const Detection& detection) {
  std::vector<Fix> fixes;
  const std::optional<HaloFinding> finding = haloFindingAt(context, detection.site);
  if (!finding) return fixes;
  const fields::Trace& trace = fields::traceOf(context.facts);
  const fields::Ghost& stale = *finding->first().ghost;
  const auto& ghosts = fields::ghostsOf(context.facts).all;
  const auto model = std::ranges::find_if(
      ghosts, [&](const fields::Ghost& each) { return each.origin.isMessage() && each.outward == stale.outward; });
  if (model == ghosts.end()) return fixes;
  const Site wrapper = fields::siteBeside(trace, *model->origin.event, *stale.sweep);
  const Site user = fields::siteBeside(trace, *stale.sweep, *model->origin.event);
  const std::optional<uint32_t> call = callAt(trace, *model->origin.event, wrapper);
  if (!call || wrapper.function != user.function) return fixes;

  const flow::Cfg& cfg = context.facts.cfg(*user.function);
  const ir::Stmt *original = cfg.stmtOf(*wrapper.expr), *before = cfg.stmtOf(*user.expr);
  if (!original || !before || original->kind != ir::StmtKind::Expression || wrapper.expr != original->exprs.data())
    return fixes;
  const ir::Stmt* timeLoop = trace.repetitions[stale.sweep->repetition].loop;
  for (const ir::Stmt* loop = cfg.loopAround(*before); loop && loop != timeLoop; loop = cfg.loopAround(*loop))
    before = &edit::writtenLoop(*edit::Cursor::of(*user.function, *loop));
  if (context.facts.guardOf(*user.function, *before).kind != flow::GuardKind::AllRanks) return fixes;
  edit::Editor editor(context.program, *user.function);
  std::string text = editor.text(*wrapper.expr);
  if (finding->first().kind != Kind::Once) {
    const Expr* argument = arrayArgument(trace, *call, model->origin.arrival->section.array);
    const std::string array = argument ? arrayText(editor, trace, stale, *argument) : "";
    if (array.empty()) return fixes;
    const size_t at = argument->span.begin - wrapper.expr->span.begin;
    if (at > text.size() || text.compare(at, editor.text(*argument).size(), editor.text(*argument)) != 0) return fixes;
    text.replace(at, editor.text(*argument).size(), array);
  }
  editor.insertBefore(*before, {edit::statement((editor.isFortran() ? editor.keyword("call") + " " : "") + text)});
  offer(fixes, editor, "Call " + text + " before the sweep", false);
  return fixes;
}

}  // namespace mpils::rules
