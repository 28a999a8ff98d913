#include "analysis/ranks/machine/deck.h"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <string>
#include <utility>

namespace mpils::ranks {
namespace {

constexpr std::string_view separators = " \t\r\n,";

bool isQuote(char letter) { return letter == '"' || letter == '\''; }

/// Each of `marks` is an item by itself.
std::optional<std::string_view> takeItem(std::string_view& rest, std::string_view marks) {
  rest.remove_prefix(std::min(rest.find_first_not_of(separators), rest.size()));
  if (rest.empty()) return std::nullopt;
  const auto endsItem = [&](char letter) {
    return separators.find(letter) != separators.npos || marks.find(letter) != marks.npos;
  };
  size_t length = std::max<size_t>(std::ranges::find_if(rest, endsItem) - rest.begin(), 1);
  if (isQuote(rest.front())) length = std::min(rest.find(rest.front(), 1), rest.size() - 1) + 1;
  const std::string_view item = rest.substr(0, length);
  rest.remove_prefix(length);
  return item;
}

template <class Number>
std::optional<Number> numberIn(std::string_view item) {
  if (item.starts_with('+')) item.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(item.data(), item.data() + item.size(), number);
  return error == std::errc() && end == item.data() + item.size() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::optional<std::string_view> Deck::nextItem() { return takeItem(rest_, ""); }

std::optional<std::string_view> Deck::nextLine() {
  if (rest_.empty()) return std::nullopt;
  const std::string_view line = rest_.substr(0, std::min(rest_.find('\n'), rest_.size() - 1) + 1);
  rest_.remove_prefix(line.size());
  return line;
}

std::optional<std::vector<std::string_view>> Deck::valuesOf(std::string_view name) const {
  std::vector<std::string_view> items;
  for (std::string_view rest = text_; const auto item = takeItem(rest, "=/!(%&");) {
    *item == "!" ? rest.remove_prefix(std::min(rest.find('\n'), rest.size())) : items.push_back(*item);
  }
  const auto isName = [&](size_t index) {
    return index + 1 < items.size() && items[index + 1].find_first_of("=(%") == 0;
  };
  std::vector<std::string_view> values;
  bool isFound = false;
  for (size_t index = 0; index < items.size(); ++index) {
    if (!isName(index) || !boost::iequals(items[index], name)) continue;
    // Part of a variable, or one that two groups have.
    if (items[index + 1] != "=" || std::exchange(isFound, true)) return std::nullopt;
    for (size_t next = index + 2; next < items.size() && !isName(next) && items[next] != "/" && items[next] != "&";
         ++next)
      values.push_back(items[next]);
  }
  return values;
}

std::optional<int64_t> integerIn(std::string_view item) { return numberIn<int64_t>(item); }

std::optional<double> realIn(std::string_view item) {
  std::string text(item);
  std::ranges::replace_if(text, [](char letter) { return letter == 'd' || letter == 'D'; }, 'e');
  return numberIn<double>(text);
}

std::optional<bool> logicalIn(std::string_view item) {
  if (item.starts_with('.')) item.remove_prefix(1);
  if (boost::istarts_with(item, "t")) return true;
  return boost::istarts_with(item, "f") ? std::optional(false) : std::nullopt;
}

std::string_view withoutQuotes(std::string_view item) {
  return item.size() > 1 && isQuote(item.front()) ? item.substr(1, item.size() - 2) : item;
}

}  // namespace mpils::ranks
