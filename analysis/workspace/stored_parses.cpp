#include "analysis/workspace/stored_parses.h"

namespace mpils::workspace {

Digest digestOf(const File& file) { return file.text ? mpils::digestOf(file.text->bytes()) : Digest(); }

bool loadParse(const Cache& cache, const std::string& key, const Files& files, Parsed& parsed) {
  std::optional<StoredParse> stored = cache.read<StoredParse>(key);
  if (!stored || (!stored->unit && !stored->fortran)) return false;
  if (!files.holds(stored->unit ? stored->unit->lookups : stored->fortran->lookups)) return false;
  for (const auto& [path, digest] : stored->includes) {
    if (digestOf(files.read(path)) != digest) return false;
  }
  for (const auto& [path, digest] : stored->includes) parsed.inputs.emplace_back(path, files.read(path).text);
  parsed.unit = std::move(stored->unit);
  if (stored->fortran) {
    fortran::numberProcedures(stored->fortran->scopes);
    parsed.fortran = std::make_shared<fortran::ParsedFile>(std::move(*stored->fortran));
  }
  return true;
}

void storeParse(const Cache& cache, const std::string& key, const Parsed& parsed) {
  StoredParse stored{.unit = parsed.unit};
  if (parsed.fortran) stored.fortran = *parsed.fortran;
  for (const auto& [path, text] : std::span(parsed.inputs).subspan(1))
    stored.includes.emplace_back(path, digestOf(File{text}));
  cache.write(key, stored);
}

}  // namespace mpils::workspace
