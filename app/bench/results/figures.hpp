// Rates that others have published: those of presets/references.json, and those of a user's own file.
#pragma once

#include <map>
#include <memory>

#include "app/bench/measure/point.hpp"
#include "engine/schemes.hpp"

namespace ctrugpu::bench {

// Whose a figure is.
struct Reference {
  std::string kind;  // docs/benchmarking.md lists the kinds
  std::string name;
  std::string subject;
  std::string hardware;
  std::string source;
  std::string note;
};

struct Figure {
  Reference reference;
  std::string subject;                  // our name for the reference's subject: ml-kem-768 for kyber-768
  std::string size;                     // empty if it stands for every size
  std::map<std::string, double> rates;  // by operation; they are speed-ups if `over` is set
  std::optional<Backend> over;
  size_t batch = 0;  // 0 if its source gives none
  bool from_user = false;
  // A result is comparable only if it agrees with those of these that are set.
  std::optional<bool> on_gpu;
  std::optional<Backend> backend;
  std::optional<Mode> mode;
  std::optional<Keys> keys;
  std::optional<unsigned> threads;

  [[nodiscard]] bool is_comparable(const Point& point) const;
};

using Figures = std::shared_ptr<const std::vector<Figure>>;

Figures built_in_figures();
// The built-in figures and then those in the files. Throws an Error that names the file, figure and field.
Figures load_figures(const std::vector<std::string>& paths);

// Null for a workload, and for a scheme that this release does not have.
const SchemeEntry* scheme_named(std::string_view name);

}  // namespace ctrugpu::bench
