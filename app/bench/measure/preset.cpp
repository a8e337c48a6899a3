#include "app/bench/measure/preset.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "app/bench/measure/point.hpp"
#include "app/built_in/built_in.hpp"
#include "app/text/phrases.hpp"
#include "base/error.hpp"
#include "base/names.hpp"
#include "engine/engine.hpp"

namespace ctrugpu::bench {
namespace {

constexpr std::array<std::string_view, 5> kPresetNames = {"quick", "standard", "full", "papers", "sustained"};
constexpr std::array<std::string_view, 2> kSubjectFields = {"scheme", "workload"};
constexpr size_t kMostSweepsInPreset = 1000;
constexpr double kLeastSeconds = 0.001;
constexpr double kMostSeconds = 600;
constexpr double kMostSustainSeconds = 24 * 3600;
constexpr double kLongestCallOfGivenBatch = 10;

struct NameAxis {
  std::string_view key;
  std::vector<std::string> Sweep::* list;
};

struct NumberAxis {
  std::string_view key;
  std::vector<u64> Sweep::* list;
  u64 most;
};

constexpr std::array<NameAxis, 5> kNameAxes = {{{"size", &Sweep::sizes},
                                                {"operation", &Sweep::operations},
                                                {"backend", &Sweep::backends},
                                                {"mode", &Sweep::modes},
                                                {"keys", &Sweep::keys}}};
constexpr std::array<NumberAxis, 3> kNumberAxes = {{{"batch", &Sweep::batches, kMostBatch},
                                                    {"streams", &Sweep::streams, kMaxStreams},
                                                    {"threads", &Sweep::threads, kMaxThreads}}};

[[noreturn]] void refuse_setting(std::string_view key, std::string_view expected) {
  throw Error(ErrorKind::kUsage, fmt::format("{}: expected {}", printable(key), expected));
}

// None for "auto", which may be either.
std::optional<bool> names_gpu(const std::string& name) {
  if (name == "auto") return std::nullopt;
  if (name == "cpu" || name == "gpu") return name == "gpu";
  if (const auto backend = backend_named(name)) return is_gpu(*backend);
  throw unknown_backend(printable(name));
}

bool suits(const Sweep& sweep, const std::string& backend) {
  const auto gpu = names_gpu(backend);
  return !gpu || sweep.backends.empty() || std::ranges::any_of(sweep.backends, [&](const std::string& own) {
    return names_gpu(own).value_or(*gpu) == *gpu;
  });
}

// Subjects, sizes and operations are checked against the suite, when the plan is made.
void normalise(Sweep& sweep) {
  const auto tidy = [](std::vector<std::string>& names) {
    std::set<std::string> seen;
    for (std::string& name : names) name = lower_case(name);
    std::erase_if(names, [&](const std::string& name) { return !seen.insert(name).second; });
  };
  tidy(sweep.subjects);
  for (const NameAxis& axis : kNameAxes) tidy(sweep.*axis.list);
  in_setting("backend", [&] { std::ranges::for_each(sweep.backends, names_gpu); });
  in_setting("mode", [&] { std::ranges::for_each(sweep.modes, mode_named); });
  in_setting("keys", [&] { std::ranges::for_each(sweep.keys, keys_named); });
  for (const NumberAxis& axis : kNumberAxes) {
    for (const u64 value : sweep.*axis.list) {
      if (value >= 1 && value <= axis.most) continue;
      refuse_setting(axis.key, fmt::format("a number from 1 to {}, found {}", axis.most, value));
    }
  }
}

double checked_seconds(std::string_view key, double seconds, double least, double most = kMostSeconds) {
  if (seconds >= least && seconds <= most) return seconds;
  refuse_setting(key, fmt::format("a number from {} to {}, found {}", least, most, seconds));
}

double read_seconds(std::string_view key, const Json& value, double least, double most = kMostSeconds) {
  if (!value.is_number()) refuse_setting(key, "a number");
  return checked_seconds(key, value.get<double>(), least, most);
}

template <class T>
std::vector<T> read_list(std::string_view key, const Json& value) {
  constexpr bool kNumbers = std::is_integral_v<T>;
  const auto fits = [](const Json& item) { return kNumbers ? item.is_number_unsigned() : item.is_string(); };
  if (!value.is_array() || !std::all_of(value.begin(), value.end(), fits)) {
    refuse_setting(key, kNumbers ? "a list of whole numbers" : "a list of names");
  }
  return value.get<std::vector<T>>();
}

// None if it belongs to the other suite.
std::optional<Sweep> read_sweep(const Json& json, std::string_view field) {
  if (!json.is_object()) throw Error(ErrorKind::kUsage, "expected an object");
  Sweep sweep;
  std::string own_field(kSubjectFields.front());
  for (const auto& [key, value] : json.items()) {
    if (const auto* names = std::ranges::find(kNameAxes, key, &NameAxis::key); names != kNameAxes.end()) {
      sweep.*names->list = read_list<std::string>(key, value);
    } else if (const auto* numbers = std::ranges::find(kNumberAxes, key, &NumberAxis::key);
               numbers != kNumberAxes.end()) {
      sweep.*numbers->list = read_list<u64>(key, value);
    } else if (std::ranges::count(kSubjectFields, key) != 0) {
      own_field = key;
      sweep.subjects = read_list<std::string>(key, value);
    } else {
      refuse_setting(key,
                     "scheme, workload, size, operation, backend, mode, keys, batch, streams or threads");
    }
  }
  if (sweep.batches.empty()) refuse_setting("batch", "at least one in every sweep");
  normalise(sweep);
  return own_field == field ? std::optional(sweep) : std::nullopt;
}

Preset read_preset(const Json& json, std::string_view field, const std::string& file) {
  if (!json.is_object() || !json.contains("seconds"))
    refuse_setting("a preset", "an object with seconds and sweeps");
  Preset preset;
  for (const auto& [key, value] : json.items()) {
    if (key == "seconds") {
      preset.seconds = read_seconds(key, value, kLeastSeconds);
    } else if (key == "longest_call_seconds") {
      preset.longest_call_seconds = read_seconds(key, value, 0);
    } else if (key == "power_seconds") {
      preset.power_seconds = read_seconds(key, value, 0);
    } else if (key == "sustain_seconds") {
      preset.sustain_seconds = read_seconds(key, value, 0, kMostSustainSeconds);
    } else if (key == "power_of") {
      preset.power_subjects = read_list<std::string>(key, value);
    } else if (key == "sweeps" && value.is_array()) {
      if (value.size() > kMostSweepsInPreset)
        refuse_setting(key, "at most " + with_commas(kMostSweepsInPreset));
      for (size_t i = 0; i < value.size(); i++) {
        const std::string which = fmt::format("sweep {}", i + 1);
        std::optional<Sweep> sweep;
        in_setting(which, [&] { sweep = read_sweep(value[i], field); });
        if (!sweep) continue;
        if (!file.empty()) sweep->origin = fmt::format("{}: {}", file, which);
        preset.sweeps.push_back(std::move(*sweep));
      }
    } else if (key != "description") {
      refuse_setting(key,
                     "description, seconds, longest_call_seconds, power_seconds, power_of, sustain_seconds "
                     "or a list of sweeps");
    }
  }
  if (preset.sweeps.empty()) refuse_setting("sweeps", fmt::format("at least one of a {}", field));
  return preset;
}

// Leaves an unknown name in `wanted`, for the plan to refuse.
void keep_only(std::vector<Sweep>& sweeps, std::vector<std::string>& wanted) {
  const auto has = [](const std::vector<std::string>& names, std::string_view name) {
    return std::ranges::count(names, name) != 0;
  };
  for (const std::string& name : wanted) {
    const auto lists_it = [&](const Sweep& sweep) { return has(sweep.subjects, name); };
    if (name != "all" && std::ranges::none_of(sweeps, lists_it)) return;
  }
  if (!wanted.empty() && !has(wanted, "all")) {
    for (Sweep& sweep : sweeps)
      std::erase_if(sweep.subjects, [&](const std::string& name) { return !has(wanted, name); });
    std::erase_if(sweeps, [](const Sweep& sweep) { return sweep.subjects.empty(); });
  }
  wanted.clear();
}

template <class T>
void replace_if_given(std::vector<T>& list, const std::vector<T>& given) {
  if (!given.empty()) list = given;
}

}  // namespace

void in_setting(std::string_view where, const std::function<void()>& check) {
  try {
    check();
  } catch (const Error& error) {
    if (where.empty()) throw;
    throw Error(error.kind(), fmt::format("{}: {}", where, error.what()));
  }
}

Preset load_preset(const std::string& name_or_path, std::string_view field) {
  const bool built_in = std::ranges::count(kPresetNames, name_or_path) != 0;
  const bool like_a_name = name_or_path != "-" && name_or_path.find_first_of("./") == std::string::npos;
  if (!built_in && like_a_name && access(name_or_path.c_str(), F_OK) != 0) {
    throw Error(ErrorKind::kUsage,
                fmt::format("unknown preset '{}'; give quick, standard, full, papers, sustained or a file",
                            printable(name_or_path)));
  }
  Preset preset;
  const auto read = [&](const Json& json) {
    preset = read_preset(json, field, built_in ? "" : name_or_path);
  };
  if (built_in) {
    read(parse_json(built_in_file(name_or_path + ".json")));
  } else {
    read_json_file(name_or_path, read);
  }
  preset.name = name_or_path.substr(name_or_path.rfind('/') + 1);  // a folder may name its owner
  preset.built_in = built_in;
  preset.lists_every_workload = built_in && field == kSubjectFields.back();
  return preset;
}

void override_preset(Preset& preset, Sweep flags, std::optional<double> seconds) {
  if (flags == Sweep{} && !seconds) return;
  normalise(flags);
  preset.modified = true;
  preset.power_seconds = 0;
  preset.flags = flags;
  if (seconds && preset.sustain_seconds > 0) {
    preset.sustain_seconds = checked_seconds("seconds", *seconds, kLeastSeconds, kMostSustainSeconds);
  } else if (seconds) {
    preset.seconds = checked_seconds("seconds", *seconds, kLeastSeconds);
  }
  // A batch that was typed for a GPU could hold a CPU for an hour, unless the back end was typed too.
  if (!flags.batches.empty())
    preset.longest_call_seconds = flags.backends.empty() ? kLongestCallOfGivenBatch : 0;

  if (preset.lists_every_workload) keep_only(preset.sweeps, flags.subjects);
  std::vector<Sweep> sweeps;
  for (const Sweep& original : preset.sweeps) {
    Sweep sweep = original;
    replace_if_given(sweep.subjects, flags.subjects);
    for (const NameAxis& axis : kNameAxes) replace_if_given(sweep.*axis.list, flags.*axis.list);
    for (const NumberAxis& axis : kNumberAxes) replace_if_given(sweep.*axis.list, flags.*axis.list);
    if (!flags.backends.empty()) {
      std::erase_if(sweep.backends, [&](const std::string& backend) {
        const auto suited = [&](const Sweep& other) { return suits(other, backend); };
        return !suited(original) && std::ranges::any_of(preset.sweeps, suited);
      });
      if (sweep.backends.empty()) continue;
    }
    if (std::ranges::count(sweeps, sweep) == 0) sweeps.push_back(std::move(sweep));
  }
  preset.sweeps = std::move(sweeps);
}

Json preset_json(const Preset& preset, std::string_view field) {
  Json sweeps = Json::array();
  for (const Sweep& sweep : preset.sweeps) {
    Json& json = sweeps.emplace_back();
    json[std::string(field)] = sweep.subjects;
    const auto add = [&](const auto& axis) {
      if (!(sweep.*axis.list).empty()) json[std::string(axis.key)] = sweep.*axis.list;
    };
    std::ranges::for_each(kNameAxes, add);
    std::ranges::for_each(kNumberAxes, add);
  }
  Json json = {{"seconds", preset.seconds},
               {"longest_call_seconds", preset.longest_call_seconds},
               {"power_seconds", preset.power_seconds},
               {"power_of", preset.power_subjects},
               {"sweeps", sweeps}};
  if (preset.sustain_seconds > 0) json["sustain_seconds"] = preset.sustain_seconds;
  return json;
}

}  // namespace ctrugpu::bench
