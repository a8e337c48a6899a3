#include "app/bench/report/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "app/built_in/built_in.hpp"
#include "app/text/phrases.hpp"

namespace ctrugpu::bench {
namespace {

// In pixels, for the 12-pixel type of page/chart.css.
constexpr double kMargin = 12;
constexpr double kLineHeight = 19;
constexpr double kWrappedLineHeight = 15;
constexpr double kBarHeight = 12;
constexpr double kGap = 6;
constexpr size_t kColours = 6;

// The reader's font is unknown, so this estimates the width in a wide one, DejaVu Sans.
double width_of(std::string_view text) {
  double width = 0;
  for (const char c : text) {
    const auto among = [c](std::string_view set) { return set.find(c) != std::string_view::npos; };
    const auto byte = static_cast<u8>(c);
    width += among(" ,.:;'()-/!|Iijlftr") ? 4.2
             : among("MWmw@%&")           ? 11.7
             : byte >= 0x80               ? 4
             : c >= 'A' && c <= 'Z'       ? 8.5
                                          : 7.5;
  }
  return width;
}

// Breaks text into lines, at spaces where it can.
std::vector<std::string> lines_of(std::string_view text, double width) {
  constexpr size_t kMaxCharacters = 300;
  std::vector<std::string> lines;
  for (std::string rest = elided(text, kMaxCharacters); !rest.empty();) {
    size_t end = 1;
    while (end < rest.size() && width_of(rest.substr(0, end + 1)) <= width) end++;
    if (const size_t space = rest.rfind(' ', end);
        end < rest.size() && space != std::string::npos && space > 0)
      end = space;
    while (end < rest.size() && (static_cast<u8>(rest[end]) & 0xc0) == 0x80) end++;
    lines.push_back(rest.substr(0, end));
    rest.erase(0, rest.find_first_not_of(' ', end));
  }
  return lines;
}

std::string text_at(double x, double y, std::string_view classes, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" class=\"{}\">{}</text>\n", x, y, classes,
                     escaped(text));
}

// Wraps the text between `x` and the frame's right margin. Moves `y` to its last line.
std::string wrapped_at(const Frame& frame, double x, double& y, std::string_view classes,
                       std::string_view text) {
  const double scale = classes == "title" ? 1.42 : classes == "bold" ? 1.14 : 1;
  std::string svg;
  for (const std::string& line : lines_of(text, (frame.width - kMargin - x) / scale)) {
    if (!svg.empty()) y += kWrappedLineHeight * std::sqrt(scale);
    svg += text_at(x, y, classes, line);
  }
  return svg;
}

std::string box_at(double x, double y, double width, double height, std::string_view attributes) {
  return fmt::format("<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"{:.1f}\" rx=\"2\" {}/>\n", x,
                     y, width, height, attributes);
}

std::string rule(double x1, double y1, double x2, double y2, std::string_view classes = "rule") {
  return fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" class=\"{}\"/>\n", x1, y1, x2, y2, classes);
}

std::string marker(size_t series, double x, double y) {
  constexpr std::array kShapes = {"m-3.2 0a3.2 3.2 0 1 0 6.4 0a3.2 3.2 0 1 0-6.4 0", "m-3-3h6v6h-6z",
                                  "m0-4l4 7h-8z", "m0-4.2l4.2 4.2l-4.2 4.2l-4.2-4.2z", "m0 4l4-7h-8z"};
  return fmt::format("<path d=\"M{:.1f} {:.1f}{}\" class=\"mark c{}\"/>\n", x, y,
                     kShapes[series % kShapes.size()], series % kColours);
}

std::string polyline(size_t series, std::string_view points) {
  constexpr std::array kDashes = {"none", "7 3", "9 3 2 3", "2 3", "14 4"};
  return fmt::format("<polyline points=\"{}\" class=\"line c{}\" stroke-dasharray=\"{}\"/>\n", points,
                     series % kColours, kDashes[series % kDashes.size()]);
}

