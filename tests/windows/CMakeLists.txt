# The tests of a build for Windows, which run under Wine. run.py tests the commands, and also needs a build for Linux.
set(wine ${CMAKE_CURRENT_SOURCE_DIR}/wine)
set(tests ${PROJECT_SOURCE_DIR}/tests)

ctrugpu_catch_executable(windows SOURCES files_test.cpp system_test.cpp LINK ctrugpu_os)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_library(planted_dll MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
set_target_properties(planted_dll PROPERTIES PREFIX "" OUTPUT_NAME planted)
add_dependencies(windows_test planted_dll)
ctrugpu_test(windows_system COMMAND ${wine} $<TARGET_FILE:windows_test>)

# Microsoft's calling convention makes frames larger, and saves vector registers in them.
ctrugpu_catch_executable(conformance LINK ctrugpu_engine
  SOURCES ${tests}/conformance/batches_test.cpp ${tests}/conformance/stack_test.cpp ${tests}/conformance/subject.cpp)
foreach(backend portable avx2 avx512 amx)
  ctrugpu_test(windows_conformance_${backend} COMMAND ${CMAKE_COMMAND} -E env CTRUGPU_TEST_BACKEND=${backend}
    ${wine} $<TARGET_FILE:conformance_test> ~[thorough]~[large])
endforeach()

if(CTRUGPU_INSTALL)
  ctrugpu_test(windows_zip COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/check_zip.py
    ${PROJECT_BINARY_DIR}/ctrugpu-${PROJECT_VERSION}-windows-x86_64.zip ${CMAKE_OBJDUMP})
endif()

if(CTRUGPU_APP AND CTRUGPU_HAVE_CUDA)
  ctrugpu_test(windows_kernel_symbols COMMAND ${tests}/gpu/kernel_symbols.sh $<TARGET_FILE:ctrugpu>)
endif()

if(NOT TARGET ctrugpu_avx2)
  return()
endif()
add_library(planted STATIC planted.cpp)
target_include_directories(planted PRIVATE ${PROJECT_SOURCE_DIR}/lib)
set_target_properties(planted PROPERTIES COMPILE_OPTIONS "-O2;-mavx2")  # in place of the project's options
set(planted $<TARGET_FILE:planted>)

# library_files(VARIABLE NAME...) lists the files of the libraries ctrugpu_NAME.
function(library_files variable)
  list(TRANSFORM ARGN REPLACE .+ "$<TARGET_FILE:ctrugpu_\\0>" OUTPUT_VARIABLE files)
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

set(instructions ${tests}/support/instructions.sh ${CMAKE_OBJDUMP})
library_files(arithmetic portable avx2 avx512)
ctrugpu_test(windows_divisions COMMAND ${instructions} division ${planted} ${arithmetic})

foreach(target avx2 avx512)
  library_files(files ${target} ${target}_primitives)
  ctrugpu_test(windows_${target}_symbols COMMAND ${tests}/simd/symbols.sh ${CMAKE_NM} ${target} ${files})
  list(APPEND vector_code ${files})
endforeach()
ctrugpu_test(windows_planted_symbols COMMAND ${tests}/simd/symbols.sh ${CMAKE_NM} avx2 ${planted})
set_tests_properties(windows_planted_symbols PROPERTIES PASS_REGULAR_EXPRESSION "divide_outside.*not confined")

library_files(plain_code base scheme portable simd simd_common gpu engine encoding host measure plain_primitives primitives)
ctrugpu_test(windows_vector_instructions COMMAND ${instructions} vector ${planted} ${plain_code})
ctrugpu_test(windows_aligned_moves COMMAND ${instructions} aligned ${planted} ${vector_code})
