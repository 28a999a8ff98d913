#include <algorithm>

#include "analysis/rewrite/datatype.h"
#include "analysis/rules/fixes/offer.h"
#include "analysis/rules/support/report.h"
#include "analysis/rules/support/shapes.h"

namespace mpils::rules {
namespace {

using ir::TypeKind;

/// The Fortran datatype for which a C one stands in. Those of exact width go with ISO_C_BINDING's kinds, and are meant.
const mpi::Constant* nativeFor(const mpi::Constant* datatype) {
  if (!datatype || datatype->home != mpi::Home::C) return nullptr;
  const TypeKind kind = datatype->elementClass == mpi::ElementClass::Signed      ? TypeKind::Signed
                        : datatype->elementClass == mpi::ElementClass::Real      ? TypeKind::Real
                        : datatype->elementClass == mpi::ElementClass::Character ? TypeKind::Character
                                                                                 : TypeKind::Unknown;
  const ir::Type type = ir::scalarType(kind, datatype->bytes);
  if (rewrite::predefinedDatatypeFor(type, Language::C) != datatype) return nullptr;
  return rewrite::predefinedDatatypeFor(type, Language::FortranFree);
}

/// One finding for each datatype in a file, as it is one habit; the other uses are its partners.
void check(const Context& context, std::vector<Detection>& found) {
  for (const ir::Site& call : context.facts.mpiCalls()) {
    if (!isFortran(call.function->language)) continue;
    for (const ir::Expr& argument : call.expr->operands) {
      const mpi::Constant* datatype = ir::constantOf(argument);
      const mpi::Constant* native = nativeFor(datatype);
      if (!native) continue;
      const auto earlier = std::ranges::find_if(found, [&](const Detection& detection) {
        return detection.site.function->location.path == call.function->location.path &&
               ir::constantOf(*detection.partners.front().expr) == datatype;
      });
      if (earlier != found.end()) {
        earlier->partners.push_back({call.function, &argument});
        earlier->finding.related.push_back({call.function->locate(argument.span), "also used here"});
        continue;
      }
      report(found, call, Severity::Warning,
             std::string(datatype->name) + " is a C datatype, which not every MPI accepts from Fortran: use " +
                 std::string(native->name))
          .partners = {{call.function, &argument}};
    }
  }
}

std::vector<Fix> propose(const Context& context, const Detection& detection) {
  const mpi::Constant& native = *nativeFor(ir::constantOf(*detection.partners.front().expr));
  Fix fix{"Use " + std::string(native.name), false, {}};
  for (auto use = detection.partners.begin(); use != detection.partners.end();) {
    rewrite::Editor editor(context.program, *use->function);
    for (; use != detection.partners.end() && use->function == &editor.function(); ++use)
      editor.replaceExpr(*use->expr, editor.constant(native.name));
    const auto edits = editor.finish();
    if (!edits) return {};
    fix.edits.insert(fix.edits.end(), edits->begin(), edits->end());
  }
  return {fix};
}

const Registration registration{Rule{
    .name = "foreign-datatype",
    .family = Family::Argument,
    .what = "Fortran code uses a C datatype, such as MPI_INT or MPI_DOUBLE.",
    .why = "Older libraries don't define these names in Fortran, and under implicit typing they are then garbage.",
    .example = "call MPI_Reduce(mine, total, 1, MPI_INT, MPI_SUM, 0, comm, ierr)",
    .remedy = "Use the Fortran datatype. The fix changes the whole file; it is not safe if the peer is C code.",
    .check = check,
}};
const Registration fixer{Fixer{"foreign-datatype", propose}};

}  // namespace
}  // namespace mpils::rules
