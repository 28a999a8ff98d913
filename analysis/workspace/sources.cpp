#include "analysis/workspace/sources.h"

#include <algorithm>

#include "analysis/base/hash.h"
#include "analysis/base/worker/quarantine.h"
#include "analysis/ir/walk.h"
#include "analysis/workspace/fragments.h"

namespace mpils::workspace {
namespace {

/// A function on which an analysis has crashed stands as code that was lost.
void leaveOutCulprits(ir::Program& program) {
  for (const ir::Function* function : std::vector(program.functions)) {
    if (!worker::crashOf(function->contents.hash)) continue;
    for (const ir::Expr* call : function->contents.mpiCalls)
      program.lostCalls.push_back({.routine = ir::routineOf(*call)->id, .location = program.locate({function, call})});
    ir::Function stub = *function;
    stub.hasErrors = true;
    stub.locals.resize(stub.parameterCount);
    stub.body = {{.kind = ir::StmtKind::Opaque, .span = stub.bodySpan}};
    for (uint32_t index = 0; index < stub.parameterCount; ++index) {
      stub.locals[index].dimensions.clear();
      stub.body[0].exprs.push_back({.kind = ir::ExprKind::Local, .type = stub.locals[index].type, .integer = index});
    }
    program.replace(*function, std::move(stub));
  }
}

}  // namespace

const Source* Sources::find(Name path) const {
  const auto found = sources_.find(path);
  return found == sources_.end() ? nullptr : &found->second;
}

bool Sources::reads(Name path) const {
  return std::ranges::any_of(sources_, [&](const auto& entry) {
    return std::ranges::count(entry.second.parsed->inputs, path, &std::pair<Name, Text>::first) > 0;
  });
}

void Sources::resolve(const Settings& settings) {
  std::vector<std::shared_ptr<const fortran::ParsedFile>> fortranFiles;
  for (const auto& [path, source] : sources_) {
    if (source.parsed->fortran) fortranFiles.push_back(source.parsed->fortran);
  }
  std::vector<std::shared_ptr<const ir::Unit>> fortranUnits;
  worker::Culprit culprit{0, Name("the project's Fortran")};
  for (const auto& [path, source] : sources_) {
    if (source.parsed->fortran) culprit.key = mix(culprit.key, source.parsed->key);
  }
  worker::attempt(culprit, [&] { fortranUnits = resolver_.resolve(fortranFiles); });
  auto nextFortranUnit = fortranUnits.begin();
  for (auto& [path, source] : sources_) {
    const auto& resolved = source.parsed->fortran ? *nextFortranUnit++ : source.parsed->unit;
    if (resolved == source.resolved) continue;
    source.resolved = resolved;
    source.unit = resolved ? expandWrappers(resolved, settings.wrappers) : nullptr;
    source.symbols = resolved ? std::make_shared<Symbols>(symbolsOf(*source.unit)) : nullptr;
  }
}

std::vector<ir::Program> Sources::link(const Project& project, const Files& files, LinkOptions options) const {
  std::vector<std::shared_ptr<const ir::Unit>> units;
  for (const auto& [path, source] : sources_) {
    if (source.unit && !isFragment(*this, path) && !isLooseFortran(*source.unit)) units.push_back(source.unit);
  }
  options.isInDatabase = [&](Name path) { return project.workspace().isInDatabase(path); };
  options.readSource = [&](Name path) { return files.read(path).text; };
  std::vector<ir::Program> programs = workspace::link(units, options);
  if (worker::crashCount() > 0) std::ranges::for_each(programs, leaveOutCulprits);
  return programs;
}

}  // namespace mpils::workspace
