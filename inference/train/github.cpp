#include "inference/train/github.h"

#include <curl/curl.h>

#include <format>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "analysis/base/codec.h"
#include "inference/network/weights.h"
#include "inference/train/origins.h"

namespace mpils::inference {
namespace {

using Json = nlohmann::json;
using std::chrono::seconds;

constexpr std::string_view stateTitle = "mpils search";
constexpr int resultsPerSearch = 1000;
constexpr int maxAttempts = 6;
constexpr long secondsPerRequest = 60;
/// What GitHub asks for after a secondary limit that names no time. It doubles with each failure.
constexpr seconds firstPause{60};
constexpr std::chrono::sys_days firstDay = std::chrono::October / 1 / 2007;

struct Response {
  long status = 0;
  std::string body;  ///< Without a status, why there was no answer.
  std::map<std::string, std::string> headers;

  std::optional<int64_t> number(const std::string& header) const {
    const auto found = headers.find(header);
    return found == headers.end() ? std::nullopt : std::optional(std::strtoll(found->second.c_str(), nullptr, 10));
  }
};

size_t appendTo(char* data, size_t size, size_t count, void* text) {
  static_cast<std::string*>(text)->append(data, size * count);
  return size * count;
}

Response get(const std::string& url, const std::string& token) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), curl_easy_cleanup);
  if (!curl) throw FileError("libcurl could not be started");
  curl_slist* list = curl_slist_append(nullptr, "Accept: application/vnd.github+json");
  list = curl_slist_append(list, "X-GitHub-Api-Version: 2022-11-28");
  if (!token.empty()) list = curl_slist_append(list, ("Authorization: Bearer " + token).c_str());
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(list, curl_slist_free_all);

  Response response;
  curl_easy_setopt(curl.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl.get(), CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl.get(), CURLOPT_USERAGENT, "mpils-train");
  curl_easy_setopt(curl.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl.get(), CURLOPT_TIMEOUT, secondsPerRequest);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEFUNCTION, appendTo);
  curl_easy_setopt(curl.get(), CURLOPT_WRITEDATA, &response.body);
  if (const CURLcode code = curl_easy_perform(curl.get()); code != CURLE_OK) return {0, curl_easy_strerror(code)};
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &response.status);
  for (const char* name : {"link", "retry-after", "x-ratelimit-remaining", "x-ratelimit-reset"}) {
    curl_header* header = nullptr;
    if (curl_easy_header(curl.get(), name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK)
      response.headers[name] = header->value;
  }
  return response;
}

std::string escaped(const std::string& text) {
  const std::unique_ptr<char, decltype(&curl_free)> result(curl_easy_escape(nullptr, text.c_str(), 0), curl_free);
  return result ? result.get() : "";
}

std::string nextPageIn(const std::string& links) {
  const size_t relation = links.find("rel=\"next\"");
  const size_t begin = links.rfind('<', relation), end = links.rfind('>', relation);
  return relation != std::string::npos && begin < end ? links.substr(begin + 1, end - begin - 1) : "";
}

std::string textAt(const Json& object, const char* pointer) {
  const Json::json_pointer path(pointer);
  return object.contains(path) && object.at(path).is_string() ? object.at(path).get<std::string>() : "";
}

/// The repositories of one language that were created on these days, counted from 1970.
struct Slice {
  std::string language;
  int64_t first = 0, last = 0;
  std::string nextPage;
};

struct State {
  std::string query;
  std::vector<Slice> pending;
  std::vector<Repository> found;
  std::map<std::string, int64_t> skips;
};

class Search {
 public:
  Search(const SearchOptions& options, std::ostream& report) : options_(options), report_(report) {
    const std::string query = options.api + " " + options.term;
    if (std::filesystem::exists(options.state)) state_ = mpils::decode<State>(readSealed(options.state, stateTitle));
    if (state_.query == query) return;
    if (!state_.query.empty())
      throw FileError(options.state.string() + " belongs to another search: delete it to start anew");
    state_.query = query;
    const auto today = std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
    for (const char* language : {"C++", "C", "Fortran"})
      state_.pending.push_back({language, firstDay.time_since_epoch().count(), today.time_since_epoch().count()});
  }

  std::vector<Repository> run() && {
    while (!state_.pending.empty() && state_.found.size() < options_.most) {
      readPage();
      writeSealed(options_.state, stateTitle, mpils::encode(state_));
    }
    for (const auto& [what, count] : state_.skips) report_ << std::format("skipped {} {}\n", count, what);
    state_.found.resize(std::min(state_.found.size(), options_.most));
    return std::move(state_.found);
  }

