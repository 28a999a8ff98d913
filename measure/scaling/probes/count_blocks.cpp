// A plug-in for clang and flang that gives every basic block a counter, and a description of what it does.
// It runs after inlining and hoisting, so the operations are those that remain, and before vectorising and unrolling,
// whose remainder loops would hide the shape of the counts.
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <map>

#include "measure/scaling/math_functions.h"
#include "measure/scaling/work.h"

namespace mpils::scaling {
namespace {

using namespace llvm;

constexpr double cacheLine = 64;
constexpr double instructionsPerCall = 4;

/// Measures the blocks of one function.
class Meter {
 public:
  Meter(const LoopInfo& loops, ScalarEvolution& evolution) : loops_(loops), evolution_(evolution) {}

  Work measure(BasicBlock& block) {
    Work work;
    for (Instruction& instruction : block) add(instruction, work);
    if (const Loop* loop = loops_.getLoopFor(&block)) {
      for (const PHINode& phi : loop->getHeader()->phis()) {
        const BasicBlock* latch = loop->getLoopLatch();
        if (latch != &block || !phi.getType()->isFloatingPointTy()) continue;
        std::map<const Value*, int> lengths{{&phi, 0}};
        const int length = chainLength(phi.getIncomingValueForBlock(latch), *loop, lengths);
        work.dependentFlops = std::max<double>(work.dependentFlops, length);
      }
    }
    return work;
  }

 private:
  /// Bytes a pass that are already charged for an array in a loop.
  struct Stream {
    double read = 0;
    double written = 0;
  };

  void add(Instruction& instruction, Work& work) {
    if (isa<PHINode, CastInst, GetElementPtrInst, AllocaInst, ExtractValueInst, InsertValueInst>(instruction)) return;
    if (const auto* call = dyn_cast<CallBase>(&instruction)) return addCall(*call, work);
    // Index arithmetic ends up in addressing modes.
    if (instruction.getType()->isIntegerTy() && isa<SCEVAddRecExpr>(evolution_.getSCEV(&instruction))) return;
    work.instructions += 1;
    if (isa<LoadInst, StoreInst>(instruction)) {
      (isa<LoadInst>(instruction) ? work.loads : work.stores) += 1;
      work.streamedBytes += streamedBytes(instruction);
    } else if (isa<BinaryOperator>(instruction) && instruction.isIntDivRem()) {
      work.divisions += isa<Constant>(instruction.getOperand(1)) ? 0 : 1;
    } else if (isa<BinaryOperator>(instruction) && instruction.getType()->isFPOrFPVectorTy()) {
      (instruction.getOpcode() == Instruction::FDiv ? work.divisions : work.flops) += 1;
    }
  }

  static void addCall(const CallBase& call, Work& work) {
    const auto* intrinsic = dyn_cast<IntrinsicInst>(&call);
    if (intrinsic != nullptr && intrinsic->isAssumeLikeIntrinsic()) return;
    StringRef name = call.getCalledFunction() != nullptr ? call.getCalledFunction()->getName() : "";
    if (name.consume_front("llvm.")) name = name.split('.').first;
    const bool isFused = intrinsic != nullptr && (name == "fmuladd" || name == "fma");
    const MathFunction math = mathFunctionOf(name);
    work.flops += isFused ? 2 : 0;
    work.divisions += math == MathFunction::Root ? 1 : 0;
    work.mathCalls += math == MathFunction::Transcendental ? 1 : 0;
    work.instructions += isFused ? 2 : intrinsic != nullptr ? 1 : instructionsPerCall;
  }

  /// The rows of an array of pointers count as one array.
  static const Value* arrayOf(const Value* pointer) {
    const Value* array = getUnderlyingObject(pointer);
    while (const auto* load = dyn_cast<LoadInst>(array)) {
      const auto* address = dyn_cast<GetElementPtrInst>(load->getPointerOperand());
      if (address == nullptr || address->hasAllConstantIndices()) break;
      array = getUnderlyingObject(address);
    }
    return array;
  }

  /// Bytes by which the address advances in a pass; 0 if it stays or jumps about.
  double strideOf(Instruction& access, const Loop* loop) {
    const auto size = static_cast<double>(access.getDataLayout().getTypeStoreSize(getLoadStoreType(&access)));
    const SCEV* address = evolution_.getSCEV(getLoadStorePointerOperand(&access));
    const auto advances = [&](const SCEV* part) {
      const auto* recurrence = dyn_cast<SCEVAddRecExpr>(part);
      return recurrence != nullptr && recurrence->getLoop() == loop;
    };
    if (!advances(address)) return SCEVExprContains(address, advances) ? size : 0;
    const SCEV* step = cast<SCEVAddRecExpr>(address)->getStepRecurrence(evolution_);
    if (const auto* constant = dyn_cast<SCEVConstant>(step)) {
      return std::min(constant->getAPInt().abs().roundToDouble(), cacheLine);
    }
    // A multiple of an extent walks across rows. A bare stride comes from a Fortran descriptor, and is mostly 1.
    return isa<SCEVMulExpr>(step) ? cacheLine : size;
  }

  /// An array moves through the caches once however often a pass touches it, and what is written is read first.
  double streamedBytes(Instruction& access) {
    const Loop* loop = loops_.getLoopFor(access.getParent());
    if (loop == nullptr) return 0;
    const double stride = strideOf(access, loop);
    Stream& stream = streams_[{loop, arrayOf(getLoadStorePointerOperand(&access))}];
    const double before = stream.read + stream.written;
    stream.read = std::max(stream.read, stride);
    if (isa<StoreInst>(access)) stream.written = std::max(stream.written, stride);
    return stream.read + stream.written - before;
  }

