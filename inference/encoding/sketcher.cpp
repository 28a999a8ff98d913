#include "inference/encoding/sketcher.h"

#include <utility>

#include "analysis/edit/cursor.h"
#include "analysis/ir/walk.h"
#include "inference/encoding/asides.h"
#include "inference/encoding/describer.h"
#include "inference/encoding/echoes.h"

namespace mpils::inference {
namespace {

using ir::ExprKind;
using ir::Span;
using ir::StmtKind;
using Body = std::vector<ir::Stmt>;

constexpr int maxHeight = 20;

bool isCountedLoop(const ir::Stmt& stmt) {
  return stmt.kind == StmtKind::Block && !stmt.body.empty() && stmt.body.back().kind == StmtKind::While &&
         stmt.body.back().span == stmt.span;
}

bool isElseIf(const ir::Stmt& branch) {
  return branch.otherwise.size() == 1 && branch.otherwise[0].kind == StmtKind::If &&
         (branch.otherwiseIsBare || branch.otherwise[0].isImplicit);
}

/// What lowering adds, and statements that do nothing.
bool isUnwritten(const ir::Stmt& stmt) {
  if (stmt.kind == StmtKind::Block) return stmt.body.empty();
  if (!stmt.isImplicit || stmt.kind != StmtKind::If) return stmt.isImplicit && stmt.kind == StmtKind::Return;
  return stmt.otherwise.empty() && stmt.body.size() == 1 && stmt.body[0].span == stmt.span;
}

class Sketcher {
 public:
  Sketcher(const ir::PlacedFunction& function, FileText* text)
      : text_(text),
        function_(*function),
        place_(function.location),
        result_{function.get(), {.isFortran = isFortran(function->language), .isMain = function->isMain}},
        operands_(result_) {}

  AnchoredSketch run() && {
    addEntry();
    addBody(function_.body, function_.bodySpan, false);
    push({.kind = StepKind::End}, endOf(function_.body, function_.bodySpan));
    addLikenesses();
    if (text_) addAsides();
    return std::move(result_);
  }

 private:
  static StepAnchor endOf(const Body& body, Span span) { return {&body, body.size(), span}; }

  Describer describe(Step& step) { return {step, operands_}; }

  uint8_t heightOf(Span span) const {
    const std::string_view text = text_ ? text_->of(ir::locate(place_, span)) : "";
    return std::min<int>(std::ranges::count(text, '\n') + 1, maxHeight);
  }

  void push(Step step, const StepAnchor& anchor) {
    step.followsGap &= anchor.body && !std::exchange(isInsideStatement_, false);
    result_.sketch.steps.push_back(std::move(step));
    result_.steps.push_back(anchor);
  }

  void addLikenesses() {
    std::vector<const Step*> open;
    for (Step& step : result_.sketch.steps) {
      const bool closes = closesBody(step.kind) && !open.empty();
      setLikeness(result_.sketch, step, closes ? open.back() : nullptr);
      if (closes) open.pop_back();
      if (opensBody(step.kind)) open.push_back(&step);
    }
  }

  void addAsides() {
    const edit::Scan& scan = text_->scan();
    for (size_t index = 1; index < result_.steps.size(); ++index) {
      Step& step = result_.sketch.steps[index];
      if (!step.followsGap) continue;
      const StepAnchor& anchor = result_.steps[index];
      const size_t offset = place_.begin + (anchor.stmt() ? anchor.stmt()->span.begin : anchor.bodySpan.end);
      if (offset < scan.text().size()) step.asides = linesAround(scan, offset).asides;
    }
  }

  void addEntry() {
    Step entry{.kind = StepKind::Entry, .height = 0};
    if (!function_.isMain) addWords(entry.tokens, "function", function_.displayName.str());
    push(std::move(entry), {});
    if (!result_.sketch.isFortran) return;
    for (size_t index = 0; index < function_.locals.size(); ++index) {
      Step scratch;
      for (const ir::Expr& bounds : function_.locals[index].dimensions) describe(scratch).visit(bounds);
      auto& extents = result_.sketch.operands[OperandTable::local(index)].extents;
      for (const Mention& mention : scratch.mentions) extents.push_back(mention.operand);
    }
  }

