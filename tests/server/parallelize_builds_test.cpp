// A converted program is built with flags that mpils may never hear of. It must be right then, or not compile.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "analysis/base/paths.h"
#include "analysis/base/worker/process.h"
#include "tests/support/run.h"

namespace mpils::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

/// Converts the first of the files.
class Conversion {
 public:
  explicit Conversion(const std::vector<SourceFile>& files, const Words& told = {})
      : scratch_(files), serial_(files[0].name), parallel_("out/" + serial_) {
    Words command{siblingPath("mpils"), "parallelize", serial_};
    if (!told.empty()) command.emplace_back("--");
    command.insert(command.end(), told.begin(), told.end());
    outcome = run(command, scratch_.folder());
    scratch_.write(parallel_, outcome.output);
  }

  void checkSameOutput(const Words& flags = {}) const {
    CAPTURE(flags, outcome.errors, outcome.output);
    REQUIRE(outcome.status == 0);
    const std::string expected = printedBy(serial_, flags, "1");
    CHECK_FALSE(expected.empty());
    CHECK(printedBy(parallel_, flags, "3") == expected);
  }

  void checkWontCompile(const Words& flags, const std::string& state) const {
    CAPTURE(flags, outcome.errors);
    REQUIRE(outcome.status == 0);
    const Outcome compiled = compile(parallel_, flags);
    CHECK(compiled.status != 0);
    CHECK_THAT(compiled.errors, ContainsSubstring("This file was converted " + state + ", and may be wrong otherwise"));
  }

  void checkRefused(const std::string& reason) const {
    CHECK(outcome.status == 1);
    CHECK_THAT(outcome.errors, ContainsSubstring("refused: " + reason));
  }

  Outcome outcome;

 private:
  Outcome compile(const std::string& file, Words flags) const {
    flags.insert(flags.begin(),
                 {file.ends_with(".c") ? "mpicc" : "mpifort", "-O2", "-I.", file, "-o", "program", "-lm"});
    return run(flags, scratch_.folder());
  }

  std::string printedBy(const std::string& file, const Words& flags, const std::string& ranks) const {
    const Outcome compiled = compile(file, flags);
    INFO(compiled.errors);
    REQUIRE(compiled.status == 0);
    return run({"OMP_NUM_THREADS=2", "OMP_WAIT_POLICY=passive", "MPIR_CVAR_CH4_PROGRESS_THROTTLE=1",
                "MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=1", "MPIEXEC_TIMEOUT=60", "mpiexec", "-n", ranks,
                "./program"},
               scratch_.folder())
        .output;
  }

  Scratch scratch_;
  std::string serial_, parallel_;
};

/// `above` starts on line 3, and without it `body` on line 8. All sums are exact.
SourceFile inC(const std::string& body, const std::string& above = "") {
  return {"main.c", "#include <stdio.h>\n#include <stdlib.h>\n" + above +
                        "\nint main(void) {\n  int n = 40, i;\n  double s = 0, *u = calloc(n, 8), *v = calloc(n, 8);\n"
                        "  for (i = 0; i < n; i++) u[i] = i * i % 13;\n" +
                        body + "\n  for (i = 0; i < n; i++) s += i * (u[i] + v[i]);\n  printf(\"%g\\n\", s);\n}\n"};
}

/// Without `declarations`, `body` starts on line 10.
SourceFile inFortran(const std::string& body, const std::string& declarations = "", const std::string& type = "real(8)",
                     const std::string& name = "main.f90") {
  return {name, "program main\n  integer, parameter :: n = 40\n  " + type + " :: u(n), v(n), s\n  integer :: i\n" +
                    declarations + "\n  v = 0\n  do i = 1, n\n    u(i) = mod(i * i, 13)\n  end do\n" + body +
                    "\n  s = 0\n  do i = 1, n\n    s = s + i * (u(i) + v(i))\n  end do\n  print *, s\nend program\n"};
}

const std::string sweepInC = "  for (i = 1; i < n; i++) v[i] = u[i - 1];\n";
const std::string sumInC = "  for (i = 1; i < n; i++) s += u[i - 1];\n";
const std::string sweep = "  do i = 2, n\n    v(i) = u(i-1)\n  end do\n";

SourceFile inFixedForm(const std::string& before, const std::string& after = "") {
  return {"main.f", "      PROGRAM OLD\n      S = 0\n" + before +
                        "      DO 10 I = 1, 99\n      S = S + I\n   10 CONTINUE\n" + after +
                        "      PRINT *, S\n      END\n"};
}

TEST_CASE("parallelize keeps OpenMP loops, with the MPI calls outside them") {
  const SourceFile file =
      GENERATE(inC("#pragma omp parallel for \\\n  reduction(+:s)\n" + sumInC),
               inC("#pragma omp parallel\n{\n#pragma omp for\n  for (i = 0; i < n; i++) v[i] = u[i];\n}",
                   "#ifdef _OPENMP\n#include <omp.h>\n#endif"),
               inFortran("  !$omp parallel do &\n  !$omp& shared(u, v)\n" + sweep + "  !$omp end parallel do"),
               inFortran("  !$omp parallel\n  !$omp do\n" + sweep + "  !$omp end parallel"),
               inFixedForm("C$OMP PARALLEL DO\nC$OMP+REDUCTION(+:S)\n", "C$OMP END PARALLEL DO\nC$Id: old.f $\n"));
  const Conversion conversion({file});
  conversion.checkSameOutput({"-fopenmp"});
  CHECK_THAT(conversion.outcome.output, ContainsSubstring("MPI_THREAD_FUNNELED"));
}

