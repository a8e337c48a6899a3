# ctrugpu_emulated_library(NAME FILE.cu ...) compiles device code for the host, optimised as the taint check needs.
function(ctrugpu_emulated_library name)
  set(wrappers "")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE relative)
    string(MAKE_C_IDENTIFIER ${relative} stem)
    file(CONFIGURE OUTPUT ${stem}.cpp CONTENT "#include \"${relative}\"  // NOLINT(bugprone-suspicious-include)\n")
    list(APPEND wrappers ${CMAKE_CURRENT_BINARY_DIR}/${stem}.cpp)
  endforeach()
  add_library(${name} STATIC ${wrappers})
  target_link_libraries(${name} PRIVATE emulator)
  target_include_directories(${name} BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/tests/emulator)
  target_compile_definitions(${name} PRIVATE CTRUGPU_EMULATED)
  target_compile_options(${name} PRIVATE -fno-strict-aliasing $<$<CONFIG:Release>:-O2>)
  # X25519's table takes more steps to compute than clang allows by default.
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fconstexpr-steps=100000000>)
endfunction()

add_library(emulator STATIC block.cpp device.cpp fiber.cpp)
target_include_directories(emulator BEFORE PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(emulator PUBLIC ctrugpu_gpu)

get_target_property(sources ctrugpu_kernels CTRUGPU_KERNELS)
ctrugpu_emulated_library(emulated_kernels ${sources})

# Link this before ctrugpu_engine, and the GPU back ends run on the emulator: its objects and archives define
# the survey, the list of schemes and the kernels, so the linker never takes the library's own.
add_library(emulated_gpu OBJECT survey.cpp ${PROJECT_SOURCE_DIR}/lib/engine/schemes.cpp)
target_compile_definitions(emulated_gpu PRIVATE CTRUGPU_HAVE_KERNELS $<TARGET_PROPERTY:ctrugpu_engine,COMPILE_DEFINITIONS>)
target_link_libraries(emulated_gpu PUBLIC emulated_kernels ctrugpu_engine emulator)
