// Makes each kernel run over its rank's block, and combines what it reduces.
#include <algorithm>

#include "analysis/ir/walk.h"
#include "analysis/parallelize/syntax.h"
#include "analysis/parallelize/updates.h"
#include "analysis/parallelize/writer.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::parallelize {

using edit::statement;
using ir::Expr;
using ir::Op;
using ir::Stmt;

namespace {

struct Operator {
  Op op;
  std::string_view constant, noun;
};

constexpr Operator operators[] = {
    {Op::Add, "MPI_SUM", "sum"},          {Op::Multiply, "MPI_PROD", "product"}, {Op::Min, "MPI_MIN", "minimum"},
    {Op::Max, "MPI_MAX", "maximum"},      {Op::And, "MPI_LAND", "conjunction"},  {Op::Or, "MPI_LOR", "disjunction"},
    {Op::BitAnd, "MPI_BAND", "bit mask"}, {Op::BitOr, "MPI_BOR", "bit mask"},    {Op::BitXor, "MPI_BXOR", "parity"},
};

std::string constantFor(Op op) { return std::string(std::ranges::find(operators, op, &Operator::op)->constant); }

/// Whether `first` is all that a C loop's initialiser assigns.
bool startsPlainly(const Stmt& loop, const Expr& first) {
  const Stmt& start = *(&loop - 1);
  return start.kind == ir::StmtKind::Declare || &start.exprs[0].operands[1] == &first;
}

}  // namespace

std::string_view nameOf(Op reduction) { return std::ranges::find(operators, reduction, &Operator::op)->noun; }

Obstacles Writer::findUnwritable() {
  Obstacles unwritable;
  std::map<const Stmt*, KernelText> texts;
  for (uint32_t id = 0; id < plan_.trace.kernels.size(); ++id) {
    const Kernel& kernel = plan_.trace.kernels[id];
    const auto text = textOf(id);
    const auto [known, isNew] = texts.try_emplace(kernel.stmt, text.value_or(KernelText()));
    const bool addsStatements = !kernel.reductions.empty() || kernel.form == Kernel::Form::ArrayStatement;
    if (!text || known->second != *text) {
      unwritable[kernel.stmt] = {.reason = "what it divides or sums has no name there that is right for all calls"};
    } else if (addsStatements && !plan_.canCommunicateAt(plan_.trace.nodes[plan_.entryOf(kernel)].spot)) {
      unwritable[kernel.stmt] = {.reason = "no MPI call may stand beside it, as in a PURE procedure or a macro"};
    } else if (isNew) {
      Editor probe(program_, *kernel.function);
      writeKernel(probe, id, *text);
      if (!probe.finish()) unwritable[kernel.stmt] = {.reason = "its text can't be changed, as in a macro"};
    }
  }
  return unwritable;
}

