#include "analysis/ir/walk.h"
#include "tests/analysis/frontend/fortran/lowered.h"

using namespace mpils;
using namespace mpils::test;

namespace {

struct Row {
  const char* source;
  const char* expected;
};

ir::Unit subroutine(const std::string& body, const std::string& module = "") {
  const std::string use = module.empty() ? "" : "use m\n";
  return lowered({{"s.f90", "subroutine s(d)\n" + use + body + "\nend subroutine\n"},
                  {"m.f90", "module m\n" + module + "\nend module\n"}});
}

void checkBodies(std::initializer_list<Row> rows, const std::string& module = "") {
  for (const Row& row : rows) {
    CAPTURE(row.source);
    const ir::Unit unit = subroutine(row.source, module);
    CHECK(bodyOf(unit) == row.expected);
    CHECK(unit.errorCount == 0);
  }
}

}  // namespace

TEST_CASE("control flow") {
  checkBodies({
      {"do 10 i = 1, 2\ndo 10 j = 1, i, 2\n10 k = j", "do i, 1, 2, _; do j, 1, i, 2; k = j"},
      {"do 10 i = 1, 2\nif (i > k) goto 10\nk = 1\n10 continue", "do i, 1, 2, _; if (i > k); goto 10; k = 1; 10:"},
      {"a: do\ndo i = 1, 2\nif (i > k) exit a\ncycle\nend do\nend do a",
       "while _; do i, 1, 2, _; if (i > k); goto exit1; continue; exit1:"},
      {"select case (k)\ncase default\nj = 0\ncase (1, 3:)\nj = 1\nend select",
       "if ((k == 1) || (k >= 3)); j = 1; else; j = 0"},
      {"select case (kf(1))\ncase (1)\nj = 1\nend select", "block; selector = kf_(&1); if (selector == 1); j = 1"},
      {"if (k) 1, 2, 1\n1 j = 1\n2 j = 2",
       "block; if (k < 0); goto 1; if (k == 0); goto 2; goto 1; 1:; j = 1; 2:; j = 2"},
      {"goto (1, 2), k\n1 j = 1\n2 j = 2", "block; if (k == 1); goto 1; if (k == 2); goto 2; 1:; j = 1; 2:; j = 2"},
      {"real a(3)\ndo concurrent (i = 1:3, i > k)\na(i) = 0\nend do", "block; do i, 1, 3, _; if (i > k); a[i] = 0"},
      {"real a(3)\nwhere (a > 0) a = 1", "a = Pure:merge(1, a, (a > 0))"},
      {"real a(3)\nassociate (e => a(k), n => k + 1)\ne = n\nend associate", "block; e = &a[k]; n = (k + 1); (*e) = n"},
      {"if (k > 0) stop 2\nerror stop", "if (k > 0); Exit(2); Abort()"},
  });
}

TEST_CASE("names, constants and intrinsics") {
  checkBodies({
      {"real a(2)\nf(x) = x * 2\na(1) = f(y)", "a[1] = (y * 2)"},
      {"parameter (n = 2**3 + 1)\nk = n", "k = 9"},
      {"integer, parameter :: p(3) = [(i * i, i = 1, 3)]\nk = p(3) + size(p)\nk = p(j)", "k = 12; k = @s_::p[j]"},
      {"enum, bind(c)\nenumerator :: a = 4, b\nend enum\nk = b", "k = 5"},
      {"k = max(i, j, 2) + mod(i, 2)", "k = (((i max j) max 2) + (i % 2))"},
      {"k = ishft(i, -1) + ishft(i, 2)", "k = ((i >> 1) + (i << 2))"},
      {"k = int(dsqrt(dble(i)))", "k = (integer(4))Pure:sqrt((real(8))i)"},
      {"real d(:, :)\nk = size(dim=2, array=d)", "k = Pure:size((*d), 2)"},
      {"character(80) t\nt = compiler_version()", "t = Pure:compiler_version()"},
      {"external sqrt\nx = sqrt(y)", "x = sqrt_(&y)"},
      {"real size(2)\nx = size(1)", "x = size[1]"},
      {"call d(k)", "(d)(&k)"},
      {"optional d\nif (present(d)) call t(d)", "if (d != 0); t_(&(*d))"},
      {"integer :: calls = 0\ncalls = calls + 1", "@s_::calls = (@s_::calls + 1)"},
  });
}

