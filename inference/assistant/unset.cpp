#include "inference/assistant/unset.h"

#include <algorithm>
#include <set>

#include "analysis/ir/walk.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::model {
namespace {

using Kind = UnsetValue::Kind;

/// The value that a global starts with. Null for anything else.
const ir::Expr* initialiserOf(const ir::Program& program, const flow::Region& variable) {
  const ir::Global* global = variable.kind == flow::RegionKind::Global ? program.global(variable.owner) : nullptr;
  return global && !global->isConstant ? &global->initialiser : nullptr;
}

/// Code that was lost or switched off may set anything.
bool isWhole(const ir::Program& program, const ir::Function& function) {
  return !function.hasErrors && std::ranges::none_of(program.lostCalls, [&](const ir::LostCall& lost) {
    return lost.location.path == program.locate(function).path;
  });
}

bool allocates(const ir::Stmt& stmt) {
  bool found = false;
  ir::forEachExpr(stmt, [&](const ir::Expr& expr) {
    found |= expr.builtin == ir::Builtin::Allocate || expr.builtin == ir::Builtin::AllocateArray;
  });
  return found;
}

/// Whether the pointer leads to new memory, rather than to what a library has filled.
bool isFresh(const flow::Facts& facts, const ir::Function& function, flow::NodeId node, const flow::Region& pointer) {
  return std::ranges::any_of(facts.writesBefore(function, node, &pointer).sites, [&](const ir::Site& write) {
    const ir::Stmt* stmt = facts.cfg(*write.function).stmtOf(*write.expr);
    return stmt && allocates(*stmt);
  });
}

/// What a declaration or a plain assignment stores in `region`: Absent for no value yet, and null if it can't be told.
const ir::Expr* storedBy(const flow::Facts& facts, const ir::Site& write, const flow::Region& region) {
  static const ir::Expr nothing{.kind = ir::ExprKind::Absent};
  const ir::Stmt* stmt = facts.cfg(*write.function).stmtOf(*write.expr);
  if (!stmt || !stmt->body.empty() || stmt->exprs.empty()) return nullptr;
  if (allocates(*stmt)) return region.isIndirect ? &nothing : nullptr;
  if (stmt->kind == ir::StmtKind::Declare) return stmt->exprs.size() < 2 ? &nothing : &stmt->exprs[1];
  const ir::Expr& root = stmt->exprs[0];
  return root.kind == ir::ExprKind::Assign && root.op == ir::Op::None ? &root.operands[1] : nullptr;
}

bool isConstant(const ir::Expr& value) {
  bool varies = false;
  ir::forEachExpr(value, [&](const ir::Expr& part) {
    varies |= ir::isPlace(part) || !part.name.empty() || part.kind == ir::ExprKind::Unknown;
  });
  return !varies;
}

bool isMinusOne(const ir::Expr& value) {
  return ir::literalOf(value) == -1 || (value.op == ir::Op::Negate && ir::literalOf(value.operands[0]) == 1);
}

bool isInMpiCall(const flow::Cfg& cfg, const ir::Expr& expr) {
  const ir::Expr* outer = cfg.parentOf(expr);
  return expr.kind == ir::ExprKind::MpiCall || (outer && isInMpiCall(cfg, *outer));
}

std::optional<Kind> kindOf(const flow::Facts& facts, const ir::Function& function, flow::NodeId node,
                           const flow::Access& read) {
  const flow::Region &region = *read.region, &variable = *region.root;
  const ir::Expr* initialiser = initialiserOf(facts.program(), variable);
  const bool isOwn = variable.kind == flow::RegionKind::Local && !variable.isParameter;
  if ((!isOwn && !initialiser) || (region.isIndirect && !isFresh(facts, function, node, *region.parent)))
    return std::nullopt;
  // A callee's summary doesn't say whether it reads before it writes.
  if (facts.calleeOf(*read.expr) && facts.mayWrite(facts.effectsOf(function, node), read)) return std::nullopt;
  const flow::Trace writes = facts.writesBefore(function, node, &region);
  if (!writes.isComplete) return std::nullopt;
  std::vector<const ir::Expr*> values;
  if (initialiser) values.push_back(initialiser);
  for (const ir::Site& write : writes.sites) values.push_back(storedBy(facts, write, region));
  if (std::ranges::any_of(values, [](const ir::Expr* value) { return !value || !isConstant(*value); }))
    return std::nullopt;
  std::erase_if(values, [](const ir::Expr* value) { return value->kind == ir::ExprKind::Absent; });
  const bool isSent = isInMpiCall(facts.cfg(function), *read.expr);
  if (values.size() == 1 && isMinusOne(*values[0])) return Kind::Data;
  if (!values.empty()) return isSent ? std::nullopt : std::optional(Kind::Placeholder);
  const bool isNumber = ir::isInteger(region.type) || region.type->kind == ir::TypeKind::Real;
  if (isOwn && isNumber && region.kind == flow::RegionKind::Local && ir::isPlace(*read.expr)) return Kind::Number;
  return isOwn && region.type->kind != ir::TypeKind::Pointer && !isSent ? Kind::Data : Kind::Blank;
}

}  // namespace

std::vector<UnsetValue> unsetValuesIn(const flow::Facts& facts, Name path) {
  const ir::Program& program = facts.program();
  std::vector<UnsetValue> values;
  for (const ir::Function* function : program.functions) {
    if (program.locate(*function).path != path || !isWhole(program, *function)) continue;
    std::set<const flow::Region*> computed;
    for (const flow::NodeId node : facts.cfg(*function).order()) {
      for (const flow::Access& read : facts.effectsOf(*function, node).reads) {
        if (!read.region || !read.expr || computed.contains(read.region)) continue;
        if (const auto kind = kindOf(facts, *function, node, read))
          values.push_back({function, flow::describe(read.region), *kind});
        else
          computed.insert(read.region);
      }
    }
  }
  return values;
}

}  // namespace mpils::model