  void addBody(const Body& body, Span span, bool isBare) {
    const size_t first = result_.steps.size();
    for (size_t index = 0; index < body.size(); ++index) {
      const ir::Stmt& stmt = body[index];
      if (isUnwritten(stmt)) continue;
      const size_t start = result_.steps.size();
      addStatement(stmt, {&body, index, span});
      const bool sharesText = index > 0 && body[index - 1].kind != StmtKind::Label &&
                              stmt.span.begin < body[index - 1].span.end && start > first;
      if (sharesText && start < result_.steps.size()) joinDeclarations(start);
    }
    if (isBare && first < result_.steps.size()) result_.sketch.steps[first].isBare = true;
  }

  /// `int a, b;` is one line without a gap in it, and one step.
  void joinDeclarations(size_t second) {
    auto& steps = result_.sketch.steps;
    steps[second].followsGap = false;
    steps[second].height = 0;
    if (second + 1 != steps.size() || steps[second].kind != steps[second - 1].kind || steps[second].call) return;
    Describer first = describe(steps[second - 1]);
    for (const Token token : steps[second].tokens) first.add(token);
    for (const Mention& mention : steps[second].mentions) first.mention(mention.operand, mention.use, mention.detail);
    std::ranges::copy(steps[second].callees, std::back_inserter(steps[second - 1].callees));
    steps.pop_back();
    result_.steps.pop_back();
  }

  void addStatement(const ir::Stmt& stmt, const StepAnchor& anchor) {
    const bool isCompound = stmt.kind >= StmtKind::Block && stmt.kind <= StmtKind::Case;
    const bool isMacro = stmt.fromMacro && (stmt.body.empty() || stmt.body.front().span.begin < stmt.span.end);
    if (!isCompound || isMacro) return addSimple(stmt, anchor);
    if (stmt.kind == StmtKind::If) return addBranch(stmt, anchor, StepKind::If);
    if (stmt.kind == StmtKind::Switch) return addSwitch(stmt, anchor);

    const bool isFor = isCountedLoop(stmt);
    const ir::Stmt& inner = isFor ? stmt.body.back() : stmt;
    Step step = opener(inner, ir::isLoop(inner) ? StepKind::Loop : StepKind::Block);
    if (isFor) describeStart(step, stmt);
    describeLoop(step, inner);
    addNestedCalls(inner.exprs, anchor);
    push(std::move(step), anchor);
    addBody(inner.body, inner.bodySpan, inner.bodyIsBare);
    close(inner.body, inner.bodySpan, inner.bodyIsBare, token("closes", ir::isLoop(inner)));
  }

  Step opener(const ir::Stmt& stmt, StepKind kind) const {
    const bool hasHeader = stmt.bodySpan.begin > stmt.span.begin && !stmt.bodyIsBare;
    return {.kind = kind, .height = hasHeader ? heightOf({stmt.span.begin, stmt.bodySpan.begin - 1}) : uint8_t{1}};
  }

  void close(const Body& body, Span span, bool isBare, Token what) {
    push({.kind = StepKind::Close, .height = !isBare, .followsGap = !isBare, .tokens = {what}}, endOf(body, span));
  }

  void describeStart(Step& step, const ir::Stmt& loop) {
    Describer describer = describe(step);
    for (const ir::Stmt& start : std::span(loop.body).first(loop.body.size() - 1)) {
      if (start.exprs.empty()) continue;
      const bool declares = start.kind == StmtKind::Declare;
      const std::vector<ir::Expr>& sides = declares ? start.exprs : start.exprs[0].operands;
      if (sides.size() < 2 || (!declares && start.exprs[0].kind != ExprKind::Assign)) continue;
      if (declares) describer.mention(operands_.variableOf(sides[0]), Use::Declare);
      describeCounter(describer, sides[0], sides[1]);
    }
  }

