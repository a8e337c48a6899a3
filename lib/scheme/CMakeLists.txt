ctrugpu_library(scheme SOURCES batch.cpp request.cpp steps.cpp LINK ctrugpu_base)
