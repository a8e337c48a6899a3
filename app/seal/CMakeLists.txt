ctrugpu_library(seal SOURCES message_folder.cpp sealed_rows.cpp sealing.cpp LINK ctrugpu_records ctrugpu_hpke)
target_compile_options(ctrugpu_seal PRIVATE $<$<CONFIG:Release>:-O2>)