  void describeCounter(Describer& describer, const ir::Expr& counter, const ir::Expr& first) const {
    const ir::Expr& start = ir::withoutCasts(first);
    const int64_t from = start.kind == ExprKind::Integer ? std::clamp<int64_t>(start.integer, -1, 3) : 4;
    describer.add(token("counts from", from, result_.sketch.isFortran));
    describer.visit(counter, Use::Count);
    describer.visit(first, Use::Bound, token("first"));
  }

  void describeLoop(Step& step, const ir::Stmt& loop) {
    Describer describer = describe(step);
    const bool isDo = loop.kind == StmtKind::Do && loop.exprs.size() >= 3;
    describer.add(token("loop", isDo || loop.exprs.size() > 1, loop.kind == StmtKind::DoWhile));
    if (isDo) describeCounter(describer, loop.exprs[0], loop.exprs[1]);
    for (size_t index = isDo ? 2 : 0; index < loop.exprs.size(); ++index) {
      const ir::Expr& expr = loop.exprs[index];
      const bool advances = expr.kind == ExprKind::Assign || expr.kind == ExprKind::PostAssign;
      describer.visit(advances ? expr.operands[1] : expr, Use::Bound, token("limit", index));
    }
    // A counter's own test says nothing.
    const std::vector<Mention> all = step.mentions;
    std::erase_if(step.mentions, [&](const Mention& mention) {
      const auto counts = [&](const Mention& other) {
        return other.operand == mention.operand && other.use == Use::Count;
      };
      return mention.use == Use::Bound && std::ranges::any_of(all, counts);
    });
  }

  void addBranch(const ir::Stmt& branch, const StepAnchor& anchor, StepKind kind, bool followsGap = true) {
    Step step = opener(branch, kind);
    step.followsGap = followsGap;
    step.comparison = comparisonOf(branch.exprs.front());
    describe(step).visit(branch.exprs.front(), Use::Test);
    if (kind == StepKind::If) addNestedCalls(branch.exprs, anchor);
    push(std::move(step), anchor);
    addBody(branch.body, branch.bodySpan, branch.bodyIsBare);

    const StepAnchor end = endOf(branch.body, branch.bodySpan);
    if (isElseIf(branch)) return addBranch(branch.otherwise[0], end, StepKind::ElseIf, !branch.bodyIsBare);
    if (branch.otherwise.empty() && branch.otherwiseSpan == Span{}) {
      return close(branch.body, branch.bodySpan, branch.bodyIsBare, token("closes if"));
    }
    const uint8_t height = branch.bodyIsBare ? 1 : heightOf({branch.bodySpan.end, branch.otherwiseSpan.begin - 1});
    push({.kind = StepKind::Else, .height = std::min<uint8_t>(height, 3), .followsGap = !branch.bodyIsBare}, end);
    addBody(branch.otherwise, branch.otherwiseSpan, branch.otherwiseIsBare);
    close(branch.otherwise, branch.otherwiseSpan, branch.otherwiseIsBare, token("closes else"));
  }

  void addSwitch(const ir::Stmt& stmt, const StepAnchor& anchor) {
    Step step = opener(stmt, StepKind::Switch);
    for (const ir::Expr& value : stmt.exprs) describe(step).visit(value, Use::Test);
    const std::vector<Mention> tested = step.mentions;
    push(std::move(step), anchor);
    StepAnchor end;
    for (const ir::Stmt& arm : stmt.body) {
      push({.kind = StepKind::Case, .comparison = Comparison::IsEqual, .mentions = tested}, end);
      addBody(arm.body, arm.bodySpan, false);
      end = endOf(arm.body, arm.bodySpan);
    }
    push({.kind = StepKind::Close}, end);
  }

