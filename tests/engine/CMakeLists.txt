# CI also runs this under ThreadSanitizer, so it uses no emulator.
ctrugpu_catch_executable(engine SOURCES choice_test.cpp engine_test.cpp job_test.cpp race_test.cpp system_test.cpp
  LINK ctrugpu_engine)
ctrugpu_test(engine COMMAND engine_test)
if(TARGET ctrugpu_avx512)
  target_sources(engine_test PRIVATE tiles_test.cpp)
  ctrugpu_test(engine_given_amx COMMAND engine_test [tiles_given])
  ctrugpu_test(engine_refused_amx COMMAND engine_test [tiles_refused])
endif()
