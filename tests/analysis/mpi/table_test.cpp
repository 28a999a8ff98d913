#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "analysis/mpi/constant.h"
#include "analysis/mpi/routine.h"

using namespace mpils::mpi;

namespace {

/// The parameter declarations of each routine in MPICH's header, where a prototype starts its line.
std::map<std::string, std::vector<std::string>> mpichPrototypes() {
  std::map<std::string, std::vector<std::string>> prototypes;
  std::ifstream header(MPICH_PROTOTYPES);
  for (std::string line; std::getline(header, line);) {
    const size_t open = line.find('(');
    const size_t start = line.rfind(" MPI_", open);
    if (open == std::string::npos || start == std::string::npos || line[0] == ' ' || line[0] == '#' ||
        line.starts_with("typedef"))
      continue;
    for (std::string more; line.find(')') == std::string::npos && std::getline(header, more);) line += more;
    auto& parameters = prototypes[line.substr(start + 1, open - start - 1)];
    parameters.clear();
    std::istringstream list(line.substr(open + 1, line.find(')') - open - 1));
    for (std::string text; std::getline(list >> std::ws, text, ',');) {
      if (text != "void" && text != "...") parameters.push_back(text);
    }
  }
  return prototypes;
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string_view spellingInC(const Parameter& parameter) {
  constexpr std::string_view handles[] = {
      "",        "MPI_Comm", "MPI_Datatype", "MPI_Op",         "MPI_Request", "MPI_Group",
      "MPI_Win", "MPI_File", "MPI_Info",     "MPI_Errhandler", "MPI_Message", "MPI_Session"};
  switch (parameter.type) {
    case ValueType::Int:
    case ValueType::Logical: return "int ";
    case ValueType::Aint: return "MPI_Aint";
    case ValueType::Count: return "MPI_Count";
    case ValueType::Offset: return "MPI_Offset";
    case ValueType::Choice: return "void";
    case ValueType::String: return "char";
    case ValueType::Status: return "tatus";
    default: return handles[static_cast<size_t>(parameter.handle)];
  }
}

bool agrees(const Parameter& parameter, const std::string& declaration) {
  if (parameter.type == ValueType::Callback) return true;
  const bool isPointer = contains(declaration, "*") || contains(declaration, "[");
  const bool isConstant = declaration.starts_with("const ");
  return contains(declaration, spellingInC(parameter)) && isPointer == parameter.isAddress() &&
         (!isConstant || parameter.direction == Direction::In);
}

}  // namespace

TEST_CASE("the table agrees with MPICH's prototypes") {
  const auto prototypes = mpichPrototypes();
  REQUIRE(prototypes.size() > 600);
  for (const auto& [name, declarations] : prototypes) {
    const bool isMpi5 = name.starts_with("MPI_Abi_") || name.ends_with("_toint") || name.ends_with("_fromint");
    if (isMpi5 || findConstant(name)) continue;
    INFO(name);
    const Routine* row = findRoutine(name);
    CHECK(row);
    if (!row) continue;
    CHECK(row->name == name);
    REQUIRE(row->parameters.size() == declarations.size());
    for (size_t index = 0; index < declarations.size(); ++index) {
      INFO(declarations[index]);
      CHECK(agrees(row->parameters[index], declarations[index]));
    }
  }
  for (const Routine& row : routines()) {
    INFO(row.name);
    CHECK(prototypes.contains(std::string(row.name)) != row.onlyInFortran);
  }
}

TEST_CASE("each role is held once, and siblings point at each other") {
  for (const Routine& row : routines()) {
    INFO(row.name);
    for (size_t index = 0; index < row.parameters.size(); ++index) {
      const Parameter& parameter = row.parameters[index];
      if (parameter.role != Role::Other) CHECK(row.indexOf(parameter.role) == index);
      if (parameter.significance == Significance::RootOnly) CHECK(row.has(Role::Root));
    }
    for (const Form form : {Form::Blocking, Form::Nonblocking, Form::Persistent}) {
      const Routine* sibling = row.sibling(form);
      if (!sibling) continue;
      CHECK((sibling->form == form && sibling->operation == row.operation && sibling->sendMode == row.sendMode));
      CHECK(sibling->sibling(row.form) == &row);
    }
  }
}

TEST_CASE("routines are found under every spelling") {
  const Routine* send = findRoutine("MPI_Ssend");
  REQUIRE(send);
  CHECK(findRoutine("mpi_ssend") == send);
  CHECK(findRoutine("PMPI_SSEND") == send);
  CHECK(send->sibling(Form::Nonblocking)->name == "MPI_Issend");
  CHECK(findRoutine("MPI_Probe")->sibling(Form::Nonblocking)->name == "MPI_Iprobe");
  CHECK(findRoutine("MPI_Bcast_init")->sinceVersion == 40);
  CHECK(findRoutine("MPI_Psend_init")->sibling(Form::Blocking) == nullptr);
  for (const char* other : {"", "p", "MPI_", "MPI_Sned", "send"}) CHECK(findRoutine(other) == nullptr);
}

TEST_CASE("constants keep their identity") {
  for (const Constant& each : constants()) {
    INFO(each.name);
    CHECK(findConstant(each.name) == &each);
    if (each.meaning == Meaning::Number) continue;
    CHECK((each.value < -1000 || each.value > 1 << 24));
    CHECK(constantWithValue(each.value)->meaning == each.meaning);
  }
  CHECK(findConstant("mpi_status_size")->value == statusIntegers);
  CHECK(findConstant("MPI_SOURCE")->value == statusSourceIndex + 1);
  CHECK(findConstant("MPI_TAG")->value == statusTagIndex + 1);
  CHECK(findConstant("MPI_ERROR")->value == statusErrorIndex + 1);
  CHECK(findConstant("MPI_LONG_LONG_INT")->value == findConstant("MPI_LONG_LONG")->value);
  CHECK(findConstant("MPI_DOUBLE_PRECISION")->bytes == 8);
  CHECK(constantWithValue(0) == nullptr);
}
