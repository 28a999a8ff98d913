// The C library in terms of the IR's builtins.
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include "analysis/frontend/c/body_lowering.h"

namespace mpils::frontend {

using namespace clang;
using Kind = ir::ExprKind;

namespace {

struct Model {
  ir::Builtin builtin;
  /// The builtin's operands: a digit is that argument, `s` and a digit that argument as a stream, `!` and a digit
  /// leaves it out, `_` is Absent, and `*` is all the arguments not yet named.
  StringRef shape;
  StringRef names;  ///< `name=generic` renames it.
};

constexpr Model models[] = {
    {ir::Builtin::Pure, "*",
     "strdup strchr strrchr strstr abs labs=abs llabs=abs strlen strcmp strncmp strcasecmp strncasecmp memcmp atoi "
     "atol=atoi atoll=atoi atof "
     "isdigit "
     "isalpha isalnum isspace isupper islower toupper tolower isnan isinf isfinite signbit popcount ffs clz ctz "
     "strerror "
     "inf inff huge_val huge_valf nan"},
    {ir::Builtin::Varying, "*",
     "rand random rand_r drand48 lrand48 mrand48 erand48 nrand48 jrand48 srand srandom srand48 time clock times "
     "gettimeofday clock_gettime getrusage getpid getppid gethostname uname sched_getcpu sleep usleep nanosleep "
     "omp_get_wtime omp_get_thread_num omp_get_num_procs"},
    {ir::Builtin::Argument, "*", "getenv getopt getopt_long getopt_long_only omp_get_max_threads omp_get_num_threads"},
    {ir::Builtin::Output, "_*", "printf vprintf puts putchar perror"},
    {ir::Builtin::Output, "s0*", "fprintf vfprintf dprintf write pwrite"},
    {ir::Builtin::Output, "s1*", "fputs fputc putc"},
    {ir::Builtin::Output, "s3*", "fwrite"},
    {ir::Builtin::Input, "_", "getchar"},
    {ir::Builtin::Input, "_0", "gets"},
    {ir::Builtin::Input, "s0", "fgetc getc"},
    {ir::Builtin::Input, "s01", "read pread"},
    {ir::Builtin::Input, "s20", "fgets getline"},
    {ir::Builtin::Input, "s30", "fread"},
    {ir::Builtin::Input, "_!0*", "scanf"},
    {ir::Builtin::Input, "s0!1*", "fscanf sscanf"},
    {ir::Builtin::Format, "*", "sprintf snprintf vsprintf vsnprintf strcpy strncpy strcat strncat"},
    {ir::Builtin::FileControl, "0_*", "fopen fopen64 open creat remove unlink mkdir stat access"},
    {ir::Builtin::FileControl, "02*", "freopen"},
    {ir::Builtin::FileControl, "_s0*", "fclose close fflush fseek ftell rewind feof ferror fsync lseek setbuf setvbuf"},
    {ir::Builtin::Exit, "*", "exit _exit _Exit quick_exit"},
    {ir::Builtin::Abort, "", "abort __assert_fail trap unreachable terminate"},
    {ir::Builtin::Allocate, "0", "malloc alloca valloc _mm_malloc"},
    {ir::Builtin::Allocate, "1", "aligned_alloc memalign"},
    {ir::Builtin::Reallocate, "01", "realloc"},
    {ir::Builtin::Free, "0", "free _mm_free"},
    {ir::Builtin::CopyMemory, "012", "memcpy memmove"},
    {ir::Builtin::CopyMemory, "102", "bcopy"},
    {ir::Builtin::SetMemory, "012", "memset"},
};

/// These also come with the suffixes f and l.
constexpr StringRef mathematics =
    "sqrt cbrt exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh "
    "erf "
    "erfc tgamma=gamma lgamma=log_gamma hypot fabs=abs floor ceil=ceiling round=nint lround=nint llround=nint rint "
    "lrint "
    "nearbyint trunc=aint fmod=mod copysign=sign ldexp=scale pow fmin fmax creal=real cimag=aimag cabs=abs";

struct Entry {
  ir::Builtin builtin = ir::Builtin::None;
  StringRef shape;
  StringRef name;
};

const llvm::StringMap<Entry>& entries() {
  static const llvm::StringMap<Entry> table = [] {
    llvm::StringMap<Entry> result;
    const auto add = [&](const Model& model, StringRef suffix) {
      for (const StringRef word : llvm::split(model.names, ' ')) {
        const auto [name, generic] = word.split('=');
        result[(name + suffix).str()] = {model.builtin, model.shape, generic.empty() ? name : generic};
      }
    };
    for (const Model& model : models) add(model, "");
    for (const StringRef suffix : {"", "f", "l"}) add({ir::Builtin::Pure, "*", mathematics}, suffix);
    return result;
  }();
  return table;
}

/// Classes whose constant methods tell of the world outside their operands.
bool observesTheWorld(const FunctionDecl& function) {
  const std::string name = function.getQualifiedNameAsString();
  return llvm::any_of(ArrayRef<StringRef>{"filesystem", "thread", "future", "atomic", "random_device"},
                      [&](StringRef part) { return StringRef(name).contains(part); });
}

}  // namespace

ir::Expr BodyLowering::lowerStream(const Expr& stream) {
  const auto* name = dyn_cast<DeclRefExpr>(stream.IgnoreParenCasts());
  const bool isStandard =
      name && unit_.originOf(*name->getDecl()) == Origin::Toolchain &&
      llvm::is_contained({"stdin", "stdout", "stderr", "cin", "cout", "cerr", "clog"}, identifierOf(*name->getDecl()));
  return isStandard ? absent() : lower(stream);
}

MaybeExpr BodyLowering::lowerCLibraryCall(const CallParts& call) {
  StringRef name = call.name;
  name.consume_front("__builtin_");
  const size_t count = call.arguments.size();
  if (llvm::any_of(call.arguments, [](const Expr* each) { return each->getType()->isRecordType(); }))
    return std::nullopt;
  const auto* prototype = call.callee ? call.callee->getType()->getAs<FunctionProtoType>() : nullptr;
  const auto arguments = [&] { return lowerArguments(call.arguments, prototype); };
  if ((name == "expect" || name == "assume_aligned") && count > 0) return lower(call[0]);
  if (name == "calloc" && count == 2) {
    Exprs all = arguments();
    ir::Expr bytes = binary(ir::Op::Multiply, unit_.sizeType, std::move(all[0]), std::move(all[1]));
    return builtin(ir::Builtin::AllocateZeroed, name, call.type, listOf(std::move(bytes)));
  }
  if (name == "bzero" && count == 2) {
    Exprs all = arguments();
    return builtin(ir::Builtin::SetMemory, name, call.type,
                   listOf(std::move(all[0]), zero(unit_.intType), std::move(all[1])));
  }
  if (name == "posix_memalign" && count == 3) {
    Exprs all = arguments();
    ir::Expr memory = builtin(ir::Builtin::Allocate, name, ir::pointerTo(unit_.voidType), listOf(std::move(all[2])));
    return sequence(listOf(assign(deref(std::move(all[0])), std::move(memory)), zero(call.type)));
  }
  if (llvm::is_contained({"strtol", "strtoll", "strtoul", "strtoull", "strtod", "strtof"}, name) && count >= 2) {
    Exprs all = arguments();
    ir::Expr value = builtin(ir::Builtin::Pure, name == "strtod" || name == "strtof" ? "atof" : "atoi", call.type,
                             listOf(std::move(all[0])));
    if (all[1].kind == Kind::Integer) return value;
    return sequence(listOf(unknown(unit_.voidType, listOf(std::move(all[1]))), std::move(value)));
  }
  const auto found = entries().find(name);
  if (found == entries().end()) return std::nullopt;
  const Entry& entry = found->second;
  if (llvm::any_of(entry.shape, [&](char c) { return llvm::isDigit(c) && size_t(c - '0') >= count; }))
    return std::nullopt;
  if (entry.builtin == ir::Builtin::Abort) return builtin(entry.builtin, entry.name, call.type, {});
  Exprs all = arguments();
  const ir::Op op = entry.name == "pow"    ? ir::Op::Power
                    : entry.name == "fmin" ? ir::Op::Min
                    : entry.name == "fmax" ? ir::Op::Max
                                           : ir::Op::None;
  if (op != ir::Op::None && count == 2) {
    return binary(op, call.type, convert(std::move(all[0]), call.type), convert(std::move(all[1]), call.type));
  }
  Exprs operands;
  std::vector<bool> isNamed(count);
  char previous = 0;
  for (const char c : entry.shape) {
    if (c == '_') operands.push_back(absent());
    if (llvm::isDigit(c)) {
      const size_t position = c - '0';
      isNamed[position] = true;
      const bool isStandardStream =
          previous == 's' && !hasEffects(all[position]) && lowerStream(call[position]).kind == Kind::Absent;
      if (previous != '!') operands.push_back(isStandardStream ? absent() : std::move(all[position]));
    }
    for (size_t position = 0; c == '*' && position < count; ++position) {
      if (!isNamed[position]) operands.push_back(std::move(all[position]));
    }
    previous = c;
  }
  for (ir::Expr& operand : llvm::drop_begin(
           operands,
           entry.builtin == ir::Builtin::Output || entry.builtin == ir::Builtin::Format ? 1 : operands.size())) {
    operand.isConstAddress = operand.type->kind == ir::TypeKind::Pointer;
  }
  ir::Expr result = builtin(entry.builtin, entry.name, call.type, std::move(operands));
  // Arguments that the builtin has no use for still run.
  Exprs steps;
  for (size_t position = 0; position < count && !entry.shape.contains('*'); ++position) {
    if (!isNamed[position] && hasEffects(all[position])) steps.push_back(std::move(all[position]));
  }
  steps.push_back(std::move(result));
  return sequence(std::move(steps));
}

void BodyLowering::addCallbacks(ArrayRef<const Expr*> arguments, Exprs& operands) {
  for (const Expr* argument : arguments) {
    const CXXRecordDecl* record = argument->getType()->getAsCXXRecordDecl();
    if (!record || !record->hasDefinition() || !unit_.isInProject(*record)) continue;
    for (const NamedDecl* found : record->lookup(context_.DeclarationNames.getCXXOperatorName(OO_Call))) {
      if (const FunctionDecl* function = found->getAsFunction()) operands.push_back(lowerFunctionReference(*function));
    }
  }
}

ir::Expr BodyLowering::lowerOpaqueCall(const CallParts& call) {
  Exprs operands = operandsOf(call);
  addCallbacks(call.arguments, operands);
  const Name name(call.callee->getNameAsString());
  const auto mayWrite = [](const ir::Expr& operand) {
    const ir::TypeKind kind = operand.type->kind;
    return !operand.isConstAddress &&
           (kind == ir::TypeKind::Pointer || kind == ir::TypeKind::Record || kind == ir::TypeKind::Unknown);
  };
  const bool isPure = call.callee->getEnclosingNamespaceContext()->isStdNamespace() && !operands.empty() &&
                      llvm::none_of(operands, mayWrite) && call.op() != OO_Call && call.type != unit_.voidType &&
                      !call.whole.isGLValue() && call.type->kind != ir::TypeKind::Pointer &&
                      !observesTheWorld(*call.callee);
  if (isPure) return builtin(ir::Builtin::Pure, "std::" + name.str(), call.type, std::move(operands));
  if (call.callee->isNoReturn() && name.str().find("longjmp") == std::string::npos) {
    return builtin(ir::Builtin::Abort, name.str(), call.type, {});
  }
  if (call.name == "now" && operands.empty()) return builtin(ir::Builtin::Varying, "now", call.type, {});
  return resultOf(unknown({}, std::move(operands), name), call.whole);
}

}  // namespace mpils::frontend
