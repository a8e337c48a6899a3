ctrugpu_catch_executable(hpke SOURCES hpke_test.cpp LINK ctrugpu_seal nlohmann_json::nlohmann_json)
ctrugpu_test(seal_vectors COMMAND hpke_test)

foreach(name folders pairing record_commands samples sealing tables with_pyca)
  ctrugpu_cli_test(seal_${name} test_${name}.py)
endforeach()
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")  # whose own memory would be measured
  ctrugpu_cli_test(seal_large test_large.py LABELS slow)
endif()

ctrugpu_fuzz_target(table SOURCES fuzz_table.cpp LINK ctrugpu_tables CORPUS corpus/tables)
ctrugpu_fuzz_target(open SOURCES fuzz_open.cpp LINK ctrugpu_seal CORPUS samples/ml-kem-512)
target_compile_definitions(fuzz_open PRIVATE CTRUGPU_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
