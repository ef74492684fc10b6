# headgate_folder(NAME [USES folder...] [LIBRARIES target...])
#
# Makes src/NAME a library. Its include path shows only itself and the folders that it uses, so
# including a header from a lower folder does not compile.
function(headgate_folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  set(folder ${PROJECT_SOURCE_DIR}/src/${name})
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${folder} ${view}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "(/main|\\.module)\\.cpp$")
  list(TRANSFORM arg_USES PREPEND headgate_)
  add_library(headgate_${name} STATIC ${sources})
  target_include_directories(headgate_${name} PUBLIC ${view})
  target_link_libraries(headgate_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
  target_precompile_headers(headgate_${name} REUSE_FROM headgate_precompiled)
endfunction()

# headgate_module(FOLDER PATH LIBRARY)
#
# Makes src/FOLDER/PATH.module.cpp a shared library beside the programs; see base/module.h. It
# finds our own functions in the program that opens it.
function(headgate_module folder path library)
  cmake_path(GET path FILENAME name)
  add_library(headgate_${name} MODULE ${folder}/${path}.module.cpp)
  set_target_properties(headgate_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(headgate_${name} PRIVATE
    $<TARGET_PROPERTY:headgate_${folder},INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(headgate_${name} PRIVATE ${library} fmt::fmt)
  add_dependencies(headgate_${folder} headgate_${name})
  foreach(prefix _ZN _ZNK _ZT?N)
    target_link_options(headgate_${folder} INTERFACE
      "LINKER:--export-dynamic-symbol=${prefix}8headgate*")
  endforeach()
endfunction()

# headgate_precompile(NAME LIBRARIES [HEADER...])
#
# Makes a target that only precompiles headers. GCC refuses them to a source that lacks any of
# this target's definitions, so it has no library but those that all its users have.
function(headgate_precompile name libraries)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} STATIC ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${libraries})
  target_precompile_headers(${name} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.h ${ARGN})
endfunction()

# Makes the target system::NAME for a library that ships no CMake package.
function(headgate_find_library name header)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  add_library(system::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(system::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()
