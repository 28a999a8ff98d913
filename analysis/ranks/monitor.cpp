#include "analysis/ranks/monitor.h"

#include "analysis/ranks/world/world.h"

namespace mpils::ranks {

void Monitor::complain(Complaint complaint) const { world_->record(rule_, std::move(complaint)); }

void Monitor::refuse(Complaint complaint) const {
  complaint.isRefused = true;
  complain(std::move(complaint));
}

std::string Monitor::lineOf(ir::Site place, ir::Site reader) const {
  return ir::describeLine(world_->program(), place.location(), reader.function->location.path);
}

std::string Monitor::callAt(const Call& call, ir::Site reader) const {
  return call.name() + " on " + lineOf(call.site, reader);
}

std::string Monitor::quoted(const Call& call, size_t index) const {
  constexpr size_t longest = 40;
  const auto& operands = call.site.expr->operands;
  const bool isWritten = index < operands.size() && !operands[index].fromMacro;
  const auto text = isWritten ? ir::textOf(world_->program(), *call.site.function, operands[index].span) : "";
  const bool fits = !text.empty() && text.size() <= longest && text.find_first_of("\n`") == std::string_view::npos;
  return "`" + std::string(fits ? text : call.routine.parameters[index].name) + "`";
}

}  // namespace mpils::ranks
