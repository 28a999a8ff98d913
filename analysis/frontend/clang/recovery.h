// The two places where lowering leans on Clang's semantic analysis.
#pragma once

#include <memory>

#include "analysis/frontend/clang/lowered.h"

namespace clang {
class Sema;
}

namespace mpils::frontend {

/// Clang drops a statement that uses an undeclared name. From now on such a name is declared on the spot, as a type if
/// it is used like one and else as a value of unknown type. Each use is still an error.
void declareUnknownNames(clang::Sema& sema, Lowered& result);

std::unique_ptr<Instantiator> instantiatorFor(clang::Sema& sema);

}  // namespace mpils::frontend
