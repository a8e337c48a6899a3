# One suite, linked with the real back ends, with the GPU emulator and with the generic 512-bit build.
add_library(conformance_cases OBJECT batches_test.cpp blank_keys_test.cpp ctru_test.cpp stack_test.cpp subject.cpp)
target_link_libraries(conformance_cases PUBLIC test_support)
ctrugpu_as_one_unit(conformance_cases)
ctrugpu_catch_executable(conformance LINK conformance_cases ctrugpu_engine)
ctrugpu_catch_executable(emulated_conformance LINK conformance_cases emulated_gpu)
ctrugpu_catch_executable(generic512_conformance LINK conformance_cases generic512_engine)

ctrugpu_backend_tests(conformance conformance ~[thorough]~[large])
ctrugpu_backend_tests(conformance_thorough conformance [thorough] LABELS slow)

set(on ${CMAKE_COMMAND} -E env CTRUGPU_TEST_BACKEND)
set(generic $<TARGET_FILE:generic512_conformance_test>)
ctrugpu_test(conformance_generic512 COMMAND ${on}=avx512 ${generic} ~[thorough]~[large])
ctrugpu_test(conformance_thorough_generic512 COMMAND ${on}=avx512 ${generic} [thorough] LABELS slow)
ctrugpu_test(conformance_generic_tiles COMMAND ${on}=amx ${generic} ~[thorough]~[large])
foreach(backend cuda-core tensor-core)
  ctrugpu_test(conformance_large_${backend} LABELS slow COMMAND ${on}=${backend} $<TARGET_FILE:conformance_test> [large])
endforeach()