 private:
  std::string firstPageOf(const Slice& slice) const {
    const auto day = [](int64_t count) { return std::chrono::sys_days(std::chrono::days(count)); };
    const std::string query = std::format("{} in:name,description,readme language:{} created:{:%F}..{:%F}",
                                          options_.term, slice.language, day(slice.first), day(slice.last));
    return options_.api + "/search/repositories?per_page=100&q=" + escaped(query);
  }

  void readPage() {
    Slice slice = state_.pending.back();
    const bool isFirst = slice.nextPage.empty();
    auto [page, next] = fetch(isFirst ? firstPageOf(slice) : slice.nextPage);
    state_.pending.pop_back();
    const int64_t excess = page.value("total_count", 0) - resultsPerSearch;
    if (isFirst && excess > 0 && slice.first < slice.last) {
      const int64_t middle = (slice.first + slice.last) / 2;
      state_.pending.push_back({slice.language, slice.first, middle});
      state_.pending.push_back({slice.language, middle + 1, slice.last});
      return;
    }
    if (isFirst && excess > 0) state_.skips["repositories beyond the first 1,000 of one day"] += excess;
    for (const Json& item : page.at("items")) consider(item);
    // The token must go to no other host.
    if (!next.empty() && !next.starts_with(options_.api + "/"))
      throw FileError("the search's next page is elsewhere: " + next);
    slice.nextPage = std::move(next);
    if (!slice.nextPage.empty()) state_.pending.push_back(std::move(slice));
  }

  void consider(const Json& item) {
    Repository repository{textAt(item, "/full_name"), textAt(item, "/license/spdx_id"), "", textAt(item, "/clone_url")};
    if (!isPlainName(repository.name) || repository.origin.empty()) {
      ++state_.skips["results without a usable name or URL"];
    } else if (!isPermissive(repository.licence)) {
      ++state_.skips["repositories without a permissive licence"];
    } else if (!std::ranges::count(state_.found, repository.name, &Repository::name)) {
      state_.found.push_back(std::move(repository));
    }
  }

  /// The page and the URL of the next one.
  std::pair<Json, std::string> fetch(const std::string& url) {
    for (int attempt = 1;; ++attempt) {
      if (pause_ > seconds(0)) wait(std::exchange(pause_, {}));
      Response response = get(url, options_.token);
      Json page = Json::parse(response.body, nullptr, false);
      pause_ = pauseAskedBy(response);
      const bool isPage = response.status == 200 && page.contains("items") && page.at("items").is_array();
      const bool isComplete = isPage && !page.value("incomplete_results", false);
      if (isPage && !isComplete && attempt == maxAttempts) ++state_.skips["ends of pages on which GitHub timed out"];
      if (isComplete || (isPage && attempt == maxAttempts))
        return {std::move(page), nextPageIn(response.headers["link"])};

      const std::string message = response.status ? textAt(page, "/message") : response.body;
      const bool isLimited =
          response.status == 429 ||
          (response.status == 403 && (pause_ > seconds(0) || message.find("rate limit") != std::string::npos));
      if (attempt == maxAttempts || !(isLimited || isPage || response.status >= 500)) {
        throw FileError(std::format("the search failed ({}{}); run the command again to go on from here",
                                    response.status ? std::format("status {}: ", response.status) : "",
                                    message.empty() ? "no results in the answer" : message));
      }
      if (pause_ == seconds(0)) pause_ = (isLimited ? firstPause : seconds(1)) * (1 << (attempt - 1));
    }
  }

  static seconds pauseAskedBy(const Response& response) {
    if (const auto after = response.number("retry-after")) return seconds(std::max<int64_t>(*after, 1));
    if (response.number("x-ratelimit-remaining") != 0) return {};
    const auto now = std::chrono::floor<seconds>(std::chrono::system_clock::now().time_since_epoch());
    return std::max(seconds(response.number("x-ratelimit-reset").value_or(0)) - now, seconds(0)) + seconds(1);
  }

  void wait(seconds time) const {
    report_ << std::format("waiting {} s for GitHub, with {} repositories so far\n", time.count(), state_.found.size())
            << std::flush;
    options_.wait ? options_.wait(time) : std::this_thread::sleep_for(time);
  }

  const SearchOptions& options_;
  std::ostream& report_;
  State state_;
  seconds pause_{};
};

}  // namespace

std::vector<Repository> searchGitHub(const SearchOptions& options, std::ostream& report) {
  return Search(options, report).run();
}

}  // namespace mpils::inference
