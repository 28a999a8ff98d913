// mpils-lines: finds the source line of each MPI call in a binary's debug information.
#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/Symbolize/Symbolize.h>
#include <llvm/Object/ObjectFile.h>

#include <map>
#include <set>

#include "analysis/base/paths.h"
#include "analysis/base/worker/serve.h"
#include "analysis/mpi/routine.h"
#include "measure/profile/lines/request.h"

namespace {

using namespace mpils;
using namespace mpils::profile::lines;
using namespace llvm::dwarf;
using llvm::DWARFDie;

constexpr int longestChain = 4;

/// Also by a Fortran binding's symbol, such as mpi_send_f08ts_.
const mpi::Routine* routineNamed(llvm::StringRef symbol) {
  symbol = symbol.rtrim('_');
  if (!symbol.consume_back("_f08")) symbol.consume_back("_f08ts");
  return mpi::findRoutine(symbol);
}

std::string symbolOf(const DWARFDie& function) {
  const char* name = function ? function.getName(llvm::DINameKind::LinkageName) : nullptr;
  return name ? name : "";
}

/// A function that ends in a call jumps there and leaves no return address, so the profiler sees its caller instead.
/// Optimising compilers list their calls, which gives the way back.
class TailCalls {
 public:
  explicit TailCalls(llvm::DWARFContext& dwarf) {
    for (const auto& unit : dwarf.compile_units()) {
      if (const DWARFDie root = unit->getNonSkeletonUnitDIE(false)) visit(root, {});
    }
  }

  /// The jump that leads to `routine` from the call at `offset`, if there is exactly one. Else `offset`.
  uint64_t follow(uint64_t offset, const mpi::Routine* routine) const {
    const auto call = calls_.find(offset);
    if (call == calls_.end() || routineNamed(call->second.symbol)) return offset;
    std::set<uint64_t> jumps;
    collect(call->second, routine, longestChain, jumps);
    return jumps.size() == 1 ? *jumps.begin() : offset;
  }

 private:
  struct Function {
    std::string symbol;
    uint64_t unit = 0;  ///< For one that other files can't name, which may share its symbol.

    friend auto operator<=>(const Function&, const Function&) = default;
  };

  static Function functionOf(const DWARFDie& die) {
    const bool isLocal = die && !die.findRecursively({DW_AT_external});
    return {symbolOf(die), isLocal ? die.getDwarfUnit()->getOffset() + 1 : 0};
  }

  void visit(const DWARFDie& die, DWARFDie function) {
    if (die.getTag() == DW_TAG_subprogram) function = die;
    if (die.getTag() == DW_TAG_call_site || die.getTag() == DW_TAG_GNU_call_site) return add(die, function);
    for (const DWARFDie& child : die.children()) visit(child, function);
  }

  void add(const DWARFDie& call, const DWARFDie& function) {
    const auto origin = call.find({DW_AT_call_origin, DW_AT_abstract_origin});
    const auto after = toAddress(call.find({DW_AT_call_return_pc, DW_AT_low_pc}));
    const auto offset = after ? *after - 1 : toAddress(call.find(DW_AT_call_pc));
    if (!origin || !offset) return;
    const Function callee = functionOf(call.getAttributeValueAsReferencedDie(*origin));
    if (call.find({DW_AT_call_tail_call, DW_AT_GNU_tail_call})) {
      jumps_.emplace(functionOf(function), std::pair(*offset, callee));
    } else {
      calls_.emplace(*offset, callee);
    }
  }

  void collect(const Function& from, const mpi::Routine* routine, int steps, std::set<uint64_t>& found) const {
    for (auto [jump, end] = jumps_.equal_range(from); jump != end; ++jump) {
      const auto& [offset, callee] = jump->second;
      if (routineNamed(callee.symbol) == routine) {
        found.insert(offset);
      } else if (steps > 1) {
        collect(callee, routine, steps - 1, found);
      }
    }
  }

