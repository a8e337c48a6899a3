#include "app/age/plugin.hpp"
#include "app/commands/commands.hpp"
#include "app/os/input.hpp"
#include "app/os/output.hpp"

namespace ctrugpu::app {

bool serve_age_if_asked(int argc, const char* const* argv) {
  constexpr std::string_view kFlag = "--age-plugin=";
  if (argc != 2 || !std::string_view(argv[1]).starts_with(kFlag)) return false;
  const std::string standard(kStandardStream);
  Input input(standard);
  OutputSet outputs({{standard, true}}, {});
  age::serve_plugin(argv[1] + kFlag.size(), input, outputs[0]);
  outputs.commit();
  return true;
}

}  // namespace ctrugpu::app
