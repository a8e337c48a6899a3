ctrugpu_catch_executable(gpu SOURCES cards_test.cpp driver_test.cpp emulated_test.cpp plan_test.cpp LINK emulated_gpu)
ctrugpu_test(gpu_emulated COMMAND gpu_test ~[thorough])
ctrugpu_test(gpu_emulated_thorough COMMAND gpu_test [thorough] LABELS slow)

if(CTRUGPU_HAVE_CUDA)
  ctrugpu_catch_executable(cuda_error SOURCES cuda_error_test.cpp LINK ctrugpu_gpu CUDA::cudart_static)
  ctrugpu_test(gpu_errors COMMAND cuda_error_test)
endif()

if(CTRUGPU_HAVE_CUDA AND CTRUGPU_APP)
  add_executable(ctrugpu_small_shared ${PROJECT_SOURCE_DIR}/app/main.cpp small_shared_memory.cpp)
  target_link_libraries(ctrugpu_small_shared PRIVATE ctrugpu_commands CUDA::cudart_static)
  target_link_options(ctrugpu_small_shared PRIVATE LINKER:--wrap=cudaFuncSetAttribute)
  ctrugpu_test(gpu_small_shared_cuda-core COMMAND ctrugpu_small_shared selftest --backend cuda-core)
  set_property(TEST gpu_small_shared_cuda-core APPEND PROPERTY ENVIRONMENT CTRUGPU_SHARED_PERCENT=28)
  set_tests_properties(gpu_small_shared_cuda-core PROPERTIES SKIP_RETURN_CODE 6)  # unavailable
endif()
