ctrugpu_library(engine
  SOURCES backend.cpp choice.cpp cpu_run.cpp dispatcher.cpp engine.cpp host_column.cpp key_set.cpp key_work.cpp
          race.cpp selftest.cpp trust.cpp
  APART schemes.cpp
  LINK ctrugpu_portable ctrugpu_simd ctrugpu_gpu ctrugpu_kernels)
