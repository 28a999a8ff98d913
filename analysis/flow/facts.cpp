#include "analysis/flow/facts.h"

namespace mpils::flow {

Facts::Facts(const ir::Program& program) : program_(program) {}

}  // namespace mpils::flow
