// What keeps code that Clang would drop or never build: faulty statements, and what library templates construct.
#pragma once

#include <memory>

#include "analysis/frontend/c/lowered.h"
#include "analysis/frontend/request.h"

namespace clang {
class Sema;
}

namespace mpils::frontend {

/// Clang drops a statement that uses an undeclared name. From now on such a name is declared on the spot, as a type if
/// it is used like one and else as a value of unknown type. Each use is still an error.
void declareUnknownNames(clang::Sema& sema, Lowered& result);

/// Clang drops an `if` or loop whose lone statement was deleted, with its `else`. These are the offsets of the blanks
/// that, turned into semicolons, keep it.
std::vector<uint32_t> missingStatements(const ParseRequest& request, const std::vector<ParseError>& errors);

std::unique_ptr<Instantiator> instantiatorFor(clang::Sema& sema);

}  // namespace mpils::frontend
