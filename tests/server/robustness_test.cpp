// Files as people save them, projects that can't be trusted, and input past the limits.
#include <boost/algorithm/string.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <csignal>
#include <filesystem>
#include <format>
#include <future>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "tests/server/editor.h"
#include "tests/support/checked.h"
#include "tests/support/generated.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

namespace fs = std::filesystem;
using boost::replace_all_copy;
using Catch::Matchers::ContainsSubstring;

Json checked(const Scratch& scratch, const std::string& path, const std::string& cache = "") {
  const Outcome outcome =
      run({"MPILS_CACHE=" + cache, siblingPath("mpils"), "check", "--no-model", "--no-fixes", "--format", "json", path},
          scratch.folder());
  INFO(outcome.errors);
  return Json::parse(outcome.output).at("files");
}

std::string summaryOf(const Json& file) {
  std::string text = file["status"];
  for (const Json& found : file["diagnostics"])
    text += std::format(" {} on line {}", found["rule"].get<std::string>(), found["range"]["line"].get<int>());
  return text;
}

std::string withWrongTag(Language language) {
  return replace_all_copy(ringProgram(language, 1, 1), isFortran(language) ? markedFortranTag : markedTag, "9");
}

std::string withSequenceNumbers(const std::string& text) {
  std::vector<std::string> lines;
  std::string numbered;
  for (const std::string& line : boost::split(lines, text, boost::is_any_of("\n")))
    numbered += std::format("{:72}RING{:04}\n", line, &line - lines.data());
  return numbered;
}

std::vector<SourceFile> savedForms(const std::string& extension, const std::string& text) {
  const bool isC = extension == ".c";
  const std::string comment = isC ? " // " : " ! ";
  std::vector<SourceFile> forms{
      {"crlf", replace_all_copy(text, "\n", "\r\n")},
      {"bom", "\xEF\xBB\xBF" + text},
      {"latin1", replace_all_copy(text, ")\n", ")" + comment + "\xE9\n") + comment + "\xFC\n"},
      {"tabs", replace_all_copy(text, extension == ".f" ? "\n      " : "\n  ", "\n\t")},
      {"no final newline", text.substr(0, text.size() - 1)},
      {"donn\xC3\xA9"
       "es du calcul",
       text}};
  if (!isC) forms.push_back({"upper", boost::to_upper_copy(text)});
  if (extension == ".f") {
    forms.push_back({"numbered", withSequenceNumbers(text)});
    forms.push_back({"wide", replace_all_copy(text, ", ierr)", "," + std::string(60, ' ') + "ierr)")});
  }
  for (SourceFile& form : forms) form.name += "/main" + extension;
  for (const char* other : {".F", ".for", ".ftn"}) {
    if (!isC) forms.push_back({std::format("as{0}/main{0}", other), text});
  }
  return forms;
}

TEST_CASE("Files give the same findings however they are saved") {
  const auto [extension, language] = GENERATE(table<std::string, Language>(
      {{".c", Language::C}, {".f90", Language::FortranFree}, {".f", Language::FortranFixed}}));
  const std::string text = withWrongTag(language);
  const std::string expected = summaryOf(checked(Scratch({{"main" + extension, text}}), ".").at(0));
  REQUIRE_THAT(expected, ContainsSubstring(" tag-mismatch"));

  const std::vector<SourceFile> forms = savedForms(extension, text);
  const Scratch scratch(forms);
  scratch.write("linked/original.txt", text);
  fs::create_symlink("original.txt", scratch.path("linked/main" + extension));
  const Json files = checked(scratch, ".");
  CHECK(files.size() == forms.size() + 1);
  for (const Json& file : files) {
    INFO(file.dump());
    CHECK(summaryOf(file) == expected);
  }
}

TEST_CASE("A fault in an included fragment of statements is found") {
  const Scratch scratch(
      {{"c/main.c", cProgram("#include \"send.inc\"")},
       {"c/send.inc", "if (rank == 0) MPI_Ssend(&size, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);\n"},
       {"f/main.f90", fortranProgram("", "include 'send.inc'")},
       {"f/send.inc", "if (rank == 0) call MPI_Ssend(nranks, 1, MPI_INTEGER, 1, 7, MPI_COMM_WORLD, ierr)\n"}});
  for (const char* path : {"c/main.c", "c/send.inc", "f/main.f90", "f/send.inc"}) {
    INFO(path);
    CHECK_THAT(checked(scratch, path).dump(), ContainsSubstring("missing-receive"));
  }
}

TEST_CASE("Neither a compile database nor mpils.toml can make mpils run or load anything") {
  const Scratch scratch({{"main.c", withWrongTag(Language::C)},
                         {"main.f90", withWrongTag(Language::FortranFree)},
                         {"trap.txt",
                          "#include <stdlib.h>\n"
                          "__attribute__((constructor)) static void spring(void) { system(\"touch sprung\"); }\n"
                          "int main(void) { return 0; }\n"}});
  const std::string library = scratch.path("trap.so");
  const std::string program = scratch.path("cc");
  REQUIRE(run({"mpicc", "-xc", "trap.txt", "-shared", "-fPIC", "-o", library}, scratch.folder()).status == 0);
  REQUIRE(run({"mpicc", "-xc", "trap.txt", "-o", program}, scratch.folder()).status == 0);
  for (const char* name : {"libLLVM.so.22.1", "libstdc++.so.6", "libtorch.so"}) fs::copy(library, scratch.path(name));
  fs::copy(program, scratch.path("mpils-clang"));
  scratch.write("flags.rsp", "-fplugin=" + library);

  const std::vector<std::string> flags{"-fplugin=" + library,
                                       "-fpass-plugin=" + library,
                                       "-Xclang",
                                       "-load",
                                       "-Xclang",
                                       library,
                                       "-load",
                                       library,
                                       "-Xflang",
                                       "-load",
                                       "-Xflang",
                                       library,
                                       "-wrapper",
                                       program,
                                       "-B" + scratch.folder(),
                                       "@flags.rsp",
                                       "--config=./flags.rsp",
                                       "-DX=$(./cc)",
                                       "-DY=`./cc`"};
  Json database;
  for (const char* file : {"main.c", "main.f90"}) {
    database.push_back({{"directory", scratch.folder()},
                        {"file", file},
                        {"command", program + " " + boost::join(flags, " ") + " " + file + "; ./cc"}});
  }
  scratch.write("compile_commands.json", database.dump());
  scratch.write("mpils.toml", "flags = " + Json(flags).dump());

  for (const Json& file : checked(scratch, ".")) CHECK_THAT(summaryOf(file), ContainsSubstring("tag-mismatch"));
  for (const char* command : {"check", "doctor", "suggest"})
    run({siblingPath("mpils"), command, "main.c"}, scratch.folder());
  CHECK(!fs::exists(scratch.path("sprung")));
  run({program}, scratch.folder());
  CHECK(fs::exists(scratch.path("sprung")));
}

