# Chooses the GPU architectures, and enables CUDA if it can. Sets CTRUGPU_HAVE_CUDA.

option(CTRUGPU_ALL_GPUS "Compile for every supported GPU, as a release does" OFF)
option(CTRUGPU_NO_LOCAL_MEMORY "Fail if a kernel of the library has a stack frame or spills, as a release does" OFF)
option(CTRUGPU_FETCH_CUDA "Fetch NVIDIA's compiler if a GPU or a release needs one" OFF)
# The scripts configure again when this differs from what they see.
set(CTRUGPU_MACHINE "${CTRUGPU_MACHINE}" CACHE INTERNAL "A checksum of the cards, the driver and CUDAARCHS")

set(CTRUGPU_HAVE_CUDA OFF)
if(NOT CTRUGPU_CUDA)
  message(STATUS "ctrugpu: building for the CPU only (CTRUGPU_CUDA is off)")
  return()
endif()
include(${CMAKE_CURRENT_LIST_DIR}/nvcc.cmake)

set(min_architecture 75)
set(release_architectures 75 80 86 87 89 90 100 110 120)

function(ctrugpu_ask_nvidia_smi out field)
  execute_process(COMMAND nvidia-smi --query-gpu=${field} --format=csv,noheader OUTPUT_VARIABLE answer ERROR_QUIET)
  string(REGEX MATCHALL "(^|\n)[0-9]+\\.[0-9]+" values "${answer}")
  list(TRANSFORM values STRIP)
  list(REMOVE_DUPLICATES values)
  set(${out} ${values} PARENT_SCOPE)
endfunction()

# Those of a list such as CMAKE_CUDA_ARCHITECTURES that the kernels compile for.
function(ctrugpu_keep_supported list)
  set(kept "")
  foreach(entry IN LISTS ${list})
    if(entry MATCHES "^([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL min_architecture)
      list(APPEND kept ${entry})
    endif()
  endforeach()
  set(${list} "${kept}" PARENT_SCOPE)
endfunction()

# For each of `wanted`, machine code for the newest that nvcc knows up to it. The last also gets PTX, which the
# driver compiles for later GPUs.
function(ctrugpu_architectures_for out wanted)
  set(chosen "")
  foreach(card IN LISTS wanted)
    foreach(known IN LISTS known_architectures)
      if(known LESS_EQUAL card AND (known EQUAL card OR known IN_LIST release_architectures))
        set(nearest ${known})
      endif()
    endforeach()
    list(APPEND chosen ${nearest})
  endforeach()
  list(REMOVE_DUPLICATES chosen)
  list(SORT chosen COMPARE NATURAL)
  list(POP_BACK chosen newest)
  list(TRANSFORM chosen APPEND -real)
  set(${out} ${chosen} ${newest} PARENT_SCOPE)
endfunction()

ctrugpu_ask_nvidia_smi(driver driver_version)
ctrugpu_ask_nvidia_smi(all_cards compute_cap)  # which drivers before 510 do not tell
list(TRANSFORM all_cards REPLACE "\\." "")
set(cards "${all_cards}")
ctrugpu_keep_supported(cards)

# CUDAARCHS is remembered, since the build may configure again without it.
if(NOT "$ENV{CUDAARCHS}" STREQUAL "")
  set(CTRUGPU_CUDAARCHS "$ENV{CUDAARCHS}" CACHE INTERNAL "")
endif()
set(given "${CMAKE_CUDA_ARCHITECTURES}")
if(NOT given)
  set(given "${CTRUGPU_CUDAARCHS}")
endif()
if(given MATCHES "^all")
  set(CTRUGPU_ALL_GPUS ON)
endif()
ctrugpu_keep_supported(given)  # a parent project's default is 5.2 under CUDA 12

if(CTRUGPU_ALL_GPUS OR given)  # perhaps for another machine
  ctrugpu_find_nvcc("" "" "${CTRUGPU_FETCH_CUDA}")
elseif(cards OR (driver AND NOT all_cards))
  ctrugpu_find_nvcc("${cards}" "${driver}" "${CTRUGPU_FETCH_CUDA}")
else()
  ctrugpu_find_nvcc("" "" OFF)
endif()

if(all_cards AND NOT cards)
  message(WARNING "ctrugpu: this machine's GPU is too old to be used; it needs compute capability 7.5")
elseif(problem AND (driver OR given OR CTRUGPU_ALL_GPUS))
  if(NOT CTRUGPU_FETCH_CUDA)
    string(APPEND problem "\nInstall CUDA Toolkit 12 or later, or configure with -DCTRUGPU_FETCH_CUDA=ON")
  endif()
  message(WARNING "ctrugpu: the GPU will not be used: ${problem}")
  unset(CTRUGPU_MACHINE CACHE)  # so that the next run tries again
endif()
if(problem)
  message(STATUS "ctrugpu: building for the CPU only")
  message(VERBOSE "ctrugpu: ${problem}")
  return()
endif()

if(given)
  set(CMAKE_CUDA_ARCHITECTURES ${given})
elseif(CTRUGPU_ALL_GPUS)
  ctrugpu_architectures_for(CMAKE_CUDA_ARCHITECTURES "${release_architectures}")
elseif(cards)
  ctrugpu_architectures_for(CMAKE_CUDA_ARCHITECTURES "${cards}")
else()
  set(CMAKE_CUDA_ARCHITECTURES 90)
endif()

if(NOT CMAKE_CUDA_COMPILER_LOADED)  # by a parent project
  # CMake would keep what it learnt of another compiler.
  if(DEFINED CTRUGPU_NVCC AND NOT CTRUGPU_NVCC STREQUAL "${nvcc};${host_compiler}")
    file(REMOVE ${CMAKE_PLATFORM_INFO_DIR}/CMakeCUDACompiler.cmake)
    get_cmake_property(learnt CACHE_VARIABLES)
    list(FILTER learnt INCLUDE REGEX "^(CUDA_.*(LIBRARY|CUDART)|CUDAToolkit_.*(DIR|EXECUTABLE|FILE))$")
    foreach(name IN LISTS learnt)
      unset(${name} CACHE)
    endforeach()
  endif()
  set(CTRUGPU_NVCC "${nvcc};${host_compiler}" CACHE INTERNAL "")
  set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "CUDA compiler" FORCE)
  set(CMAKE_CUDA_HOST_COMPILER "${host_compiler}")
endif()
unset(ENV{CUDAARCHS})  # or CMake would cache it as if it had been given

add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr;--threads=0>"
                    "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${CTRUGPU_WERROR}>>:-Werror=all-warnings>")
set(refuse_local_memory -Xptxas=--warn-on-local-memory-usage,--warn-on-spills,--warning-as-error)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
set(CMAKE_CUDA_STANDARD 20)
# Before 3.25.2, CMake does not know nvcc's flag for it.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
# An older host compiler's libstdc++ must not come before the C++ compiler's.
list(FILTER CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES EXCLUDE REGEX "/gcc/")
find_package(CUDAToolkit REQUIRED)
set(CTRUGPU_HAVE_CUDA ON)
message(STATUS "ctrugpu: building GPU code for ${CMAKE_CUDA_ARCHITECTURES} with ${CMAKE_CUDA_COMPILER}")
