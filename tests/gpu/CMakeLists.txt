ctrugpu_catch_executable(gpu
  SOURCES cards_test.cpp driver_test.cpp emulated_test.cpp overlap_test.cpp plan_test.cpp LINK emulated_gpu)
ctrugpu_test(gpu_emulated COMMAND gpu_test ~[thorough])
ctrugpu_test(gpu_emulated_thorough COMMAND gpu_test [thorough] LABELS slow)

if(CTRUGPU_HAVE_CUDA)
  ctrugpu_catch_executable(cuda SOURCES cuda_error_test.cpp declarations_test.cpp
    LINK ctrugpu_kernels ctrugpu_gpu cuda_runtime)
  ctrugpu_test(gpu_driver_api COMMAND cuda_test)
endif()

if(CTRUGPU_HAVE_CUDA AND CTRUGPU_APP)
  add_executable(ctrugpu_small_shared ${PROJECT_SOURCE_DIR}/app/main.cpp small_shared_memory.cpp)
  target_link_libraries(ctrugpu_small_shared PRIVATE ctrugpu_commands)
  ctrugpu_test(gpu_small_shared_cuda-core COMMAND ctrugpu_small_shared selftest --backend cuda-core)
  set_property(TEST gpu_small_shared_cuda-core APPEND PROPERTY ENVIRONMENT CTRUGPU_SHARED_PERCENT=28)
  set_tests_properties(gpu_small_shared_cuda-core PROPERTIES SKIP_RETURN_CODE 6)  # unavailable
  ctrugpu_test(gpu_kernel_symbols
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kernel_symbols.sh $<TARGET_FILE:ctrugpu> LABELS slow)
endif()
