#include "analysis/ranks/monitor.h"

#include "analysis/ranks/references.h"
#include "analysis/ranks/world/world.h"

namespace mpils::ranks {

void Monitor::complain(Complaint complaint) const { world_->record(rule_, std::move(complaint)); }

void Monitor::refuse(Complaint complaint) const {
  complaint.isRefused = true;
  complain(std::move(complaint));
}

std::string Monitor::lineOf(ir::Site place, ir::Site reader) const { return lineReference(place, reader); }

std::string Monitor::callAt(const Call& call, ir::Site reader) const {
  return call.name() + " on " + lineOf(call.site, reader);
}

std::string Monitor::quoted(const Call& call, size_t index) const {
  const auto& operands = call.site.expr->operands;
  const std::string_view name = call.routine.parameters[index].name;
  const bool isWritten = index < operands.size() && !operands[index].fromMacro;
  return isWritten ? shortQuoteReference({call.site.function, &operands[index]}, name) : "`" + std::string(name) + "`";
}

}  // namespace mpils::ranks
