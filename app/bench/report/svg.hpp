// Bar and line charts as SVG. Colour is never the only cue, and each follows the reader's light or dark
// theme.
#pragma once

#include "app/bench/results/report.hpp"

namespace ctrugpu::bench {

// Narrow enough to read on a phone without zooming.
inline constexpr int kChartWidth = 360;

// Text for an element or a quoted attribute, in XML or HTML.
std::string escaped(std::string_view text);

struct Frame {
  std::string title;
  std::string subtitle;
  int width = kChartWidth;
  std::vector<std::string> notes = {};  // printed under the chart
};

struct Chart {
  std::string title;
  std::string svg;  // a whole document, which is also valid within HTML
};

// The classes c0 to c5 of page/chart.css.
enum class Colour : u8 { kBlue, kOrange, kGreen, kPurple, kRed, kGrey };

struct Bar {
  std::string name;
  Estimate estimate;  // its interval is drawn as a whisker, and an unreliable bar is hollow
  std::string text;
  Colour colour = Colour::kBlue;
  bool bold = false;
};

// Draws the longest bar first, from zero. Each name has the chart's whole width, above its bar.
Chart bar_chart(const Frame& frame, std::vector<Bar> bars);

struct Series {
  std::string name;
  std::map<double, double> points = {};  // not empty; both coordinates > 0
};

struct Plot {
  std::string x_caption;
  std::vector<Series> series = {};  // the first thirty differ in colour, marker or dashes
  bool logarithmic = true;          // or else both axes are linear, and x starts at zero
  bool y_in_seconds = false;
};

Chart line_chart(const Frame& frame, const Plot& plot);

}  // namespace ctrugpu::bench
