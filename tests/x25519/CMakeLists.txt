ctrugpu_catch_executable(x25519 SOURCES field_test.cpp function_test.cpp
  LINK ctrugpu_portable ctrugpu_simd OpenSSL::Crypto)
ctrugpu_test(x25519_portable COMMAND x25519_test [portable])

foreach(target avx2 avx512 generic512)
  if(NOT TARGET ctrugpu_${target})
    continue()
  endif()
  ctrugpu_simd_library(${target}_x25519_probes ${target} SOURCES probes.cpp LINK ctrugpu_${target})
  target_link_libraries(x25519_test PRIVATE ctrugpu_${target}_x25519_probes)
  ctrugpu_test(x25519_${target} COMMAND x25519_test [${target}])
endforeach()
