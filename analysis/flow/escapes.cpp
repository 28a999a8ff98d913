#include "analysis/flow/escapes.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <set>

#include "analysis/ir/walk.h"

namespace mpils::flow {
namespace {

using ir::Builtin;
using ir::Expr;
using ir::ExprKind;
using ir::TypeKind;

bool mayHoldPointers(ir::Type type) {
  const TypeKind kind = ir::innermostElement(type)->kind;
  return kind == TypeKind::Record || kind == TypeKind::Unknown || kind == TypeKind::Pointer;
}

/// An access that goes on from its address, for `bytes` if those are known.
struct Sweep {
  std::optional<int64_t> bytes;
  bool isCollective = false;  ///< Those are how whole records and COMMON blocks get sent.

  friend auto operator<=>(const Sweep&, const Sweep&) = default;
};

class Finder {
 public:
  Finder(const ir::Program& program, const CallGraph& calls, const Memory& memory)
      : program_(program), calls_(calls), memory_(memory) {}

  std::vector<const Region*> run() && {
    for (const ir::Function* function : program_.functions) visit(memory_.names(*function));
    for (const auto& [name, global] : program_.globals) visitGlobal(memory_.namesOutsideFunctions(), *global);
    findStorageSharedWithC();
    std::erase_if(found_, [](const Region* region) { return !region || isNothing(region); });
    std::ranges::sort(found_, {}, &Region::id);
    found_.erase(std::ranges::unique(found_).begin(), found_.end());
    return std::move(found_);
  }

 private:
  void visit(const Names& names) {
    const ir::Function& function = names.function();
    ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
      for (const Expr& root : stmt.exprs) {
        if (stmt.kind == ir::StmtKind::Opaque) found_.push_back(names.regionOf(root));
        ir::forEachExpr(root, [&](const Expr& expr) {
          visit(names, expr, stmt.kind != ir::StmtKind::Expression || &expr != &root);
        });
      }
    });
    for (const Store& store : names.stores()) {
      const Region* place = store.place ? names.regionOf(*store.place) : regions::result(function);
      const bool isListOfAddresses =
          store.value->kind == ExprKind::List && std::ranges::any_of(store.value->operands, isAddress);
      if (isListOfAddresses) found_.push_back(place);
      if (!place) escape(names, *store.value);
    }
    for (uint32_t index = 0; index < function.parameterCount; ++index) {
      if (function.locals[index].type->element->rank > 0) sweepInCallers(names, index, {});
    }
  }

  void visit(const Names& names, const Expr& expr, bool isValueUsed) {
    const std::vector<Expr>& operands = expr.operands;
    switch (expr.kind) {
      case ExprKind::Cast: return visitCast(names, expr);
      case ExprKind::List:
        for (const Expr& operand : operands) {
          if (isAddress(operand)) escape(names, operand);
        }
        return;
      case ExprKind::FunctionRef: return exposeGlobalsOf(expr.name);
      case ExprKind::Call:
      case ExprKind::Construct:
      case ExprKind::IndirectCall:
      case ExprKind::Unknown: return visitCall(names, expr, isValueUsed);
      case ExprKind::MpiCall: return visitMpiCall(names, expr);
      case ExprKind::Builtin: return visitBuiltin(names, expr);
      default: break;
    }
    const bool steps = expr.kind == ExprKind::Index || (isPointer(expr) && expr.op != ir::Op::None);
    if (steps && isAddress(operands[0])) sweep(names, operands[0], {});
  }

  void visitCast(const Names& names, const Expr& cast) {
    const Expr& operand = cast.operands[0];
    const TypeKind kind = cast.type->kind;
    if (isAddress(operand) && kind != TypeKind::Pointer && kind != TypeKind::Bool && kind != TypeKind::Void)
      escape(names, operand);
    const Region* target = isPointer(cast) && ir::isInteger(operand.type) ? names.targetOf(operand) : nullptr;
    if (target) found_.push_back(target->parent);
  }

