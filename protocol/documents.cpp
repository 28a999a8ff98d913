#include "protocol/documents.h"

#include <algorithm>

namespace mpils::protocol {

const Json& at(const Json& root, const char* pointer) {
  static const Json nothing;
  const Json::json_pointer path(pointer);
  return root.contains(path) ? root[path] : nothing;
}

Encoding chosenEncoding(const Json& params) {
  for (const Json& name : at(params, "/capabilities/general/positionEncodings")) {
    const auto* known = std::ranges::find(encodingNames, name.is_string() ? name.get<std::string>() : "");
    if (known != encodingNames.end()) return static_cast<Encoding>(known - encodingNames.begin());
  }
  return Encoding::Utf16;
}

std::string changed(std::string text, const Json& changes, Encoding encoding) {
  for (const Json& change : changes) {
    size_t begin = 0;
    size_t end = text.size();
    if (const Json& where = at(change, "/range"); !where.is_null()) {
      const auto range = where.get<Range>();
      const Lines lines(text, encoding);
      begin = lines.offsetOf(range.start);
      end = lines.offsetOf(range.end);
    }
    text.replace(begin, end - begin, change.at("text").get_ref<const std::string&>());
  }
  return text;
}

}  // namespace mpils::protocol
