#include "analysis/rules/proof/proof.h"

#include <algorithm>
#include <map>

#include "analysis/flow/calls.h"
#include "analysis/ir/lost_code.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/proof/confine.h"
#include "analysis/rules/proof/obstacles.h"
#include "analysis/rules/redundant/ordering.h"

namespace mpils::rules {
namespace {

/// What the rules find in a view, each rule run once.
class SecondLook {
 public:
  explicit SecondLook(const View& view) : view_(view) {}

  const Detection* find(const Detection& original) {
    const auto [entry, isNew] = found_.try_emplace(original.finding.rule);
    if (isNew) {
      for (Detection& detection : detect(ruleOf(original.finding.rule), view_.context()))
        entry->second.emplace(detection.finding.location, std::move(detection));
    }
    const auto same = entry->second.find(original.finding.location);
    return same == entry->second.end() ? nullptr : &same->second;
  }

 private:
  const View& view_;
  std::map<RuleId, std::map<Location, Detection>> found_;
};

bool isUnobstructed(const View& view, const Detection& advice) {
  const auto isFree = [&](const ir::Site& call) {
    return !ir::routineOf(*call.expr) || obstacleAt(view, call).empty();
  };
  return obstacleAt(view, advice.site).empty() && std::ranges::all_of(advice.partners, isFree);
}

Leases keepProvenAdvice(const Context& context, std::vector<Detection>& detections) {
  Leases leases;
  std::map<edit::Conditions, std::vector<Detection>> candidates;
  for (Detection& detection : detections) {
    if (isAdvice(detection.finding.family))
      candidates[conditionsOf(context.program, detection.site)].push_back(detection);
  }
  std::erase_if(detections, [](const Detection& detection) { return isAdvice(detection.finding.family); });
  for (auto& [conditions, group] : candidates) {
    std::vector<ir::Site> calls;
    for (const Detection& candidate : group) calls.push_back(candidate.site);
    const View view(context, View::scopeOf(context, calls));
    leases.push_back(view.context().facts.lease());
    SecondLook look(view);
    for (Detection& candidate : group) {
      // This needs far less of the facts than the rule does.
      const Detection* again = obstacleAt(view, view.copyOf(candidate.site)).empty() ? look.find(candidate) : nullptr;
      if (!again || !isUnobstructed(view, *again)) continue;
      candidate.finding = again->finding;
      detections.push_back(std::move(candidate));
    }
  }
  return leases;
}

bool restsOnSpread(const Detection& detection) {
  return !detection.fault &&
         (detection.finding.family == Family::Data || detection.finding.family == Family::Collective);
}

/// The call whose builds a fix is for. The finding may stand at an access to its buffer.
ir::Site callOf(const Detection& detection) {
  std::vector<ir::Site> sites{detection.site};
  sites.insert(sites.end(), detection.partners.begin(), detection.partners.end());
  if (detection.fault) std::ranges::transform(detection.fault->parties, std::back_inserter(sites), &ranks::Party::site);
  const auto call = std::ranges::find_if(sites, [&](const ir::Site& site) {
    return site && site.function == detection.site.function && ir::routineOf(*site.expr);
  });
  return call == sites.end() || detection.finding.family != Family::Request ? detection.site : *call;
}

bool changesCollective(const View& view, const ir::Site& call) {
  return view.context().facts.effectsOf(*call.function, *call.expr).does.collective;
}

/// Empty if the fix of advice at the view's `call` may be offered.
std::string vet(const View& view, const ir::Site& call, Fix& fix) {
  if (std::string obstacle = obstacleTo(view, call, fix); !obstacle.empty()) return obstacle;
  // Another program might match the collective with a call of its own.
  fix.safe &= !changesCollective(view, call) || !view.servesOtherPrograms(*call.function);
  const bool isConfined = confine(view.context().program, call, fix) == Confinement::Exact;
  return isConfined ? "" : "it would change code outside the #if of the call";
}

std::vector<Fix> fixesOfAdvice(const View& view, SecondLook& look, const Detection& detection) {
  const Detection* again = look.find(detection);
  std::vector<Fix> fixes;
  for (Fix& fix : again ? proposeFixes(view.context(), *again) : std::vector<Fix>()) {
    if (vet(view, again->site, fix).empty()) fixes.push_back(std::move(fix));
  }
  return fixes;
}

void proveSafety(const View& view, const Detection& detection, std::vector<Fix>& fixes) {
  const Detection copy = view.copyOf(detection);
  const std::vector<Fix> cautious = proposeFixes(view.context(), copy);
  for (Fix& fix : fixes) {
    const bool movesMessages = detection.finding.family == Family::Matching;
    fix.safe &=
        std::ranges::count(cautious, fix) > 0 &&
        (movesMessages ? obstacleTo(view, copy.site, fix).empty() : !passageAmong(view, *copy.site.function, fix));
  }
}

ir::Site callAt(const ir::Program& program, const Location& place) {
  const ir::Function* function = program.functionAt(place);
  if (!function) return {};
  for (const ir::Expr* call : function->contents.mpiCalls) {
    if (place.contains(program.locate({function, call}).begin)) return {function, call};
  }
  return {};
}

}  // namespace

Leases keepProven(const Context& context, std::vector<Detection>& detections) {
  Leases leases = keepProvenAdvice(context, detections);
  if (!ir::mayHaveLostData(context.program) || std::ranges::none_of(detections, restsOnSpread)) return leases;
  const View view(context);
  SecondLook look(view);
  std::erase_if(detections, [&](const Detection& each) { return restsOnSpread(each) && !look.find(each); });
  leases.push_back(view.context().facts.lease());
  return leases;
}

struct Prover::Look {
  Look(const Context& context, View::Scope given) : scope(std::move(given)), view(context, scope), again(view) {}

