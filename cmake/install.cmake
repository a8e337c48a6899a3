# What `cmake --install` and CPack put where.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ctrugpu)
install(TARGETS ctrugpu_capi EXPORT ctrugpu INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES lib/include/ctrugpu.h TYPE INCLUDE)
install(EXPORT ctrugpu NAMESPACE ctrugpu:: FILE ctrugpuConfig.cmake DESTINATION ${cmake_dir})
write_basic_package_version_file(ctrugpuConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/ctrugpuConfigVersion.cmake DESTINATION ${cmake_dir})

# Relative to the file itself, so that an unpacked archive works anywhere.
set(pkgconfig_dir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY ${pkgconfig_dir} OUTPUT_VARIABLE to_headers)
configure_file(cmake/ctrugpu.pc.in ctrugpu.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ctrugpu.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

if(CTRUGPU_APP)
  install(TARGETS ctrugpu)
  install(FILES ${PROJECT_BINARY_DIR}/age-plugin-ctru TYPE BIN)
endif()
if(TARGET manual)
  set(manual ${PROJECT_BINARY_DIR}/app/manual)
  set(data ${CMAKE_INSTALL_DATADIR})
  install(FILES ${manual}/ctrugpu.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${manual}/ctrugpu.bash DESTINATION ${data}/bash-completion/completions RENAME ctrugpu)
  install(FILES ${manual}/ctrugpu.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _ctrugpu)
  install(FILES ${manual}/ctrugpu.fish DESTINATION ${data}/fish/vendor_completions.d)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_PACKAGE_VENDOR ctrugpu)
  set(CPACK_PACKAGE_CONTACT "The ctrugpu project" CACHE STRING "The Debian package's maintainer")
  set(CPACK_PACKAGE_DESCRIPTION "A command and a C library. The GPU back ends need only the NVIDIA driver.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION utils)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)  # also has dpkg run ldconfig
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")  # so that dependants survive an upgrade
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS age)
  include(CPack)
endif()
