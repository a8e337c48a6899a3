ctrugpu_library(tables
  SOURCES
    bad_rows.cpp cells.cpp csv.cpp folder_reader.cpp header.cpp ids.cpp row_pairs.cpp rows.cpp spill.cpp
    table_reader.cpp table_text.cpp
  LINK ctrugpu_age)
target_compile_options(ctrugpu_tables PRIVATE $<$<CONFIG:Release>:-O2>)
