// The parts that hovers are made of.
#pragma once

#include <string>

#include "analysis/rules/rule.h"

namespace mpils::hover {

/// Empty if the variable has nothing to do with MPI.
std::string describeVariable(const rules::Context& context, ir::Site place);
std::string describeCall(const rules::Context& context, ir::Site call);
/// Empty if the function that it calls doesn't communicate.
std::string describeWrapperCall(const rules::Context& context, ir::Site call);
/// How a field is split, and whether its ghost cells are fresh at `place`. Empty if it is no such field.
std::string describeField(const rules::Context& context, ir::Site place);
/// What a call does with one of its buffers: "sent to rank `right`". Empty if it moves no data between ranks.
std::string describeTransfer(const rules::Context& context, ir::Site call, const mpi::Parameter& buffer,
                             ir::Site reader);
/// Who talks to whom at those calls, in the most telling run.
std::string transferTable(const rules::Context& context, std::span<const ir::Site> calls, ir::Site reader);

/// "`MPI_Bcast` on line 40".
std::string callAt(const rules::Context& context, ir::Site call, ir::Site reader);
/// An expression as it is written, as code.
std::string codeOf(const rules::Context& context, ir::Site site);
/// "line 40" or "line 40 of halo.c", escaped.
std::string lineOf(const rules::Context& context, ir::Site site, ir::Site reader);

}  // namespace mpils::hover