TEST_CASE("pointers, allocation and I/O") {
  checkBodies({
      {"real, allocatable :: a(:)\nallocate(a(0:k), stat=i)\ndeallocate(a)",
       "a = 0; AllocateArray(a, 0:k:_); i = 0; Free(a); a = 0"},
      {"integer, allocatable :: a\na = 1", "a = 0; if (a == 0); AllocateArray(a); (*a) = 1"},
      {"real, pointer :: d(:)\nreal, target :: t(4)\nd => t(2:)\nd(1) = 0\nnullify(d)",
       "(*d) = &t[2:_:_]; (*(*d))[1] = 0; (*d) = 0"},
      {"real a(9)\nread (*, *, end=9) n, (a(i), i = 1, n)\nwrite (6, *) (a(i), i = 2, n)\n9 continue",
       "Input(_, &n, &a); iostat = ?; if (iostat < 0); goto 9; Output(_, a[2:n:_]); 9:"},
      {"type t\nreal, allocatable :: v\nend type\ntype(t) a, b\na = b",
       "a = b; if (b.v != 0); AllocateArray(a.v); (*a.v) = (*b.v)"},
      {"character(9) c\nwrite (c, *) k\nread (c, *) j", "Format(&c, k); Input(&c, &j)"},
      {"namelist /g/ i, x\nopen (7, file='in', iostat=k)\nread (7, g)", "FileControl(\"in\", 7, &k); Input(7, &i, &x)"},
  });
}

TEST_CASE("MPI's three bindings give the same calls") {
  checkBodies({
      {"include 'mpif.h'\ncall mpi_bcast(x, 1, mpi_real, 0, mpi_comm_world, ierr)",
       "MPI_Bcast(&x, 1, MPI_REAL, 0, MPI_COMM_WORLD, &ierr)"},
      {"use mpi, only: all => mpi_comm_world, sync => mpi_barrier\ncall sync(all, ierr)",
       "MPI_Barrier(MPI_COMM_WORLD, &ierr)"},
      {"use mpi_f08\ncall mpi_bcast(x, 1, comm=mpi_comm_world, root=0, datatype=mpi_real)",
       "MPI_Bcast(&x, 1, MPI_REAL, 0, MPI_COMM_WORLD)"},
      {"use mpi\ncall mpi_wait(k, mpi_status_ignore, i)\nt = mpi_wtime()",
       "MPI_Wait(&k, MPI_STATUS_IGNORE, &i); t = MPI_Wtime()"},
      {"use mpi_f08\ntype(mpi_status) t\ntype(mpi_comm) c\nk = t%mpi_tag + c%mpi_val", "k = (t.mpi_tag + c)"},
  });
  CHECK(functionOf(subroutine("k = 1", "include 'mpif.h'"), "s").binding == ir::Binding::MpifH);
  CHECK(functionOf(subroutine("k = 1", "use mpi_f08"), "s").binding == ir::Binding::UseMpiF08);
  CHECK(functionOf(subroutine("k = 1"), "s").binding == ir::Binding::None);

  const ir::Unit stubbed = lowered({{"s.f90", "subroutine s\nuse mpi\nk = mpi_comm_world + me\nend"},
                                    {"mpi.f90", "module mpi\nparameter (mpi_comm_world = 0)\ninteger me\nend"}});
  CHECK(bodyOf(stubbed) == "k = (MPI_COMM_WORLD + @mpi::me)");
}

