#include <random>

#include "analysis/base/codec.h"
#include "analysis/frontend/fortran/form.h"
#include "analysis/ir/walk.h"
#include "tests/analysis/frontend/fortran/lowered.h"

using namespace mpils;
using namespace mpils::test;

namespace {

std::string textAt(const std::string& text, const ir::PlacedFunction& function, ir::Span span) {
  const Location place = function.locate(span);
  return text.substr(place.begin, place.end - place.begin);
}

const std::string sample = R"(module grid
  use mpi
  integer, parameter :: n = 4
  type cell
    real, allocatable :: u(:)
  end type
contains
  subroutine swap(c, peer)
    type(cell) :: c
    integer :: peer, ierr
    if (peer >= 0) then
      call mpi_send(c%u, size(c%u), mpi_real, peer, 0, &
                    mpi_comm_world, ierr)
    else
      c%u = [(real(ierr), ierr = 1, n)]
    end if
  end subroutine
  real function norm(c)
    type(cell) :: c
    norm = sqrt(sum(c%u**2))
  end function
end module
subroutine s
  use grid
  include 'missing.h'
  type(cell) :: c
  do 10 i = 1, n
    select case (i)
    case (1)
      call inner
    end select
10 continue
contains
  subroutine inner
    call swap(c, i)
    print *, norm(c)
  end subroutine
end subroutine
)";

std::string edited(std::string text, std::mt19937& random) {
  static const char* const snippets[] = {"\n",   " ",   "end",    "end if\n", "(", ")",          "&",  "'", "k = 1\n",
                                         "do\n", "! c", "else\n", ";",        "%", "contains\n", "1 ", ",", "type t\n"};
  const size_t at = random() % text.size();
  switch (random() % 4) {
    case 0: return text.erase(at, random() % 12);
    case 1: return text.insert(at, snippets[random() % std::size(snippets)]);
    case 2: return text.insert(text.rfind('\n', at) + 1, snippets[random() % std::size(snippets)]);
    default: return text.substr(0, at);
  }
}

}  // namespace

TEST_CASE("every source form is read, whatever the file is called") {
  const std::string padding(57, ' ');
  const Text files[] = {
      {"s.f", "C comment\n      SUBROUTINE S\n      K = 1 +\n     &  J\n      END\n"},
      {"s.f", "\tSUBROUTINE S\n\tK = 1 +\n\t1 J\n\tEND\n"},
      {"s.f", "      SUBROUTINE S\n      K = 1 + J" + padding + "S0000020\n      END\n"},
      {"s.f", "      SUBROUTINE S\n      K = 1    " + padding + "       + J\n      END\n"},
      {"s.f90", "subroutine s\nk = 1 + & ! it's\n & ! long\n j\nend\n"},
      {"s.F", "subroutine s\n  k = 1 + &\n j\nend\n"},
      {"s.f90", "c a comment\n      subroutine s\n      k = 1 +\n     $ j\n      end\n"},
      {"s.f90", "\xEF\xBB\xBFsubroutine s\r\n! caf\xE9\r\nk = 1\xC2\xA0+ j\r\nend"},
  };
  for (const Text& file : files) {
    CAPTURE(file.text);
    const ir::Unit unit = lowered({file});
    CHECK(unit.errorCount == 0);
    REQUIRE(bodyOf(unit) == "k = (1 + j)");
    const ir::Function& function = functionOf(unit, "s");
    const std::string operand =
        textAt(file.text, placedFunctionOf(unit, "s"), function.body[0].exprs[0].operands[1].operands[1].span);
    CHECK((operand == "j" || operand == "J"));
  }
}

TEST_CASE("an ampersand in column 6 after one at a line's end is no sign of fixed form") {
  std::string text = "module m\ncontains\nsubroutine s\n";
  for (int count = 0; count < 9; ++count) text += "      k = 1 + &\n     & j\n";
  const SourceText source(text + "end subroutine\nend module\n");
  CHECK_FALSE(fortran::plausibleForms({.language = Language::FortranFixed}, source).front().isFixed);
}

