#include <algorithm>
#include <cmath>

#include "measure/profile/figures.h"
#include "measure/profile/html.h"
#include "measure/scaling/reports/report.h"

namespace mpils::scaling {
namespace {

constexpr double width = 760;
constexpr double height = 440;
constexpr double left = 70;
constexpr double right = width - 30;
constexpr double top = 70;
constexpr double bottom = height - 55;

std::string number(double value) { return numberText(value, 5); }

std::string label(double x, double y, const std::string& text, const std::string& anchor = "middle") {
  return "<text x=\"" + number(x) + "\" y=\"" + number(y) + "\" text-anchor=\"" + anchor + "\">" +
         profile::escapeHtml(text) + "</text>\n";
}

std::string position(double x, double y) { return number(x) + "," + number(y) + " "; }

std::string line(const std::string& positions, const std::string& style) {
  return "<polyline points=\"" + positions + "\" fill=\"none\" " + style + "/>\n";
}

/// Both axes are logarithmic, so that perfect scaling is a straight line.
class Plot {
 public:
  explicit Plot(const Prediction& prediction) : prediction_(prediction), curve_(prediction.curve) {
    const auto [shortest, longest] = std::ranges::minmax_element(curve_, {}, &Cost::seconds);
    lowest_ = std::floor(std::log10(std::max(shortest->seconds(), 1e-9) / 4));
    highest_ = std::ceil(std::log10(std::max({longest->seconds(), prediction.cost.seconds(), 1e-9})));
  }

  std::string svg() const {
    const std::string setting = settingOf(prediction_.parameters);
    const std::string title =
        "Predicted time" + (setting.empty() ? "" : " for " + setting) + ", at the rates of " + prediction_.machine;
    return "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 " + number(width) + " " + number(height) +
           "\" role=\"img\" font-family=\"sans-serif\" font-size=\"13\">\n<title>" + profile::escapeHtml(title) +
           "</title>\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n" + label(left, 24, title, "start") +
           axes() + series(0, "total", "#222", [](const Cost& cost) { return cost.seconds(); }) +
           series(1, "computation", "#0072b2", [](const Cost& cost) { return cost.computation; }) +
           series(2, "communication", "#d55e00", [](const Cost& cost) { return cost.communication; }) + marks() +
           "</svg>\n";
  }

 private:
  double x(double ranks) const { return std::lerp(left, right, std::log(ranks) / std::log(curve_.back().ranks)); }
  double y(double seconds) const {
    return std::lerp(bottom, top, (std::log10(seconds) - lowest_) / (highest_ - lowest_));
  }

  std::string axes() const {
    const std::string faint = "stroke=\"#ddd\"";
    std::string text = label((left + right) / 2, height - 14, "ranks");
    for (int power = static_cast<int>(lowest_); power <= highest_; ++power) {
      const double seconds = std::pow(10, power);
      text += line(position(left, y(seconds)) + position(right, y(seconds)), faint) +
              label(left - 8, y(seconds) + 4, profile::formatSeconds(seconds), "end");
    }
    for (size_t i = 0; i < curve_.size(); i += curve_.size() > 13 ? 2 : 1) {
      const double at = x(curve_[i].ranks);
      text += line(position(at, top) + position(at, bottom), faint) +
              label(at, bottom + 18, profile::formatCount(curve_[i].ranks));
    }
    return text;
  }

  std::string series(int index, const std::string& name, const std::string& colour, double (*of)(const Cost&)) const {
    const std::string style = "stroke=\"" + colour + "\" stroke-width=\"" + (index == 0 ? "3\"" : "1.75\"");
    std::string positions;
    for (const Cost& cost : curve_) {
      if (of(cost) >= std::pow(10, lowest_)) positions += position(x(cost.ranks), y(of(cost)));
    }
    const double key = left + 135 * index;
    return line(positions, style) + line(position(key, 45) + position(key + 22, 45), style) +
           label(key + 28, 49, name, "start");
  }

  std::string marks() const {
    const Cost& asked = prediction_.cost;
    const auto side = [&](double at) { return at > (left + right) / 2 ? "end" : "start"; };
    const double askedX = x(asked.ranks);
    const double askedY = y(std::max(asked.seconds(), 1e-9));
    std::string text = "<circle cx=\"" + number(askedX) + "\" cy=\"" + number(askedY) + "\" r=\"5\"/>\n" +
                       label(askedX + 6, askedY - 10,
                             profile::formatSeconds(asked.seconds()) + " on " + profile::formatCount(asked.ranks),
                             askedX > right - 130 ? "end" : "start");
    if (!prediction_.stop) return text;
    const double stopX = x(curve_[*prediction_.stop].ranks);
    return text + line(position(stopX, top) + position(stopX, bottom), R"(stroke="#666" stroke-dasharray="5 4")") +
           label(stopX, top - 6, "scaling stops", side(stopX));
  }

  const Prediction& prediction_;
  const std::vector<Cost>& curve_;
  double lowest_ = 0;  ///< Powers of ten.
  double highest_ = 0;
};

}  // namespace

std::string plotOf(const Prediction& prediction) { return Plot(prediction).svg(); }

}  // namespace mpils::scaling
