// A faulty program and its correct twin in one text: `[[faulty|correct]]` marks where they differ.
#pragma once

#include <string>

namespace mpils::test {

/// The correct twin also loses its `expect:` marks.
inline std::string twin(std::string text, bool isFaulty) {
  for (size_t open = text.find("[["); open != std::string::npos; open = text.find("[[", open)) {
    const size_t bar = text.find('|', open);
    const size_t close = text.find("]]", bar);
    text.replace(open, close + 2 - open,
                 isFaulty ? text.substr(open + 2, bar - open - 2) : text.substr(bar + 1, close - bar - 1));
  }
  for (size_t mark = text.find("expect:"); !isFaulty && mark != std::string::npos; mark = text.find("expect:"))
    text.erase(mark, 7);
  return text;
}

}  // namespace mpils::test
