#include "analysis/mpi/routine.h"

#include <deque>
#include <string>

#include "analysis/base/assert.h"
#include "analysis/mpi/plans.h"
#include "analysis/mpi/rows.h"
#include "analysis/mpi/words.h"

namespace mpils::mpi {
namespace {

constexpr uint8_t mpi4 = 40;

struct Replacement {
  std::string_view old;
  std::string_view successor;
  bool isRemoved = false;
};

constexpr Replacement replacements[] = {
    {"MPI_Address", "MPI_Get_address", true},
    {"MPI_Type_hindexed", "MPI_Type_create_hindexed", true},
    {"MPI_Type_hvector", "MPI_Type_create_hvector", true},
    {"MPI_Type_struct", "MPI_Type_create_struct", true},
    {"MPI_Type_extent", "MPI_Type_get_extent", true},
    {"MPI_Type_lb", "MPI_Type_get_extent", true},
    {"MPI_Type_ub", "MPI_Type_get_extent", true},
    {"MPI_Errhandler_create", "MPI_Comm_create_errhandler", true},
    {"MPI_Errhandler_get", "MPI_Comm_get_errhandler", true},
    {"MPI_Errhandler_set", "MPI_Comm_set_errhandler", true},
    {"MPI_Keyval_create", "MPI_Comm_create_keyval"},
    {"MPI_Keyval_free", "MPI_Comm_free_keyval"},
    {"MPI_Attr_put", "MPI_Comm_set_attr"},
    {"MPI_Attr_get", "MPI_Comm_get_attr"},
    {"MPI_Attr_delete", "MPI_Comm_delete_attr"},
    {"MPI_Info_get", "MPI_Info_get_string"},
    {"MPI_Info_get_valuelen", "MPI_Info_get_string"},
    {"MPI_Type_size_x", "MPI_Type_size_c"},
    {"MPI_Type_get_extent_x", "MPI_Type_get_extent_c"},
    {"MPI_Type_get_true_extent_x", "MPI_Type_get_true_extent_c"},
    {"MPI_Get_elements_x", "MPI_Get_elements_c"},
    {"MPI_Status_set_elements_x", "MPI_Status_set_elements_c"},
};

SendMode sendModeOf(const Row& row) {
  if (row.traits & BufferedMode) return SendMode::Buffered;
  if (row.traits & SynchronousMode) return SendMode::Synchronous;
  return row.traits & ReadyMode ? SendMode::Ready : SendMode::Standard;
}

Form formOf(const Row& row) {
  if (row.traits & (Polls | Starts)) return Form::Nonblocking;
  return row.traits & Partitioned ? Form::Persistent : Form::Blocking;
}

Routine expand(const Row& row, Category category, bool isLargeCount) {
  Routine routine{.operation = row.operation,
                  .category = category,
                  .form = formOf(row),
                  .sendMode = sendModeOf(row),
                  .sinceVersion = isLargeCount ? std::max(row.since, mpi4) : row.since,
                  .isCollective = (row.traits & Together) != 0,
                  .needsInit = !(row.traits & Anytime),
                  .isLargeCount = isLargeCount,
                  .onlyInC = (row.traits & OnlyC) != 0,
                  .onlyInFortran = (row.traits & OnlyFortran) != 0};
  forEachWord(row.parameters, [&](std::string_view word) {
    if (word == "->") {
      routine.returnsErrorCode = false;
    } else if (routine.returnsErrorCode) {
      routine.parameters.push_back(parseParameter(word, isLargeCount));
    } else {
      routine.result = parseParameter(word, isLargeCount);
    }
  });
  return routine;
}

/// The other forms return a request where the blocking one has its status.
Routine withRequest(Routine routine, Form form, uint8_t since) {
  routine.form = form;
  routine.sinceVersion = std::max(routine.sinceVersion, since);
  std::erase_if(routine.parameters, [](const Parameter& parameter) { return parameter.role == Role::Status; });
  if (form == Form::Persistent && routine.isCollective) routine.parameters.push_back(parseParameter("info", false));
  routine.parameters.push_back(parseParameter(">request", false));
  return routine;
}

class Table {
 public:
  Table() {
    for (const auto chapters : {communicationChapters(), objectChapters()}) {
      for (const Chapter& chapter : chapters) {
        for (const Row& row : chapter.rows) {
          addForms(row, chapter.category, false);
          if (row.traits & Large) addForms(row, chapter.category, true);
        }
      }
    }
    mpiCount = routines.size();
    for (const Row& row : libraryRows()) add(row.name, expand(row, Category::Other, false), planPrefix);
    for (const Replacement& replacement : replacements) {
      Routine& old = routines[index.at(replacement.old)];
      old.successor = replacement.successor;
      old.isRemoved = replacement.isRemoved;
    }
  }

  std::vector<Routine> routines;
  size_t mpiCount = 0;  ///< The exchange library's come after them.
  NameIndex index;

 private:
  void addForms(const Row& row, Category category, bool isLargeCount) {
    const size_t first = routines.size() - (row.traits & Polls ? 1 : 0);
    const Routine base = expand(row, category, isLargeCount);
    add(row.name, base);
    if (row.nonblocking) add(row.nonblocking, withRequest(base, Form::Nonblocking, row.nonblockingSince));
    if (row.traits & Persists) {
      add(std::string(row.name) + "_init", withRequest(base, Form::Persistent, base.isCollective ? mpi4 : 0));
    }
    const auto family = std::span(routines).subspan(first);
    for (Routine& member : family) {
      for (const Routine& sibling : family) member.forms[static_cast<size_t>(sibling.form)] = sibling.id + 1;
    }
  }

  void add(const std::string& name, Routine routine, std::string_view prefix = "MPI_") {
    routine.id = routines.size();
    routine.name = names_.emplace_back(std::string(prefix) + name + (routine.isLargeCount ? "_c" : ""));
    for (size_t position = 0; position < routine.parameters.size(); ++position) {
      const Role role = routine.parameters[position].role;
      if (role != Role::Other) routine.positions[static_cast<size_t>(role)] = position + 1;
    }
    index.emplace(routine.name, routine.id);
    routines.push_back(std::move(routine));
  }

  std::deque<std::string> names_;
};

const Table& table() {
  static const Table instance;
  return instance;
}

}  // namespace

size_t Routine::positionOf(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters, parameter, &Parameter::name);
  MPILS_ASSERT(found != parameters.end());
  return found - parameters.begin();
}

const Routine* Routine::sibling(Form other) const {
  const RoutineId entry = forms[static_cast<size_t>(other)];
  return entry ? &routine(entry - 1) : nullptr;
}

std::span<const Routine> routines() { return std::span(table().routines).first(table().mpiCount); }

std::span<const Routine> planRoutines() { return std::span(table().routines).subspan(table().mpiCount); }

const Routine& routine(RoutineId id) { return table().routines.at(id); }

const Routine* findRoutine(std::string_view name) {
  const bool isOurs = hasPlanPrefix(name);
  if (name.starts_with('P') || name.starts_with('p')) name.remove_prefix(1);
  if (!isOurs && !IgnoringCase()(name.substr(0, 4), "mpi_")) return nullptr;
  const auto found = table().index.find(name);
  return found == table().index.end() ? nullptr : &routine(found->second);
}

}  // namespace mpils::mpi
