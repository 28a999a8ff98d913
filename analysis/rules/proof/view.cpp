#include "analysis/rules/proof/view.h"

#include <algorithm>

#include "analysis/flow/calls.h"
#include "analysis/ir/walk.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

/// Whether code in other files can name it.
bool hasLinkage(const ir::Program& program, const ir::Function& function) {
  const std::string& name = function.name.str();
  const size_t scope = name.rfind("::");
  const bool isInternal = isFortran(function.language) && scope != std::string::npos &&
                          program.function(Name(std::string_view(name).substr(0, scope)));
  return !function.isMain && !isInternal && name.find('@') == std::string::npos && function.displayName != "lambda";
}

/// Whether nothing but this program can be linked with the file of its `main`.
bool ownsMainFile(const Context& context, const edit::Conditions& given) {
  const ir::Program& program = context.program;
  if (!program.entry || callsMissingCode(context.facts)) return false;
  const auto file = directivesOf(program, *program.entry);
  return file && std::ranges::none_of(file->branches(), [&](const edit::Branch& branch) {
           return branch.begin <= program.locate(*program.entry).begin &&
                  program.locate(*program.entry).begin < branch.end &&
                  edit::presenceOf(branch.conditions, given) != edit::Presence::Always;
         });
}

/// Whether the function stands in a branch of an #if whose other branches hold a lost call.
bool mayBeStub(const ir::Program& program, const ir::Function& function, const UnreadPassage& passage) {
  if (passage.kind != UnreadPassage::Kind::Branch || passage.extent.begin > program.locate(function).begin)
    return false;
  const auto file = directivesOf(program, function);
  const auto own = std::ranges::find(file->branches(), passage.extent.begin, &edit::Branch::begin);
  return std::ranges::any_of(file->branches(), [&](const edit::Branch& other) {
    return other.group == own->group && &other != &*own &&
           std::ranges::any_of(program.lostCalls, [&](const ir::LostCall& lost) {
             return lost.location.path == program.locate(function).path && other.begin <= lost.location.begin &&
                    lost.location.begin < other.end;
           });
  });
}

/// The expressions that stand in the same places of two equal functions.
std::vector<std::pair<const ir::Expr*, const ir::Expr*>> pairExprs(const ir::Function& one, const ir::Function& other) {
  std::vector<std::pair<const ir::Expr*, const ir::Expr*>> pairs;
  ir::forEachExpr(one.body, [&](const ir::Expr& expr) { pairs.emplace_back(&expr, nullptr); });
  auto pair = pairs.begin();
  ir::forEachExpr(other.body, [&](const ir::Expr& expr) { pair++->second = &expr; });
  return pairs;
}

}  // namespace

std::unordered_set<const ir::Function*> withCallers(const flow::Facts& facts,
                                                    std::vector<const ir::Function*> functions) {
  std::unordered_set<const ir::Function*> found;
  while (!functions.empty()) {
    const ir::Function* function = functions.back();
    functions.pop_back();
    if (!found.insert(function).second) continue;
    for (const ir::Site& caller : facts.callersOf(*function)) functions.push_back(caller.function);
  }
  return found;
}

View::Scope View::scopeOf(const Context& context, std::span<const ir::Site> calls) {
  const ir::Program& program = context.program;
  Scope scope{conditionsOf(program, calls.front())};
  std::vector<const ir::Function*> advised;
  for (const ir::Site& call : calls) advised.push_back(call.function);
  const bool isMainFileClosed = ownsMainFile(context, scope.conditions);
  // What else a library offers can only change the state that these are entered with, which may be any.
  for (const ir::Function* function : withCallers(context.facts, std::move(advised))) {
    if (hasLinkage(program, *function) &&
        !(isMainFileClosed && program.locate(*function).path == program.locate(*program.entry).path))
      scope.exported.insert(function);
  }
  return scope;
}

