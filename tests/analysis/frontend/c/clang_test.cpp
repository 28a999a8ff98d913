#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "analysis/base/worker/supervisor.h"
#include "analysis/frontend/c/request.h"
#include "analysis/ir/delta.h"
#include "analysis/ir/dump.h"
#include "analysis/ir/walk.h"
#include "analysis/workspace/workspace.h"
#include "tests/support/scratch.h"

namespace mpils {
namespace {

ir::Unit parse(const frontend::ParseRequest& request) {
  static worker::Supervisor worker({.executable = "mpils-clang"});
  return worker.call<ir::UnitDelta>(frontend::ClangRequest{.parse = request, .serial = 1}).unit;
}

/// The first file is parsed.
ir::Unit parse(const std::vector<test::SourceFile>& files, const std::vector<std::string>& flags = {}) {
  const test::Scratch scratch(files);
  const workspace::Workspace workspace(scratch.folder(), {.flags = flags});
  return parse(workspace.requestFor(Name(scratch.path(files[0].name)), files[0].text));
}

const ir::Function& functionOf(const ir::Unit& unit, const std::string& name) {
  const auto found =
      std::ranges::find_if(unit.functions, [&](auto& function) { return function->displayName == name; });
  INFO(name << " in\n" << ir::dump(unit));
  REQUIRE(found != unit.functions.end());
  return **found;
}

/// On one line, with "; " between statements and a dot for each level of nesting.
std::string bodyOf(const ir::Unit& unit, const std::string& name) {
  const ir::Function& function = functionOf(unit, name);
  const std::string lines = ir::dump(function.body, &function);
  std::string text;
  for (size_t at = 0; at < lines.size(); at = lines.find('\n', at) + 1) {
    const size_t first = lines.find_first_not_of(' ', at);
    text += (at ? "; " : "") + std::string((first - at) / 2, '.') + lines.substr(first, lines.find('\n', at) - first);
  }
  for (size_t at = 0; (at = text.find("@" + unit.path.str())) != std::string::npos;)
    text.erase(at, unit.path.str().size() + 1);
  return text;
}

struct Case {
  std::string code;
  std::string expected;
};

/// Each case becomes a function of one file, since parsing the headers is what takes the time.
ir::Unit checkCases(const std::string& file, std::string text, const std::string& parameters,
                    const std::vector<Case>& cases) {
  for (size_t i = 0; i < cases.size(); ++i)
    text += "void f" + std::to_string(i) + "(" + parameters + ") {\n" + cases[i].code + "\n}\n";
  ir::Unit unit = parse({{file, text}});
  for (size_t i = 0; i < cases.size(); ++i) {
    INFO(cases[i].code);
    CHECK(bodyOf(unit, "f" + std::to_string(i)) == cases[i].expected);
  }
  return unit;
}

TEST_CASE("C lowers to explicit memory") {
  const ir::Unit unit = checkCases(
      "a.c", R"(
    #include <assert.h>
    #include <math.h>
    #include <mpi.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    #define N (2 * 4)
    enum { Tag = 7 };
    struct P { char c; double d[2]; unsigned bit : 1; };
    static const int limit = 3;
    int (*hook)(int);
  )",
      "int n, int *p, struct P *s",
      {
          {"n = N + Tag + limit + sizeof *s + offsetof(struct P, d);",
           "n = (int)(((unsigned long)((8 + 7) + 3) + 32) + 8)"},
          {"s->d[1] = n; s->bit = 1;", "(*s).d[1] = (double)n; ?(?, 1)"},
          {"p = 1 + p; n = p - p; *p++ += 2;", "p = (p + 1); n = (int)(p - p); (*p post+= 1) += 2"},
          {"struct P q = {.d = {1.5}}; char t[] = \"ab\";", "declare q, {0, {1.5}, 0}; declare t, \"ab\""},
          {"double a[n][n]; a[1][2] = sizeof a[0];",
           "declare a; a[1, ((unsigned long)n * 8)][2] = (double)((unsigned long)n * 8)"},
          {"for (int i = 0; i < n; ++i) continue;", "block; .declare i, 0; .while (i < n), i += 1; ..continue"},
          {"again: do n--; while (n); goto again;", "again:; do-while n; .n post-= 1; goto again"},
          {"switch (n) { case MPI_INT: case 2 ... 3: n = 1; break; default:; }",
           "switch n; .case MPI_INT; .case 2:3:_; ..n = 1; ..break; .default"},
          {"switch (n) { case 0: if (p) { case 1: n = 2; } }",
           "switch n; .case 1; ..goto #case68.0; .case 0; ..if p; ...#case68.0:; ...n = 2"},
          {"assert(n > 0);", "block; .if (n > 0); .else; ..Abort()"},
          {"n = ({ int t = n; t + 1; });", "declare t; n = seq(t = n, (t + 1))"},
          {"hook = abs; n = (*hook)(n);", "@hook = fn:abs; n = (@hook)(n)"},
          {"p = calloc(n, 4); memset(p, 0, 4); free(p);",
           "p = (int*)AllocateZeroed(((unsigned long)n * 4)); SetMemory((void*)p, 0, 4); Free((void*)p)"},
          {"scanf(\"%d\", &n); fprintf(stderr, \"x\", n);", "Input(_, &n); Output(_, &\"x\", n)"},
          {"s->d[0] = pow(2.0, ceil(1.5));", "(*s).d[0] = (2.0 ** Pure:ceiling(1.5))"},
          {"PMPI_Recv(s->d, 2, MPI_DOUBLE, MPI_ANY_SOURCE, -1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
           "MPI_Recv(&(*s).d, 2, MPI_DOUBLE, MPI_ANY_SOURCE, -1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)"},
          {"MPI_Request r = NULL; MPI_Aint a; MPI_Address(p, &a);",
           "declare r, (MPI handle)0; declare a; MPI_Address(p, &a)"},
          {"n = atoi(optarg);", "n = Pure:atoi(Argument())"},
          {"#define MPI_COMM_SELF 1\nMPI_Barrier(MPI_COMM_SELF);", "MPI_Barrier(MPI_COMM_SELF)"},
          {"#if MPI_VERSION >= 3\nmpi_init(n);\n#endif", "mpi_init(n)"},
      });
  CHECK(unit.errorCount == 0);
  CHECK(unit.notes.empty());
}

TEST_CASE("C++ lowers to calls and builtins") {
  const ir::Unit unit = checkCases(
      "a.cpp", R"(
    #include <mpi.h>
    #include <algorithm>
    #include <array>
    #include <iostream>
    #include <memory>
    #include <numeric>
    #include <vector>
    struct Base { int r = 1; virtual ~Base() {} virtual int get() const { return r; } };
    struct Owner { MPI_Comm c; explicit Owner(int); ~Owner() { if (!c) return; MPI_Comm_free(&c); } operator MPI_Comm() const; };
    struct Derived : Base { Owner owner{2}; int get() const override { return 2; } };
    template <class T> T twice(T x) { return x + x; }
    Owner make() { Owner made(1); return made; }
  )",
      "int& n, std::vector<int>& v, Base* b",
      {
          {"int& r = n; r = twice(b->get());",
           "declare r, &(*n); (*r) = twice<int>(int)(virtual Base::get() const(b))"},
          {"Owner o(1); MPI_Barrier(o);",
           "declare o, construct Owner::Owner(int)(1), Owner::~Owner()(&o); MPI_Barrier(Owner::operator int() "
           "const(&o))"},
          {"b = new Derived; delete b;",
           "b = (Base*)New(construct Derived::Derived()()); (b ? seq(virtual Base::~Base()(&(*b)), Free(b)) : 0)"},
          {"int* p = new int[n](); delete[] p;", "declare p, AllocateZeroed(((unsigned long)(*n) * 4)); Free(p)"},
          {"v.resize(2); v.push_back(v[0]); v = {1, 2};",
           "VectorResize(&(*v), 2); VectorAppend(&(*v), VectorData(&(*v))[0]); (*v) = {1, 2}"},
          {"std::array<int, 2> a{1, 2}; n = a.size() + a[1];",
           "declare a, {1, 2}; (*n) = (int)(2 + (unsigned long)a[1])"},
          {"auto p = std::make_unique<int>(3); auto q = std::move(p);",
           "declare $5; declare p, New(3), Free(p); declare q, seq($5 = p, p = 0, $5), Free(q)"},
          {"std::swap(n, b->r); n = std::min({n, 1, 2});", "Swap(&(*n), &(*b).r); (*n) = (((*n) min 1) min 2)"},
          {"std::cin >> n; std::cout << n << 1 << std::endl;", "Input(_, &(*n)); Output(_, (*n), 1)"},
          {"(n ? n : b->r) = 1;", "(*((bool)(*n) ? &(*n) : &(*b).r)) = 1"},
          {"try { throw 1; } catch (...) { n = 1; }",
           "block; .block; ..goto #catch0; .if Caught(); ..#catch0:; ..(*n) = 1"},
          {"v.erase(v.begin());", "?(&(*v), VectorData(&(*v)))"},
          {"[&n, b] { n = b->r; }();",
           "f12(int &, std::vector<int, std::allocator<int>> &, Base *)::#44::operator()() const(&{&(*n), b})"},
          {"n = std::make_pair(1, 2).second;", "(*n) = (*&{1, 2}).second"},
      });
  CHECK(unit.errorCount == 0);
  CHECK(bodyOf(unit, "lambda") == "(*(*this).#0) = (*(*this).#8).r");
  CHECK(bodyOf(unit, "twice") == "return (x + x)");
  CHECK(ir::dump(unit).find("record std::pair<int, int>\n  +0 first: int\n  +4 second: int\n") != std::string::npos);
  CHECK(bodyOf(unit, "make") == "declare made, construct Owner::Owner(int)(1); return made");
  CHECK(bodyOf(unit, "Derived::Derived") == "Base::Base()(&(*this).+0); Owner::Owner(int)(&(*this).owner, 2)");
  CHECK(bodyOf(unit, "Derived::~Derived") == "Owner::~Owner()(&(*this).owner); Base::~Base()(&(*this).+0)");
  CHECK(bodyOf(unit, "Owner::~Owner") == "if !(bool)(*this).c; .goto #members; MPI_Comm_free(&(*this).c); #members:");
  const auto derived = std::ranges::find(unit.records, Name("Derived"), &ir::Record::name);
  REQUIRE(derived != unit.records.end());
  CHECK(std::ranges::count(derived->overriders,
                           ir::Overrider{Name("Base::get() const"), Name("Derived::get() const")}) == 1);
}

