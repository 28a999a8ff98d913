#include "analysis/base/replacing.h"

#include <sys/resource.h>
#include <sys/xattr.h>

#include <boost/scope/defer.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "tests/support/scratch.h"

namespace mpils::ide {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;
using test::readFile;
using test::Scratch;

/// user::rw- user:1234:rw- group::--- mask::rw- other::---, as Linux stores it.
const std::string acl =
    "\2\0\0\0"
    "\1\0\6\0\xFF\xFF\xFF\xFF"
    "\2\0\6\0\xD2\4\0\0"
    "\4\0\0\0\xFF\xFF\xFF\xFF"
    "\x10\0\6\0\xFF\xFF\xFF\xFF"
    "\x20\0\0\0\xFF\xFF\xFF\xFF"s;

void set(const std::string& path, const char* name, const std::string& value) {
  if (setxattr(path.c_str(), name, value.data(), value.size(), 0) != 0) SKIP("the file system has no " << name);
}

std::string attribute(const std::string& path, const char* name) {
  std::string value(100, '\0');
  return value.substr(0, std::max<ssize_t>(getxattr(path.c_str(), name, value.data(), value.size()), 0));
}

size_t entryCount(const Scratch& scratch) { return std::ranges::distance(fs::directory_iterator(scratch.folder())); }

TEST_CASE("A replaced file keeps its ACL, attributes and other names") {
  const Scratch scratch({{"a.c", "old text"}});
  const std::string path = scratch.path("a.c");
  const bool isLinked = GENERATE(false, true);
  const std::string after = GENERATE("new", "a longer new text");
  if (isLinked) fs::create_hard_link(path, scratch.path("b.c"));
  set(path, "system.posix_acl_access", acl);
  set(path, "user.origin", "tape 7");
  replaceFile(Name(path), SourceText("old text"), after);
  CHECK(readFile(scratch.path(isLinked ? "b.c" : "a.c")) == after);
  CHECK(attribute(path, "system.posix_acl_access") == acl);
  CHECK(attribute(path, "user.origin") == "tape 7");
  CHECK(entryCount(scratch) == (isLinked ? 2 : 1));
}

TEST_CASE("A replaced file doesn't gain its folder's default ACL") {
  const Scratch scratch({{"a.c", "old"}});
  set(scratch.folder(), "system.posix_acl_default", acl);
  replaceFile(Name(scratch.path("a.c")), SourceText("old"), "new");
  CHECK(attribute(scratch.path("a.c"), "system.posix_acl_access") == "");
}

TEST_CASE("Without room for one file, none is changed") {
  const Scratch scratch({{"a.c", "old"}, {"b.c", "old"}});
  fs::create_hard_link(scratch.path("a.c"), scratch.path("c.c"));
  const std::string large(2000, 'x');
  const Replacement replacements[] = {{Name(scratch.path("a.c")), "old", "new"},
                                      {Name(scratch.path("b.c")), "old", large}};
  std::string problem;
  {
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{1000, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &tight);
    const boost::scope::defer_guard restore([&] { setrlimit(RLIMIT_FSIZE, &usual); });
    try {
      replaceFiles(replacements);
    } catch (const InputError& error) {
      problem = error.what();
    }
  }
  CHECK_THAT(problem, Catch::Matchers::ContainsSubstring("b.c can't be written"));
  CHECK(readFile(scratch.path("a.c")) + readFile(scratch.path("b.c")) == "oldold");
  CHECK(entryCount(scratch) == 3);
}

TEST_CASE("Only the line ends of a file that mostly has lone CRs are read as LF") {
  const SourceText old("a\rb\rc\n");
  CHECK(old.bytes() == "a\nb\nc\n");
  CHECK(old.savedFormOf("a\nx\ny\nb\nc\n") == "a\rx\ry\rb\rc\n");
  CHECK(SourceText("print '\r'\nend\n").bytes() == "print '\r'\nend\n");
  CHECK(SourceText("a\r\nb\r\n").savedFormOf("a\r\nc\r\n") == "a\r\nc\r\n");
}

}  // namespace
}  // namespace mpils::ide
