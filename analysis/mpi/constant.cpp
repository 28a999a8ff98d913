#include "analysis/mpi/constant.h"

#include <charconv>
#include <deque>
#include <string>

#include "analysis/mpi/words.h"

namespace mpils::mpi {
namespace {

// Names are written without "MPI_".

struct Special {
  std::string_view names;
  Meaning meaning;
  HandleKind handle = HandleKind::None;
};

constexpr Special specials[] = {
    {"ANY_SOURCE", Meaning::AnySource}, {"ANY_TAG", Meaning::AnyTag},
    {"PROC_NULL", Meaning::ProcNull},   {"ROOT", Meaning::Root},
    {"UNDEFINED", Meaning::Undefined},
};

constexpr Special handlesAndAddresses[] = {
    {"COMM_WORLD", Meaning::CommWorld, HandleKind::Comm},
    {"COMM_SELF", Meaning::CommSelf, HandleKind::Comm},
    {"GROUP_EMPTY", Meaning::GroupEmpty, HandleKind::Group},
    {"COMM_NULL", Meaning::NullHandle, HandleKind::Comm},
    {"DATATYPE_NULL", Meaning::NullHandle, HandleKind::Datatype},
    {"OP_NULL", Meaning::NullHandle, HandleKind::Op},
    {"REQUEST_NULL", Meaning::NullHandle, HandleKind::Request},
    {"GROUP_NULL", Meaning::NullHandle, HandleKind::Group},
    {"WIN_NULL", Meaning::NullHandle, HandleKind::Window},
    {"FILE_NULL", Meaning::NullHandle, HandleKind::File},
    {"INFO_NULL", Meaning::NullHandle, HandleKind::Info},
    {"ERRHANDLER_NULL", Meaning::NullHandle, HandleKind::Errhandler},
    {"MESSAGE_NULL", Meaning::NullHandle, HandleKind::Message},
    {"SESSION_NULL", Meaning::NullHandle, HandleKind::Session},
    {"INFO_ENV", Meaning::Predefined, HandleKind::Info},
    {"MESSAGE_NO_PROC", Meaning::Predefined, HandleKind::Message},
    {"ERRORS_ARE_FATAL ERRORS_ABORT", Meaning::Predefined, HandleKind::Errhandler},
    {"ERRORS_RETURN", Meaning::ErrorsReturn, HandleKind::Errhandler},
    {"IN_PLACE", Meaning::InPlace},
    {"BOTTOM", Meaning::Bottom},
    {"STATUS_IGNORE", Meaning::StatusIgnore},
    {"STATUSES_IGNORE", Meaning::StatusesIgnore},
    {"BUFFER_AUTOMATIC ERRCODES_IGNORE ARGV_NULL ARGVS_NULL UNWEIGHTED WEIGHTS_EMPTY F_STATUS_IGNORE "
     "F_STATUSES_IGNORE F08_STATUS_IGNORE F08_STATUSES_IGNORE NULL_COPY_FN NULL_DELETE_FN DUP_FN COMM_NULL_COPY_FN "
     "COMM_NULL_DELETE_FN COMM_DUP_FN WIN_NULL_COPY_FN WIN_NULL_DELETE_FN WIN_DUP_FN TYPE_NULL_COPY_FN "
     "TYPE_NULL_DELETE_FN TYPE_DUP_FN CONVERSION_FN_NULL CONVERSION_FN_NULL_C T_ENUM_NULL T_CVAR_HANDLE_NULL "
     "T_PVAR_HANDLE_NULL T_PVAR_SESSION_NULL T_PVAR_ALL_HANDLES",
     Meaning::OtherAddress},
};

struct Datatypes {
  std::string_view names;  ///< NAME=bytes. Without the bytes, a synonym of the one before.
  ElementClass elementClass;
  Home home;
};

constexpr Datatypes datatypes[] = {
    {"CHAR=1 WCHAR=4", ElementClass::Character, Home::C},
    {"SIGNED_CHAR=1 SHORT=2 INT=4 LONG=8 LONG_LONG=8 LONG_LONG_INT INT8_T=1 INT16_T=2 INT32_T=4 INT64_T=8",
     ElementClass::Signed, Home::C},
    {"UNSIGNED_CHAR=1 UNSIGNED_SHORT=2 UNSIGNED=4 UNSIGNED_LONG=8 UNSIGNED_LONG_LONG=8 UINT8_T=1 UINT16_T=2 "
     "UINT32_T=4 UINT64_T=8",
     ElementClass::Unsigned, Home::C},
    {"FLOAT=4 DOUBLE=8 LONG_DOUBLE=16", ElementClass::Real, Home::C},
    {"C_FLOAT_COMPLEX=8 C_COMPLEX C_DOUBLE_COMPLEX=16 C_LONG_DOUBLE_COMPLEX=32 CXX_FLOAT_COMPLEX=8 "
     "CXX_DOUBLE_COMPLEX=16 CXX_LONG_DOUBLE_COMPLEX=32",
     ElementClass::Complex, Home::C},
    {"C_BOOL=1 CXX_BOOL=1", ElementClass::Logical, Home::C},
    {"2INT=8 SHORT_INT=8 FLOAT_INT=8 DOUBLE_INT=16 LONG_INT=16 LONG_DOUBLE_INT=32", ElementClass::Pair, Home::C},
    {"CHARACTER=1", ElementClass::Character, Home::Fortran},
    {"INTEGER=4 INTEGER1=1 INTEGER2=2 INTEGER4=4 INTEGER8=8 INTEGER16=16", ElementClass::Signed, Home::Fortran},
    {"REAL=4 DOUBLE_PRECISION=8 REAL2=2 REAL4=4 REAL8=8 REAL16=16", ElementClass::Real, Home::Fortran},
    {"COMPLEX=8 DOUBLE_COMPLEX=16 COMPLEX4=4 COMPLEX8=8 COMPLEX16=16 COMPLEX32=32", ElementClass::Complex,
     Home::Fortran},
    {"LOGICAL=4 LOGICAL1=1 LOGICAL2=2 LOGICAL4=4 LOGICAL8=8 LOGICAL16=16", ElementClass::Logical, Home::Fortran},
    {"2INTEGER=8 2REAL=8 2DOUBLE_PRECISION=16", ElementClass::Pair, Home::Fortran},
    {"AINT=8 OFFSET=8 COUNT=8", ElementClass::Signed, Home::Any},
    {"BYTE=1", ElementClass::Byte, Home::Any},
    {"PACKED=1", ElementClass::Packed, Home::Any},
    {"LB=0 UB=0", ElementClass::Marker, Home::Any},
};

constexpr std::pair<std::string_view, Reduction> reductions[] = {
    {"MAX", Reduction::Max},         {"MIN", Reduction::Min},         {"SUM", Reduction::Sum},
    {"PROD", Reduction::Prod},       {"LAND", Reduction::LogicalAnd}, {"LOR", Reduction::LogicalOr},
    {"LXOR", Reduction::LogicalXor}, {"BAND", Reduction::BitAnd},     {"BOR", Reduction::BitOr},
    {"BXOR", Reduction::BitXor},     {"MAXLOC", Reduction::MaxLoc},   {"MINLOC", Reduction::MinLoc},
    {"REPLACE", Reduction::Replace}, {"NO_OP", Reduction::NoOp},
};

/// NAME=value, or as in an enumeration one more than the name before.
constexpr std::string_view numbers =
    "VERSION=4 SUBVERSION=1 "
    "SUCCESS=0 ERR_BUFFER ERR_COUNT ERR_TYPE ERR_TAG ERR_COMM ERR_RANK ERR_ROOT ERR_REQUEST ERR_GROUP ERR_OP "
    "ERR_TOPOLOGY ERR_DIMS ERR_ARG ERR_UNKNOWN ERR_TRUNCATE ERR_OTHER ERR_INTERN ERR_PENDING ERR_IN_STATUS "
    "ERR_ACCESS ERR_AMODE ERR_ASSERT ERR_BAD_FILE ERR_BASE ERR_CONVERSION ERR_DISP ERR_DUP_DATAREP ERR_FILE_EXISTS "
    "ERR_FILE_IN_USE ERR_FILE ERR_INFO_KEY ERR_INFO_NOKEY ERR_INFO_VALUE ERR_INFO ERR_IO ERR_KEYVAL ERR_LOCKTYPE "
    "ERR_NAME ERR_NO_MEM ERR_NOT_SAME ERR_NO_SPACE ERR_NO_SUCH_FILE ERR_PORT ERR_QUOTA ERR_READ_ONLY ERR_RMA_ATTACH "
    "ERR_RMA_CONFLICT ERR_RMA_RANGE ERR_RMA_SHARED ERR_RMA_SYNC ERR_SERVICE ERR_SIZE ERR_SPAWN "
    "ERR_UNSUPPORTED_DATAREP ERR_UNSUPPORTED_OPERATION ERR_WIN ERR_RMA_FLAVOR ERR_PROC_ABORTED ERR_VALUE_TOO_LARGE "
    "ERR_SESSION ERR_ERRHANDLER "
    "T_ERR_CANNOT_INIT=1001 T_ERR_NOT_ACCESSIBLE T_ERR_NOT_INITIALIZED T_ERR_NOT_SUPPORTED T_ERR_MEMORY "
    "T_ERR_INVALID T_ERR_INVALID_INDEX T_ERR_INVALID_ITEM T_ERR_INVALID_SESSION T_ERR_INVALID_HANDLE "
    "T_ERR_INVALID_NAME T_ERR_OUT_OF_HANDLES T_ERR_OUT_OF_SESSIONS T_ERR_CVAR_SET_NOT_NOW T_ERR_CVAR_SET_NEVER "
    "T_ERR_PVAR_NO_WRITE T_ERR_PVAR_NO_STARTSTOP T_ERR_PVAR_NO_ATOMIC ERR_LASTCODE=16383 "
    "MAX_PROCESSOR_NAME=256 MAX_LIBRARY_VERSION_STRING=8192 MAX_ERROR_STRING=512 MAX_PORT_NAME=1024 "
    "MAX_OBJECT_NAME=128 MAX_STRINGTAG_LEN=1024 MAX_PSET_NAME_LEN=1024 MAX_INFO_KEY=256 MAX_INFO_VAL=1024 "
    "MAX_DATAREP_STRING=128 BSEND_OVERHEAD=96 "
    "F_STATUS_SIZE=5 F_SOURCE=0 F_TAG F_ERROR "
    "KEYVAL_INVALID=0 TAG_UB=501 IO HOST WTIME_IS_GLOBAL APPNUM LASTUSEDCODE UNIVERSE_SIZE "
    "WIN_BASE=601 WIN_DISP_UNIT WIN_SIZE WIN_CREATE_FLAVOR WIN_MODEL "
    "WIN_FLAVOR_CREATE=311 WIN_FLAVOR_ALLOCATE WIN_FLAVOR_DYNAMIC WIN_FLAVOR_SHARED WIN_UNIFIED=321 WIN_SEPARATE "
    "LOCK_EXCLUSIVE=301 LOCK_SHARED "
    "MODE_APPEND=1 MODE_CREATE=2 MODE_DELETE_ON_CLOSE=4 MODE_EXCL=8 MODE_RDONLY=16 MODE_RDWR=32 MODE_SEQUENTIAL=64 "
    "MODE_UNIQUE_OPEN=128 MODE_WRONLY=256 "
    "MODE_NOCHECK=1024 MODE_NOPRECEDE=2048 MODE_NOPUT=4096 MODE_NOSTORE=8192 MODE_NOSUCCEED=16384 "
    "SEEK_CUR=401 SEEK_END SEEK_SET DISPLACEMENT_CURRENT=-1 "
    "THREAD_SINGLE=0 THREAD_FUNNELED THREAD_SERIALIZED THREAD_MULTIPLE "
    "IDENT=201 CONGRUENT SIMILAR UNEQUAL CART=211 GRAPH DIST_GRAPH "
    "COMM_TYPE_SHARED=221 COMM_TYPE_HW_UNGUIDED COMM_TYPE_HW_GUIDED COMM_TYPE_RESOURCE_GUIDED "
    "ORDER_C=12 ORDER_FORTRAN=15 DISTRIBUTE_NONE DISTRIBUTE_BLOCK DISTRIBUTE_CYCLIC DISTRIBUTE_DFLT_DARG "
    "TYPECLASS_INTEGER=192 TYPECLASS_REAL TYPECLASS_COMPLEX "
    "COMBINER_NAMED=101 COMBINER_DUP COMBINER_CONTIGUOUS COMBINER_VECTOR COMBINER_HVECTOR COMBINER_INDEXED "
    "COMBINER_HINDEXED COMBINER_INDEXED_BLOCK COMBINER_HINDEXED_BLOCK COMBINER_STRUCT COMBINER_SUBARRAY "
    "COMBINER_DARRAY COMBINER_F90_REAL COMBINER_F90_COMPLEX COMBINER_F90_INTEGER COMBINER_RESIZED "
    "COMBINER_VALUE_INDEX COMBINER_HVECTOR_INTEGER COMBINER_HINDEXED_INTEGER COMBINER_STRUCT_INTEGER "
    "T_VERBOSITY_USER_BASIC=1 T_VERBOSITY_USER_DETAIL T_VERBOSITY_USER_ALL T_VERBOSITY_TUNER_BASIC "
    "T_VERBOSITY_TUNER_DETAIL T_VERBOSITY_TUNER_ALL T_VERBOSITY_MPIDEV_BASIC T_VERBOSITY_MPIDEV_DETAIL "
    "T_VERBOSITY_MPIDEV_ALL "
    "T_BIND_NO_OBJECT=1 T_BIND_MPI_COMM T_BIND_MPI_DATATYPE T_BIND_MPI_ERRHANDLER T_BIND_MPI_FILE T_BIND_MPI_GROUP "
    "T_BIND_MPI_OP T_BIND_MPI_REQUEST T_BIND_MPI_WIN T_BIND_MPI_MESSAGE T_BIND_MPI_INFO T_BIND_MPI_SESSION "
    "T_SCOPE_CONSTANT=1 T_SCOPE_READONLY T_SCOPE_LOCAL T_SCOPE_GROUP T_SCOPE_GROUP_EQ T_SCOPE_ALL T_SCOPE_ALL_EQ "
    "T_PVAR_CLASS_STATE=1 T_PVAR_CLASS_LEVEL T_PVAR_CLASS_SIZE T_PVAR_CLASS_PERCENTAGE T_PVAR_CLASS_HIGHWATERMARK "
    "T_PVAR_CLASS_LOWWATERMARK T_PVAR_CLASS_COUNTER T_PVAR_CLASS_AGGREGATE T_PVAR_CLASS_TIMER T_PVAR_CLASS_GENERIC "
    "T_CB_REQUIRE_NONE=0 T_CB_REQUIRE_MPI_RESTRICTED T_CB_REQUIRE_THREAD_SAFE T_CB_REQUIRE_ASYNC_SIGNAL_SAFE "
    "T_SOURCE_ORDERED=1 T_SOURCE_UNORDERED";

constexpr std::string_view fortranNumbers =
    "STATUS_SIZE=5 SOURCE=1 TAG ERROR ADDRESS_KIND=8 OFFSET_KIND=8 COUNT_KIND=8 INTEGER_KIND=4 "
    "SUBARRAYS_SUPPORTED=0 ASYNC_PROTECTS_NONBLOCKING=0";

constexpr int64_t firstSpecialValue = -1001;
constexpr int64_t firstHandleValue = 0x44000000;

std::pair<std::string_view, std::optional<int64_t>> splitAssignment(std::string_view word) {
  const size_t sign = word.find('=');
  if (sign == std::string_view::npos) return {word, std::nullopt};
  int64_t value = 0;
  std::from_chars(word.data() + sign + 1, word.data() + word.size(), value);
  return {word.substr(0, sign), value};
}

class Table {
 public:
  Table() {
    for (const Special& special : specials) {
      add(special.names, {.meaning = special.meaning, .value = firstSpecialValue - std::ssize(constants)});
    }
    for (const Special& special : handlesAndAddresses) {
      forEachWord(special.names, [&](std::string_view name) {
        add(name, {.meaning = special.meaning, .handle = special.handle, .value = nextHandle()});
      });
    }
    for (const Datatypes& group : datatypes) addDatatypes(group);
    for (const auto& [name, reduction] : reductions) {
      add(name,
          {.meaning = Meaning::Predefined, .handle = HandleKind::Op, .value = nextHandle(), .reduction = reduction});
    }
    addNumbers(numbers, false);
    addNumbers(fortranNumbers, true);
  }