  View::Scope scope;
  View view;
  SecondLook again;
};

Prover::Prover(const Context& context) : context_(context) {}
Prover::~Prover() = default;

Prover::Look& Prover::lookAt(const ir::Site& site) {
  View::Scope scope = View::scopeOf(context_, {&site, 1});
  if (!latest_ || latest_->scope != scope) latest_ = std::make_unique<Look>(context_, std::move(scope));
  return *latest_;
}

std::vector<Location> Prover::groundsOf(const Detection& detection, const Fix& fix) const {
  const ir::Program& program = context_.program;
  std::vector<Location> grounds{detection.finding.location};
  for (const Related& related : detection.finding.related) {
    grounds.push_back(related.location);
  }
  if (!isAdvice(detection.finding.family)) return grounds;
  std::vector<ir::Site> calls = detection.partners;
  calls.push_back(detection.site);
  const Ordering ordering(context_);
  for (const ir::Site& call : calls) {
    grounds.push_back(program.locate(call));
    if (!context_.facts.effectsOf(*call.function, *call.expr).does.collective) continue;
    for (const ir::Site& wait : ordering.waitsAround(call)) grounds.push_back(program.locate(wait));
  }
  // A call may be moved past whatever lies between the edits.
  const Location body = program.locate(*detection.site.function, detection.site.function->bodySpan);
  for (const Edit& edit : fix.edits) {
    if (edit.where.path != body.path || edit.where.begin <= body.begin || edit.where.end > body.end) continue;
    grounds.front().begin = std::min(grounds.front().begin, edit.where.begin);
    grounds.front().end = std::max(grounds.front().end, edit.where.end);
  }
  return grounds;
}

std::vector<Fix> Prover::fixesOf(const Detection& detection) {
  const Context& context = context_;
  if (isAdvice(detection.finding.family)) {
    Look& look = lookAt(detection.site);
    return fixesOfAdvice(look.view, look.again, detection);
  }
  std::vector<Fix> proposed = proposeFixes(context, detection), fixes;
  if (!detection.site) return proposed;
  if (std::ranges::any_of(proposed, &Fix::safe)) proveSafety(lookAt(detection.site).view, detection, proposed);
  for (Fix& fix : proposed) {
    const Confinement confinement = confine(context.program, callOf(detection), fix);
    fix.safe &= confinement == Confinement::Exact;
    if (confinement != Confinement::Broken) fixes.push_back(std::move(fix));
  }
  return fixes;
}

void confineGuess(const ir::Program& program, Finding& guess) {
  const ir::Site call = callAt(program, guess.location);
  std::vector<Fix> confined;
  for (Fix& fix : guess.fixes) {
    if (!call || confine(program, call, fix) != Confinement::Broken) confined.push_back(std::move(fix));
  }
  guess.fixes = std::move(confined);
}

bool isAccountedFor(const Context& context, const Location& advised) {
  const ir::Site call = callAt(context.program, advised);
  if (!call) return false;
  const View view(context, View::scopeOf(context, {&call, 1}));
  const ir::Site copy = view.copyOf(call);
  const auto hasUnreadCode = [&](const ir::Function* function) {
    return view.passageAt(*function, view.context().program.locate(*function)) != nullptr;
  };
  return obstacleAt(view, copy).empty() && !view.servesOtherPrograms(*copy.function) &&
         std::ranges::none_of(withCallers(view.context().facts, {copy.function}), hasUnreadCode);
}

std::vector<std::optional<Refactoring>> provenRefactorings(const Context& context, const ir::Site& call) {
  std::optional<View> view;
  std::vector<std::optional<Refactoring>> results;
  for (const auto attempt : refactorings) {
    std::optional<Refactoring>& result = results.emplace_back(attempt(context, call));
    if (!result || !result->obstacle.empty()) continue;
    if (!view) view.emplace(context, View::scopeOf(context, {&call, 1}));
    const std::string title = result->fix.title;
    const ir::Site copy = view->copyOf(call);
    std::string obstacle = obstacleAt(*view, copy);
    if (obstacle.empty()) {
      result = attempt(view->context(), copy)
                   .value_or(refused(title, "it doesn't hold in every build and for every caller"));
      obstacle = result->obstacle.empty() ? vet(*view, copy, result->fix) : result->obstacle;
    }
    if (!obstacle.empty()) result = refused(title, std::move(obstacle));
  }
  return results;
}

}  // namespace mpils::rules
