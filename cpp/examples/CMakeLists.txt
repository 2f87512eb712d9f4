# A standalone project, built against an installed popout.
cmake_minimum_required(VERSION 3.21)
project(popout_examples LANGUAGES CXX)

find_package(popout REQUIRED)

# popout reads no files itself. This example uses stb (Debian and Ubuntu: libstb-dev).
find_path(STB_HEADERS stb_image.h PATH_SUFFIXES stb REQUIRED)
add_executable(thumbnail thumbnail.cpp)
target_include_directories(thumbnail SYSTEM PRIVATE ${STB_HEADERS})
target_link_libraries(thumbnail PRIVATE popout::popout)

# This one needs only OpenCV's core module (libopencv-core-dev).
find_path(OPENCV_HEADERS opencv2/core.hpp PATH_SUFFIXES opencv4 opencv5)
find_library(OPENCV_CORE opencv_core)
if(OPENCV_HEADERS AND OPENCV_CORE)
  add_executable(from_opencv from_opencv.cpp)
  target_include_directories(from_opencv SYSTEM PRIVATE ${OPENCV_HEADERS})
  target_link_libraries(from_opencv PRIVATE popout::popout ${OPENCV_CORE})
endif()

# This one needs x264 (libx264-dev), which is under the GPL.
find_path(X264_HEADERS x264.h)
find_library(X264 x264)
if(X264_HEADERS AND X264)
  add_executable(x264_offsets x264_offsets.cpp)
  target_include_directories(x264_offsets SYSTEM PRIVATE ${X264_HEADERS})
  target_link_libraries(x264_offsets PRIVATE popout::popout ${X264})
endif()
