# Installs the library, its headers, and its CMake and pkg-config packages.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/popout)
get_target_property(library_type popout TYPE)
configure_package_config_file(cmake/popoutConfig.cmake.in popoutConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(popoutConfigVersion.cmake COMPATIBILITY SameMinorVersion)

# Paths are relative to the .pc file, so that `cmake --install --prefix` works.
file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(library_type STREQUAL "STATIC_LIBRARY")
  set(dependencies ${CMAKE_THREAD_LIBS_INIT})
  if(uses_openmp)
    list(PREPEND dependencies ${OpenMP_CXX_LIBRARIES})
  endif()
  list(JOIN dependencies " " pkgconfig_dependencies)
endif()
configure_file(cmake/popout.pc.in popout.pc @ONLY)

install(FILES ${PROJECT_BINARY_DIR}/popout.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(TARGETS popout EXPORT popoutTargets)
install(DIRECTORY cpp/include/ TYPE INCLUDE)
install(EXPORT popoutTargets NAMESPACE popout:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/popoutConfig.cmake ${PROJECT_BINARY_DIR}/popoutConfigVersion.cmake
  DESTINATION ${package_dir})
install(FILES LICENSE LICENSE-APACHE NOTICE TYPE DOC)
