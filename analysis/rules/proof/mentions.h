// What unread code may do, judged by its tokens alone. A name may be changed unless its place shows that it is only
// read.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/rules/proof/builds.h"

namespace mpils::rules {

struct Mention {
  enum class Use : uint8_t {
    Printed,  ///< In a statement of output.
    Operand,  ///< Compared or computed with, which only reads a number, but may hand a pointer on.
    Any,
  };

  std::string name;  ///< In lower case for Fortran.
  Use use = Use::Any;
  bool isMember = false;
  bool isCalled = false;  ///< Or a Fortran array's element.
  bool isSubscripted = false;
};

struct Reading {
  std::vector<Mention> mentions;  ///< With those in the macros that it uses.
  bool mayJump = false;
  bool isWhole = true;  ///< It closes what it opens, so the statements around it stay what they are.
  bool takesAddresses = false;
};

/// `tokens` are whole statements if `areStatements`, which the reading then checks.
Reading read(const Builds& builds, std::span<const edit::Token> tokens, bool isFortran, bool areStatements);

}  // namespace mpils::rules
