#include "analysis/rules/argument/fixes.h"
#include "analysis/rules/argument/sizes.h"
#include "analysis/rules/monitoring.h"
#include "analysis/rules/request/short_arrays.h"

namespace mpils::rules {
namespace {

struct Excess {
  const Buffer* buffer;
  ranks::ByteRange range;
};

class BufferOverflow : public ranks::Monitor {
 public:
  void onCall(const Call& call) override {
    std::optional<Excess> worst;
    call.forEachBuffer([&](const Buffer& buffer) {
      const auto hull = buffer.hull();
      if (!hull || buffer.bytes() == 0 || !ranks::isLive(buffer.address)) return;
      const ranks::Object& object = *buffer.address.object;
      const bool isSizeDefinite = (object.sizeTaints & (ranks::taint::assumed | ranks::taint::guessed)) == 0;
      // With an input as the size of the buffer, a count from the same input is comparable.
      if (object.size == ranks::unknownSize || object.storage == ranks::Storage::Temporary ||
          buffer.isDefinite() != isSizeDefinite)
        return;
      if ((hull->begin < 0 || hull->end > object.size) && (!worst || worst->buffer->role == buffer.role))
        worst = {&buffer, *hull};
    });
    if (!worst) return;
    const Buffer& buffer = *worst->buffer;
    const bool mayBeShorter = buffer.isWritten && call.routine.category == mpi::Category::PointToPoint;
    complain({.text = rankName(call.rank) +
                      (mayBeShorter       ? " lets MPI write"
                       : buffer.isWritten ? " writes"
                                          : " reads") +
                      " bytes " + std::to_string(worst->range.begin) + " to " + std::to_string(worst->range.end - 1) +
                      " of " + quoted(call, *call.routine.indexOf(buffer.role)) + ", which has only " +
                      std::to_string(buffer.address.object->size),
              .parties = {call.party()},
              .endsRun = false,
              .isCertain = !mayBeShorter});
  }
};

void compareWithSizes(const Context& context, std::vector<Detection>& found) {
  compareCountsWithSizes(context, found);
  findShortRequestArrays(context, found);
}

const Registration registration{Rule{
    .id = RuleId::BufferOverflow,
    .family = Family::Argument,
    .what = "A count and datatype that reach past the end of the buffer, or requests past the end of their array.",
    .why = "MPI reads or overwrites whatever lies behind it. For a receive this is a warning, since it takes a long "
           "enough message to do harm.",
    .example = "int a[4];\n"
               "MPI_Bcast(a, 8, MPI_INT, 0, MPI_COMM_WORLD);",
    .remedy = "Enlarge the buffer or lower the count. A gather needs room for the elements of all ranks.",
    .check = compareWithSizes,
    .monitor = monitorOf<BufferOverflow>,
    .basis = ranks::Basis::Call,
    .fixes = {fitCountToBuffer},
}};

}  // namespace
}  // namespace mpils::rules