TEST_CASE("spans cover what is written") {
  const std::string text =
      "#define N 8\n#define SYNC call mpi_barrier(c, i)\nsubroutine s(a)\n  real a(9)\n  include 'mpif.h'\n"
      "  if (k > 0) then\n10  call MPI_Send(a(2:), N, & ! count\n      MPI_REAL, k, 0, c, i)\n  else\n    SYNC\n  end "
      "if\nend\n";
  const ir::Unit unit = lowered({{"s.F90", text}});
  const ir::Function& function = functionOf(unit, "s");
  const auto at = [&](ir::Span span) { return textAt(text, placedFunctionOf(unit, "s"), span); };
  const ir::Stmt& branch = function.body.at(0);
  const ir::Stmt& send = branch.body.at(0);
  CHECK(at(function.nameSpan) == "s");
  CHECK(at(function.locals[0].span) == "a");
  CHECK(at(function.bodySpan) == "\n  " + at(branch.span) + '\n');
  CHECK(at(branch.bodySpan) == "\n10  " + at(send.span) + "\n  ");
  CHECK(at(branch.otherwiseSpan) == "\n    SYNC\n  ");
  CHECK(at(send.span) == "call " + at(send.exprs[0].span));
  CHECK(at(send.exprs[0].span) == "MPI_Send(a(2:), N, & ! count\n      MPI_REAL, k, 0, c, i)");
  CHECK(at(send.exprs[0].operands[0].span) == "a(2:)");
  CHECK(at(send.exprs[0].operands[1].span) == "N");
  CHECK_FALSE(send.exprs[0].operands[1].fromMacro);
  CHECK(at(branch.otherwise.at(0).exprs[0].span) == "SYNC");
  CHECK(branch.otherwise.at(0).exprs[0].fromMacro);
}

TEST_CASE("includes are found in the workspace, and mpif.h never is") {
  const std::string text =
      "subroutine s\ninclude 'sizes.h'\nk = n + mpi_comm_self\n#include \"step.inc\"\nend\n#include \"t.inc\"\n";
  const ir::Unit unit = lowered({{"src/s.F90", text},
                                 {"include/sizes.h", "include 'mpif.h'\ninclude 'sizes.h'\nparameter (n = 3)\n"},
                                 {"include/mpif.h", "parameter (mpi_comm_self = 1)\n"},
                                 {"src/step.inc", "j = 2\n"},
                                 {"src/t.inc", "\nsubroutine t\nend\n"}});
  const ir::Function& function = functionOf(unit, "s");
  CHECK(bodyOf(unit) == "k = (3 + MPI_COMM_SELF); j = 2");
  CHECK(function.binding == ir::Binding::MpifH);
  CHECK(function.body[1].fromMacro);
  CHECK(textAt(text, placedFunctionOf(unit, "s"), function.body[1].span) == "#include \"step.inc\"");
  CHECK(placedFunctionOf(unit, "t").location == Location{pathOf("src/t.inc"), 1, 17});
  CHECK(unit.includes.size() == 3);
  CHECK(unit.notes.empty());
}

TEST_CASE("MPI code is switched on, and calls that stay off or don't parse are recorded") {
  const Text file = {"s.F90",
                     "subroutine s\n#ifdef USE_MPI\ncall mpi_init(i)\n#endif\n#if 0\ncall mpi_abort(c, 1, i)\n#endif\n"
                     "! call mpi_finalize(i)\nk = 1\ncall mpi_barrier(k, \nend\n"};
  const ir::Unit unit = lowered({file});
  CHECK(bodyOf(unit) == "MPI_Init(_, _, &i); k = 1; opaque k");
  REQUIRE(unit.lostCalls.size() == 2);
  CHECK(mpi::routine(unit.lostCalls[0].routine).name == "MPI_Barrier");
  CHECK(unit.lostCalls[0].reason == ir::LostCall::Reason::ParseError);
  CHECK(unit.lostCalls[1].reason == ir::LostCall::Reason::Inactive);
  CHECK(unit.lostCalls[1].location.begin == file.text.find("mpi_abort"));

  frontend::ParseRequest request = requestFor(file);
  request.flagsAreComplete = true;
  CHECK(flang::Parser().parse(request).lostCalls.size() == 3);
}