  void visitCall(const Names& names, const Expr& call, bool isValueUsed) {
    if (call.name == unreadCode || keepsNothing(call, isValueUsed)) return;
    const Summary* callee = names.summaryOf(call);
    const size_t followed = callee ? callee->parameters.size() - (call.kind == ExprKind::Construct) : 0;
    for (size_t index = followed; index < call.operands.size(); ++index) {
      const Expr& argument = call.operands[index];
      // Fortran passes every number by reference. Libraries do keep its arrays, whatever the standard says.
      const bool isNumber = isFortran(names.function().language) && call.kind != ExprKind::Unknown &&
                            argument.kind == ExprKind::AddressOf && argument.operands[0].type->rank == 0 &&
                            !mayHoldPointers(argument.operands[0].type);
      if (!isNumber) escape(names, argument);
    }
  }

  /// A routine of the standard library that gets no object and no function, and gives back a number at most.
  static bool keepsNothing(const Expr& call, bool isValueUsed) {
    const bool isStandard = call.isSystemCall || (call.kind == ExprKind::Unknown && !call.name.empty());
    return isStandard && !(isValueUsed && mayHoldPointers(call.type)) && call.type->kind != TypeKind::Record &&
           std::ranges::none_of(call.operands, [](const Expr& operand) {
             return operand.kind == ExprKind::FunctionRef ||
                    mayHoldPointers(isPointer(operand) ? operand.type->element : operand.type);
           });
  }

  void visitMpiCall(const Names& names, const Expr& call) {
    const mpi::Routine& routine = *ir::routineOf(call);
    for (size_t index = 0; index < std::min(routine.parameters.size(), call.operands.size()); ++index) {
      const mpi::Parameter& parameter = routine.parameters[index];
      const Expr& argument = call.operands[index];
      if (!isAddress(argument) || parameter.onlyInC) continue;
      const Region* target = names.targetOf(argument);
      const bool getsMemory =
          parameter.direction != mpi::Direction::In && target && target->type->kind == TypeKind::Pointer;
      const bool isData = parameter.type == mpi::ValueType::Choice && parameter.role != mpi::Role::Other;
      const bool isKept = !isData && routine.operation == mpi::Operation::Other &&
                          (parameter.type == mpi::ValueType::Choice || parameter.type == mpi::ValueType::Other);
      if (getsMemory || isKept) escape(names, argument);
      if (!isData) continue;
      const std::optional<ir::Poly> bytes = bytesIn(names, call, index);
      sweep(names, argument, {bytes ? bytes->constant() : std::nullopt, routine.isCollective});
    }
  }

  void visitBuiltin(const Names& names, const Expr& call) {
    const std::vector<Expr>& operands = call.operands;
    const bool isBinaryIo = call.name == "fread" || call.name == "read" || call.name == "pread" ||
                            call.name == "fwrite" || call.name == "write" || call.name == "pwrite";
    const bool movesBytes = call.builtin == Builtin::CopyMemory || call.builtin == Builtin::SetMemory;
    if (movesBytes || (isBinaryIo && !isFortran(names.function().language))) {
      const std::optional<ir::Poly> bytes = movesBytes ? names.linearOf(operands.back()) : std::nullopt;
      for (const Expr& operand : operands) {
        if (!isAddress(operand)) continue;
        sweep(names, operand, {bytes ? bytes->constant() : std::nullopt});
        if (movesBytes && ir::withoutCasts(operand).type->element->kind == TypeKind::Pointer) escape(names, operand);
      }
    }
    const bool fillsVector = call.builtin >= Builtin::VectorResize && !operands.empty() && isAddress(operands.back()) &&
                             (operands.size() > 1 || call.builtin == Builtin::VectorCreate);
    for (size_t index = 0; fillsVector && index < operands.size(); ++index) escape(names, operands[index]);
  }

  void visitGlobal(const Names& names, const ir::Global& global) {
    for (const Expr* root : {&global.initialiser, &global.destructor}) {
      ir::forEachExpr(*root, [&](const Expr& expr) {
        exposeGlobalsOf(expr.name);
        if (expr.kind != ExprKind::AddressOf || &expr == &global.initialiser) return;
        escape(names, expr);
        found_.push_back(regions::global(global));
      });
    }
  }