  /// The most operations on a path to `value` from the one entry that `lengths` starts with; negative without a path.
  static int chainLength(const Value* value, const Loop& loop, std::map<const Value*, int>& lengths) {
    if (const auto [known, isNew] = lengths.emplace(value, -1); !isNew) return known->second;
    const auto* instruction = dyn_cast<Instruction>(value);
    if (instruction == nullptr || !loop.contains(instruction) || !value->getType()->isFloatingPointTy()) return -1;
    int longest = -1;
    for (const Value* operand : instruction->operands())
      longest = std::max(longest, chainLength(operand, loop, lengths));
    return lengths[value] = longest < 0 || isa<PHINode>(instruction) ? longest : longest + 1;
  }

  const LoopInfo& loops_;
  ScalarEvolution& evolution_;
  std::map<std::pair<const Loop*, const Value*>, Stream> streams_;
};

/// The start of the block's loop, else its first line. Code from the C++ library counts where it was called.
const DILocation* locationOf(const BasicBlock& block, const Loop* loop) {
  const DILocation* location = loop != nullptr ? loop->getStartLoc().get() : nullptr;
  for (const Instruction& instruction : block) {
    if (location == nullptr || location->getLine() == 0) location = instruction.getDebugLoc().get();
  }
  while (location != nullptr && location->getInlinedAt() != nullptr && location->getFilename().contains("/c++/")) {
    location = location->getInlinedAt();
  }
  return location;
}

/// One line: the work, the line number, the function and the path, between tabs.
void describe(const BasicBlock& block, const Loop* loop, const Work& work, raw_ostream& out) {
  for (const auto& field : workFields) out << work.*field.second << '\t';
  const DILocation* location = locationOf(block, loop);
  if (location == nullptr) {
    out << "0\t" << block.getParent()->getName() << "\t\n";
    return;
  }
  std::string path = location->getFilename().str();
  if (!path.starts_with('/')) path = location->getDirectory().str() + "/" + path;
  std::ranges::replace(path, '\n', '?');
  out << location->getLine() << '\t' << location->getScope()->getSubprogram()->getName() << '\t' << path << '\n';
}

/// Hands the counters to counters.c when the program starts.
void registerCounters(Module& module, GlobalVariable* counters, StringRef descriptions) {
  IRBuilder<> builder(module.getContext());
  Function* start = Function::Create(FunctionType::get(builder.getVoidTy(), false), GlobalValue::InternalLinkage,
                                     "mpils.register", module);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", start));
  builder.CreateCall(
      module.getOrInsertFunction("mpils_register_blocks", builder.getVoidTy(), builder.getPtrTy(), builder.getPtrTy()),
      {counters, builder.CreateGlobalString(descriptions)});
  builder.CreateRetVoid();
  appendToGlobalCtors(module, start, 0);
}

struct CountBlocks : PassInfoMixin<CountBlocks> {
  static PreservedAnalyses run(Module& module, ModuleAnalysisManager& analyses) {
    auto& ofFunctions = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
    std::vector<BasicBlock*> blocks;
    std::string descriptions;
    raw_string_ostream out(descriptions);
    for (Function& function : module) {
      if (function.isDeclarationForLinker()) continue;
      const LoopInfo& loops = ofFunctions.getResult<LoopAnalysis>(function);
      Meter meter(loops, ofFunctions.getResult<ScalarEvolutionAnalysis>(function));
      for (BasicBlock& block : function) {
        const Work work = meter.measure(block);
        if (work.instructions <= 1 || block.getFirstInsertionPt() == block.end()) continue;
        describe(block, loops.getLoopFor(&block), work, out);
        blocks.push_back(&block);
      }
      // Callers must not assume any longer that it leaves memory alone.
      function.removeFnAttr(Attribute::Memory);
    }

    IRBuilder<> builder(module.getContext());
    ArrayType* type = ArrayType::get(builder.getInt64Ty(), blocks.size());
    auto* counters = new GlobalVariable(module, type, false, GlobalValue::InternalLinkage, Constant::getNullValue(type),
                                        "mpils.counters");
    for (size_t i = 0; i < blocks.size(); ++i) {
      builder.SetInsertPoint(blocks[i], blocks[i]->getFirstInsertionPt());
      Value* counter = builder.CreateConstInBoundsGEP2_64(type, counters, 0, i);
      builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt64Ty(), counter), builder.getInt64(1)),
                          counter);
    }
    registerCounters(module, counters, descriptions);
    return PreservedAnalyses::none();
  }
};

/// The profiler tells call sites by their return address, so calls that leave the file must not be merged or jumped to.
struct KeepCallsApart : PassInfoMixin<KeepCallsApart> {
  static PreservedAnalyses run(Module& module, ModuleAnalysisManager& /*analyses*/) {
    for (Function& function : module) {
      if (!function.isDeclaration()) {
        function.addFnAttr("disable-tail-calls", "true");
      } else if (!function.isIntrinsic()) {
        function.addFnAttr(Attribute::NoMerge);
      }
    }
    return PreservedAnalyses::none();
  }
};

void addPasses(PassBuilder& builder) {
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager& passes, OptimizationLevel) { passes.addPass(KeepCallsApart()); });
  builder.registerOptimizerEarlyEPCallback(
      [](ModulePassManager& passes, OptimizationLevel, ThinOrFullLTOPhase) { passes.addPass(CountBlocks()); });
}

}  // namespace
}  // namespace mpils::scaling

extern "C" llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "mpils-count-blocks", "1", mpils::scaling::addPasses};
}