  std::map<uint64_t, Function> calls_;
  std::multimap<Function, std::pair<uint64_t, Function>> jumps_;
};

/// Inline code of the C++ bindings, which passes the user's call on.
bool isBinding(const llvm::DILineInfo& frame) {
  const llvm::StringRef path = frame.FileName;
  return path.ends_with("/mpicxx.h") || path.contains("/ompi/mpi/cxx/") || path.contains("/boost/mpi/");
}

/// Without C++'s parameters, and gfortran's module prefix and trailing underscore.
std::string shortName(llvm::StringRef name) {
  if (name == llvm::DILineInfo::BadString) return "";
  name.consume_front("(anonymous namespace)::");
  if (name.contains("_MOD_")) name = name.split("_MOD_").second;
  return name.take_until([](char letter) { return letter == '('; }).rtrim('_').str();
}

Place placeOf(llvm::symbolize::LLVMSymbolizer& symbolizer, const std::string& binary, uint64_t offset) {
  auto frames = symbolizer.symbolizeInlinedCode(binary, {offset, llvm::object::SectionedAddress::UndefSection});
  if (!frames) {
    llvm::consumeError(frames.takeError());
    return {};
  }
  if (frames->getNumberOfFrames() == 0) return {};
  uint32_t index = 0;
  while (index + 1 < frames->getNumberOfFrames() && isBinding(frames->getFrame(index))) ++index;
  const llvm::DILineInfo& frame = frames->getFrame(index);
  return {frame.FileName, frame.Line, shortName(frame.FunctionName)};
}

class Binary {
 public:
  explicit Binary(const std::string& path) {
    auto file = llvm::object::ObjectFile::createObjectFile(path);
    if (!file) {
      llvm::consumeError(file.takeError());
      return;
    }
    file_ = std::move(*file);
    dwarf_ = llvm::DWARFContext::create(*file_.getBinary());
    tailCalls_.emplace(*dwarf_);
  }

  uint64_t origin(const Call& call) const {
    return tailCalls_ ? tailCalls_->follow(call.offset, mpi::findRoutine(call.function)) : call.offset;
  }

  void addSurroundings(uint64_t offset, Place& place, std::set<uint32_t>& linesWithCode) const {
    llvm::DWARFCompileUnit* unit = dwarf_ ? dwarf_->getCompileUnitForCodeAddress(offset) : nullptr;
    const auto* table = unit ? dwarf_->getLineTableForUnit(unit) : nullptr;
    if (!table) return;
    const uint32_t index = table->lookupAddress({offset, llvm::object::SectionedAddress::UndefSection});
    const auto& rows = table->Rows;
    if (index >= rows.size()) return;
    const auto isAlike = [&](size_t other) { return rows[other].Line == rows[index].Line && !rows[other].EndSequence; };
    const auto lineOf = [&](size_t other) {
      return other < rows.size() && rows[other].File == rows[index].File && !rows[other].EndSequence ? rows[other].Line
                                                                                                     : 0;
    };
    size_t first = index;
    size_t end = index + 1;
    while (first > 0 && isAlike(first - 1)) --first;
    while (end < rows.size() && isAlike(end)) ++end;
    place.stretch = rows[first].Address.Address;
    place.lineBefore = first > 0 ? lineOf(first - 1) : 0;
    place.lineAfter = lineOf(end);
    for (size_t row = 0; row < rows.size(); ++row) linesWithCode.insert(lineOf(row));
  }

 private:
  llvm::object::OwningBinary<llvm::object::ObjectFile> file_;
  std::unique_ptr<llvm::DWARFContext> dwarf_;
  std::optional<TailCalls> tailCalls_;
};

Response answer(const Request& request) {
  llvm::symbolize::LLVMSymbolizer symbolizer;
  std::map<std::string, Binary> binaries;
  std::map<std::string, std::set<uint32_t>> linesWithCode;
  Response response;
  for (const Call& call : request.calls) {
    const Binary& binary = binaries.try_emplace(call.binary, call.binary).first->second;
    const uint64_t offset = binary.origin(call);
    Place& place = response.places.emplace_back(placeOf(symbolizer, call.binary, offset));
    if (isFortran(languageOf(place.path).value_or(Language::C)))
      binary.addSurroundings(offset, place, linesWithCode[place.path]);
  }
  for (const auto& [path, lines] : linesWithCode) response.linesWithCode[path].assign(lines.begin(), lines.end());
  return response;
}

}  // namespace

int main() { return worker::serve<Request>(answer); }
