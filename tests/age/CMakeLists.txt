ctrugpu_catch_executable(age SOURCES age_test.cpp LINK ctrugpu_age)
ctrugpu_test(age COMMAND age_test)

foreach(name commands keys many_files passphrases plugin recipes rekey samples terminal vectors with_age with_age_1_3)
  ctrugpu_cli_test(age_${name} test_${name}.py)
endforeach()

ctrugpu_fuzz_target(age_header SOURCES fuzz_header.cpp LINK ctrugpu_age CORPUS samples)
ctrugpu_fuzz_target(age_armor SOURCES fuzz_armor.cpp LINK ctrugpu_age CORPUS corpus/armor)
ctrugpu_fuzz_target(age_keys SOURCES fuzz_keys.cpp LINK ctrugpu_age CORPUS corpus/keys)
ctrugpu_fuzz_target(age_plugin SOURCES fuzz_plugin.cpp LINK ctrugpu_age CORPUS corpus/plugin)
ctrugpu_fuzz_target(age_names SOURCES fuzz_names.cpp LINK ctrugpu_text CORPUS corpus/names)
ctrugpu_fuzz_target(age_passphrase SOURCES fuzz_passphrase.cpp LINK ctrugpu_age CORPUS corpus/passphrase)
ctrugpu_fuzz_target(age_protected SOURCES fuzz_protected.cpp LINK ctrugpu_age CORPUS protected)
target_compile_definitions(fuzz_age_protected
  PRIVATE CTRUGPU_PASSPHRASE_FILE="${CMAKE_CURRENT_SOURCE_DIR}/corpus/passphrase/plain")