// Maps values to pixels: from one power of ten to another, or between round numbers.
struct Axis {
  bool logarithmic;
  double from;  // pixels
  double to;
  double low = INFINITY;  // values, or their logarithms
  double high = -INFINITY;

  void include(double value) {
    low = std::min(low, logarithmic ? std::floor(std::log10(value)) : value);
    high = logarithmic ? std::max({high, std::log10(value), low + 1}) : std::max(high, value);
  }
  [[nodiscard]] double at(double value) const {
    return std::lerp(from, to, ((logarithmic ? std::log10(value) : value) - low) / (high - low));
  }
  [[nodiscard]] double step() const {
    constexpr double kMaxPowers = 7;
    constexpr double kMaxSteps = 6;
    if (logarithmic) return std::ceil((high - low) / kMaxPowers);
    const double power = std::pow(10, std::floor(std::log10((high - low) / kMaxSteps)));
    for (const double factor : {1, 2, 5}) {
      if ((high - low) / (power * factor) <= kMaxSteps) return power * factor;
    }
    return 10 * power;
  }
  // A linear axis spans at least the top fifth of its range, so that noise does not look like a trend.
  void round_to_ticks() {
    if (!logarithmic) low = std::min(low, 0.8 * high);
    const double unit = logarithmic ? 1 : step();
    low = unit * std::floor(low / unit);
    high = unit * std::ceil(high / unit);
  }
  [[nodiscard]] std::vector<double> ticks() const {
    std::vector<double> values;
    const double first = logarithmic ? low : step() * std::ceil(low / step() - 1e-6);
    for (int i = 0; i <= static_cast<int>((high - first) / step() + 1e-6); i++)
      values.push_back(logarithmic ? std::pow(10, first + i * step()) : first + i * step());
    return values;
  }
};

// "10 k" where short_number() gives "10.0 k".
std::string tick_label(const Axis& axis, double value, bool in_seconds = false) {
  if (!in_seconds && value < (axis.logarithmic ? 1e3 : 1e4)) return fmt::format("{:g}", value);
  const std::string text = in_seconds ? short_seconds(value) : short_number(value);
  const std::string unit = text.substr(std::min(text.find(' '), text.size()));
  return fmt::format("{:g}{}", std::strtod(text.c_str(), nullptr), unit == " us" ? " \u00b5s" : unit);
}

std::string series_at(size_t style, const Series& series, const Axis& x, const Axis& y) {
  constexpr size_t kMaxMarkers = 12;
  const size_t between_markers = ceil_div(series.points.size(), kMaxMarkers);
  std::string markers;
  std::string points;
  size_t index = 0;
  for (const auto& [across, up] : series.points) {
    points += fmt::format("{:.1f},{:.1f} ", x.at(across), y.at(up));
    if (index++ % between_markers == 0) markers += marker(style, x.at(across), y.at(up));
  }
  return polyline(style, points) + markers;
}

// Draws the frame around a body. `draw_body` starts at `y`, and moves it to its own last line.
Chart framed(const Frame& frame, const std::function<std::string(double& y)>& draw_body) {
  double y = 2 * kMargin;
  std::string svg = wrapped_at(frame, kMargin, y, "title", frame.title);
  svg += wrapped_at(frame, kMargin, y += kLineHeight, "faint", frame.subtitle);
  svg += draw_body(y += kGap);
  y += kGap;
  for (const std::string& note : frame.notes)
    svg += wrapped_at(frame, kMargin, y += kLineHeight, "faint", note);
  const double height = std::ceil(y + kMargin);
  return {frame.title,
          fmt::format("<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" role=\"img\" width=\"{0}\" "
                      "height=\"{1}\" "
                      "viewBox=\"0 0 {0} {1}\">\n<title>{2}</title>\n<style>\n{3}</style>\n{4}{5}</svg>\n",
                      frame.width, height, escaped(frame.title + ". " + frame.subtitle),
                      built_in_file("chart.css"), box_at(0, 0, frame.width, height, "class=\"paper\""), svg)};
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    const bool special = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    safe += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return safe;
}

