# ctrugpu_cli_test(NAME SCRIPT [LABELS ...]) registers a Python test that can import support.py.
function(ctrugpu_cli_test name script)
  if(NOT TARGET ctrugpu)
    return()
  endif()
  ctrugpu_test(${name} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${ARGN})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION
    "PYTHONPATH=path_list_prepend:${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
endfunction()

add_library(faults MODULE faults.cpp)
target_link_libraries(faults PRIVATE ${CMAKE_DL_LIBS})
# It is loaded before any sanitizer's run-time library.
target_compile_options(faults PRIVATE -O0 -fno-sanitize=all)
target_link_options(faults PRIVATE -fno-sanitize=all)

foreach(name commands formats outputs secret_keys pkix other_tools compact selection protected_keys hybrids openssl
    pyca)
  ctrugpu_cli_test(cli_${name} test_${name}.py)
endforeach()
if(CTRUGPU_HAVE_CUDA)
  ctrugpu_cli_test(cli_start_up test_start_up.py)
endif()
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")  # whose own memory would be measured
  ctrugpu_cli_test(cli_memory test_memory.py LABELS slow)
endif()
