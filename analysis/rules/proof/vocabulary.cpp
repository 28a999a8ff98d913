#include "analysis/rules/proof/vocabulary.h"

#include <set>

#include "analysis/edit/scan.h"
#include "analysis/mpi/constant.h"

namespace mpils::rules {
namespace {

using Words = std::set<std::string_view>;

bool isAmong(std::string_view word, bool isFortran, const Words& ofC, const Words& ofFortran) {
  return isFortran ? ofFortran.contains(lowerCase(word)) : ofC.contains(word);
}

}  // namespace

bool isInertWord(std::string_view word, bool isFortran) {
  static const Words ofC{"if",      "else",         "for",        "while",    "do",       "switch",  "case",
                         "default", "void",         "char",       "short",    "int",      "long",    "float",
                         "double",  "signed",       "bool",       "unsigned", "size_t",   "const",   "static",
                         "inline",  "struct",       "auto",       "sizeof",   "true",     "false",   "NULL",
                         "std",     "nullptr",      "endl",       "stdout",   "stderr",   "fflush",  "sqrt",
                         "fabs",    "abs",          "assert",     "restrict", "try",      "catch",   "int32_t",
                         "int64_t", "__restrict__", "__restrict", "__FILE__", "__LINE__", "__func__"};
  static const Words ofFortran{"if",      "then", "else",    "elseif",    "end",   "endif",  "do",     "enddo",
                               "while",   "call", "integer", "real",      "kind",  "double", "size",   "precision",
                               "logical", "trim", "sum",     "character", "abs",   "sqrt",   "maxval", "minval",
                               "max",     "min",  "mod",     "continue",  "flush", "complex"};
  const bool isMpiName = !mpi::findRoutine(word) && (mpi::findConstant(word) || word.starts_with("MPI_"));
  return isMpiName || isAmong(word, isFortran, ofC, ofFortran) || startsOutput(word, isFortran) ||
         isJump(word, isFortran);
}

bool startsOutput(std::string_view word, bool isFortran) {
  static const Words ofC{"printf", "fprintf", "puts", "fputs", "cout", "cerr", "clog"};
  static const Words ofFortran{"print", "write"};
  return isAmong(word, isFortran, ofC, ofFortran);
}

bool isJump(std::string_view word, bool isFortran) {
  static const Words ofC{"return", "goto", "break", "continue", "throw", "longjmp", "siglongjmp", "include"};
  static const Words ofFortran{"return", "goto", "go", "cycle", "exit", "entry", "err", "include"};
  return isAmong(word, isFortran, ofC, ofFortran);
}

}  // namespace mpils::rules
