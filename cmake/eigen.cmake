# Finds Eigen's headers: the system's or conda's, else those of the PyPI package cmeel-eigen.
# No single version range matches both 3.4 and 5.
foreach(version 3.4 5)
  if(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 ${version} QUIET CONFIG PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
  endif()
endforeach()
if(NOT TARGET Eigen3::Eigen)
  message(FATAL_ERROR "popout needs the headers of Eigen 3.4 or 5: install libeigen3-dev (Debian, "
    "Ubuntu) or eigen (conda-forge), or add their prefix to CMAKE_PREFIX_PATH.")
endif()
get_target_property(eigen_headers Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
message(STATUS "popout: Eigen ${Eigen3_VERSION} in ${eigen_headers}")
