find_package(CLI11 REQUIRED)

ctrugpu_library(commands
  SOURCES
    age_keys.cpp age_plugin.cpp bench.cpp command_line.cpp compare.cpp convert.cpp decaps.cpp decrypt.cpp encaps.cpp
    encrypt.cpp engine_flags.cpp file_flags.cpp info.cpp inspect.cpp keygen.cpp open.cpp overwrite.cpp program.cpp
    progress.cpp pubkey.cpp rekey.cpp result_files.cpp seal.cpp seal_flags.cpp selftest.cpp stream_flags.cpp
    table_flags.cpp
  LINK ctrugpu_seal ctrugpu_bench CLI11::CLI11)
target_compile_definitions(ctrugpu_commands PUBLIC CTRUGPU_VERSION="${PROJECT_VERSION}")
# Commands only read flags and call the folders above, so optimising them would gain nothing.
target_compile_options(ctrugpu_commands PRIVATE -O0)
