#include "analysis/parallelize/threads.h"

#include <algorithm>

#include "analysis/ir/walk.h"

namespace mpils::parallelize {
namespace {

using Starts = std::initializer_list<std::string_view>;

bool startsWithAny(std::string_view text, Starts starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

/// Blanks mean nothing in fixed form, and little in the rest.
std::string squeezed(const Directive& directive) {
  std::string text = directive.rest;
  std::erase_if(text, [](char letter) { return letter == ' ' || letter == '\t' || letter == '&'; });
  return text;
}

bool onlyDeclares(const std::string& line) {
  return startsWithAny(line, {"useomp_lib", "include'omp_lib", "include\"omp_lib"}) ||
         (line.find('=') == line.npos && startsWithAny(line, {"integer", "real", "doubleprecision", "external"}));
}

bool overlaps(const Location& edit, const Location& range) {
  return edit.path == range.path && edit.end > range.begin && edit.begin < range.end;
}

class Inspection {
 public:
  Inspection(const Plan& plan, std::span<const Edit> edits)
      : plan_(plan), program_(plan.facts.program()), edits_(edits) {}

  std::vector<std::string> run() && {
    for (const BuildFile& file : plan_.build.files) {
      for (const Directive& directive : file.directives) inspect(file, directive);
      inspectPragmaOperators(file);
    }
    return std::move(objections_);
  }

 private:
  void object(const BuildFile& file, uint32_t offset, const std::string& what) {
    objections_.push_back(plan_.build.line(file, offset) + " " + what);
  }

  /// The innermost, also if the program never calls it.
  const ir::Function* functionAt(const BuildFile& file, uint32_t offset) const {
    const ir::Function* found = nullptr;
    for (const auto& unit : program_.units) {
      for (const auto& function : unit->functions) {
        const Location& whole = function.location;
        if (whole.path == file.path && whole.contains(offset) &&
            (!found || whole.begin > program_.locate(*found).begin))
          found = function.get();
      }
    }
    return found;
  }

  void inspect(const BuildFile& file, const Directive& directive) {
    if (!directive.isForThreads() && !directive.isStatement()) return;
    const ir::Function* function = functionAt(file, directive.end);
    const std::string text = squeezed(directive);
    if (function && !program_.function(function->name)) return;
    if (directive.isStatement()) {
      if (!onlyDeclares(text))
        object(file, directive.begin,
               "is compiled only with OpenMP (`!$`) or debug lines (`D`), and such lines are not converted");
      return;
    }
    if (startsWithAny(text, {"end", "declaresimd"})) return;
    if (directive.name == "acc")
      return object(file, directive.begin, "is an OpenACC directive, and data on a device can't be followed");
    if (!startsWithAny(text, {"parallel", "for", "do", "simd", "single", "master", "masked", "critical", "atomic",
                              "barrier", "section", "workshare", "flush", "ordered"}))
      return object(file, directive.begin, "is an OpenMP directive whose effect on the data can't be followed");
    if (!function) return object(file, directive.begin, "is an OpenMP directive in text that can't be changed");

    const auto region = regionOf(file, directive, *function);
    if (!region) return object(file, directive.begin, "is an OpenMP directive whose end can't be found");
    if (dependsOnOrder(directive, *function, *region) && !isDivided(*function, *region))
      object(
          file, directive.begin,
          "lets threads combine their results in any order, in code that every rank runs, so the ranks may disagree");
    if (!startsWithAny(text, {"parallel", "simd"})) return;
    const bool sharesByDefault = text.find("default(") == text.npos || text.find("default(shared)") != text.npos;
    const std::vector<Location> ranges = withCallees(*function, *region);
    for (const Edit& edit : edits_) {
      if (std::ranges::none_of(ranges, [&](const Location& range) { return overlaps(edit.where, range); })) continue;
      if (!changesBounds(edit))
        return object(file, directive.begin,
                      "starts an OpenMP region, and every thread would run the MPI code that " +
                          plan_.build.line(plan_.build.files.front(), edit.where.begin) + " needs");
      if (!sharesByDefault)
        return object(file, directive.begin, "has a `default` clause, which would hide the loop's new bounds");
    }
  }

  /// Nothing shows which statement the operator ends up before.
  void inspectPragmaOperators(const BuildFile& file) {
    for (const size_t start : file.scan.words(0, file.scan.text().size())) {
      if (file.scan.wordAt(start) != "_Pragma") continue;
      const std::string_view line = file.scan.text().substr(start, file.scan.lineEnd(start) - start);
      if (line.find(" diagnostic ") == line.npos)
        object(file, start, "has a `_Pragma`, which new code might split from its statement: write it as `#pragma`");
    }
  }

  /// From the directive to the end of what it applies to.
  std::optional<Location> regionOf(const BuildFile& file, const Directive& directive,
                                   const ir::Function& function) const {
    const std::string text = squeezed(directive);
    const auto upTo = [&](size_t end) { return Location{file.path, directive.begin, uint32_t(end)}; };
    const auto later = std::span(file.directives).subspan(&directive + 1 - file.directives.data());
    const auto opensBlock = [](const std::string& words) {
      return words.starts_with("parallel") && !startsWithAny(words, {"paralleldo", "parallelloop"});
    };
    if (isFortran(file.language) && opensBlock(text)) {
      int depth = 1;
      for (const Directive& other : later) {
        const std::string words = other.name == "omp" ? squeezed(other) : "";
        depth += opensBlock(words) - (words.starts_with("end") && opensBlock(words.substr(3)));
        if (depth == 0) return upTo(other.end);
      }
      return std::nullopt;
    }
    if (!startsWithAny(text, {"parallel", "for", "do", "simd"})) return upTo(directive.end);
    const size_t next = file.scan.codeFrom(directive.end);
    size_t end = 0;
    ir::forEachStmt(function.body, [&](const ir::Stmt& stmt) {
      if (const Location place = program_.locate(function, stmt.span); place.begin == next)
        end = std::max<size_t>(end, place.end);
    });
    if (end == 0) return std::nullopt;
    const auto closer = std::ranges::find_if(later, [&](const Directive& other) { return other.begin >= end; });
    const bool isClosed =
        closer != later.end() && !file.scan.hasCode(end, closer->begin) &&
        startsWithAny(squeezed(*closer), {text.starts_with("parallel") ? "endparalleldo" : "endsimd"});
    return upTo(isClosed ? closer->end : end);
  }

  bool dependsOnOrder(const Directive& directive, const ir::Function& function, const Location& region) const {
    const std::string text = squeezed(directive);
    if (startsWithAny(text, {"critical", "atomic"})) return true;
    std::vector<std::string> summed;
    for (size_t at = 0; !text.starts_with("simd") && (at = text.find("reduction(", at)) != text.npos; ++at) {
      const std::string clause = text.substr(at, text.find(')', at) - at);
      if (clause.find_first_of("+-*") != clause.npos) std::ranges::copy(identifiersIn(clause), back_inserter(summed));
    }
    bool rounds = false;
    ir::forEachExpr(function.body, [&](const ir::Expr& expr) {
      if (!ir::isPlace(expr) || !overlaps(program_.locate(function, expr.span), region)) return;
      const ir::TypeKind kind = ir::innermostElement(expr.type)->kind;
      const std::string name(ir::textOf(program_, function, expr.span));
      rounds |= (kind == ir::TypeKind::Real || kind == ir::TypeKind::Complex) &&
                std::ranges::count(summed, isFortran(function.language) ? lowerCase(name) : name) > 0;
    });
    return rounds;
  }

  /// Whether each rank does its own part of it.
  bool isDivided(const ir::Function& function, const Location& region) const {
    return std::ranges::any_of(plan_.trace.kernels, [&](const Kernel& kernel) {
      const Location loop = program_.locate(*kernel.function, kernel.stmt->span);
      return std::ranges::any_of(withCallees(*kernel.function, loop), [&](const Location& range) {
        return range.path == program_.locate(function).path && overlaps(region, range);
      });
    });
  }

  /// `range` of `function`, and the bodies of the functions that it may call.
  std::vector<Location> withCallees(const ir::Function& function, const Location& range) const {
    std::vector<const ir::Function*> reached{&function};
    std::vector<Location> ranges{range};
    for (size_t next = 0; next < reached.size(); ++next) {
      const ir::Function& caller = *reached[next];
      const auto reach = [&](const ir::Function* callee) {
        if (!callee || std::ranges::count(reached, callee) > 0) return;
        reached.push_back(callee);
        ranges.push_back(program_.locate(*callee, callee->bodySpan));
      };
      ir::forEachExpr(caller.body, [&](const ir::Expr& expr) {
        if (next == 0 && !overlaps(program_.locate(caller, expr.span), range)) return;
        if (expr.kind == ir::ExprKind::Call) reach(program_.function(expr.name));
        if (expr.kind != ir::ExprKind::IndirectCall) return;
        for (const ir::Function* any : program_.functions) {
          if (!any->isMain && plan_.facts.hasUnknownCallers(*any)) reach(any);
        }
      });
    }
    return ranges;
  }

  /// The helpers in a loop's heading only compute.
  bool changesBounds(const Edit& edit) const {
    return std::ranges::any_of(plan_.trace.kernels, [&](const Kernel& kernel) {
      return kernel.form == Kernel::Form::Loop &&
             overlaps(edit.where,
                      program_.locate(*kernel.function, {kernel.stmt->span.begin, kernel.stmt->bodySpan.begin}));
    });
  }

  const Plan& plan_;
  const ir::Program& program_;
  std::span<const Edit> edits_;
  std::vector<std::string> objections_;
};

}  // namespace

bool hasThreads(const Build& build) {
  return std::ranges::any_of(build.files, [](const BuildFile& file) {
    return std::ranges::any_of(file.directives, [](const Directive& directive) {
      return directive.name == "omp" && directive.rest.starts_with("parallel");
    });
  });
}

std::vector<std::string> objectionsOfThreads(const Plan& plan, std::span<const Edit> edits) {
  return Inspection(plan, edits).run();
}

}  // namespace mpils::parallelize