TEST_CASE("parallelize refuses what threads or a device would spoil, and names the line") {
  using Case = std::pair<std::vector<SourceFile>, std::string>;
  const std::string region = " starts an OpenMP region", sentinel = " is compiled only with OpenMP";
  const auto [files, reason] = GENERATE_COPY(values<Case>({
      {{inC("#pragma omp parallel\n{\n#pragma omp for reduction(+:s)\n" + sumInC + "}")}, "line 8" + region},
      {{inC("#pragma omp parallel\nshow();", "void show(void) { puts(\"thread\"); }")}, "line 8" + region},
      {{inC("#pragma omp parallel for default(none) shared(u, v, n)\n" + sweepInC)}, "line 8 has a `default` clause"},
      {{inC("#pragma omp parallel for reduction(+:s)\n  for (i = 0; i < n; i += 2) s += i;")},
       "line 8 lets threads combine their results in any order"},
      {{inC("#pragma omp target map(u[:n], v[:n])\n" + sweepInC)}, "line 8 is an OpenMP directive whose effect"},
      {{inC("#pragma acc parallel loop\n" + sweepInC)}, "line 8 is an OpenACC directive"},
      {{inC("LOOP\n" + sweepInC, "#include \"loop.h\""), {"loop.h", "\n#define LOOP _Pragma(\"omp parallel for\")\n"}},
       "line 2 of loop.h has a `_Pragma`"},
      {{inC("#ifdef _OPENMP\n  puts(\"threads\");\n#endif")}, "line 8 depends on the macro `_OPENMP`"},
      {{inFortran("  !$omp parallel\n  s = 1\n  !$omp do\n" + sweep + "  print *, s\n  !$omp end parallel")},
       "line 10" + region},
      {{inFortran(sweep + "  !$ print *, v(30)")}, "line 13" + sentinel},
      {{inFortran("  !$acc kernels\n" + sweep + "  !$acc end kernels")}, "line 10 is an OpenACC directive"},
      {{inFortran("  include 'start.inc'\n" + sweep), {"start.inc", "!$omp parallel do\n"}},
       "line 1 of start.inc is an OpenMP directive in text that can't be changed"},
      {{inFixedForm("", "C$    S = S + 1\n")}, "line 6" + sentinel},
      {{inFixedForm("*$OMP PARALLEL\n*$OMP DO REDUCTION(+:S)\n", "*$OMP END DO\n*$OMP ENDPARALLEL\n")},
       "line 3" + region},
  }));
  Conversion(files).checkRefused(reason);
}

TEST_CASE("A converted Fortran program is right whichever kinds the flags promote") {
  const std::string type = GENERATE("real", "real(8)", "double precision");
  const Words told = GENERATE(Words(), Words{"-fdefault-real-8", "-fdefault-integer-8"});
  const Conversion conversion(
      {inFortran("  do i = 2, n - 1\n    v(i) = u(i-1) + u(i+1)\n  end do\n  s = sum(v) + maxval(v)\n  u = u + v\n  "
                 "u(1) = u(n)\n  call cpu_time(clock)\n  k = 0\n"
                 "  big = .false.\n  do j = 1, n\n    k = k + j\n    big = big .or. u(j) > 20\n  end do\n"
                 "  print *, s, k, big, u",
                 type == "real" ? "  logical :: big\n  integer(4) :: j" : "  logical :: big", type)},
      told);
  CHECK_THAT(conversion.outcome.output, ContainsSubstring("over_ranks") && ContainsSubstring("exchange_halo"));
  CHECK_THAT(conversion.outcome.errors, !ContainsSubstring("`mpils check` reports"));
  conversion.checkSameOutput({"-fdefault-real-8"});
  conversion.checkSameOutput({"-fdefault-real-8", "-fdefault-double-8", "-fdefault-integer-8"});
}

TEST_CASE("A fold over mixed kinds keeps its precision") {
  const Conversion conversion(
      {inFortran("  w = 1\n  u = u + 1d9\n  s = dot_product(w, u)\n  print *, s", "  real :: w(n)")});
  CHECK_THAT(conversion.outcome.output, ContainsSubstring("over_ranks"));
  conversion.checkSameOutput();
}

TEST_CASE("parallelize hands on the variables of a namelist") {
  const std::string declarations =
      GENERATE("  real :: hot = 0\n  namelist /cfg/ hot", "  namelist /cfg/ hot",
               "  common /c/ hot\n  namelist /cfg/ hot", "  real :: hot = 0, cold = 1\n  namelist /cfg/ hot, cold");
  Conversion({inFortran("  open(10, file='in.nml')\n  read(10, nml=cfg)\n  u = u + hot\n" + sweep, declarations),
              {"in.nml", "&cfg hot=50 /\n"}})
      .checkSameOutput();
}

