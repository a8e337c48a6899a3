#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "app/bench/results/report.hpp"
#include "app/commands/commands.hpp"
#include "app/os/output.hpp"
#include "app/text/grid.hpp"
#include "app/text/phrases.hpp"
#include "engine/choice.hpp"

namespace ctrugpu::app {
namespace {

// A GPU back end is available if any device can run it.
std::optional<std::string> why_nowhere(Backend backend) {
  for (const gpu::DeviceInfo& device : gpu::survey().devices) {
    if (!why_unavailable(backend, device.index)) return std::nullopt;
  }
  return why_unavailable(backend);
}

std::vector<std::string> backends_of(const SchemeEntry& scheme) {
  std::vector<std::string> names;
  for (const Backend backend : kBackends) {
    if (scheme.has(backend)) names.emplace_back(name_of(backend));
  }
  return names;
}

Json info_json(const bench::Machine& machine) {
  Json info;
  for (const SchemeEntry& scheme : all_schemes()) {
    Json& json = info["schemes"].emplace_back();
    json["name"] = scheme.name;
    json["default"] = scheme.name == kDefaultScheme;
    json["standard"] = scheme.standard.empty() ? Json() : Json(scheme.standard);
    json["category"] = scheme.category;
    json["public_key_bytes"] = scheme.public_key_bytes;
    json["secret_key_bytes"] = scheme.secret_key_bytes;
    json["ciphertext_bytes"] = scheme.ciphertext_bytes;
    json["shared_secret_bytes"] = scheme.shared_secret_bytes;
    json["key_seed_bytes"] = scheme.key_seed_bytes;
    json["encaps_seed_bytes"] = scheme.encaps_seed_bytes;
    json["backends"] = backends_of(scheme);
  }
  for (const Backend backend : kBackends) {
    const auto reason = why_nowhere(backend);
    Json& json = info["backends"].emplace_back();
    json["name"] = name_of(backend);
    json["available"] = !reason;
    if (reason) json["reason"] = *reason;
  }
  Json system = bench::machine_json(machine);
  info["devices"] = system["gpus"];
  system.erase("gpus");
  info["system"] = system;
  return info;
}

std::string scheme_table() {
  Grid grid({"scheme", "standard", "category", "public key", "secret key", "ciphertext"}, 2);
  Grid secrets({"scheme", "shared secret", "key seed", "encaps seed"}, 1);
  grid.start_section(fmt::format("Schemes (default {}); sizes in bytes", kDefaultScheme));
  secrets.start_section("Secrets and seeds; sizes in bytes");
  for (const SchemeEntry& scheme : all_schemes()) {
    grid.add_row({std::string(scheme.name), std::string(scheme.standard.empty() ? "none" : scheme.standard),
                  std::to_string(scheme.category), std::to_string(scheme.public_key_bytes),
                  std::to_string(scheme.secret_key_bytes), std::to_string(scheme.ciphertext_bytes)});
    secrets.add_row({std::string(scheme.name), std::to_string(scheme.shared_secret_bytes),
                     std::to_string(scheme.key_seed_bytes), std::to_string(scheme.encaps_seed_bytes)});
  }
  return grid.text() + secrets.text();
}

std::string backend_state(Backend backend) {
  if (const auto reason = why_nowhere(backend)) return "unavailable: " + *reason;
  std::vector<std::string> lacking;
  for (const SchemeEntry& scheme : all_schemes()) {
    if (!scheme.has(backend)) lacking.emplace_back(scheme.name);
  }
  return lacking.empty() ? "available" : "available, except for " + joined(lacking);
}

std::string info_text(const bench::Machine& machine) {
  const auto line = [](const std::string& text) { return wrapped(text, kTerminalColumns); };
  std::string text =
      fmt::format("ctrugpu {}, commit {}\n{}\nBack ends\n", machine.version, machine.commit, scheme_table());
  for (const Backend backend : kBackends)
    text += line(fmt::format("{:<13}{}", name_of(backend), backend_state(backend)));
  text += "\nDevices\n" + line("CPU    " + bench::name_of_cpu(machine));
  for (const bench::Card& card : machine.cards) {
    const gpu::DeviceInfo& info = card.info;
    text += line(fmt::format("GPU {}  {}, compute capability {}.{}, {} multiprocessors, {} MiB", info.index,
                             info.name, info.compute_capability / 10, info.compute_capability % 10,
                             info.multiprocessors, with_commas(info.memory_bytes >> 20)));
  }
  if (machine.cards.empty()) text += line("GPU    none: " + gpu::survey().problem);
  return text;
}

}  // namespace

Command info_command() {
  const auto json = std::make_shared<bool>(false);
  return {
      "info", "List the schemes, back ends and devices", {{"--json", "", json.get(), "Print JSON"}}, [json] {
        const bench::Machine machine = bench::describe_machine(parse_devices("all"));
        print_checked(*json ? format_json(info_json(machine)) : info_text(machine));
      }};
}

}  // namespace ctrugpu::app
