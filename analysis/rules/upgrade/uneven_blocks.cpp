#include "analysis/rules/upgrade/uneven_blocks.h"

#include <algorithm>
#include <map>

#include "analysis/edit/datatype.h"
#include "analysis/ir/buffers.h"
#include "analysis/ir/compare.h"
#include "analysis/rules/support/exchange.h"
#include "analysis/rules/support/offer.h"
#include "analysis/rules/support/rank_table.h"
#include "analysis/rules/upgrade/advice.h"
#include "analysis/rules/upgrade/blocks.h"

namespace mpils::rules {
namespace {

using edit::statement;
using ir::ExprKind;
using mpi::Role;

/// The subscript or offset at which a buffer starts in an array of one dimension, or null.
const ir::Expr* offsetOf(const ir::Function& function, const ir::Expr& address) {
  const ir::Expr& inner = ir::placeAt(address) ? *ir::placeAt(address) : ir::withoutCasts(address);
  const bool isOffset = !ir::placeAt(address) && inner.kind == ExprKind::Binary && inner.op == ir::Op::Add;
  const bool isElement = ir::placeAt(address) && inner.kind == ExprKind::Index && inner.operands.size() == 2;
  if ((!isOffset && !isElement) || !isStartOfVariable(function, inner.operands[0]) ||
      ir::withoutCasts(inner.operands[0]).kind == ExprKind::Index)
    return nullptr;
  const ir::Expr& offset = ir::withoutCasts(inner.operands[1]);
  if (offset.kind != ExprKind::Section) return inner.type->kind == ir::TypeKind::Array ? nullptr : &offset;
  const bool hasStride = offset.operands.size() > 2 && offset.operands[2].kind != ExprKind::Absent;
  return hasStride || offset.operands[0].kind == ExprKind::Absent ? nullptr : offset.operands.data();
}

class Rewrite {
 public:
  Rewrite(const Context& context, const Star& star)
      : context_(context),
        facts_(context.facts),
        function_(*star.hub.function),
        cfg_(facts_.cfg(function_)),
        star_(star),
        loop_(star.loop),
        blocks_(ir::buffersOf(*star.hub.expr).front()),
        offset_(offsetOf(function_, *blocks_.address)),
        editor_(context.program, function_) {}

  const mpi::Routine& routine() const {
    return routineFor(star_.gathers ? mpi::Operation::Gatherv : mpi::Operation::Scatterv);
  }

  std::vector<Fix> fixes() {
    std::vector<Fix> fixes;
    if (!offset_ || !countsAgree() || !haveOneLayout() || !loopOnlyDescribesBlocks()) return fixes;
    const ir::BufferArgument own = ir::buffersOf(*star_.leaf.expr).front();
    const std::string none = editor_.isFortran() ? "(/ 0 /)" : "NULL";
    const std::string unused = editor_.isFortran() ? editor_.constant("MPI_BOTTOM") : "NULL";
    editor_.replaceCall(*star_.leaf.expr, routine(),
                        argumentsFor(editor_.text(*own.address), editor_.text(*own.count), unused, none, none));
    if (!useAuthorsTables()) fillNewTables();
    offer(fixes, editor_, "Replace with " + std::string(routine().name), false);
    return fixes;
  }

 private:
  /// A receive may offer more room than the message needs, and a collective may not.
  bool countsAgree() const {
    const ir::Expr& room = *ir::buffersOf(*star_.receive().expr).front().count;
    const bool isAlikeForAll = star_.gathers ? !mentions(room, *loop_.variable) &&
                                                   !facts_.conflict(facts_.effectsOf(function_, *loop_.written),
                                                                    facts_.effectsOf(function_, room))
                                             : facts_.spreadOf(function_, room).kind == flow::SpreadKind::Same;
    std::map<int, std::optional<int64_t>> sentByRankCount;
    return std::ranges::all_of(context_.runs.transfers, [&](const ranks::Transfer& each) {
      if (each.send != star_.send()) return true;
      const auto first = sentByRankCount.try_emplace(each.rankCount, each.count).first->second;
      return (!isAlikeForAll || each.count == first) && (!literalOf(room) || each.count == literalOf(room));
    });
  }

  /// Displacements count elements of the datatype.
  bool haveOneLayout() const {
    const mpi::Constant* datatype = Values(facts_).constantOf(function_, *blocks_.type);
    const ir::Expr whole{.kind = ExprKind::AddressOf, .operands = {arrayOf(*blocks_.address)}};
    return datatype && edit::bufferElement(ir::withoutCasts(*blocks_.address).type)->size == datatype->bytes &&

           (!editor_.isFortran() || isPassedInPlace(facts_, function_, whole));
  }

  bool loopOnlyDescribesBlocks() const {
    return std::ranges::all_of(activeStatements(loop_.loop->body), [&](const ir::Stmt* stmt) {
      const flow::Effects& effects = facts_.effectsOf(function_, *stmt);
      return stmt == cfg_.stmtOf(*star_.hub.expr) ||
             (effects.does == flow::Behaviour() && !effects.mayLeave && !mentions(*stmt, *baseOf(*blocks_.address)) &&
              !facts_.mayWrite(effects, {facts_.targetOf(function_, *blocks_.address)}) &&
              !facts_.mayRead(effects, {facts_.targetOf(function_, *blocks_.address)}));
    });
  }