  void addSimple(const ir::Stmt& stmt, const StepAnchor& anchor) {
    if (const ir::Expr* call = edit::soleMpiCall(stmt); call && ir::routineOf(*call)->returnsErrorCode) {
      Step step = callStep(*call);
      step.height = heightOf(stmt.span);
      const ir::Expr& whole = stmt.exprs.front();
      if (whole.kind == ExprKind::Assign) describe(step).visit(whole.operands.front(), Use::ErrorCode);
      return push(std::move(step), {anchor.body, anchor.index, anchor.bodySpan, call});
    }
    Step step{.height = heightOf(stmt.span)};
    ir::forEachStmt(stmt, [&](const ir::Stmt& part) {
      addNestedCalls(part.exprs, anchor);
      describeSimple(step, part);
    });
    if (!stmt.body.empty()) step.kind = StepKind::Plain;
    const bool isInitialiser = result_.sketch.isFortran && stmt.span.begin < function_.bodySpan.begin;
    if (isInitialiser) step.kind = StepKind::Declaration;
    step.followsGap = !isInitialiser;
    push(std::move(step), anchor);
  }

  void describeSimple(Step& step, const ir::Stmt& stmt) {
    Describer describer = describe(step);
    if (stmt.kind == StmtKind::Declare) return describeDeclaration(step, stmt);
    if (stmt.kind >= StmtKind::Break && stmt.kind <= StmtKind::Goto) {
      step.kind = StepKind::Jump;
      describer.add(token("jump", static_cast<int>(stmt.kind) - static_cast<int>(StmtKind::Break)));
    }
    if (stmt.kind == StmtKind::Label) describer.add(token("label"));
    const Use use = stmt.kind == StmtKind::Return ? Use::Return : stmt.kind == StmtKind::Opaque ? Use::Pass : Use::Read;
    for (const ir::Expr& expr : stmt.exprs) describer.visit(expr, use);
  }

  void describeDeclaration(Step& step, const ir::Stmt& stmt) {
    Describer describer = describe(step);
    step.kind = StepKind::Declaration;
    const ir::Expr& variable = stmt.exprs.front();
    describer.mention(operands_.variableOf(variable), Use::Declare);
    if (variable.kind == ExprKind::Local) {
      for (const ir::Expr& bounds : function_.locals[variable.integer].dimensions) describer.visit(bounds, Use::Extent);
    }
    if (stmt.exprs.size() > 1 && stmt.exprs[1].kind != ExprKind::Absent)
      describer.assign(variable, stmt.exprs[1], ir::Op::None);
  }

  Step callStep(const ir::Expr& call) {
    Call arguments = operands_.callOf(call);
    Step step = stepFor(result_.sketch, std::move(arguments));
    if (call.operands.size() > step.call->arguments.size()) describe(step).visit(call.operands.back(), Use::ErrorCode);
    return step;
  }

  /// A call within a larger statement gets a step before that statement's own.
  void addNestedCalls(const std::vector<ir::Expr>& exprs, const StepAnchor& anchor) {
    for (const ir::Expr& root : exprs) {
      ir::forEachExpr(root, [&](const ir::Expr& expr) {
        const mpi::Routine* routine = ir::routineOf(expr);
        if (!routine || !routine->returnsErrorCode) return;
        Step step = callStep(expr);
        step.isRemovable = false;
        step.height = 0;
        push(std::move(step), {anchor.body, anchor.index, anchor.bodySpan, &expr});
        isInsideStatement_ = true;
      });
    }
  }

  FileText* text_;
  const ir::Function& function_;
  Location place_;
  AnchoredSketch result_;
  OperandTable operands_;
  bool isInsideStatement_ = false;
};

}  // namespace

std::string_view FileText::of(const Location& place) const {
  return place.begin <= place.end && place.end <= text_.size() ? text_.substr(place.begin, place.end - place.begin)
                                                               : "";
}

const edit::Scan& FileText::scan() {
  if (!scan_) scan_.emplace(text_, language_, language_ == Language::FortranFixed && edit::usesWideFixedForm(text_));
  return *scan_;
}

AnchoredSketch sketchAlone(const ir::PlacedFunction& function, FileText* text) {
  return Sketcher(function, text).run();
}

}  // namespace mpils::inference
