set(page app/bench/report/page)
file(GLOB_RECURSE results RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/presets/results/*.json)
set(files presets/quick.json presets/standard.json presets/full.json presets/papers.json presets/sustained.json
          presets/references.json ${results}
          ${page}/chart.css ${page}/page.css ${page}/method.html ${page}/schemes.html ${page}/primitives.html)
set(built_in ${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp)
add_custom_target(ctrugpu_write_built_in BYPRODUCTS ${built_in} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=${built_in} -DSOURCE=${PROJECT_SOURCE_DIR} -DVERSION=${PROJECT_VERSION}
          "-DFILES=${files}" -P ${CMAKE_CURRENT_SOURCE_DIR}/built_in.cmake)

ctrugpu_library(built_in APART ${built_in})
add_dependencies(ctrugpu_built_in ctrugpu_write_built_in)
