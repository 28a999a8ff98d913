#include "analysis/parallelize/helpers.h"

#include <algorithm>

#include "analysis/edit/prologue.h"
#include "analysis/edit/wrap.h"
#include "analysis/parallelize/words.h"

namespace mpils::parallelize {
namespace {

using ir::TypeKind;

/// Holds every value of the type, also if a flag promotes that.
std::string widestType(ir::Type type) {
  return type->kind != TypeKind::Real ? "integer(8)" : type->size > 8 ? "real(16)" : "double precision";
}

const HelperText* textOf(std::span<const HelperText> texts, std::string_view part, bool isTable) {
  const HelperText* found = nullptr;
  for (const HelperText& each : texts) {
    if (each.part == part && (!found || each.isForTables == isTable)) found = &each;
  }
  return found;
}

bool isVariable(std::string_view part) {
  return part == "rank" || part == "nranks" || part == "ierr" || part == "provided" || part == "lo" || part == "hi";
}

}  // namespace

Helpers::Helpers(const ir::Program& program, const Build& build, const ir::Function& entry, bool isWide)
    : path_(program.locate(entry).path),
      isFortran_(isFortran(entry.language)),
      isWide_(isWide),
      scan_(program.source(path_)->bytes(), entry.language,
            entry.language == Language::FortranFixed && edit::usesWideFixedForm(program.source(path_)->bytes())),
      style_(
          edit::withIndentationOf(program.placed(entry), scan_, edit::detectFileStyle(scan_, entry.language, false))) {
  for (const auto& [name, value] : build.givenMacros()) {
    taken_.insert(lowerCase(name));
    macros_.insert(name);
  }
  for (const BuildFile& file : build.files) {
    for (const size_t start : file.scan.words(0, file.scan.text().size()))
      taken_.insert(lowerCase(file.scan.wordAt(start)));
    for (const Directive& directive : file.directives) {
      const std::vector<std::string> words = identifiersIn(directive.rest);
      if (directive.name != "define" || words.empty()) continue;
      macros_.insert(words.front());
      const bool isAbove = file.path != path_ || directive.begin < edit::afterIncludes(scan_);
      spoilsMpiHeader_ |= !isFortran_ && isAbove && std::islower(uint8_t(words.front()[0]));
    }
  }
  for (const ir::Function* function : program.functions) {
    taken_.insert(lowerCase(function->displayName.str()));
    for (const ir::Variable& local : function->locals) taken_.insert(lowerCase(local.name.str()));
  }
  for (const auto& [name, global] : program.globals) taken_.insert(lowerCase(global->displayName.str()));
  for (const auto& [name, record] : program.records) {
    for (const ir::Field& field : isFortran_ ? std::span(record->fields) : std::span<const ir::Field>())
      taken_.insert(field.name.str());
  }
}

std::string Helpers::fresh(const std::string& wish) {
  std::string name = taken_.contains(wish) ? "my_" + wish : wish;
  for (int suffix = 2; !taken_.insert(name).second; ++suffix) name = wish + std::to_string(suffix);
  return isFortran_ ? edit::inCase(name, style_.variables) : name;
}

std::string Helpers::word(std::string_view text) const {
  return isFortran_ && style_.keywords == edit::LetterCase::Upper ? upperCase(text) : std::string(text);
}

std::string Helpers::use(const std::string& part, ir::Type element, bool isTable) {
  const HelperText* text = textOf(isFortran_ ? helpersInFortran() : helpersInC(), part, isTable);
  const std::string_view body = text ? text->text : "";
  isTable &= body.find("void *array") != body.npos;
  const auto isSame = [&](const Used& used) {
    return used.part == part && widestType(used.element) == widestType(element) && used.isTable == isTable;
  };
  if (const auto known = std::ranges::find_if(used_, isSame); known != used_.end()) return known->name;
  std::string wish = part + (isTable ? "_of_table" : "");
  if (element != ir::Type() && std::ranges::find(used_, part, &Used::part) != used_.end())
    wish += "_" + widestType(element).substr(0, 1);
  const Used used = used_.emplace_back(part, element, isTable, fresh(wish));
  expand(body, used);
  return used.name;
}

std::string Helpers::datatypeOf(const std::string& variable, ir::Type element) {
  if (element->kind == TypeKind::Character) return "MPI_CHARACTER";
  const std::string part = element->kind == TypeKind::Real      ? "real_type"
                           : element->kind == TypeKind::Complex ? "complex_type"
                           : element->kind == TypeKind::Bool    ? "logical_type"
                                                                : "integer_type";
  return use(part) + "(" + word("storage_size(") + variable + "))";
}

std::string Helpers::mpiInteger(const std::string& value) {
  if (!isFortran_) return value;
  const bool isLiteral = value.find_first_not_of("0123456789") == value.npos;
  return isLiteral ? value + "_" + use("ik") : word("int(") + value + ", " + use("ik") + ")";
}

std::string Helpers::blocks(uint32_t id) {
  use("blocks");
  if (!blocks_.contains(id))
    blocks_[id] = fresh(blocks_.empty() ? "rows" : "rows" + std::to_string(blocks_.size() + 1));
  return blocks_[id];
}

std::string Helpers::expand(std::string_view text, const Used& used) {
  std::string result;
  for (size_t at = 0; at < text.size();) {
    const bool isMarked = text[at] == '$' || text[at] == '@';
    size_t end = at + isMarked;
    while (end < text.size() && isWordCharacter(text[end])) ++end;
    const std::string name(text.substr(at + isMarked, end - at - isMarked));
    if (text[at] == '$')
      result += name == "self" ? used.name : use(name, {}, used.isTable);
    else if (text[at] == '@' && name == "datatype")
      result += datatypeOf("mine", used.element);
    else if (text[at] == '@' && name == "row")
      result +=
          expand(used.isTable ? "((void **)array)[row - first]" : "(char *)array + (row - first) * row_bytes", used);
    else if (text[at] == '@')
      result += name == "element" ? widestType(used.element) : isWide_ ? "integer(8)" : "integer";
    else if (name.empty())
      result += text[end++];
    else
      result += macros_.contains(name) && !name.starts_with("MPI_") && name != "NULL" ? name + "_" : name;
    at = end;
  }
  return result;
}

/// Gives lines the file's indentation, source form, letter case and line ends.
std::string Helpers::laidOut(const std::string& text) const {
  const bool isFixed = style_.language == Language::FortranFixed;
  const std::string unit = isFixed ? " " : style_.indentUnit;
  std::string result;
  bool continues = false, isInComment = false;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = text.find('\n', begin);
    const size_t blanks = std::min(text.find_first_not_of(' ', begin), end) - begin;
    std::string line = text.substr(begin + blanks, end - begin - blanks), indent;
    for (size_t level = 0; level < blanks / 2; ++level) indent += unit;
    if (isInComment) indent = std::string(blanks, ' ');
    isInComment = (isInComment || line.starts_with("/*")) && !line.ends_with("*/");
    if (!line.starts_with('!')) line = word(line);
    if (isFixed && !line.empty()) {
      indent =
          line.starts_with('!') ? "" : (continues ? std::string("     ") + style_.continuationMark : "      ") + indent;
      if (line.starts_with('!')) line = "C    " + line.substr(1);
      continues = line.ends_with(" &");
      if (continues) line.resize(line.size() - 2);
    }
    result += (line.empty() ? "" : indent + line) + style_.lineEnding;
  }
  return result;
}

