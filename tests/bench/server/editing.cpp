// The language server over real LSP, with the model on, beside clangd.
#include <format>
#include <iostream>
#include <sstream>
#include <thread>
#include <utility>

#include "tests/bench/server/benchmarks.h"
#include "tests/server/editor.h"
#include "tests/support/generated.h"
#include "tests/support/run.h"

namespace mpils::bench {
namespace {

using namespace std::chrono_literals;
using test::Editor;
using test::Json;

bool hasAlarm(const Json& diagnostics) {
  return std::any_of(diagnostics.begin(), diagnostics.end(), [](const Json& each) { return each["severity"] <= 2; });
}

/// A file with a receive whose tag can be broken and mended, each time with a new text.
struct Sample {
  Sample(Language language, int lines)
      : name(isFortran(language)       ? "main.f90"
             : language == Language::C ? "main.c"
                                       : "main.cpp"),
        text(test::ringProgram(language, lines / linesPerStep, statementsPerStep)),
        tag(isFortran(language) ? test::markedFortranTag : test::markedTag) {}

  /// Even edits break the tag.
  void edit(Editor& editor, int number) {
    const std::string next = std::format("{} - {}", 1000 + number, 958 + number - (number + 1) % 2);
    editor.replace(name, std::exchange(tag, next), next);
  }

