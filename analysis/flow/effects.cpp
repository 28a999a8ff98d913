#include "analysis/flow/effects.h"

namespace mpils::flow {

std::optional<int64_t> distance(const std::optional<ir::Poly>& from, const std::optional<ir::Poly>& to) {
  return from && to ? (*to - *from).constant() : std::nullopt;
}

Behaviour& Behaviour::operator|=(const Behaviour& other) {
  callsMpi |= other.callsMpi;
  communicates |= other.communicates;
  collective |= other.collective;
  pointToPoint |= other.pointToPoint;
  oneSided |= other.oneSided;
  mpiFile |= other.mpiFile;
  dependsOnArrival |= other.dependsOnArrival;
  output |= other.output;
  writesFile |= other.writesFile;
  input |= other.input;
  fileControl |= other.fileControl;
  readsClock |= other.readsClock;
  varies |= other.varies;
  allocates |= other.allocates;
  ends |= other.ends;
  unknown |= other.unknown;
  return *this;
}

}  // namespace mpils::flow
