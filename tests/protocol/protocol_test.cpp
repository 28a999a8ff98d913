#include <array>
#include <catch2/catch_test_macros.hpp>
#include <random>

#include "protocol/framing.h"
#include "protocol/positions.h"
#include "protocol/uri.h"

namespace mpils::protocol {
namespace {

using Bodies = std::vector<std::string>;

Bodies drain(FrameReader& reader, std::string_view bytes, Bodies bodies = {}) {
  reader.feed(bytes);
  while (auto body = reader.next()) bodies.push_back(*body);
  return bodies;
}

TEST_CASE("Messages come out whole however the stream is cut") {
  const Bodies sent{"{}", "", "Content-Length: 3\r\n\r\n", std::string(10000, 'x'), "é"};
  std::string stream;
  for (const std::string& body : sent) stream += framed(body);
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    FrameReader reader;
    Bodies received;
    for (size_t at = 0, size = 0; at < stream.size(); at += size) {
      size = 1 + random() % (1 + 7 * seed);
      received = drain(reader, std::string_view(stream).substr(at, size), std::move(received));
    }
    CHECK(received == sent);
  }
}

TEST_CASE("Framing recovers from broken headers") {
  FrameReader reader;
  CHECK(drain(reader, "content-length:2\nContent-Type: x\n\nab") == Bodies{"ab"});
  CHECK(drain(reader, "noise\r\n\r\nContent-Length: -1\r\n\r\n" + framed("c")) == Bodies{"c"});
  CHECK(drain(reader, "Content-Length: 1\r\n\r\ndef" + framed("g")) == Bodies{"d", "g"});
  CHECK(drain(reader, "Content-Length: 999999999999\r\n\r\n" + framed("inside")) == Bodies{""});
}

TEST_CASE("Columns count in the agreed units") {
  const std::string text = "a\r\né日🚀x\rlast";
  const size_t x = text.find('x');
  CHECK(Lines(text, Encoding::Utf8).positionOf(x) == Position{1, 9});
  CHECK(Lines(text, Encoding::Utf16).positionOf(x) == Position{1, 4});
  CHECK(Lines(text, Encoding::Utf32).positionOf(x) == Position{1, 3});

  const Lines lines(text, Encoding::Utf16);
  CHECK(lines.offsetOf({1, 3}) == text.find("🚀"));
  CHECK(lines.offsetOf({0, 99}) == 1);
  CHECK(lines.offsetOf({2, 0}) == text.find("last"));
  CHECK(lines.offsetOf({99, 0}) == text.size());
}

TEST_CASE("Offsets and positions convert back and forth") {
  constexpr std::array<std::string_view, 8> pieces{"a", "\t", "é", "日", "🚀", "\n", "\r\n", "\xE9"};
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::string text;
    std::vector<size_t> boundaries(40);
    for (size_t& boundary : boundaries) boundary = (text += pieces.at(random() % pieces.size())).size();
    const Lines lines(text, static_cast<Encoding>(seed % 3));
    for (const size_t offset : boundaries) REQUIRE(lines.offsetOf(lines.positionOf(offset)) == offset);
  }
}

TEST_CASE("Latin-1 becomes UTF-8") { CHECK(toUtf8("caf\xE9 é") == "café é"); }

TEST_CASE("URIs are compared as paths") {
  CHECK(uriOf("/c++ é/50%.c") == "file:///c%2B%2B%20%C3%A9/50%25.c");
  CHECK(uriOf("/é x", false) == "file:///é%20x");
  for (const char* uri : {"file:///c%2b%2B%20%c3%a9", "file:///c++%20é", "file://localhost/c++ é", "file:/c++ é"}) {
    CHECK(pathOf(uri) == "/c++ é");
  }
  for (const char* uri : {"untitled:1", "file://host/a", "file:///a%2", "file:///a%zz", "file:///a%00", "file:"}) {
    CHECK_FALSE(pathOf(uri));
  }
}

}  // namespace
}  // namespace mpils::protocol
