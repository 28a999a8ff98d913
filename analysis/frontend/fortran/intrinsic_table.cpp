#include "analysis/frontend/fortran/intrinsic_table.h"

#include <algorithm>
#include <unordered_map>

namespace mpils::fortran {
namespace {

/// In `names`, "generic=a=b" gives other names of one procedure. In `keywords`, ">" marks an output.
struct Family {
  std::string_view names;
  std::string_view keywords;
  Yield yield;
  ir::Builtin builtin = ir::Builtin::Pure;
  ir::Op op = ir::Op::None;
};

constexpr auto pure = ir::Builtin::Pure;
constexpr auto conversion = ir::Builtin::None;
constexpr auto varying = ir::Builtin::Varying;
constexpr auto shared = ir::Builtin::Argument;

constexpr Family families[] = {
    {"mod=amod=dmod", "a p", Yield::Promoted, pure, ir::Op::Remainder},
    {"modulo", "a p", Yield::Promoted, pure, ir::Op::Modulo},
    {"min=min0=amin1=dmin1", "a1 a2", Yield::Promoted, pure, ir::Op::Min},
    {"max=max0=amax1=dmax1", "a1 a2", Yield::Promoted, pure, ir::Op::Max},
    {"iand=and", "i j", Yield::Promoted, pure, ir::Op::BitAnd},
    {"ior=or", "i j", Yield::Promoted, pure, ir::Op::BitOr},
    {"ieor=xor", "i j", Yield::Promoted, pure, ir::Op::BitXor},
    {"not", "i", Yield::Same, pure, ir::Op::BitNot},
    {"shiftl=lshift", "i shift", Yield::Same, pure, ir::Op::ShiftLeft},
    {"shiftr=rshift=shifta", "i shift", Yield::Same, pure, ir::Op::ShiftRight},
    {"ishft", "i shift", Yield::Same},
    {"ibset ibclr", "i pos", Yield::Same},
    {"ibits", "i pos len", Yield::Same},
    {"ishftc", "i shift size", Yield::Same},
    {"btest", "i pos", Yield::Logical},
    {"int=ifix=idint", "a kind", Yield::Integer, conversion},
    {"int8", "a", Yield::Integer8, conversion},
    {"real=float=sngl", "a kind", Yield::Real, conversion},
    {"dble=dfloat=dreal", "a", Yield::Double, conversion},
    {"logical", "l kind", Yield::Logical, conversion},
    {"cmplx=complex", "x y kind", Yield::Complex},
    {"dcmplx", "x y", Yield::DoubleComplex},
    {"nint=idnint ceiling floor", "a kind", Yield::Integer},
    {"aint=dint anint=dnint", "a kind", Yield::Same},
    {"abs=iabs=dabs=cabs=cdabs=zabs", "a", Yield::RealPart},
    {"aimag=imag=dimag", "z", Yield::RealPart},
    {"sqrt=dsqrt=csqrt=cdsqrt=zsqrt exp=dexp=cexp=cdexp=zexp log=alog=dlog=clog=cdlog log10=alog10=dlog10 "
     "sin=dsin=csin cos=dcos=ccos tan=dtan asin=dasin acos=dacos atan=datan sinh=dsinh cosh=dcosh tanh=dtanh asinh "
     "acosh atanh sind cosd tand erf=derf erfc=derfc erfc_scaled gamma=dgamma log_gamma=lgamma bessel_j0 bessel_j1 "
     "bessel_y0 bessel_y1 conjg=dconjg fraction spacing rrspacing",
     "x", Yield::Same},
    {"atan2=datan2", "y x", Yield::Same},
    {"hypot dim=idim=ddim", "x y", Yield::Same},
    {"dprod", "x y", Yield::Double},
    {"nearest scale set_exponent", "x i", Yield::Same},
    {"sign=isign=dsign", "a b", Yield::Same},
    {"merge", "tsource fsource mask", Yield::Same},
    {"adjustl adjustr", "string", Yield::Same},
    {"exponent leadz trailz popcnt poppar", "i", Yield::Integer},
    {"ichar=iachar", "c kind", Yield::Integer},
    {"char=achar", "i kind", Yield::Letter},
    {"len_trim=lnblnk", "string kind", Yield::Integer},
    {"index", "string substring back kind", Yield::Integer},
    {"scan verify", "string set back kind", Yield::Integer},
    {"lge lgt lle llt", "string_a string_b", Yield::Logical},
    {"isnan=ieee_is_nan ieee_is_finite is_iostat_end is_iostat_eor", "x", Yield::Logical},
    {"trim new_line", "string", Yield::Text},
    {"compiler_version compiler_options", "", Yield::Text},
    {"repeat", "string ncopies", Yield::Text},
    {"len", "string kind", Yield::OneInteger},
    {"size", "array dim kind", Yield::OneInteger},
    {"storage_size", "a kind", Yield::OneInteger},
    {"sizeof=c_sizeof", "x", Yield::OneSize},
    {"kind bit_size digits precision range radix maxexponent minexponent rank", "x", Yield::OneInteger},
    {"selected_int_kind", "r", Yield::OneInteger},
    {"selected_real_kind=ieee_selected_real_kind", "p r radix", Yield::OneInteger},
    {"selected_char_kind", "name", Yield::OneInteger},
    {"huge tiny epsilon", "x", Yield::OneElement},
    {"dot_product", "vector_a vector_b", Yield::OneElement},
    {"present allocated is_contiguous", "a", Yield::OneLogical},
    {"associated=c_associated", "pointer target", Yield::OneLogical},
    {"same_type_as extends_type_of", "a b", Yield::OneLogical},
    {"sum product maxval minval iall iany iparity norm2", "array dim mask", Yield::Reduced},
    {"all any parity", "mask dim", Yield::Reduced},
    {"count", "mask dim kind", Yield::Counted},
    {"lbound ubound", "array dim kind", Yield::Positions},
    {"shape", "source kind", Yield::Positions},
    {"maxloc minloc", "array dim mask kind back", Yield::Positions},
    {"findloc", "array value dim mask kind back", Yield::Positions},
    {"pack", "array mask vector", Yield::Vector},
    {"cshift", "array shift dim", Yield::Same},
    {"eoshift", "array shift boundary dim", Yield::Same},
    {"transpose", "matrix", Yield::Same},
    {"unpack", "vector mask field", Yield::Other},
    {"matmul", "matrix_a matrix_b", Yield::Other},
    {"reshape", "source shape pad order", Yield::Other},
    {"spread", "source dim ncopies", Yield::Other},
    {"transfer", "source mold size", Yield::Other},
    {"null", "mold", Yield::Other},
    {"loc c_loc=c_funloc %val", "x", Yield::Other},
    {"command_argument_count=iargc=nargs", "", Yield::OneInteger, shared},
    {"get_command_argument=getarg", "number >value >length >status", Yield::Subroutine, shared},
    {"get_command", ">command >length >status", Yield::Subroutine, shared},
    {"get_environment_variable=getenv", "name >value >length >status trim_name", Yield::Subroutine, shared},
    {"getcwd", ">c >status", Yield::Subroutine, shared},
    {"random_number", ">harvest", Yield::Subroutine, varying},
    {"random_seed", ">size put >get", Yield::Subroutine, varying},
    {"random_init srand sleep", "a b", Yield::Subroutine, varying},
    {"system_clock", ">count >count_rate >count_max", Yield::Subroutine, varying},
    {"cpu_time", ">time", Yield::Subroutine, varying},
    {"date_and_time", ">date >time >zone >values", Yield::Subroutine, varying},
    {"hostnm fdate", ">c >status", Yield::Subroutine, varying},
    {"execute_command_line", "command wait >exitstat >cmdstat >cmdmsg", Yield::Subroutine, varying},
    {"system", "command >status", Yield::Subroutine, varying},
    {"rand", "flag", Yield::OneReal, varying},
    {"etime dtime", ">values", Yield::OneReal, varying},
    {"irand getpid omp_get_thread_num omp_get_num_threads omp_get_max_threads", "flag", Yield::OneInteger, varying},
    {"omp_get_wtime", "", Yield::OneDouble, varying},
    {"exit", "status", Yield::Subroutine, ir::Builtin::Exit},
    {"abort", "", Yield::Subroutine, ir::Builtin::Abort},
    {"flush", "unit", Yield::Subroutine, ir::Builtin::FileControl},
    {"mvbits", "from frompos len >to topos", Yield::Subroutine},
    {"move_alloc", "from to", Yield::Subroutine},
    {"c_f_pointer=c_f_procpointer", "cptr fptr shape", Yield::Subroutine},
};

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

std::unordered_map<std::string_view, IntrinsicRow> buildTable() {
  std::unordered_map<std::string_view, IntrinsicRow> table;
  for (const Family& family : families) {
    IntrinsicRow row{.yield = family.yield, .op = family.op, .builtin = family.builtin};
    for (const std::string_view keyword : split(family.keywords, ' ')) {
      const bool isOutput = keyword.starts_with('>');
      row.outputs |= static_cast<uint32_t>(isOutput) << row.keywords.size();
      row.keywords.push_back(keyword.substr(isOutput));
    }
    for (const std::string_view synonyms : split(family.names, ' ')) {
      row.generic = synonyms.substr(0, synonyms.find('='));
      for (const std::string_view name : split(synonyms, '=')) table.emplace(name, row);
    }
  }
  return table;
}

}  // namespace

const IntrinsicRow* findIntrinsic(std::string_view name) {
  static const auto table = buildTable();
  const auto row = table.find(name);
  return row == table.end() ? nullptr : &row->second;
}

}  // namespace mpils::fortran