std::optional<Writer::KernelText> Writer::textOf(uint32_t id) {
  const Kernel& kernel = plan_.trace.kernels[id];
  const Mapping& mapping = plan_.parts.mappings[id];
  const Names& names = plan_.namesAt(plan_.entryOf(kernel));
  bool isComplete = true;
  const auto spelled = [&](const std::optional<std::string>& text) {
    isComplete &= text.has_value();
    return text.value_or("");
  };
  KernelText text{.shift = spelled(names.number(mapping.shift))};
  if (mapping.split != none) text.blocks = blocksOf(mapping.split);
  if (mapping.scale != 1) {
    const auto written = std::ranges::find_if(
        names.arrays(), [&](const NamedArray& array) { return kernel.writtenRowBytes.contains(array.object); });
    const auto isNamedHere = [&](const NamedArray& array) {
      const std::string_view target = ir::textOf(program_, *kernel.function, kernel.stmt->exprs[0].operands[0].span);
      return kernel.writtenRowBytes.contains(array.object) && target.find(array.text) != target.npos;
    };
    auto scale = names.number(mapping.scale);
    if (kernel.form == Kernel::Form::MemoryCall && written != names.arrays().end()) {
      const auto best = std::ranges::find_if(names.arrays(), isNamedHere);
      scale = names.length(best == names.arrays().end() ? *written : *best, mapping.scale);
    }
    text.blocks = apply(helpers_.use("in_elements"), {text.blocks, index(spelled(scale))});
  }
  if (kernel.form == Kernel::Form::ArrayStatement) {
    text.first = spelled(names.number(kernel.first));
    text.last = spelled(names.number(kernel.last));
    for (const Slice& slice : kernel.slices) text.offsets.push_back(spelled(names.number(slice.offset)));
    // Where no variable holds a constant size, the array itself tells it.
    const Slice& lead = kernel.slices.front();
    if (kernel.last.constant() && (!lead.section || lead.section->operands[1].kind == ir::ExprKind::Absent)) {
      const Expr& whole = lead.section ? lead.array->operands[0] : *lead.array;
      text.last = apply(helpers_.word("ubound"), {std::string(ir::textOf(program_, *kernel.function, whole.span)),
                                                  std::to_string(lead.dimension + 1)});
    }
  }
  for (const Reduction& reduction : kernel.reductions) {
    if (!reduction.isArray) {
      text.reduced.emplace_back(spelled(names.scalar(reduction.cell)), "1");
      continue;
    }
    const auto array = std::ranges::find(names.arrays(), reduction.cell.object, &NamedArray::object);
    if (array == names.arrays().end()) return std::nullopt;
    const Poly& bytes = *plan_.trace.memory[array->object].bytes;
    const auto whole = elementCount(array->shape);
    isComplete &= !isFortran_ || (whole && plan_.trace.symbols.equal(*whole * reduction.type->size, bytes));
    text.reduced.emplace_back(array->text, spelled(names.elementCount(*array, bytes, reduction.type)));
  }
  return isComplete ? std::optional(text) : std::nullopt;
}

void Writer::writeKernel(Editor& editor, uint32_t id, const KernelText& text) {
  const Kernel& kernel = plan_.trace.kernels[id];
  if (kernel.stmt->fromMacro) return editor.fail();
  switch (kernel.form) {
    case Kernel::Form::ArrayStatement: return writeSlices(editor, kernel, text);
    case Kernel::Form::MemoryCall: return writeMemoryCall(editor, kernel, text);
    case Kernel::Form::Loop: break;
  }
  if (!isFortran_ && !startsPlainly(*kernel.stmt, *kernel.counted.first)) return editor.fail();
  plan_.parts.mappings[id].split == none ? writeTurns(editor, kernel) : writeLoop(editor, kernel, text);
  writeReductions(editor, kernel, text);
}

std::string Writer::bound(const std::string& routine, const KernelText& text, const std::string& value) {
  return plus(apply(helpers_.use(routine), {text.blocks, index(plus(value, text.shift))}), text.shift, true);
}

void Writer::writeLoop(Editor& editor, const Kernel& kernel, const KernelText& text) {
  const ir::CountedLoop& counted = kernel.counted;
  const auto written = [&](const Expr& expr) {
    if (!ir::isInteger(ir::withoutCasts(expr).type)) editor.fail();
    const std::string value = text.shift == "0" ? editor.text(expr) : editor.operand(expr);
    return isFortran_ && !plan_.isWide && expr.type->size != 4 ? apply(helpers_.word("int"), {value}) : value;
  };
  const bool rises = counted.stride == 1;
  if (!rises && counted.variable->type->kind == ir::TypeKind::Unsigned) editor.fail();
  editor.replaceExpr(*counted.first, bound(rises ? "block_first" : "block_last", text, written(*counted.first)));
  std::string limit;
  if (rises)
    limit = bound(counted.limitOffset == 0 ? "block_last" : "block_end", text, written(*counted.limit));
  else
    limit = plus(bound("block_first", text, editor.shifted(*counted.limit, counted.limitOffset)),
                 std::to_string(-counted.limitOffset));
  const bool isUnsigned = counted.variable->type->kind == ir::TypeKind::Unsigned && counted.variable->type->size == 8;
  editor.replaceExpr(*counted.limit, (isUnsigned ? "(size_t)" : "") + limit);
}

