ctrugpu_library(gpu
  SOURCES channel.cpp channel_ring.cpp cuda_context.cpp cuda_device.cpp cuda_error.cpp cuda_kernels.cpp
          cuda_memory.cpp device_run.cpp driver_queries.cpp feeder.cpp plan.cpp slice_streams.cpp uncached_copy.cpp
  APART driver.cpp survey.cpp
  LINK ctrugpu_scheme)
set_source_files_properties(driver.cpp PROPERTIES COMPILE_DEFINITIONS CTRUGPU_TOOLKIT_VERSION=${toolkit_version})
