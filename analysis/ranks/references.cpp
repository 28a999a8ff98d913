#include "analysis/ranks/references.h"

#include <boost/algorithm/string/split.hpp>
#include <format>

#include "analysis/base/assert.h"

namespace mpils::ranks {
namespace {

// No identifier holds these.
constexpr char opening = '\x01';
constexpr char separator = '\x02';
constexpr char closing = '\x03';

enum Kind : char { Line = 'L', Quote = 'Q', ShortQuote = 'S' };

std::string reference(Kind kind, ir::Site site, std::string_view detail) {
  return std::format("{0}{3}{1}{4}{1}{5}{1}{6}{1}{7}{2}", opening, separator, closing, char(kind),
                     site.function->name.str(), site.expr->span.begin, site.expr->span.end, detail);
}

std::string resolve(const SlicedProgram& sliced, std::string_view reference) {
  std::vector<std::string> fields;
  boost::split(fields, reference, [](char letter) { return letter == separator; });
  MPILS_ASSERT(fields.size() == 5);
  const ir::Program& program = sliced.original();
  const ir::Expr numbered{.span = {std::stoi(fields[2]), std::stoi(fields[3])}};
  const ir::Site site = originOf(sliced, {sliced.code().function(Name(fields[1])), &numbered});
  const std::string& detail = fields[4];
  if (fields[0][0] == Quote) return ir::quote(program, site);
  if (fields[0][0] == Line) {
    const ir::Function* reader = program.function(Name(detail));
    return ir::describeLine(program, program.locate(site), reader ? program.locate(*reader).path : Name());
  }
  constexpr size_t longest = 40;
  const std::string_view text = ir::textOf(program, *site.function, site.expr->span);
  const bool fits = !text.empty() && text.size() <= longest && text.find_first_of("\n`") == std::string_view::npos;
  return "`" + (fits ? std::string(text) : detail) + "`";
}

}  // namespace

std::string lineReference(ir::Site place, ir::Site reader) {
  if (!place.expr) return "the end of `" + place.function->displayName.str() + "`";
  return reference(Line, place, reader.function ? reader.function->name.str() : "");
}

std::string quoteReference(ir::Site site) { return reference(Quote, site, ""); }

std::string shortQuoteReference(ir::Site site, std::string_view fallback) {
  return reference(ShortQuote, site, fallback);
}

std::string resolveReferences(const SlicedProgram& program, std::string_view text) {
  std::string result;
  for (size_t begin = 0; (begin = text.find(opening)) != std::string_view::npos;) {
    const size_t end = text.find(closing, begin);
    MPILS_ASSERT(end != std::string_view::npos);
    result.append(text.substr(0, begin)).append(resolve(program, text.substr(begin + 1, end - begin - 1)));
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

ir::Site originOf(const SlicedProgram& program, ir::Site site) {
  if (!site.function) return site;
  const Slice& slice = *program.sliceBehind(*site.function);
  // The initialisers of globals are run as they are.
  const bool isSliced = site.expr && isNodeNumber(site.expr->span);
  return {slice.original.get(), isSliced ? slice.origins.at(site.expr->span.begin) : site.expr};
}

}  // namespace mpils::ranks