void Writer::writeTurns(Editor& editor, const Kernel& kernel) {
  const ir::CountedLoop& counted = kernel.counted;
  const std::string first = editor.operand(*counted.first), rank = helpers_.use("rank"), count = helpers_.use("nranks");
  editor.insertBefore(writtenStatement(plan_.facts, *kernel.function, *kernel.stmt),
                      {comment("The iterations differ in length, so the ranks take turns.")});
  editor.replaceExpr(*counted.first, first == "0" ? rank : first + " + " + rank);
  const std::vector<Expr>& header = kernel.stmt->exprs;
  if (!isFortran_)
    editor.replaceExpr(header[1], editor.text(*counted.variable) + " += " + count);
  else if (header.size() > 3 && header[3].kind != ir::ExprKind::Absent)
    editor.replaceExpr(header[3], count);
  else
    editor.replaceExpr(*counted.limit, editor.text(*counted.limit) + ", " + count);
}

void Writer::writeSlices(Editor& editor, const Kernel& kernel, const KernelText& text) {
  const std::string low = helpers_.use("lo"), high = helpers_.use("hi");
  Code before{statement(low + " = " + bound("block_first", text, text.first)),
              statement(high + " = " + bound("block_last", text, text.last))};
  const auto insert = [&](int32_t at, const std::string& addition) { editor.replaceSpan({at, at}, addition); };
  for (const Expr* fold : kernel.folds) insert(fold->span.begin, combination(editor, kernel, *fold).first);
  for (size_t position = 0; position < kernel.slices.size(); ++position) {
    const Slice& slice = kernel.slices[position];
    const auto moved = [&](const std::string& end) {
      std::string shifted = plus(end, text.offsets[position]);
      std::erase(shifted, ' ');
      return shifted;
    };
    const std::string range = moved(low) + ":" + moved(high);
    if (!editor.canQuote(*slice.array)) return editor.fail();
    if (slice.section) {
      const auto span = subscriptSpan(program_, {kernel.function, slice.array}, slice.dimension);
      span ? editor.replaceSpan(*span, range) : editor.fail();
      continue;
    }
    std::vector<std::string> subscripts(slice.array->type->rank, ":");
    subscripts[slice.dimension] = range;
    const std::string_view name = ir::textOf(program_, *kernel.function, slice.array->span);
    const size_t end = name.find_last_not_of(") ") + 1;
    insert(slice.array->span.begin + int32_t(name.starts_with('(') ? end : name.size()),
           "(" + joined(subscripts, ",") + ")");
  }
  for (const Expr* fold : kernel.folds) insert(fold->span.end, combination(editor, kernel, *fold).second);
  if (!kernel.folds.empty()) {
    const Expr& fold = *kernel.folds.front();
    before.insert(before.begin(),
                  comment(fold.name.str() + ": each rank has only its own rows, so the results are combined"));
  }
  editor.insertBefore(*kernel.stmt, before);
}

/// What goes before and after a fold. The ranks combine it in the widest kind, since flags may change its own.
std::pair<std::string, std::string> Writer::combination(Editor& editor, const Kernel& kernel, const Expr& fold) {
  // An array in it tells its kind briefly, unless it mixes kinds.
  const Expr* model = &fold;
  for (const Slice& slice : kernel.slices) {
    if (slice.array->span.begin < fold.span.begin || slice.array->span.end > fold.span.end) continue;
    const bool isAlike = ir::innermostElement(slice.array->type) == fold.type;
    model = !isAlike ? &fold : slice.section ? slice.array->operands.data() : slice.array;
    if (!isAlike) break;
  }
  const bool isReal = fold.type->kind == ir::TypeKind::Real, isNorm = fold.name == "norm2";
  const std::string wideKind = !isReal ? ", 8" : fold.type->size > 8 ? ", 16" : "";
  const std::string convert = helpers_.word(isReal ? "real(" : "int(");
  return {convert + (isNorm ? helpers_.word("sqrt(") : "") + helpers_.use("over_ranks", fold.type) + "(" +
              constantFor(wholeFoldOf(fold)) + ", " + (wideKind.empty() ? helpers_.word("dble(") : convert),
          wideKind + (isNorm ? ")**2)), " : ")), ") + apply(helpers_.word("kind"), {editor.text(*model)}) + ")"};
}