View::View(const Context& context, const Scope& scope)
    : original_(context), markers_(context.program), program_(context.program) {
  const ir::Program& program = context.program;
  const Builds builds(program, scope.conditions);
  const Settings settings(program, builds);
  hasHiddenCalls_ = builds.hasHiddenCalls();
  std::unordered_set<const ir::Function*> calledUnseen;
  const auto addNamed = [&](const std::string& word) {
    for (const ir::Function* function : markers_.functionsNamed(word)) calledUnseen.insert(function);
  };
  std::ranges::for_each(namesInUnreadFunctions(program, builds), addNamed);
  for (const ir::Function* function : program.functions) {
    std::vector<UnreadPassage> passages = passagesIn(program, builds, *function);
    for (const UnreadPassage& passage : passages) {
      for (const Mention& mention : passage.reading.mentions) addNamed(mention.name);
    }
    // Constructors, operators and generic procedures are called without their names.
    ir::forEachExpr(function->body, [&](const ir::Expr& expr) {
      if (passages.empty()) return;
      const auto holds = [&](const UnreadPassage& each) {
        return each.extent.contains(program.locate(*function, expr.span).begin);
      };
      const ir::Function* callee = context.facts.calleeOf(expr);
      if (callee && std::ranges::any_of(passages, holds)) calledUnseen.insert(callee);
    });
    mark(*function, std::move(passages), settings.usesIn(*function));
  }

  for (const ir::Function* function : scope.exported) exported_.insert(copyOf(function));
  flow::Outside outside{exported_};
  for (const ir::Function* function : program.functions) {
    if (!function->isMain && calledUnseen.contains(function)) outside.calledUnseen.insert(copyOf(function));
  }
  finish(std::move(outside));
}

View::View(const Context& context) : original_(context), markers_(context.program), program_(context.program) {
  const Builds builds(context.program, {});
  for (const ir::Function* function : context.program.functions) {
    std::vector<UnreadPassage> passages = passagesIn(context.program, builds, *function);
    std::erase_if(passages, [&](const UnreadPassage& passage) {
      const bool isOff = passage.isInactive || passage.kind == UnreadPassage::Kind::Macro;
      return !(isOff && markers_.mayCall(context.program.placed(*function), passage)) &&
             !mayBeStub(context.program, *function, passage);
    });
    mark(*function, std::move(passages));
  }
  finish(std::nullopt);
}

void View::mark(const ir::Function& function, std::vector<UnreadPassage> passages,
                const std::vector<Settings::Use>& settings) {
  if (passages.empty() && settings.empty()) return;
  ir::Function marked = function;
  std::unordered_map<const ir::Expr*, const ir::Expr*> originals;
  for (const auto& [copy, original] : pairExprs(marked, function)) originals[copy] = original;
  markers_.mark(marked, program_.locate(function), passages);
  hideValues(marked, settings);
  const ir::Function& copy = program_.replace(function, marked);
  for (const auto& [draft, lasting] : pairExprs(marked, copy)) {
    if (const auto original = originals.find(draft); original != originals.end()) exprs_[original->second] = lasting;
  }
  functions_[&function] = &copy;
  passages_[&copy] = std::move(passages);
}

void View::finish(std::optional<flow::Outside> outside) {
  facts_.emplace(program_, std::move(outside));

  runs_ = original_.runs;
  const auto move = [&](ir::Site& site) { site = copyOf(site); };
  for (ranks::Transfer& transfer : runs_.transfers) {
    move(transfer.send);
    move(transfer.receive);
  }
  for (ranks::Meeting& meeting : runs_.meetings) std::ranges::for_each(meeting.sites, move);
  for (ranks::Fault& fault : runs_.faults) {
    for (ranks::Party& party : fault.parties) {
      move(party.site);
      std::ranges::for_each(party.callers, move);
    }
  }
  for (const ir::Expr* call : original_.runs.reached) runs_.reached.insert(copyOf(ir::Site{nullptr, call}).expr);
}

const ir::Function* View::copyOf(const ir::Function* function) const {
  const auto found = functions_.find(function);
  return found == functions_.end() ? function : found->second;
}

ir::Site View::copyOf(const ir::Site& site) const {
  const auto found = exprs_.find(site.expr);
  return {copyOf(site.function), found == exprs_.end() ? site.expr : found->second};
}

Detection View::copyOf(const Detection& detection) const {
  Detection copy{detection.finding, copyOf(detection.site)};
  for (const ir::Site& partner : detection.partners) copy.partners.push_back(copyOf(partner));
  if (detection.fault) copy.fault = &runs_.faults[detection.fault - original_.runs.faults.data()];
  return copy;
}

const UnreadPassage* View::passageAt(const ir::Function& function, const Location& place) const {
  const auto passages = passages_.find(&function);
  if (passages == passages_.end() || place.path != program_.locate(function).path) return nullptr;
  const auto found = std::ranges::find_if(passages->second, [&](const UnreadPassage& passage) {
    return passage.extent.begin < place.end && place.begin < passage.extent.end;
  });
  return found == passages->second.end() ? nullptr : &*found;
}

bool View::servesOtherPrograms(const ir::Function& function) const {
  return std::ranges::any_of(withCallers(*facts_, {&function}),
                             [&](const ir::Function* each) { return exported_.contains(each); });
}

}  // namespace mpils::rules
