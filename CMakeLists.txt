cmake_minimum_required(VERSION 3.28)
project(headgate VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

option(HEADGATE_TESTS "Build the tests" OFF)
option(HEADGATE_FUZZ "Link the fuzz targets; see the fuzz preset" OFF)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
add_link_options(-fuse-ld=mold LINKER:--as-needed)

include(cmake/folders.cmake)
add_subdirectory(src)
if(HEADGATE_TESTS)
  add_subdirectory(tests/unit)
endif()
if(HEADGATE_TESTS OR HEADGATE_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