std::vector<Edit> Helpers::definitions() {
  const std::string module = isFortran_ ? use("distribution") : "";
  const std::string mpiKind = isFortran_ ? use("ik") : "";
  std::string type, routines;
  for (const HelperText& text : isFortran_ ? helpersInFortran() : helpersInC()) {
    for (const Used& used : std::vector(used_)) {
      if (textOf(isFortran_ ? helpersInFortran() : helpersInC(), used.part, used.isTable) == &text)
        (used.part == "blocks" ? type : routines) += expand(text.text, used);
    }
  }
  std::vector<std::string> integers, indices, splits;
  for (const Used& used : used_) {
    if (isVariable(used.part)) (used.part == "lo" || used.part == "hi" ? indices : integers).push_back(used.name);
  }
  for (const auto& [id, name] : blocks_) splits.push_back(name);
  const std::vector<std::string> purpose{"Every rank runs the whole program and allocates whole arrays.",
                                         "Distributed loops run over one block of rows for each rank."};
  std::string text;
  if (isFortran_) {
    std::string inner =
        "use mpi\nimplicit none\n! MPI's integers keep their kind if a flag promotes the others.\n"
        "integer, parameter :: " +
        mpiKind + " = kind(MPI_COMM_WORLD)\ninteger(" + mpiKind + ") :: " + joined(integers) + "\n";
    if (!indices.empty()) inner += expand("@index :: ", {}) + joined(indices) + "\n";
    inner += type;
    for (const std::string& name : splits) inner += "type(" + use("blocks") + ") :: " + name + "\n";
    const auto indented = [](const std::string& lines) {
      std::string result;
      for (const char letter : lines)
        result += std::string(result.empty() || result.back() == '\n' ? "  " : "") + letter;
      return result;
    };
    text = "! " + joined(purpose, "\n! ") + "\nmodule " + module + "\n" + indented(inner) +
           (routines.empty() ? "" : "\ncontains\n" + indented(routines)) + "end module " + module + "\n\n";
  } else {
    if (!spoilsMpiHeader_) text = "#include <mpi.h>\n";
    const std::string_view above = scan_.text().substr(0, edit::afterIncludes(scan_));
    const auto calls = [&](std::string_view name) {
      return routines.find(name) != routines.npos || std::ranges::count(used_, name, &Used::part) > 0;
    };
    const bool hasSizeType = above.find("<stdio.h>") != above.npos || above.find("<stdlib.h>") != above.npos;
    for (const auto& [header, isNeeded] : {std::pair("<stddef.h>", !hasSizeType),
                                           {"<stdio.h>", calls("fopen")},
                                           {"<stdlib.h>", calls("malloc")},
                                           {"<string.h>", calls("memcpy") || calls("memset")}}) {
      if (isNeeded && above.find(header) == above.npos) text += std::string("#include ") + header + "\n";
    }
    text += "\n/* " + joined(purpose, "\n   ") + " */\nstatic int " + joined(integers) + ";\n" + type;
    if (!splits.empty()) text += "static struct " + use("blocks") + " " + joined(splits) + ";\n";
    text += routines;
  }
  const auto top = uint32_t(edit::topOfFile(scan_));
  const auto place = isFortran_ ? top : uint32_t(edit::afterIncludes(scan_));
  const Edit edit{{path_, place, place}, laidOut(text)};
  // Longer names may have made a line too long for Fortran.
  edit::Style roomy = style_;
  if (style_.language != Language::FortranFixed) roomy.columnLimit = std::max<size_t>(style_.columnLimit, 100);
  const auto fitted = edit::fitToColumnLimit(scan_, roomy, {edit});
  std::vector<Edit> edits{fitted && fitted->size() == 1 ? fitted->front() : edit};
  if (spoilsMpiHeader_) edits.insert(edits.begin(), {{path_, top, top}, laidOut("#include <mpi.h>\n")});
  return edits;
}

}  // namespace mpils::parallelize
