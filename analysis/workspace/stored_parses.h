// Parses in the disk cache. One holds while the file, its flags, its includes and its lookups are as they were.
#pragma once

#include "analysis/base/cache.h"
#include "analysis/frontend/fortran/parsed.h"
#include "analysis/workspace/parser.h"

namespace mpils::workspace {

struct StoredParse {
  std::vector<std::pair<Name, Digest>> includes;
  std::shared_ptr<const ir::Unit> unit;
  std::optional<fortran::ParsedFile> fortran;
};

Digest digestOf(const File& file);

/// `key` is the encoded request. Completes `parsed`, or returns false and leaves it alone.
bool loadParse(const Cache& cache, const std::string& key, const Files& files, Parsed& parsed);
void storeParse(const Cache& cache, const std::string& key, const Parsed& parsed);

}  // namespace mpils::workspace