  edit::Arguments argumentsFor(const std::string& own, const std::string& ownCount, const std::string& all,
                               const std::string& counts, const std::string& offsets) {
    const std::string type = editor_.text(*blocks_.type);
    const bool gathers = star_.gathers;
    return {{gathers ? Role::SendBuffer : Role::RecvBuffer, own},
            {gathers ? Role::SendCount : Role::RecvCount, ownCount},
            {gathers ? Role::RecvBuffer : Role::SendBuffer, all},
            {gathers ? Role::RecvCounts : Role::SendCounts, counts},
            {gathers ? Role::RecvDisplacements : Role::SendDisplacements, offsets},
            {Role::SendType, type},
            {Role::RecvType, type},
            {Role::Root, editor_.text(*star_.root)},
            {Role::Comm, editor_.text(*ir::argumentOf(*star_.hub.expr, Role::Comm))}};
  }

  /// The root's own block stays where the author's code has it.
  edit::Snippet rootsCall(const std::string& counts, const std::string& offsets) {
    const std::string all = wholeArray(editor_, blocks_) + (editor_.isFortran() ? "(1)" : "");
    return editor_.call(routine(), argumentsFor(editor_.constant("MPI_IN_PLACE"), "0", all, counts, offsets));
  }

  /// The array of `int` that `entry` looks the rank up in, or null.
  const ir::Expr* tableOf(const ir::Expr& entry) const {
    const ir::Expr& bare = ir::withoutCasts(entry);
    const bool isInt = bare.type->kind == ir::TypeKind::Signed && bare.type->size == 4;
    const bool isLookUp = bare.kind == ExprKind::Index && ir::isSameExpr(bare.operands[1], *loop_.variable) &&
                          !mentions(bare.operands[0], *loop_.variable) && bare.operands[0].kind != ExprKind::Index;
    return isInt && isLookUp ? &bare : nullptr;
  }

  bool useAuthorsTables() {
    const ir::Expr *counts = tableOf(*blocks_.count), *offsets = tableOf(*offset_);
    if (editor_.isFortran() || !counts || !offsets || activeStatements(loop_.loop->body).size() > 1 ||
        isReadAfter(facts_, function_, *loop_.written, facts_.regionOf(function_, *loop_.variable)))
      return false;
    editor_.replace(*loop_.written,
                    {rootsCall(wholeArray(editor_, {.address = counts}), wholeArray(editor_, {.address = offsets}))});
    return true;
  }

  /// The loop stays, and notes each block where it used to move it.
  void fillNewTables() {
    RankTable table(facts_, {4, 5});
    const std::optional<std::string> size =
        table.sizeAt(editor_, *loop_.written, table.runners(function_, *loop_.written));
    if (!size || function_.language == Language::Cxx) return editor_.fail();
    const bool isFortran = editor_.isFortran();
    const ir::Type integer = ir::scalarType(ir::TypeKind::Signed, 4, isFortran ? "integer(4)" : "int");
    const std::string counts = editor_.declare({"counts", integer, isFortran ? ":" : *size}, *loop_.written);
    const std::string offsets = editor_.declare({"displs", integer, isFortran ? ":" : *size}, *loop_.written);
    const auto note = [&](const std::string& rank, const std::string& count, const std::string& offset) {
      const std::string at = isFortran ? "(" + rank + ")" : "[" + rank + "]";
      return edit::Code{statement(counts + at + " = " + count), statement(offsets + at + " = " + offset)};
    };
    if (isFortran) {
      const std::string bounds = "(0:" + *size + " - 1)";
      editor_.insertBefore(*loop_.written, {statement(editor_.keyword("allocate") + "(" + counts + bounds + ", " +
                                                      offsets + bounds + ")")});
    }
    editor_.insertBefore(*loop_.written, note(editor_.text(*star_.root), "0", "0"));
    editor_.replace(*cfg_.stmtOf(*star_.hub.expr),
                    note(nameOf(context_.program, function_, *loop_.variable), editor_.text(*blocks_.count),
                         editor_.shifted(*offset_, isFortran ? -1 : 0)));
    editor_.insertAfter(*loop_.written, {rootsCall(counts, offsets)});
    if (isFortran)
      editor_.insertAfter(*loop_.written,
                          {statement(editor_.keyword("deallocate") + "(" + counts + ", " + offsets + ")")});
  }

  const Context& context_;
  const flow::Facts& facts_;
  const ir::Function& function_;
  const flow::Cfg& cfg_;
  const Star& star_;
  const ir::CountedLoop& loop_;
  ir::BufferArgument blocks_;
  const ir::Expr* offset_;
  edit::Editor editor_;
};

}  // namespace

std::optional<Replaceable> asUnevenBlocks(const Context& context, const Star& star) {
  Rewrite rewrite(context, star);
  std::vector<Fix> fixes = rewrite.fixes();
  if (fixes.empty()) return std::nullopt;
  return Replaceable{star.send(), {star.hub.expr, star.leaf.expr}, &rewrite.routine(), std::move(fixes)};
}

}  // namespace mpils::rules
