#include "measure/scaling/calibration.h"

#include <algorithm>
#include <sstream>

#include "measure/profile/profile.h"

namespace mpils::scaling {
namespace {

Machine machineFrom(const std::string& output) {
  constexpr std::string_view marker = "mpils-calibration ";
  Machine machine;
  std::map<std::string, double> figures;
  for (size_t at = output.find(marker); at != std::string::npos; at = output.find(marker, at + 1)) {
    std::istringstream line(output.substr(at + marker.size(), output.find('\n', at) - at - marker.size()));
    std::string name;
    line >> name;
    if (name == "name") {
      line >> machine.name;
    } else if (MemoryRate rate; name == "memory" && line >> rate.bytes >> rate.alone >> rate.together) {
      machine.memory.push_back(rate);
    } else {
      line >> figures[name];
    }
  }
  if (figures["ranksPerNode"] > 0 && !machine.memory.empty() && !figures.contains("latency")) {
    throw profile::Error("the launcher started each rank alone, so it belongs to another MPI than " +
                         mpiCompiler(Language::C).front());
  }
  const auto figure = [&](const std::string& name) {
    if (!(figures[name] > 0)) throw profile::Error("the calibration ended before it had measured " + name);
    return figures[name];
  };
  machine.ranksPerNode = figure("ranksPerNode");
  machine.rates = {figure("instructions"), figure("flops"), figure("dependentFlops"), figure("divisions"),
                   figure("mathCalls"),    figure("loads"), figure("stores")};
  machine.freshMemory = figure("freshMemory");
  machine.latency = figure("latency");
  machine.bandwidth = figure("bandwidth");
  return machine;
}

}  // namespace

int usualCalibrationRanks() { return std::clamp(availableCores(), 2, 8); }

Machine calibrate(const Launcher& launcher, int ranks) {
  const profile::TemporaryFolder scratch(scratchParent());
  const std::string program = scratch.path() + "/calibrate";
  const std::string output = scratch.path() + "/output";
  Words compile = mpiCompiler(Language::C);
  compile.insert(compile.end(), {"-std=gnu11", "-O2", "-fno-tree-vectorize", "-fno-tree-slp-vectorize",
                                 "-falign-loops=64", ownFile("share/mpils/calibrate.c"), "-o", program, "-lm"});
  require({compile}, output, "compiling the calibration program");
  require(launcher.command(ranks, {program}), output, "the calibration run");
  return machineFrom(profile::readFile(output));
}

}  // namespace mpils::scaling
