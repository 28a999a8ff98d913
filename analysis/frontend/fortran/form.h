// File names often misstate a Fortran file's source form, and no name says how long its lines are.
#pragma once

#include <vector>

#include "analysis/base/text.h"
#include "analysis/frontend/request.h"

namespace mpils::fortran {

struct Form {
  bool isFixed = false;
  int columns = 72;
};

/// The forms that the text could be in, likeliest first.
std::vector<Form> plausibleForms(const frontend::ParseRequest& request, const SourceText& text);
bool isFixedFormComment(std::string_view line);

}  // namespace mpils::fortran