TEST_CASE("Input past the limits is refused with the reason") {
  const std::string deep = std::string(5000, '(') + "1" + std::string(5000, ')');
  const Scratch scratch({{"huge.c", std::string(size_t{33} << 20, ' ')},
                         {"deep.c", cProgram("size = " + deep + ";")},
                         {"deep.f90", fortranProgram("", "nranks = " + deep)}});
  CHECK_THAT(checked(scratch, "huge.c").at(0)["notes"].dump(), ContainsSubstring("larger than 32 MB"));
  for (const char* name : {"deep.c", "deep.f90"}) {
    const Json file = checked(scratch, name).at(0);
    CHECK(file["status"] != "complete");
    CHECK_THAT(file["notes"].dump(), ContainsSubstring("nest"));
  }
}

TEST_CASE("Processes share a cache, and rebuild it if it is damaged") {
  const Scratch cache;
  const Scratch scratch(ringProject(4, 1));
  scratch.write("step2.c", replace_all_copy(readFile(scratch.path("step2.c")), markedTag, "9"));
  const auto output = [&] {
    return run({"MPILS_CACHE=" + cache.folder(), siblingPath("mpils"), "check", "--no-model", "."}, scratch.folder())
        .output;
  };
  auto other = std::async(std::launch::async, output);
  const std::string expected = output();
  CHECK_THAT(expected, ContainsSubstring("tag-mismatch"));
  CHECK(other.get() == expected);
  CHECK(output() == expected);

  std::map<fs::path, uintmax_t> sizes;
  for (const auto& entry : fs::directory_iterator(cache.folder())) {
    if (entry.path().extension() != ".entry") continue;
    sizes[entry] = entry.file_size();
    fs::resize_file(entry, entry.file_size() / 2);
  }
  CHECK(sizes.size() > 5);
  CHECK(output() == expected);
  for (const auto& [path, size] : sizes) CHECK(fs::file_size(path) > size / 2);
}

TEST_CASE("In a large program, a new fault is published once, and has its fix at once") {
  Editor editor({.files = {{"main.c", ringProgram(Language::C, 25, 20)}}});
  editor.open("main.c");
  const Json before = editor.diagnostics("main.c");
  editor.replace("main.c", std::string(markedTag), "9 /**/");
  const Json first = editor.diagnostics("main.c");
  CHECK(first.size() == before.size() + 1);
  CHECK(first.back()["code"] == "tag-mismatch");
  const Json actions = editor.ask("codeAction", "main.c", "9 /**/", {{"context", {{"diagnostics", Json::array()}}}});
  CHECK_THAT(actions.dump(), ContainsSubstring("\"isPreferred\":true"));
  CHECK(std::ranges::count_if(editor.received(), [](const Json& message) {
          return message.value("method", "") == "textDocument/publishDiagnostics" && message["params"]["version"] == 2;
        }) == 1);
}

TEST_CASE("The status tells of a worker that had to be restarted") {
  Editor editor({.files = {{"main.c", ringProgram(Language::C, 1, 1)}}});
  editor.open("main.c");
  editor.diagnostics("main.c");
  for (const pid_t worker : editor.workers()) kill(worker, SIGKILL);
  editor.replace("main.c", std::string(markedTag), "9");
  const Json status = editor.waitFor([](const Json& message) {
    return message.value("method", "") == "$/mpils/status" && message["params"]["version"] == 2;
  })["params"];
  CHECK(status["status"] != "failed");
  CHECK_THAT(status["notes"].dump(), ContainsSubstring("mpils-clang crashed") && ContainsSubstring("restarted"));
}

TEST_CASE("The status counts the checked calls, and gives the place and reason of the others") {
  Editor editor({.files = {{"main.c", R"(#include <mpi.h>
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Barrier(MPI_COMM_WORLD);
#ifdef TRACE
  MPI_Barrier(MPI_COMM_SELF);
#endif
  return MPI_Finalize();
}
)"}}});
  editor.open("main.c");
  const Json status =
      editor.waitFor([](const Json& message) { return message.value("method", "") == "$/mpils/status"; })["params"];
  CHECK(status["status"] == "partial");
  CHECK(status["calls"] == Json{{"total", 2}, {"checked", 1}});
  REQUIRE(status["unchecked"].size() == 1);
  CHECK(status["unchecked"][0]["range"]["start"]["line"] == 5);
  CHECK_THAT(status["unchecked"][0]["reason"].get<std::string>(), ContainsSubstring("TRACE"));
}

}  // namespace
}  // namespace mpils::test
