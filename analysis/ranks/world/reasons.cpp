#include "analysis/ranks/world/reasons.h"

#include <boost/algorithm/string/replace.hpp>

#include "analysis/ir/walk.h"
#include "analysis/ranks/references.h"

namespace mpils::ranks {
namespace {

std::string calleeOf(const ir::Site& call) {
  std::string name = call.expr->name.str().substr(0, call.expr->name.str().find('('));
  if (isFortran(call.function->language) && name.ends_with('_')) name.pop_back();
  return "`" + name + "`";
}

}  // namespace

std::string reasonAt(const SlicedProgram& program, ir::Site site, std::string_view reason) {
  if (!site) return std::string(reason);
  const bool isMissing = site.expr->kind == ir::ExprKind::Call && !program.code().function(site.expr->name);
  return lineReference(site) + ": " +
         boost::replace_first_copy(std::string(reason), "{}", isMissing ? calleeOf(site) : quoteReference(site));
}

std::string remedyFor(const SlicedProgram& program, Lack lack) {
  if (lack == Lack::Model) return "; review such calls yourself";
  if (lack == Lack::Definition) return "; add its source to the project, or declare it as a wrapper in mpils.toml";
  return program.hasErrors() ? "; see first to the headers and modules that `mpils doctor` finds missing"
                             : "; give it in a [[run]] of mpils.toml if it is an input, or add the source that sets it";
}

}  // namespace mpils::ranks