  std::string name;
  std::string text;
  std::string tag;
};

Editor::Setup mpilsOn(const Sample& sample) { return {.files = {{sample.name, sample.text}}, .options = "{}"}; }

Editor::Setup clangdOn(const Sample& sample) {
  static const std::string flags = "-I" + test::run({"sh", "-c", "echo $(dirname $(which mpicc))/../include"}).output;
  return {.files = {{sample.name, sample.text}, {"compile_flags.txt", flags}},
          .capabilities = R"({"textDocument": {"publishDiagnostics": {"versionSupport": true}}})",
          .options = "{}",
          .server = {"clangd", "--background-index=0", "--log=error"}};
}

void openAndSettle(Editor& editor, const std::string& name) {
  editor.open(name);
  editor.diagnostics(name);
  std::this_thread::sleep_for(2s);
}

void awaitStatus(Editor& editor) {
  editor.waitFor([](const Json& message) { return message.value("method", "") == "$/mpils/status"; });
}

std::vector<pid_t> processesOf(const Editor& editor) {
  std::vector<pid_t> processes{editor.process()};
  for (size_t index = 0; index < processes.size(); ++index)
    std::ranges::copy(Editor::childrenOf(processes[index]), std::back_inserter(processes));
  return processes;
}

/// The sum of the number after `label` in one of each process's files under /proc.
double sumOver(const Editor& editor, const std::string& file, const std::string& label) {
  double sum = 0;
  for (const pid_t process : processesOf(editor)) {
    const std::string text = test::readFile(std::format("/proc/{}/{}", process, file));
    sum += std::stod(text.substr(text.find(label) + label.size()));
  }
  return sum;
}

long clockTicksUsed(const Editor& editor) {
  constexpr int userTimeField = 12;
  long ticks = 0;
  for (const pid_t process : processesOf(editor)) {
    const std::string text = test::readFile(std::format("/proc/{}/stat", process));
    std::istringstream fields(text.substr(text.rfind(')') + 1));
    std::string field;
    for (int index = 1; index <= userTimeField + 1 && fields >> field; ++index)
      ticks += index >= userTimeField ? std::stol(field) : 0;
  }
  return ticks;
}

}  // namespace

void measureEdits() {
  for (const int lines : {1000, 10000}) {
    Sample peerSample(Language::C, lines);
    Editor peer(clangdOn(peerSample));
    openAndSettle(peer, peerSample.name);
    std::vector<double> peerTimes;
    for (int number = 0; number < 9; ++number) {
      peerTimes.push_back(millisecondsFor([&] {
        peerSample.edit(peer, number);
        peer.diagnostics(peerSample.name);
      }));
      std::this_thread::sleep_for(100ms);
    }
    for (const Language language : {Language::C, Language::FortranFree}) {
      Sample sample(language, lines);
      Editor editor(mpilsOn(sample));
      openAndSettle(editor, sample.name);
      std::array<std::vector<double>, 2> times;
      for (int number = 0; number < 18; ++number) {
        times.at(number % 2).push_back(millisecondsFor([&] {
          sample.edit(editor, number);
          editor.diagnostics(sample.name, [&](const Json& found) { return hasAlarm(found) == (number % 2 == 0); });
        }));
        awaitStatus(editor);
        std::this_thread::sleep_for(300ms);
      }
      std::cout << std::format("{} of {} lines: fault shown in {:.0f} ms, cleared in {:.0f} ms; clangd {:.0f} ms\n",
                               sample.name, lines, median(times[0]), median(times[1]), median(peerTimes));
    }
  }
}

void measureQueries() {
  for (const Language language : {Language::C, Language::FortranFree}) {
    Sample sample(language, 10000);
    Editor editor(mpilsOn(sample));
    openAndSettle(editor, sample.name);
    std::vector<double> hovers;
    std::vector<double> actions;
    for (int number = 0; number < 100; ++number) {
      if (number % 5 == 0) sample.edit(editor, number / 5);
      hovers.push_back(millisecondsFor([&] {
        if (editor.ask("hover", sample.name, number % 2 == 0 ? "MPI_Allreduce" : "mass, ").is_null())
          throw std::runtime_error("a hover was empty");
      }));
      actions.push_back(millisecondsFor(
          [&] { editor.ask("codeAction", sample.name, "MPI_Allreduce", {{"context", Json::object()}}); }));
      std::this_thread::sleep_for(20ms);
    }
    std::cout << std::format("{} of 10000 lines, 95% within: hover {:.1f} ms, code actions {:.1f} ms\n", sample.name,
                             quantile(hovers, 0.95), quantile(actions, 0.95));
  }
}

void measureStart() {
  const auto timeToFirstDiagnostics = [](const Editor::Setup& setup) {
    std::vector<double> times;
    for (int trial = 0; trial < 7; ++trial) {
      std::optional<Editor> editor;
      times.push_back(millisecondsFor([&] {
        editor.emplace(setup).open(setup.files.front().name);
        editor->diagnostics(setup.files.front().name);
      }));
    }
    return median(times);
  };
  const Sample c(Language::C, 1000);
  std::cout << std::format("start to first diagnostics, 1000 lines: C {:.0f} ms, Fortran {:.0f} ms; clangd {:.0f} ms\n",
                           timeToFirstDiagnostics(mpilsOn(c)),
                           timeToFirstDiagnostics(mpilsOn({Language::FortranFree, 1000})),
                           timeToFirstDiagnostics(clangdOn(c)));
}

void measureMemory() {
  constexpr std::array languages{Language::C, Language::FortranFree, Language::Cxx};
  std::vector<Sample> samples;
  Editor::Setup setup{.options = "{}"};
  for (int index = 0; index < 20; ++index) {
    const Language language = languages.at(index % languages.size());
    Sample& sample = samples.emplace_back(language, 400);
    sample.name = std::format("{}/{}", index, sample.name);
    if (language == Language::Cxx) sample.text.insert(0, "#include <iostream>\n#include <vector>\n");
    setup.files.push_back({sample.name, sample.text});
  }
  Editor editor(setup);
  for (const Sample& sample : samples) {
    editor.open(sample.name);
    editor.diagnostics(sample.name);
  }
  for (int number = 0; number < 2000; ++number) {
    Sample& sample = samples.at(number / 20 % samples.size());
    sample.edit(editor, number);
    editor.diagnostics(sample.name);
    // In a pause, the model has its turn.
    if (number % 20 == 19) std::this_thread::sleep_for(300ms);
    if (number % 400 == 399)
      std::cout << std::format("20 files, {} edits: {:.0f} MB\n", number + 1,
                               sumOver(editor, "smaps_rollup", "Pss:") / 1024);
  }
  std::this_thread::sleep_for(2s);
  const long busy = clockTicksUsed(editor);
  std::this_thread::sleep_for(10s);
  std::cout << std::format("clock ticks used in 10 idle seconds: {}\n", clockTicksUsed(editor) - busy);
}

}  // namespace mpils::bench