Chart bar_chart(const Frame& frame, std::vector<Bar> bars) {
  std::ranges::stable_sort(bars, std::greater(), [](const Bar& bar) { return bar.estimate.value; });
  const auto reach = [](const Estimate& each) {
    return std::max(each.value, each.interval ? each.interval->high : 0);
  };
  double scale = 0;
  double text_width = 0;
  for (const Bar& bar : bars) {
    scale = std::max(scale, reach(bar.estimate));
    text_width = std::max(text_width, width_of(bar.text));
  }
  const double room = std::max(frame.width - 2 * kMargin - kGap - text_width, 1.0);
  const auto x_of = [&](double value) { return kMargin + std::max(room * value / scale, 1.0); };
  return framed(frame, [&](double& y) {
    std::string svg;
    for (const auto& [name, estimate, text, colour, bold] : bars) {
      svg += wrapped_at(frame, kMargin, y += kLineHeight + 3, bold ? "bold" : "label", name);
      y += kWrappedLineHeight;
      svg += box_at(
          kMargin, y - kBarHeight + 2, x_of(estimate.value) - kMargin, kBarHeight,
          fmt::format("class=\"{} c{}\"", estimate.unreliable ? "line" : "mark", static_cast<int>(colour)));
      if (const auto whisker = estimate.interval) {
        const double middle = y - 4;
        svg += rule(x_of(whisker->low), middle, x_of(whisker->high), middle, "ink");
        for (const double end : {whisker->low, whisker->high})
          svg += rule(x_of(end), middle - 4, x_of(end), middle + 4, "ink");
      }
      svg += text_at(x_of(reach(estimate)) + kGap, y, "label", text);
    }
    return svg;
  });
}

Chart line_chart(const Frame& frame, const Plot& plot) {
  constexpr double kPlotHeight = 200;
  constexpr double kTickRoom = 48;
  constexpr double kKeyLength = 30;
  return framed(frame, [&](double& bottom) {
    Axis x = {plot.logarithmic, kMargin + kTickRoom, frame.width - 2 * kMargin};
    Axis y = {plot.logarithmic, bottom + kMargin + kPlotHeight, bottom + kMargin};
    for (const Series& each : plot.series) {
      for (const auto& [across, up] : each.points) {
        x.include(across);
        y.include(up);
      }
    }
    if (!plot.logarithmic) x.include(0);
    y.round_to_ticks();
    std::string svg;
    for (const double tick : y.ticks()) {
      svg += rule(x.from, y.at(tick), x.to, y.at(tick));
      svg += text_at(x.from - 7, y.at(tick) + 4, "faint end", tick_label(y, tick, plot.y_in_seconds));
    }
    for (const double tick : x.ticks()) {
      svg += rule(x.at(tick), y.from, x.at(tick), y.to);
      svg += text_at(x.at(tick), y.from + kLineHeight, "faint middle", tick_label(x, tick));
    }
    bottom = y.from + 2 * kLineHeight;
    svg += text_at((x.from + x.to) / 2, bottom, "faint middle", plot.x_caption);
    for (size_t i = 0; i < plot.series.size(); i++) {
      bottom += kLineHeight;
      svg += series_at(i, plot.series[i], x, y);
      svg += polyline(i, fmt::format("{0},{1:.1f} {2},{1:.1f}", kMargin, bottom - 4, kMargin + kKeyLength));
      svg += marker(i, kMargin + kKeyLength / 2, bottom - 4);
      svg += wrapped_at(frame, kMargin + kKeyLength + 8, bottom, "label", plot.series[i].name);
    }
    return svg;
  });
}

}  // namespace ctrugpu::bench