  /// A function whose address is taken may run as a callback, a signal handler or a thread.
  void exposeGlobalsOf(Name name) {
    const ir::Function* function = program_.function(name);
    if (!function || !callbacks_.insert(function).second) return;
    const Effects& summary = memory_.of(*function).whole->effects;
    for (const std::vector<Access>* accesses : {&summary.reads, &summary.writes}) {
      for (const Access& access : *accesses) {
        if (isGlobal(access.region)) found_.push_back(access.region);
      }
    }
  }

  void escape(const Names& names, const Expr& value) {
    const Expr& bare = ir::withoutCasts(value);
    if (bare.kind == ExprKind::Conditional) {
      escape(names, bare.operands[1]);
      escape(names, bare.operands[2]);
    } else if (isAddress(bare)) {
      found_.push_back(names.targetOf(bare));
    } else if (ir::isPlace(bare) && mayHoldPointers(bare.type)) {
      found_.push_back(names.regionOf(bare));
    }
  }

  /// An access that starts in one member of a record or COMMON block may run on over the others.
  void sweep(const Names& names, const Expr& address, const Sweep& extent) {
    const Region* region = names.targetOf(address);
    if (!region) return;
    if (region->kind == RegionKind::Field && region->offset >= 0) {
      const bool isArray = region->type->kind == TypeKind::Array;
      const bool fits = extent.bytes ? *extent.bytes <= region->type->size
                                     : isArray && !(extent.isCollective && names.isStart(address));
      const bool endsGlobal = region->parent->kind == RegionKind::Global &&
                              region->offset + region->type->size >= region->parent->type->size;
      if (!fits && !endsGlobal) found_.push_back(region);
    } else if (region->kind == RegionKind::Target && region->depth == 1 && names.isBehindParameter(region)) {
      sweepInCallers(names, region->root->local, extent);
    }
  }

  void sweepInCallers(const Names& callee, uint32_t parameter, const Sweep& extent) {
    if (!swept_.emplace(&callee.function(), parameter, extent).second) return;
    for (const ir::Site& caller : calls_.callersOf(callee.function())) {
      const Expr* argument = Names::argumentFor(*caller.expr, parameter);
      if (argument && isAddress(*argument)) sweep(memory_.names(*caller.function), *argument, extent);
    }
  }

  /// C knows a COMMON block or a module's variable by a name that each Fortran compiler decorates in its own way.
  void findStorageSharedWithC() {
    std::vector<const Expr*> inC;
    std::set<Name> seen;
    for (const ir::Function* function : program_.functions) {
      if (isFortran(function->language)) continue;
      for (const Expr* global : function->contents.globals) {
        if (seen.insert(global->name).second) inC.push_back(global);
      }
    }
    for (const auto& unit : program_.units) {
      if (!isFortran(unit->language)) continue;
      for (const ir::Global& global : unit->globals) {
        const std::string& link = global.name.str();
        const std::string own =
            link.starts_with('/') ? link.substr(1, link.rfind('/') - 1) : link.substr(link.rfind(':') + 1);
        for (const Expr* other : inC) {
          if (other->name == global.name || !boost::icontains(other->name.str(), own.empty() ? "blnk" : own)) continue;
          found_.insert(found_.end(), {memory_.globals().find(global.name), memory_.globals().find(other->name)});
        }
      }
    }
  }

  const ir::Program& program_;
  const CallGraph& calls_;
  const Memory& memory_;
  std::vector<const Region*> found_;
  std::set<const ir::Function*> callbacks_;
  std::set<std::tuple<const ir::Function*, uint32_t, Sweep>> swept_;
};

}  // namespace

std::vector<const Region*> findEscapes(const ir::Program& program, const CallGraph& calls, const Memory& memory) {
  return Finder(program, calls, memory).run();
}

}  // namespace mpils::flow