TEST_CASE("faulty code keeps its calls") {
  const std::vector<Case> cases{
      {"MPI_Bcast(data, count, MPI_INT, 0, comm);", "MPI_Bcast(@?::data, @?::count, MPI_INT, 0, @?::comm)"},
      {"real_t *x = 0; grid_t const g = 0; MPI_Bcast(x, n, MPI_INT, 0, MPI_COMM_WORLD);",
       "declare x, 0; declare g, ?(0); MPI_Bcast(x, n, MPI_INT, 0, MPI_COMM_WORLD)"},
      {"if (ready) MPI_Barrier(MPI_COMM_WORLD);", "if @?::ready; .MPI_Barrier(MPI_COMM_WORLD)"},
      {"helper(&n);", "helper(&n)"},
      {"MPI_Barrier();", "MPI_Barrier(_)"},
      {"MPI_Sen\nMPI_Finalize();", "@?::MPI_Sen; MPI_Finalize()"},
      {"n = 1; n = ; n = 2;", "n = 1; opaque n; n = 2"},
      {"sum += w[n] * (double)N; at->next.x++;", "@?::sum += (@?::w[n] * (double)@?::N); (*@?::at).next.x post+= 1"},
      {"cell_t c; c.x = n; grid[n][1] = 2;", "declare c; c.x = n; @?::grid[n][1] = 2"},
      {"if (a)\n else\n n = 1;\n while (b)", "if @?::a; else; .n = 1; while @?::b"},
  };
  for (const char* file : {"a.c", "a.cpp"}) {
    INFO(file);
    const ir::Unit unit = checkCases(file, "#include \"gone.h\"\n", "int n", cases);
    CHECK(unit.lostCalls.empty());
    CHECK(unit.notes.at(0).starts_with("headers not found: gone.h; for each, build once"));
    CHECK_FALSE(functionOf(unit, "f0").hasErrors);
    CHECK(functionOf(unit, "f6").hasErrors);
  }
  CHECK(bodyOf(parse({{"a.c", "twice(x) float x; { return 2 * x; }"}}), "twice") == "return (int)((float)2 * x)");
  CHECK(parse({{"a.cpp", "template <class T> void g(T); void f() { g(missing<int>()); }"}}).errorCount > 0);
}

