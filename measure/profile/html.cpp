#include "measure/profile/html.h"

namespace mpils::profile {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="generator" content="mpils">
)";

constexpr std::string_view style = R"(<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<style>
:root { color-scheme: light dark; --paper: #fff; --ink: #1c2128; --quiet: #5c6570; --line: #dde1e6;
  --compute: #3b7dbf; --mpi: #d9631e; }
@media (prefers-color-scheme: dark) { :root { --paper: #14171b; --ink: #e4e8ec; --quiet: #9aa4af; --line: #333a42;
  --compute: #5b9bd8; --mpi: #f08a47; } }
body { max-width: 68rem; margin: 2rem auto; padding: 0 1rem; font: 15px/1.5 system-ui, sans-serif;
  background: var(--paper); color: var(--ink); }
h1 { font-size: 1.5rem; margin-bottom: 0; overflow-wrap: anywhere; }
h2 { font-size: 1.1rem; margin: 2.2rem 0 .3rem; }
p { margin: .3rem 0 .8rem; overflow-wrap: anywhere; }
table { border-collapse: collapse; width: 100%; }
th, td { padding: .25rem .6rem; border-bottom: 1px solid var(--line); text-align: left; }
th { color: var(--quiet); font-weight: 600; }
svg { max-width: 100%; height: auto; }
svg text { fill: var(--quiet); font-size: 12px; }
figure { margin: 0; }
dl, .row { display: flex; flex-wrap: wrap; gap: 1rem 3rem; }
dt, .quiet { color: var(--quiet); }
dd { margin: 0; font-size: 1.6rem; font-weight: 600; }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; }
.note { border-left: 3px solid var(--mpi); padding-left: .7rem; }
.wide { overflow-x: auto; }
</style>
)";

}  // namespace

std::string escapeHtml(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    switch (letter) {
      case '&': escaped += "&amp;"; break;
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '"': escaped += "&quot;"; break;
      case '\'': escaped += "&#39;"; break;
      default: escaped += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return escaped;
}

std::string htmlPage(std::string_view title, std::string_view body) {
  std::string page(head);
  page.append(style).append("<title>").append(escapeHtml(title)).append("</title>\n</head>\n<body>\n");
  return page.append(body).append("</body>\n</html>\n");
}

bool isOurPage(std::string_view html) { return html.starts_with(head); }

}  // namespace mpils::profile