TEST_CASE("generics, bindings and arguments") {
  const std::string module = R"(
    private :: hidden
    integer :: hidden
    type base
      integer :: id = 1
    contains
      procedure :: act
      procedure, pass(b) :: second
    end type
    type, extends(base) :: child
      real(8) :: w(2)
    contains
      procedure :: act => other
    end type
    interface put
      module procedure one, many, wide
    end interface
    interface operator(+)
      module procedure plus
    end interface
    contains
    subroutine one(i, tag); integer, optional :: tag; end subroutine
    subroutine many(i); integer :: i(:); end subroutine
    subroutine wide(i); integer(8), value :: i; end subroutine
    subroutine grow(a); real, allocatable :: a(:); end subroutine
    subroutine act(b); class(base) b; end subroutine
    subroutine second(i, b); class(base) b; end subroutine
    subroutine other(b); class(child) b; end subroutine
    subroutine linked() bind(c, name='Linked'); end subroutine
    integer function plus(a, b); type(base), intent(in) :: a, b; plus = 0; end function)";
  checkBodies(
      {
          {"integer v(2)\ncall put(k)\ncall put(v)\ncall put(v(1:1))\ncall put(1_8)",
           "m::one(&k, _); m::many(&v); m::many(&v[1:1:_]); m::wide(1)"},
          {"call put(tag=2, i=k)", "m::one(&k, &2)"},
          {"real, allocatable :: d(:)\ncall grow(d)", "m::grow(&(*d))"},
          {"class(base) d\ncall d%act\ncall d%second(k)", "virtual m::act(&(*d)); m::second(&k, &(*d))"},
          {"type(child) c(2)\ncall c(1)%act", "m::other(&c[1])"},
          {"type(base) a\nk = a + base()", "k = m::plus(&a, &{1})"},
          {"call linked\nhidden = 1", "Linked(); hidden = 1"},
      },
      module);
  const std::string records = ir::dump(lowered({{"m.f90", "module m" + module + "\nend"}}));
  CHECK(records.find("record m::child\n  +0 id: integer(4)\n  +8 w: [1:2]real(8)\n") != std::string::npos);
  CHECK(records.find("m::act -> m::other") != std::string::npos);
}

TEST_CASE("types") {
  const Row rows[] = {
      {"real v", "real(4)"},
      {"implicit double precision (u-w)\ndimension v(0:2)", "[0:2]real(8)"},
      {"complex*16 v", "complex(8)"},
      {"real(kind(1d0)) v", "real(8)"},
      {"real(selected_real_kind(r=100)) v", "real(8)"},
      {"integer(selected_int_kind(10)) v", "integer(8)"},
      {"use iso_fortran_env, only: k => int16\ninteger(k) v", "integer(2)"},
      {"use iso_c_binding\nreal(c_double), allocatable :: v(:, :)", "[:,:]real(8)*"},
      {"use mpi\ninteger(mpi_address_kind) v(mpi_status_size, 2)", "[1:5,1:2]integer(8)"},
      {"use missing\nreal(dp) v", "?"},
  };
  for (const Row& row : rows) {
    CAPTURE(row.source);
    const ir::Unit unit = subroutine(row.source);
    const ir::Variable& variable = functionOf(unit, "s").locals.at(1);
    CHECK(variable.name == "v");
    CHECK(ir::dump(variable.type) == row.expected);
  }
  const ir::Unit unit =
      subroutine("real(8) a(4, 4)\nprint *, a(:, 2), a(1, 2) * 2, a > 0, sum(a, 1), i / 2., abs((1, 2))");
  std::string types;
  for (const ir::Expr& item : functionOf(unit, "s").body.at(0).exprs[0].operands) types += ir::dump(item.type) + ' ';
  CHECK(types == "? [:]real(8) real(8) [:,:]logical(4) [:]real(8) real(4) real(4) ");
}