TEST_CASE("a half-typed line damages only its own procedure") {
  for (const std::string line :
       {"if (peer > 1) then", "end if", "else", "end do", "do", "call f(peer,", "print *, 'a", "x ="}) {
    CAPTURE(line);
    std::string text = sample;
    const ir::Unit unit = lowered({{"s.f90", text.insert(text.find("    if (peer"), line + '\n')}});
    CHECK(unit.errorCount > 0);
    CHECK(functionOf(unit, "swap").hasErrors);
    CHECK(functionOf(unit, "norm").name == "grid::norm");
    CHECK_FALSE(functionOf(unit, "norm").hasErrors);
    CHECK(unit.lostCalls.empty());
  }
}

TEST_CASE("code nested too deeply is cut off") {
  std::string text = "subroutine s\nk = j";
  for (int i = 0; i < 400; ++i) text += " + j &\n";
  text += "+ j\nselect case (k)\n";
  for (int i = 0; i < 400; ++i) text += "case (" + std::to_string(i) + ")\nj = 1\n";
  const ir::Unit unit = lowered({{"s.f90", text + "end select\nend"}});
  int depth = 0;
  for (const ir::Stmt* stmt = &functionOf(unit, "s").body.at(1); !stmt->otherwise.empty();
       stmt = stmt->otherwise.data())
    ++depth;
  CHECK(depth <= ir::maxNesting);
  depth = 0;
  for (const ir::Expr* expr = &unit.functions[0]->body[0].exprs[0].operands[1]; !expr->operands.empty();
       expr = expr->operands.data())
    ++depth;
  CHECK(depth <= ir::maxNesting);
}

TEST_CASE("an edit parses only its own procedure") {
  flang::Parser parser;
  frontend::ParseRequest request = requestFor({"s.f90", sample});
  request.isOpen = true;
  parser.parse(request);
  request.text.insert(sample.find("    norm ="), "    norm = 0\n");
  parser.parse(request);
  CHECK(parser.reusedProcedures() == 2);
}

TEST_CASE("after any edit, the result is that of a fresh parse and holds only resolved code") {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  flang::Parser parser;
  fortran::Resolver resolver;
  frontend::ParseRequest request = requestFor({"s.f90", sample});
  request.isOpen = true;
  for (int round = 0; round < 150; ++round) {
    request.text = round % 10 == 0 ? sample : edited(sample, random);
    CAPTURE(request.text);
    const std::vector files = {std::make_shared<const fortran::ParsedFile>(parser.parse(request))};
    const std::vector fresh = {std::make_shared<const fortran::ParsedFile>(flang::Parser().parse(request))};
    const auto unit = resolver.resolve(files).front();
    REQUIRE(ir::dump(*unit) == ir::dump(*fortran::Resolver().resolve(fresh).front()));
    REQUIRE((encode(*files[0]) == encode(*fresh[0])));
    for (const auto& function : unit->functions) {
      ir::forEachExpr(function->body, [&](const ir::Expr& expr) {
        const bool isSound = expr.kind < ir::ExprKind::Identifier && expr.span.begin <= expr.span.end &&
                             function.locate(expr.span).end <= request.text.size() &&
                             (expr.kind != ir::ExprKind::Local || expr.integer < std::ssize(function->locals));
        if (!isSound) FAIL(ir::dump(expr));
      });
    }
  }
}
