#include <algorithm>
#include <boost/algorithm/string/find_iterator.hpp>
#include <boost/algorithm/string/finder.hpp>
#include <map>

#include "analysis/edit/datatype.h"
#include "analysis/edit/scan.h"
#include "analysis/ir/buffers.h"
#include "analysis/rules/support/offer.h"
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
  if (edit::predefinedDatatypeFor(type, Language::C) != datatype) return nullptr;
  return edit::predefinedDatatypeFor(type, Language::FortranFree);
}

/// Whether the program declares variables with the kind of that C type, as `integer(c_int)`, for which it is right.
bool usesKindOf(const ir::Program& program, const mpi::Constant& datatype, Name onlyIn) {
  const std::string kind = "c_" + std::string(datatype.name.substr(datatype.name.find('_') + 1));
  return std::ranges::any_of(program.sources, [&](const auto& source) {
    if (!onlyIn.empty() && source.first != onlyIn) return false;
    const std::string& text = source.second->bytes();
    for (auto found = boost::make_find_iterator(text, boost::first_finder(kind, boost::is_iequal())); !found.eof();
         ++found) {
      const bool startsWord = found->begin() == text.begin() || !isWordCharacter(found->begin()[-1]);
      if (startsWord && (found->end() == text.end() || !isWordCharacter(*found->end()))) return true;
    }
    return false;
  });
}

/// The one file that declares the call's buffers, if that is known.
Name fileOfBuffers(const ir::Program& program, ir::Site call) {
  Name file;
  for (const ir::BufferArgument& buffer : ir::buffersOf(*call.expr)) {
    const ir::Expr* variable = baseOf(*buffer.address);
    const ir::Global* global =
        variable && variable->kind == ir::ExprKind::Global ? program.global(variable->name) : nullptr;
    if (!variable || (!global && variable->kind != ir::ExprKind::Local)) return {};
    const Name own = global ? global->location.path : program.locate(*call.function).path;
    if (!file.empty() && file != own) return {};
    file = own;
  }
  return file;
}

/// One finding for each datatype in a file, as it is one habit; the other uses are its partners.
void check(const Context& context, std::vector<Detection>& found) {
  std::map<std::pair<const mpi::Constant*, Name>, bool> isMeant;
  for (const ir::Site& call : context.facts.mpiCalls()) {
    // Every library that has mpi_f08 defines them there.
    if (!isFortran(call.function->language) || call.function->binding == ir::Binding::UseMpiF08) continue;
    for (const ir::Expr& argument : call.expr->operands) {
      const mpi::Constant* datatype = ir::constantOf(argument);
      const mpi::Constant* native = nativeFor(datatype);
      if (!native) continue;
      const auto [meant, isNew] = isMeant.try_emplace({datatype, fileOfBuffers(context.program, call)});
      if (isNew) meant->second = usesKindOf(context.program, *datatype, meant->first.second);
      if (meant->second) continue;
      const auto earlier = std::ranges::find_if(found, [&](const Detection& detection) {
        return context.program.locate(*detection.site.function).path == context.program.locate(*call.function).path &&
               ir::constantOf(*detection.partners.front().expr) == datatype;
      });
      if (earlier != found.end()) {
        earlier->partners.push_back({call.function, &argument});
        earlier->finding.related.push_back({context.program.locate(*call.function, argument.span), "also used here"});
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
    edit::Editor editor(context.program, *use->function);
    for (; use != detection.partners.end() && use->function == &editor.function(); ++use)
      editor.replaceExpr(*use->expr, editor.constant(native.name));
    const auto edits = editor.finish();
    if (!edits) return {};
    fix.edits.insert(fix.edits.end(), edits->begin(), edits->end());
  }
  return {fix};
}

const Registration registration{Rule{
    .id = RuleId::ForeignDatatype,
    .family = Family::Argument,
    .what =
        "Fortran code uses a C datatype, such as MPI_INT or MPI_DOUBLE, without mpi_f08 or the kinds of ISO_C_BINDING.",
    .why = "Older libraries don't define these names in Fortran, and under implicit typing they are then garbage.",
    .example = "call MPI_Reduce(mine, total, 1, MPI_INT, MPI_SUM, 0, comm, ierr)",
    .remedy = "Use the Fortran datatype. The fix changes the whole file; it is not safe if the peer is C code.",
    .check = check,
    .fixes = {propose},
}};

}  // namespace
}  // namespace mpils::rules