  std::vector<Constant> constants;
  NameIndex byName;
  std::unordered_map<int64_t, ConstantId> byValue;

 private:
  int64_t nextHandle() const { return firstHandleValue + std::ssize(constants); }

  void addDatatypes(const Datatypes& group) {
    forEachWord(group.names, [&](std::string_view word) {
      const auto [name, bytes] = splitAssignment(word);
      if (!bytes) return add(name, constants.back());
      add(name, {.meaning = Meaning::Predefined,
                 .handle = HandleKind::Datatype,
                 .value = nextHandle(),
                 .elementClass = group.elementClass,
                 .home = group.home,
                 .bytes = static_cast<uint8_t>(*bytes)});
    });
  }

  void addNumbers(std::string_view words, bool onlyInFortran) {
    forEachWord(words, [&](std::string_view word) {
      const auto [name, value] = splitAssignment(word);
      add(name, {.value = value.value_or(constants.back().value + 1), .onlyInFortran = onlyInFortran});
    });
  }

  void add(std::string_view name, Constant constant) {
    constant.id = constants.size();
    constant.name = names_.emplace_back("MPI_" + std::string(name));
    byName.emplace(constant.name, constant.id);
    if (constant.meaning != Meaning::Number) byValue.emplace(constant.value, constant.id);
    constants.push_back(constant);
  }

  std::deque<std::string> names_;
};

const Table& table() {
  static const Table instance;
  return instance;
}

}  // namespace

std::span<const Constant> constants() { return table().constants; }

const Constant& constant(ConstantId id) { return table().constants.at(id); }

const Constant* findConstant(std::string_view name) {
  if (!IgnoringCase()(name.substr(0, 4), "mpi_")) return nullptr;
  const auto found = table().byName.find(name);
  return found == table().byName.end() ? nullptr : &constant(found->second);
}

const Constant* constantWithValue(int64_t value) {
  const auto found = table().byValue.find(value);
  return found == table().byValue.end() ? nullptr : &constant(found->second);
}

}  // namespace mpils::mpi
