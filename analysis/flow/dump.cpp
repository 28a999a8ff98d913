#include "analysis/flow/dump.h"

#include <array>
#include <format>
#include "analysis/flow/summary.h"
#include "analysis/ir/dump.h"
#include "analysis/ir/walk.h"

namespace mpils::flow {

namespace {

constexpr std::array spreadKinds{"unknown", "undefined", "same", "one rank", "partial", "rank function", "differs"};
constexpr std::array meanings{"",
                              " (rank)",
                              " (size)",
                              " (is rank)",
                              " (is not rank)",
                              " (only if rank)",
                              " (unless rank)",
                              " (is alone)",
                              " (is not alone)"};
constexpr std::array guardKinds{"unknown ranks", "all ranks", "one rank", "all but one rank", "some ranks"};

std::string pathOf(const Region* region) {
  if (!region) return "anything";
  if (!region->parent) return region->name.empty() ? "heap" : region->name.str();
  if (region->kind == RegionKind::Target) return "(*" + pathOf(region->parent) + ")";
  return pathOf(region->parent) + "." + (region->name.empty() ? std::to_string(region->offset) : region->name.str());
}

std::string dump(std::string_view verb, const std::vector<Access>& accesses) {
  std::string text;
  for (const Access& access : accesses)
    text += std::format("  {} {}{}{}\n", verb, access.isComplete ? "all of " : "", pathOf(access.region),
                        access.isDeep ? " and beyond" : "");
  return text;
}

std::string dump(const Behaviour& does) {
  const std::pair<bool, std::string_view> traits[] = {
      {does.callsMpi, "calls MPI"},  {does.collective, "collective"},    {does.pointToPoint, "point-to-point"},
      {does.oneSided, "one-sided"},  {does.doesIo(), "input or output"}, {does.readsClock, "reads a clock"},
      {does.allocates, "allocates"}, {does.ends, "may end the program"}, {does.unknown, "runs unknown code"}};
  std::string text;
  for (const auto& [holds, name] : traits) text += holds ? std::format("  {}\n", name) : "";
  return text;
}

std::string dump(const ir::Program& program, const Spread& spread) {
  std::string text = std::string(spreadKinds.at(size_t(spread.kind))) + meanings.at(size_t(spread.meaning));
  if (const auto number = spread.value.number()) text += std::format(" = {}", *number);
  if (spread.isPresumed) text += ", presumed";
  if (spread.isLacking) text += ", lacking elsewhere";
  if (spread.since) text += ", since " + ir::describeLine(program, program.locate(spread.since), {});
  return text;
}

std::string dumpSite(const Facts& facts, const ir::Site& site, std::span<const ir::Expr> operands) {
  const ir::Program& program = facts.program();
  std::string text = std::format("  {}: {} on {}\n", ir::describeLine(program, program.locate(site), {}),
                                 ir::quote(program, site), guardKinds.at(size_t(facts.guardOf(site).kind)));
  for (const ir::Expr& operand : operands) {
    if (operand.kind == ir::ExprKind::Integer || ir::constantOf(operand)) continue;
    const bool isAddress = operand.type->kind == ir::TypeKind::Pointer;
    const Spread spread =
        isAddress ? facts.spreadBefore(*site.function, operand) : facts.spreadOf(*site.function, operand);
    text += std::format("    {}: {}\n", ir::dump(operand, site.function), dump(program, spread));
  }
  return text;
}

}  // namespace

std::string dumpSummaries(const Facts& facts) {
  std::string text;
  for (const ir::Function* function : facts.program().functions) {
    const Summary& summary = *facts.interfaceOf(*function);
    text += function->displayName.str() + "\n" + dump(summary.effects.does) + dump("reads", summary.effects.reads) +
            dump("writes", summary.effects.writes);
    if (!summary.mayReturn) text += "  never returns\n";
    if (summary.returned)
      text += "  returns " + (summary.returnsFresh ? "new memory" : pathOf(summary.returned)) + "\n";
  }
  return text;
}

std::string dumpSpread(const Facts& facts) {
  std::string text;
  for (const ir::Function* function : facts.program().functions) {
    text += function->displayName.str() + "\n";
    ir::forEachStmt(function->body, [&](const ir::Stmt& stmt) {
      if (stmt.kind == ir::StmtKind::If) text += dumpSite(facts, {function, stmt.exprs.data()}, {stmt.exprs.data(), 1});
    });
    for (const ir::Expr* call : function->contents.mpiCalls) text += dumpSite(facts, {function, call}, call->operands);
  }
  return text;
}

}  // namespace mpils::flow
