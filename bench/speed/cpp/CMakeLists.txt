cmake_minimum_required(VERSION 3.21)
project(popout_bench LANGUAGES CXX)
set(CMAKE_BUILD_TYPE Release)
add_subdirectory(../../.. popout)

add_library(caller SHARED caller.cpp)
target_link_libraries(caller PRIVATE popout::popout)

add_executable(kernels kernels.cpp)
target_include_directories(kernels PRIVATE ../../../cpp/src)
target_compile_features(kernels PRIVATE cxx_std_20)
target_compile_options(kernels PRIVATE -ffp-contract=fast)
target_link_libraries(kernels PRIVATE popout::popout)

add_executable(scaling scaling.cpp)
target_link_libraries(scaling PRIVATE popout::popout)
