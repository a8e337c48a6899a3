#include "app/commands/commands.hpp"

namespace ctrugpu::app {

Command program() {
  return {
      .name = "ctrugpu",
      .summary = "Post-quantum key encapsulation in bulk, on GPUs and CPUs",
      .flags = {},
      .run = {},
      .subcommands =
          {
              keygen_command(),
              encaps_command(),
              decaps_command(),
              seal_command(),
              open_command(),
              encrypt_command(),
              decrypt_command(),
              rekey_command(),
              inspect_command(),
              pubkey_command(),
              convert_command(),
              bench_command(),
              compare_command(),
              info_command(),
              selftest_command(),
          },
  };
}

}  // namespace ctrugpu::app
