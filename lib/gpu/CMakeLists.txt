set(sources channel.cpp device_run.cpp driver.cpp driver_queries.cpp feeder.cpp plan.cpp)
if(CTRUGPU_HAVE_CUDA)
  ctrugpu_library(gpu SOURCES ${sources} cuda_context.cpp cuda_error.cpp cuda_memory.cpp
    APART cuda_device.cpp locate.cpp LINK ctrugpu_scheme CUDA::cudart_static ${CMAKE_DL_LIBS})
else()
  ctrugpu_library(gpu SOURCES ${sources} APART no_cuda.cpp locate.cpp LINK ctrugpu_scheme ${CMAKE_DL_LIBS})
endif()
