#include "analysis/flow/facts.h"

namespace mpils::flow {

struct Facts::Parts {};

Facts::Facts(const ir::Program& program) : program_(program) {}
Facts::~Facts() = default;

}  // namespace mpils::flow