TEST_CASE("A result that holds only for today's macros doesn't compile with others") {
  const std::string radius = "  for (i = 4; i < n; i++) v[i] = u[i - R];";
  SECTION("an inactive branch") {
    const Conversion conversion({inC("#ifdef TRACE\n  printf(\"%g\\n\", u[30]);\n#endif")});
    conversion.checkSameOutput();
    conversion.checkWontCompile({"-DTRACE"}, "without -DTRACE");
  }
  SECTION("an active branch in Fortran") {
    const Conversion conversion({inFortran("#if MODE == 2\n" + sweep + "#endif", "", "real", "main.F90")},
                                {"-DMODE=2"});
    conversion.checkSameOutput({"-DMODE=2"});
    conversion.checkWontCompile({"-DMODE=3"}, "with MODE=2");
    conversion.checkWontCompile({}, "with MODE=2");
  }
  SECTION("a radius with a default in a header") {
    const Conversion conversion({inC(radius, "#include \"r.h\""),
                                 {"r.h", "#ifndef __R_H\n#define __R_H\n#ifndef R\n#define R 1\n#endif\n#endif\n"}});
    conversion.checkSameOutput({"-DR=1"});
    conversion.checkWontCompile({"-DR=3"}, "with R=1");
  }
  SECTION("a type") {
    const SourceFile file = inC("  REAL r = 0;\n  for (i = 0; i < n; i++) r += u[i];\n  s = r;",
                                "#ifndef REAL\n#define REAL double\n#endif");
    Conversion({file}).checkWontCompile({"-DREAL=float"}, "without -DREAL");
    const Conversion told({file}, {"-DREAL=float"});
    told.checkSameOutput({"-DREAL=float"});
    told.checkWontCompile({"-DREAL=double"}, "with REAL=float");
  }
  SECTION("a module's kind, which a file that is not preprocessed can't test") {
    SourceFile file = inFortran(sweep, "", "real(wp)");
    file.text.insert(file.text.find('\n') + 1, "  use kinds\n");
    Conversion({file,
                {"kinds.F90",
                 "module kinds\n#ifdef SINGLE\ninteger, parameter :: wp = 4\n#else\n"
                 "integer, parameter :: wp = 8\n#endif\nend module\n"}})
        .checkRefused("line 2 of kinds.F90 depends on the macro `SINGLE`");
  }
}

TEST_CASE("Macros whose values no proof needs stay free") {
  const Conversion conversion(
      {inC("  for (int t = 0; t < STEPS; t++) {\n  for (i = 1; i < n; i++) v[i] = ALPHA * u[i - 1];\n"
           "  for (i = 0; i < n; i++) u[i] = v[i];\n  }\n#if LOUD\n  puts(\"loud\");\n#endif",
           "#ifndef STEPS\n#define STEPS 5\n#endif\n#ifndef ALPHA\n#define ALPHA 0.5\n#endif\n#define LOUD 0")});
  CHECK_THAT(conversion.outcome.output, !ContainsSubstring("#error"));
  conversion.checkSameOutput({"-DSTEPS=7", "-DALPHA=2.0"});
}

TEST_CASE("The new code keeps clear of names in headers") {
  Conversion({inC(sweepInC, "#include \"names.h\""), {"names.h", "#define size 3\n#define count 4\nenum { rows };\n"}})
      .checkSameOutput();
  Conversion({inFortran(sweep, "  include 'names.inc'"), {"names.inc", "integer, parameter :: rank = 2, ik = 8\n"}})
      .checkSameOutput();
}

TEST_CASE("parallelize refuses effects and names that it can't carry over") {
  using Case = std::pair<SourceFile, std::string>;
  SourceFile finalised = inFortran(sweep);
  finalised.text +=
      "module m\ntype box\ncontains\nfinal :: bye\nend type\ncontains\nsubroutine bye(b)\n"
      "type(box) b\nprint *, 1\nend subroutine\nend module\n";
  const auto [file, reason] = GENERATE_COPY(values<Case>({
      {inC("", "__attribute__((constructor)) void hello(void) { puts(\"hello\"); }"),
       "line 3 has the attribute `constructor`"},
      {inC("  printf(\"abc%n\", &i);"), "line 8 prints with `%n`"},
      {inC("  for (i = 0; i < n; i++) v[i] = log(u[i]);\n  if (errno) n = 9;", "#include <errno.h>\n#include <math.h>"),
       "line 10 reads `errno`"},
      {finalised, "line 23 names a FINAL procedure"},
      {inFortran("  print *, (u(i), i = 1, 3)\n  v = i"), "line 11 may read the value that the implied DO on line 10"},
      {inFortran("  mpi = 135\n" + sweep), "line 10 uses the name `mpi`"},
      {inFortran("  kind = 1\n  s = sum(u)\n  print *, s"), "line 1 starts code that needs the intrinsic `kind`"},
  }));
  Conversion({file}).checkRefused(reason);
}

}  // namespace
}  // namespace mpils::test
