#include "analysis/flow/region.h"

namespace mpils::flow {

bool isPartOf(const Region* inner, const Region* outer) {
  while (inner && inner != outer && inner->kind == RegionKind::Field) inner = inner->parent;
  return inner && inner == outer;
}

bool isReachedFrom(const Region* inner, const Region* outer) {
  while (inner && inner != outer) inner = inner->parent;
  return inner != nullptr;
}

std::string describe(const Region* region) {
  if (!region) return "unknown memory";
  if (!region->parent) return region->name.str();
  if (region->name.empty()) return describe(region->parent);
  if (region->parent->isCommonBlock) return region->name.str();
  const std::string outer = describe(region->parent);
  if (outer.empty() || outer == "this") return region->name.str();
  return outer + (region->root->isFortran ? "%" : ".") + region->name.str();
}

}  // namespace mpils::flow
