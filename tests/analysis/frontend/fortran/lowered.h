// Parses and resolves Fortran texts in this process, without any file on disk.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <stdexcept>

#include "analysis/base/paths.h"
#include "analysis/frontend/fortran/parser/parse.h"
#include "analysis/frontend/fortran/resolver.h"
#include "analysis/ir/dump.h"

namespace mpils::test {

struct Text {
  std::string name;
  std::string text;
};

inline Name pathOf(const std::string& name) { return Name("/project/" + name); }

inline frontend::ParseRequest requestFor(const Text& file, const std::vector<Text>& others = {}) {
  frontend::ParseRequest request{.path = pathOf(file.name), .language = *languageOf(file.name), .text = file.text};
  for (const Text& other : others) {
    request.unsaved.push_back({pathOf(other.name), other.text});
    request.headers.push_back(pathOf(other.name));
  }
  return request;
}

inline std::shared_ptr<const fortran::ParsedFile> parsed(const Text& file, const std::vector<Text>& others = {}) {
  return std::make_shared<fortran::ParsedFile>(flang::Parser().parse(requestFor(file, others)));
}

/// The unit of the first file.
inline ir::Unit lowered(const std::vector<Text>& files) {
  std::vector<std::shared_ptr<const fortran::ParsedFile>> sources;
  for (const Text& file : files) {
    if (isSourceFile(file.name)) sources.push_back(parsed(file, files));
  }
  return *fortran::Resolver().resolve(sources).front();
}

inline const ir::PlacedFunction& placedFunctionOf(const ir::Unit& unit, std::string_view name) {
  for (const auto& function : unit.functions) {
    if (function->displayName == name) return function;
  }
  throw std::runtime_error("no function " + std::string(name) + " in\n" + ir::dump(unit));
}

inline const ir::Function& functionOf(const ir::Unit& unit, std::string_view name) {
  return *placedFunctionOf(unit, name);
}

/// Statements are joined by "; ", without their indentation.
inline std::string bodyOf(const ir::Unit& unit, std::string_view name = "s") {
  const ir::Function& function = functionOf(unit, name);
  const std::string lines = ir::dump(function.body, &function);
  std::string joined;
  for (size_t at = lines.find_first_not_of(' '); at != std::string::npos;) {
    const size_t end = lines.find('\n', at);
    joined += (joined.empty() ? "" : "; ") + lines.substr(at, end - at);
    at = lines.find_first_not_of(" \n", end);
  }
  return joined;
}

}  // namespace mpils::test
