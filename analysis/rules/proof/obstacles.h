// What stands against deleting, moving or replacing a call, whichever rule would like to.
#pragma once

#include <string>

#include "analysis/rules/proof/view.h"

namespace mpils::rules {

/// Empty if nothing does. `call` is one of the view's, and may be that of a helper.
std::string obstacleAt(const View& view, const ir::Site& call);
/// The same for every call that the edits touch, and for the places of the edits.
std::string obstacleTo(const View& view, const ir::Site& call, const Fix& fix);
/// The first passage of the function in which the fix edits a statement, or null.
const UnreadPassage* passageAmong(const View& view, const ir::Function& function, const Fix& fix);

}  // namespace mpils::rules
