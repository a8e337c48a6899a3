find_program(CTRUGPU_VALGRIND valgrind)
if(NOT CTRUGPU_VALGRIND OR CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  ctrugpu_test(taint COMMAND sh -c "echo skipped: needs Valgrind and a native build with no sanitizer && exit 77")
  return()
endif()

# Valgrind has neither AVX-512 nor AMX, so their logic is checked in the generic build.
add_library(taint_cases OBJECT taint_test.cpp)
target_link_libraries(taint_cases PUBLIC test_support)
ctrugpu_catch_executable(taint LINK taint_cases ctrugpu_engine)
ctrugpu_catch_executable(emulated_taint LINK taint_cases emulated_gpu)
ctrugpu_catch_executable(generic512_taint LINK taint_cases generic512_engine)

set(memcheck ${CTRUGPU_VALGRIND} --quiet --leak-check=no)
set(strict ${memcheck} --error-exitcode=1)
foreach(backend portable avx2)
  ctrugpu_test(taint_${backend}_memcheck COMMAND ${strict} $<TARGET_FILE:taint_test> [${backend}] LABELS slow)
endforeach()
foreach(backend cuda-core tensor-core)
  ctrugpu_test(taint_${backend}_memcheck COMMAND ${strict} $<TARGET_FILE:emulated_taint_test> [${backend}] LABELS slow)
endforeach()
ctrugpu_test(taint_generic512 COMMAND ${strict} $<TARGET_FILE:generic512_taint_test> [avx512] LABELS slow)
ctrugpu_test(taint_generic_tiles COMMAND ${strict} $<TARGET_FILE:generic512_taint_test> [amx] LABELS slow)
ctrugpu_test(taint_planted COMMAND ${memcheck} $<TARGET_FILE:taint_test> [planted] LABELS slow)
ctrugpu_test(taint_planted_emulated COMMAND ${memcheck} $<TARGET_FILE:emulated_taint_test> [planted_gpu] LABELS slow)
if(TARGET ctrugpu_avx2)
  ctrugpu_catch_executable(planted_curve_taint SOURCES $<TARGET_OBJECTS:ctrugpu_planted_curve>
    LINK taint_cases ctrugpu_engine)
  ctrugpu_test(taint_planted_curve
    COMMAND ${memcheck} $<TARGET_FILE:planted_curve_taint_test> [planted_curve] LABELS slow)
endif()

set(libraries "")
foreach(name portable avx2 avx512)
  if(TARGET ctrugpu_${name})
    list(APPEND libraries $<TARGET_FILE:ctrugpu_${name}>)
  endif()
endforeach()
# Valgrind does not report a division of a secret. No function is excused, since all divisors are constants. The
# engine divides batches, which shows that the search works.
ctrugpu_test(taint_divisions COMMAND ${PROJECT_SOURCE_DIR}/tests/support/instructions.sh ${CMAKE_OBJDUMP} division
  $<TARGET_FILE:ctrugpu_engine> ${libraries})
