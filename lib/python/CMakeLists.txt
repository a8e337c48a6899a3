# The Python package, which pip builds through pyproject.toml. It embeds the library as any other project would.
cmake_minimum_required(VERSION 3.25)
project(ctrugpu_python LANGUAGES CXX)

set(CTRUGPU_LIBRARY "" CACHE FILEPATH "A libctrugpu.so of this version to pack, in place of building one")
if(CTRUGPU_LIBRARY)
  file(REAL_PATH ${CTRUGPU_LIBRARY} library)
  add_library(ctrugpu::ctrugpu SHARED IMPORTED)
  set_target_properties(ctrugpu::ctrugpu PROPERTIES
    IMPORTED_LOCATION ${library} INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/../include)
else()
  include(FetchContent)
  set(FMT_INSTALL OFF)
  FetchContent_Declare(fmt GIT_REPOSITORY https://github.com/fmtlib/fmt
    GIT_TAG 407c905e45ad75fc29bf0f9bb7c5c2fd3475976f FIND_PACKAGE_ARGS)  # 12.1.0, unless the system has fmt
  FetchContent_MakeAvailable(fmt)
  option(CTRUGPU_EMBED_FMT "Compile fmt in, so that the wheel does not need its shared library" ON)
  add_subdirectory(../.. library EXCLUDE_FROM_ALL)
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN ctrugpu core.cpp output_pool.cpp)
target_compile_features(_core PRIVATE cxx_std_20)
target_compile_options(_core PRIVATE -Wall -Wextra -Wshadow $<$<BOOL:${CTRUGPU_WERROR}>:-Werror>)
target_include_directories(_core PRIVATE ..)
target_link_libraries(_core PRIVATE ctrugpu::ctrugpu)
set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)

install(TARGETS _core DESTINATION ctrugpu)
install(FILES $<TARGET_FILE:ctrugpu::ctrugpu> DESTINATION ctrugpu RENAME libctrugpu.so.0)