TEST_CASE("calls that don't reach the IR are listed") {
  const ir::Unit unit = parse({{"a.c", R"(
    #include <mpi.h>
    void f(int n) {
    #ifdef TRACE
      MPI_Barrier(MPI_COMM_WORLD);
    #endif
      MPI_Bcast(&n, , MPI_INT, 0, MPI_COMM_WORLD);
      int (*indirect)(void) = MPI_Finalize;
    })"}});
  std::string lost;
  for (const ir::LostCall& call : unit.lostCalls) {
    lost += std::string(mpi::routine(call.routine).name) +
            (call.reason == ir::LostCall::Reason::Inactive ? " inactive " : " ");
  }
  CHECK(lost == "MPI_Barrier inactive MPI_Bcast MPI_Finalize ");
}

TEST_CASE("a template that nothing uses is said to be unchecked") {
  const std::string text = "#include <mpi.h>\ntemplate <class T> void sync(T comm) { MPI_Barrier(comm); }\n";
  CHECK(parse({{"a.cpp", text}}).notes.size() == 1);
  CHECK(parse({{"a.cpp", text + "void f() { sync(MPI_COMM_WORLD); }"}}).notes.empty());
}

TEST_CASE("a project is read without its build") {
  const std::vector<test::SourceFile> files{
      {"src/a.c",
       "#include \"config.h\"\n#include <app/comm.h>\n#include \"error.h\"\nint f(void) { sync_all(); return CODE + "
       "SIZE; }"},
      {"config.h.in", "#undef HAVE_MPI\n#define SIZE @SIZE@\n#cmakedefine OTHER 1\n"},
      {"include/app/comm.h",
       "#ifdef HAVE_MPI\n#include \"mpi.h\"\n#endif\nstatic void sync_all(void) {\n#ifdef "
       "HAVE_MPI\nMPI_Barrier(MPI_COMM_WORLD);\n#endif\n}"},
      {"include/app/mpi.h", "#define MPI_COMM_WORLD 0\nint MPI_Comm_rank(int, int*);\n"},
      {"util/error.h", "#define CODE 5\n"}};
  const ir::Unit unit = parse(files);
  CHECK(bodyOf(unit, "f") == "sync_all(); return (5 + @?::SIZE)");
  CHECK(bodyOf(unit, "sync_all") == "MPI_Barrier(MPI_COMM_WORLD)");
  CHECK(unit.includes.size() == 3);
  CHECK(bodyOf(parse(files, {"-UHAVE_MPI"}), "sync_all").empty());
}

TEST_CASE("spans cover what was written") {
  const std::string text = R"(#include <mpi.h>
    #define CHECK(call) if (call) return
    #define SYNC MPI_Barrier(MPI_COMM_WORLD)
    #define N 8
    void f(int* p) { CHECK(MPI_Bcast((p + 1), N, MPI_INT, 0, MPI_COMM_WORLD)); if (p) SYNC /**/ ; })";
  const ir::Unit unit = parse({{"a.c", text}});
  const ir::Function& function = functionOf(unit, "f");
  const auto textOf = [&](const auto& node) {
    const auto placed = std::ranges::find(unit.functions, &function, &ir::PlacedFunction::get);
    return text.substr(placed->locate(node.span).begin, node.span.end - node.span.begin) +
           (node.fromMacro ? " (macro)" : "");
  };
  const ir::Expr& call = function.body.at(0).exprs.at(0);
  CHECK(textOf(function.body[0]) == "CHECK(MPI_Bcast((p + 1), N, MPI_INT, 0, MPI_COMM_WORLD));");
  CHECK(textOf(call) == "MPI_Bcast((p + 1), N, MPI_INT, 0, MPI_COMM_WORLD)");
  CHECK(textOf(call.operands.at(0)) == "(p + 1)");
  CHECK(textOf(call.operands.at(1)) == "N");
  CHECK(textOf(call.operands.at(2)) == "MPI_INT");
  CHECK(textOf(function.body.at(1)) == "if (p) SYNC /**/ ;");
  CHECK(function.body[1].bodyIsBare);
  CHECK(textOf(function.body[1].body.at(0).exprs.at(0)) == "SYNC (macro)");
}

TEST_CASE("deep nesting is cut off, and what was cut is listed") {
  std::string sum = "MPI_Wtime()";
  for (int i = 0; i < 3000; ++i) sum += " + x";
  const ir::Unit unit = parse({{"a.c", "#include <mpi.h>\ndouble f(char x) { return " + sum + "; }"}});
  int depth = 1;
  for (const ir::Expr* at = &functionOf(unit, "f").body.at(0).exprs.at(0); !at->operands.empty(); at = &at->operands[0])
    ++depth;
  CHECK(depth <= ir::maxNesting);
  CHECK(unit.lostCalls.size() == 1);
}

TEST_CASE("an edited buffer gives what a fresh parse gives") {
  const std::string c = R"(#include <mpi.h>
    #include "shared.h"
    static struct { int rank; } state;
    static int first(int n) { static int calls; calls++; /*@*/ return n + fromHeader(); }
    int second(void) { /*@*/ MPI_Barrier(MPI_COMM_WORLD); return __LINE__; }
    int third(void) { struct Local { int a; } local = {1}; /*@*/ return local.a + state.rank; }
    int main(void) { MPI_Init(0, 0); /*@*/ return first(1) + second(); }
  )";
  const std::string cxx = c + R"(
    template <class T> T twice(T x) { MPI_Barrier(MPI_COMM_WORLD); return x + x; }
    struct Shape { int n = 1; virtual int area() { /*@*/ return twice(n); } };
    int fourth() { Shape shape; /*@*/ return [&] { return shape.area(); }(); }
  )";
  const std::vector<std::string> snippets{"\n",        "first(2);", "MPI_Wtime();\n", "undeclared = 1;",   "{", "}",
                                          "MPI_Send(", "new_t x;",  "twice(1.5);",    "\n#define state\n", "/*"};
  const test::Scratch scratch({{"shared.h", "static int fromHeader(void) { return 1; }"}, {"a.c", ""}});
  const workspace::Workspace workspace(scratch.folder());
  std::mt19937 random(7);
  for (const auto& [name, original] : {std::pair("a.c", c), std::pair("a.cpp", cxx)}) {
    for (int round = 0; round < 40; ++round) {
      std::string text = original;
      const size_t mark = text.find("/*@*/", random() % text.rfind("/*@*/"));
      if (round % 2) text.insert(mark, snippets[random() % snippets.size()]);
      frontend::ParseRequest request = workspace.requestFor(Name(scratch.path(name)), text);
      const ir::Unit fresh = parse(request);
      request.isOpen = true;
      ir::Unit edited = parse(request);
      INFO(text);
      // An open file also remembers what its earlier texts looked for.
      REQUIRE(std::ranges::includes(edited.lookups, fresh.lookups, {}, &Lookup::path, &Lookup::path));
      edited.lookups = fresh.lookups;
      REQUIRE(ir::dump(edited) == ir::dump(fresh));
      REQUIRE(encode(edited) == encode(fresh));
    }
  }
}

TEST_CASE("an open file sees changes to its headers, saved or not") {
  const test::Scratch scratch({{"inc/size.h", "#define SIZE 1\n"}, {"a.c", ""}});
  auto request = workspace::Workspace(scratch.folder())
                     .requestFor(Name(scratch.path("a.c")), "#include \"size.h\"\nint f(void) { return SIZE; }");
  request.isOpen = true;
  CHECK(bodyOf(parse(request), "f") == "return 1");
  scratch.write("inc/size.h", "#define SIZE 2\n");
  CHECK(bodyOf(parse(request), "f") == "return 2");
  request.unsaved.push_back({Name(scratch.path("inc/size.h")), "#define SIZE 3\n"});
  CHECK(bodyOf(parse(request), "f") == "return 3");
}

}  // namespace
}  // namespace mpils
