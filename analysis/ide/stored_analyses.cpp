#include "analysis/ide/stored_analyses.h"
#include <algorithm>
#include <map>

namespace mpils::ide {
namespace {

template <class Table, class Describe>
void putInOrder(Encoder& key, const Table& table, Describe describe) {
  const std::map<Name, typename Table::mapped_type> ordered(table.begin(), table.end());
  for (const auto& [name, entry] : ordered) {
    key.put(name);
    key.put(describe(*entry));
  }
}

/// Of all that an analysis reads.
Digest digestOf(const ir::Program& program, const std::vector<int>& rankCounts) {
  Encoder key;
  key.put(rankCounts);
  key.put(program.lostCalls);
  for (const ir::Function* function : program.functions)
    key.put(std::pair(function->contents.hash, program.locate(*function)));
  putInOrder(key, program.globals, std::identity());
  putInOrder(key, program.records, std::identity());
  putInOrder(key, program.sources, [](const SourceText& text) { return mpils::digestOf(text.bytes()); });
  return mpils::digestOf(std::move(key).take());
}

}  // namespace

std::shared_ptr<const rules::Analysis> StoredAnalyses::analyse(ir::Program program,
                                                               const ranks::Options& options) const {
  const auto shared = std::make_shared<const ir::Program>(std::move(program));
  // Which input files a given run reads is known only afterwards.
  if (!cache_.isOn() || !options.givenRuns.empty()) return std::make_shared<rules::Analysis>(shared, options);
  const std::string key = "analysis " + encode(digestOf(*shared, options.rankCounts));
  if (auto known = cache_.read<rules::Conclusions>(key))
    return std::make_shared<rules::Analysis>(shared, options, std::move(known));
  auto analysis = std::make_shared<rules::Analysis>(shared, options);
  // A rule that was left out after a crash gets another chance in the next process.
  const auto isCrash = [](const std::string& note) { return note.starts_with("internal error"); };
  if (!options.stop.stop_requested() && std::ranges::none_of(analysis->conclusions().notes, isCrash))
    cache_.write(key, analysis->conclusions());
  return analysis;
}

std::string StoredAnalyses::keyOf(const Snapshot& snapshot, const rules::Analysis& analysis) {
  const workspace::Settings& settings = snapshot.project->settings();
  return encode(std::pair(digestOf(analysis.program(), settings.rankCounts), settings.text));
}

}  // namespace mpils::ide