TEST_CASE("COMMON is laid out in bytes, and DATA fills it") {
  const ir::Unit unit = lowered({{"s.f90", R"(
    subroutine s
      real(8) x
      common /c/ i, x, j(3)
      equivalence (k, j(2))
      print *, i, x, j, k
    end
    block data
      real(8) y
      common /c/ l, y, m(3)
      data l /4/, (m(n), n = 2, 3) /2*7/
    end)"}});
  std::vector<int64_t> offsets;
  ir::forEachExpr(functionOf(unit, "s").body, [&](const ir::Expr& expr) {
    if (expr.kind == ir::ExprKind::Member) offsets.push_back(expr.integer);
  });
  CHECK(offsets == std::vector<int64_t>{0, 8, 16, 20});
  REQUIRE(unit.globals.size() == 1);
  CHECK(ir::dump(unit.globals[0].initialiser) == "{4, 0.0, {0, 7, 7}}");
}

TEST_CASE("internal procedures get their host's variables") {
  const ir::Unit unit = subroutine(
      "k = 1\ncall a(2)\ncontains\nsubroutine a(i)\ncall b\nend subroutine\nsubroutine b\nd = k\nend subroutine");
  CHECK(bodyOf(unit) == "k = 1; s_::a(&2, &(*d), &k)");
  CHECK(bodyOf(unit, "a") == "s_::b(&(*d), &(*k))");
  CHECK(bodyOf(unit, "b") == "(*d) = (*k)");
  CHECK(functionOf(unit, "a").parameterCount == 3);
}

TEST_CASE("an ENTRY shares its procedure's code and saved variables") {
  const ir::Unit unit = subroutine("save k\nk = 1\nentry e(j)\nj = k");
  CHECK(bodyOf(unit) == "@s_::k = 1; j = @s_::k");
  CHECK(bodyOf(unit, "e") == "goto e; @s_::k = 1; e:; (*j) = @s_::k");
}

TEST_CASE("what a missing module or include could declare stays unknown") {
  checkBodies({
      {"use missing\nk = f(n)", "@?::k = ?(@?::f, &@?::n)"},
      {"use missing\ninteger k\ndo i = 1, 2\nk = f(i) + g(k, 1.5)\nend do",
       "do i, 1, 2, _; k = (?(@?::f, i) + g_(&k, &1.5))"},
      {"use missing, only: n\nk = n", "k = @?::n"},
      {"include 'missing.h'\na(1) = 2\ndo i = 1, 2\nend do", "@?::a[1] = 2; do i, 1, 2, _"},
  });
  CHECK(subroutine("use missing").notes.at(0).starts_with("the module 'missing' was not found: put its source"));
  CHECK(subroutine("implicit none\ninteger d\nd = k").errorCount == 1);
}

TEST_CASE("a module defined twice is the nearest one") {
  const auto user = [](const std::string& name) {
    return bodyOf(lowered({{name, "subroutine s\nuse m\nk = n\nend"},
                           {"a/m.f90", "module m\nparameter (n = 1)\nend"},
                           {"b/m.f90", "module m\nparameter (n = 2)\nend"}}));
  };
  CHECK(user("a/s.f90") == "k = 1");
  CHECK(user("b/deep/s.f90") == "k = 2");
}

TEST_CASE("a submodule defines its parent's procedure") {
  const ir::Unit unit = lowered(
      {{"i.f90", "submodule (m) i\ncontains\nmodule procedure s\nk = n\nend procedure\nend"},
       {"m.f90",
        "module m\ninteger, private :: n\ninterface\nmodule subroutine s(k)\nend subroutine\nend interface\nend"}});
  CHECK(functionOf(unit, "s").name == "m::s");
  CHECK(bodyOf(unit) == "(*k) = @m::n");
}

TEST_CASE("only what an edit can affect is resolved again") {
  const auto module = [](const std::string& n, const std::string& body) {
    return parsed({"m.f90", "module m\nparameter (n = " + n +
                                ")\ncontains\nsubroutine a\nend subroutine\nsubroutine b\n" + body +
                                "\nend subroutine\nend"});
  };
  std::vector files = {parsed({"s.f90", "subroutine s\nuse via\nk = n\nend"}),
                       parsed({"via.f90", "module via\nuse m\nend"}), module("1", "")};
  fortran::Resolver resolver;
  const auto first = resolver.resolve(files);
  files[2] = module("1", "k = 2");
  const auto second = resolver.resolve(files);
  CHECK(second[0] == first[0]);
  CHECK(second[2]->functions[0] == first[2]->functions[0]);
  CHECK(second[2]->functions[1] != first[2]->functions[1]);
  files[2] = module("3", "k = 2");
  CHECK(bodyOf(*resolver.resolve(files)[0]) == "k = 3");
}

TEST_CASE("circular definitions end") {
  const ir::Unit unit =
      lowered({{"s.f90", "subroutine s\nuse a\nparameter (i = j, j = i)\nf(x) = f(x)\nk = i + f(y)\nend"},
               {"a.f90", "module a\nuse b\ntype, extends(t) :: t\nend type\nend\nmodule b\nuse a\nend"}});
  CHECK(functionOf(unit, "s").body.size() == 1);
}
