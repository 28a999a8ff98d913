// Reading what a call's arguments point to or stand for, and writing its results.
#pragma once

#include <optional>
#include <vector>

#include "analysis/ranks/world/world.h"

namespace mpils::ranks {

/// The size of one element of an argument that is passed by address.
int64_t widthAt(const Call& call, size_t index);
/// The value of an argument, or of its `element` if it is passed by address.
Value valueAt(World& world, const Call& call, size_t index, int64_t element = 0);
Value valueAt(World& world, const Call& call, mpi::Role role, int64_t element = 0);
Value valueAt(World& world, const Call& call, std::string_view name, int64_t element = 0);
/// Empty unless `count` and all the elements are known.
std::optional<std::vector<int64_t>> integersAt(World& world, const Call& call, std::string_view name,
                                               std::optional<int64_t> count);

void setResult(World& world, const Call& call, size_t index, const Value& value, int64_t element = 0);
void setResult(World& world, const Call& call, mpi::Role role, const Value& value, int64_t element = 0);
void setResult(World& world, const Call& call, std::string_view name, const Value& value, int64_t element = 0);
/// Makes everything that the call writes unknown.
void forgetResults(World& world, const Call& call);
Value unknownResult(World& world, const Call& call);

/// Of one block of a vector, an indexed type or a struct that the call makes.
Value blockLength(World& world, const Call& call, int64_t block);
const Datatype& datatypeOf(World& world, int rank, const Value& handle);
Communicator* communicatorOf(World& world, int rank, const Value& handle);
std::optional<std::vector<int>> groupOf(World& world, int rank, const Value& handle);
/// Marks the handle in the argument as freed, and leaves the null handle there.
void freeHandle(World& world, const Call& call, mpi::Role role);

/// The requests that a call names, in order: null for the null request and for what is unknown or invalid.
struct NamedRequests {
  std::vector<Request*> requests;
  std::vector<Value> handles;
  bool isComplete = true;  ///< False if their number or any of them is unknown.
};
NamedRequests requestsOf(World& world, const Call& call);

}  // namespace mpils::ranks
