#include "analysis/ir/dump.h"

#include <array>
#include <span>
#include <sstream>

#include "analysis/mpi/constant.h"

namespace mpils::ir {
namespace {

constexpr std::array opSpellings{"",   "-", "!", "~", "+",  "-",  "*",  "/",  "%", "modulo", "**", "min", "max", "<<",
                                 ">>", "&", "|", "^", "&&", "||", "==", "!=", "<", "<=",     ">",  ">=",  "//"};
static_assert(opSpellings.size() == static_cast<size_t>(Op::Concatenate) + 1);

constexpr std::array builtinNames{"None",          "Pure",       "Varying",        "Argument",     "Output",
                                  "Input",         "Format",     "FileControl",    "Exit",         "Abort",
                                  "Caught",        "Allocate",   "AllocateZeroed", "Reallocate",   "New",
                                  "AllocateArray", "Free",       "CopyMemory",     "SetMemory",    "Swap",
                                  "VectorData",    "VectorSize", "VectorResize",   "VectorAppend", "VectorCreate"};

std::string spell(Op op) { return opSpellings[static_cast<size_t>(op)]; }

std::string spellBuiltin(const Expr& expr) {
  const auto index = static_cast<size_t>(expr.builtin);
  const std::string kind = index < builtinNames.size() ? builtinNames[index] : "Builtin" + std::to_string(index);
  return expr.builtin == Builtin::Pure ? kind + ":" + expr.name.str() : kind;
}

std::string quote(const std::string& text) {
  std::string quoted = "\"";
  for (const char c : text) quoted += c == '\n' ? "\\n" : std::string(1, c);
  return quoted + "\"";
}

std::string spellReal(double value) {
  std::ostringstream out;
  out << value;
  const std::string text = out.str();
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

class Printer {
 public:
  explicit Printer(const Function* function) : function_(function) {}

  std::string print(const Expr& expr) const {
    const auto at = [&](size_t index) { return index < expr.operands.size() ? print(expr.operands[index]) : "?"; };
    const auto call = [&](const std::string& callee, size_t first = 0) {
      return callee + "(" + list(expr.operands, first) + ")";
    };
    using enum ExprKind;
    switch (expr.kind) {
      case Unknown: return expr.operands.empty() ? "?" : call("?");
      case Absent: return "_";
      case Integer: return std::to_string(expr.integer);
      case Real: return spellReal(expr.real);
      case String: return quote(expr.name.str());
      case MpiConstant: return std::string(mpi::constant(expr.integer).name);
      case Local: return localName(expr.integer);
      case Global: return "@" + expr.name.str();
      case FunctionRef: return "fn:" + expr.name.str();
      case Member: return at(0) + "." + (expr.name.empty() ? "+" + std::to_string(expr.integer) : expr.name.str());
      case Index: return at(0) + "[" + list(expr.operands, 1) + "]";
      case Section: return at(0) + ":" + at(1) + ":" + at(2);
      case Deref: return "(*" + at(0) + ")";
      case AddressOf: return "&" + at(0);
      case Unary: return spell(expr.op) + at(0);
      case Binary: return "(" + at(0) + " " + spell(expr.op) + " " + at(1) + ")";
      case Conditional: return "(" + at(0) + " ? " + at(1) + " : " + at(2) + ")";
      case Cast: return "(" + dump(expr.type) + ")" + at(0);
      case Assign: return at(0) + " " + spell(expr.op) + "= " + at(1);
      case PostAssign: return at(0) + " post" + spell(expr.op) + "= " + at(1);
      case Sequence: return call("seq");
      case List: return "{" + list(expr.operands) + "}";
      case Call: return call((expr.isVirtual ? "virtual " : "") + expr.name.str());
      case IndirectCall: return call("(" + at(0) + ")", 1);
      case Construct: return call("construct " + expr.name.str());
      case MpiCall: return call(std::string(mpi::routine(expr.integer).name));
      case Builtin: return call(spellBuiltin(expr));
      case Identifier: return "'" + expr.name.str();
      case Apply: return call("apply " + at(0), 1);
      case Keyword: return expr.name.str() + "=" + at(0);
    }
    return "?";
  }

  std::string list(std::span<const Expr> exprs, size_t first = 0) const {
    std::string text;
    for (size_t i = first; i < exprs.size(); ++i) text += (i > first ? ", " : "") + print(exprs[i]);
    return text;
  }

  void print(const std::vector<Stmt>& body, size_t depth, std::string& out) const {
    const std::string indent(2 * depth, ' ');
    for (const Stmt& stmt : body) {
      out += indent + heading(stmt) + "\n";
      print(stmt.body, depth + 1, out);
      if (!stmt.otherwise.empty()) out += indent + "else\n";
      print(stmt.otherwise, depth + 1, out);
    }
  }

 private:
  std::string localName(size_t index) const {
    const bool isNamed = function_ && index < function_->locals.size() && !function_->locals[index].name.empty();
    return isNamed ? function_->locals[index].name.str() : "$" + std::to_string(index);
  }

  std::string heading(const Stmt& stmt) const {
    const std::string exprs = stmt.exprs.empty() ? "" : " " + list(stmt.exprs);
    using enum StmtKind;
    switch (stmt.kind) {
      case Expression: return list(stmt.exprs);
      case Declare: return "declare" + exprs;
      case Block: return "block";
      case If: return "if" + exprs;
      case While: return "while" + exprs;
      case DoWhile: return "do-while" + exprs;
      case Do: return "do" + exprs;
      case Switch: return "switch" + exprs;
      case Case: return exprs.empty() ? "default" : "case" + exprs;
      case Break: return "break";
      case Continue: return "continue";
      case Return: return "return" + exprs;
      case Goto: return "goto " + stmt.label.str();
      case Label: return stmt.label.str() + ":";
      case Opaque: return "opaque" + exprs;
      case Arithmetic: return "arithmetic" + exprs;
    }
    return "?";
  }

  const Function* function_;
};

std::string dumpExtents(Type array) {
  if (array->rank == 0) return array->element->size ? std::to_string(array->size / array->element->size) : "";
  std::string text;
  for (size_t i = 0; i < array->rank; ++i) {
    if (i > 0) text += ",";
    if (i >= array->bounds.size()) {
      text += ":";
      continue;
    }
    const Bound& bound = array->bounds[i];
    text += std::to_string(bound.lower) + ":" + std::to_string(bound.lower + bound.extent - 1);
  }
  return text;
}

std::string dumpVariable(const Variable& variable, const Printer& printer) {
  std::string text = variable.name.str() + ": " + dump(variable.type);
  if (!variable.dimensions.empty()) text += " dimension(" + printer.list(variable.dimensions) + ")";
  return variable.isReference ? text + " ref" : text;
}

std::string dumpRecord(const Record& record) {
  std::string out = "record " + record.name.str() + "\n";
  for (const Field& field : record.fields) {
    out += "  +" + std::to_string(field.offset) + " " + field.name.str() + ": " + dump(field.type) + "\n";
  }
  for (const Overrider& entry : record.overriders) {
    out += "  " + entry.method.str() + " -> " + entry.function.str() + "\n";
  }
  return out;
}

std::string dumpGlobal(const Global& global) {
  std::string out = "global " + global.name.str() + ": " + dump(global.type);
  if (global.initialiser.kind != ExprKind::Absent) out += " = " + dump(global.initialiser);
  if (global.destructor.kind != ExprKind::Absent) out += ", finally " + dump(global.destructor);
  return out + "\n";
}

}  // namespace

std::string dump(Type type) {
  switch (type->kind) {
    case TypeKind::Unknown: return "?";
    case TypeKind::Pointer: return dump(type->element) + "*";
    case TypeKind::Array: return "[" + dumpExtents(type) + "]" + dump(type->element);
    case TypeKind::Vector: return "vector<" + dump(type->element) + ">";
    default: return describe(type);
  }
}

std::string dump(const Expr& expr, const Function* function) { return Printer(function).print(expr); }

std::string dump(const std::vector<Stmt>& body, const Function* function) {
  std::string out;
  Printer(function).print(body, 0, out);
  return out;
}

std::string dump(const Function& function) {
  const Printer printer(&function);
  std::string out = (function.isMain ? "main " : "function ") + function.name.str() + ": " + dump(function.returnType);
  out += function.hasErrors ? " (has errors)\n" : "\n";
  for (size_t i = 0; i < function.locals.size(); ++i) {
    out +=
        (i < function.parameterCount ? "  parameter " : "  local ") + dumpVariable(function.locals[i], printer) + "\n";
  }
  printer.print(function.body, 1, out);
  return out;
}

std::string dump(const Unit& unit) {
  std::string out;
  for (const Record& record : unit.records) out += dumpRecord(record);
  for (const Global& global : unit.globals) out += dumpGlobal(global);
  for (const auto& function : unit.functions) out += dump(*function);
  for (const LostCall& call : unit.lostCalls) {
    out += call.reason == LostCall::Reason::Inactive ? "inactive " : "lost ";
    out += std::string(mpi::routine(call.routine).name) + " at " + call.location.path.str() + "+" +
           std::to_string(call.location.begin) + "\n";
  }
  for (const std::string& note : unit.notes) out += "note: " + note + "\n";
  if (unit.errorCount > 0) out += "errors: " + std::to_string(unit.errorCount) + "\n";
  return out;
}

}  // namespace mpils::ir