void Writer::writeMemoryCall(Editor& editor, const Kernel& kernel, const KernelText& text) {
  const Expr& call = kernel.stmt->exprs[0];
  if (hasEffects(call.operands[0]) || hasEffects(call.operands[1])) return editor.fail();
  const std::string routine = helpers_.use(call.builtin == ir::Builtin::CopyMemory ? "copy_block" : "fill_block");
  const auto nameLength = int32_t(helpers_.scan().wordAt(program_.locate(*kernel.function, call.span).begin).size());
  editor.replaceSpan({call.span.begin, call.span.begin + nameLength}, routine);
  editor.appendArgument(call, text.blocks + ", " + text.shift);
}

void Writer::writeReductions(Editor& editor, const Kernel& kernel, const KernelText& text) {
  if (kernel.reductions.empty()) return;
  Code resets, combinations;
  std::map<Op, std::vector<std::string>> byOperator;
  for (size_t position = 0; position < kernel.reductions.size(); ++position) {
    const Reduction& reduction = kernel.reductions[position];
    const auto& [name, count] = text.reduced[position];
    const auto needsReset = [&](const Kernel& other) {
      return other.stmt == kernel.stmt && other.reductions.size() > position && other.reductions[position].needsReset;
    };
    if (std::ranges::any_of(plan_.trace.kernels, needsReset)) {
      if (reduction.isArray && !isFortran_) helpers_.use("memset");
      const std::string bytes = count.starts_with("sizeof ")
                                    ? "sizeof " + name
                                    : "(size_t)(" + count + ") * sizeof(" + reduction.type->name.str() + ")";
      resets.push_back(statement(reduction.isArray && !isFortran_
                                     ? apply("memset", {name, "0", bytes})
                                     : name + (reduction.op == Op::Multiply ? " = 1" : " = 0")));
    }
    const auto differs = [&](const Kernel& other) {
      return other.stmt == kernel.stmt && other.reductions.size() > position &&
             other.reductions[position].op != reduction.op;
    };
    const auto isInHeading = [&](const Expr* bound) {
      return rules::mentions(*bound, *rules::baseOf(*reduction.site.expr));
    };
    const bool setsRange = reduction.site.function == kernel.function && rules::baseOf(*reduction.site.expr) &&
                           (isInHeading(kernel.counted.first) || isInHeading(kernel.counted.limit));
    if (setsRange || std::ranges::any_of(plan_.trace.kernels, differs)) editor.fail();
    byOperator[reduction.op].push_back(name);
    std::string datatype = editor.datatypeFor(reduction.type);
    if (isFortran_) datatype = helpers_.datatypeOf(name, reduction.type);
    combinations.push_back(
        mpi(mpi::Operation::Allreduce,
            {"MPI_IN_PLACE", reduction.isArray ? name : editor.addressOf(name, reduction.type),
             helpers_.mpiInteger(helpers_.word(count)), datatype, constantFor(reduction.op), "MPI_COMM_WORLD"}));
  }
  const Stmt& loop = writtenStatement(plan_.facts, *kernel.function, *kernel.stmt);
  if (!resets.empty())
    editor.insertBefore(loop, {comment("What was added before this loop must count only once."),
                               edit::guarded(isRoot(editor, false), resets)});
  std::vector<std::string> names, nouns;
  for (const auto& [op, variables] : byOperator) {
    names.insert(names.end(), variables.begin(), variables.end());
    nouns.emplace_back(nameOf(op));
  }
  combinations.insert(combinations.begin(), comment(joined(names) + ": each rank has the " + joined(nouns, " or ") +
                                                    " of its own iterations only"));
  editor.insertAfter(loop, combinations);
}

}  // namespace mpils::parallelize
