foreach(package AdbcDriverManager CLI11 FastFloat Parquet Snappy Threads absl fmt hwy nlohmann_json
                re2 roaring simdjson)
  find_package(${package} REQUIRED GLOBAL)
endforeach()
headgate_find_library(iconv iconv.h)
headgate_find_library(isal isa-l.h)
headgate_find_library(sqlite3 sqlite3.h)
headgate_find_library(utf8proc utf8proc.h)
headgate_find_library(zstd zstd.h)

# A folder may use those above it and none below.
headgate_folder(base LIBRARIES Threads::Threads hwy::hwy)
target_link_libraries(headgate_base PUBLIC fmt::fmt)
headgate_folder(storage USES base)
headgate_folder(value USES base
  LIBRARIES FastFloat::fast_float hwy::hwy simdjson::simdjson system::utf8proc)
headgate_folder(contract USES value LIBRARIES absl::time re2::re2 system::iconv)
headgate_folder(decode USES contract storage
  LIBRARIES absl::time hwy::hwy system::iconv system::isal system::zstd)
headgate_folder(infer USES decode)
headgate_folder(catalog USES contract storage LIBRARIES system::sqlite3 roaring::roaring)
headgate_folder(table USES catalog
  LIBRARIES Parquet::parquet_shared Snappy::snappy hwy::hwy)
# These are plain loops that the compiler must turn into vector instructions.
set_source_files_properties(table/keys/index_writer.cpp table/parquet/column_encoder.cpp
  table/parquet/extremes.cpp table/parquet/packing.cpp PROPERTIES COMPILE_OPTIONS -O3)
headgate_folder(load USES decode table LIBRARIES nlohmann_json::nlohmann_json)
headgate_folder(query USES table
  LIBRARIES AdbcDriverManager::adbc_driver_manager_shared system::utf8proc ${CMAKE_DL_LIBS})
headgate_folder(cli USES infer load query LIBRARIES CLI11::CLI11)

set_source_files_properties(cli/parser.cpp PROPERTIES
  COMPILE_DEFINITIONS HEADGATE_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O1)

add_executable(headgate cli/main.cpp)
target_link_libraries(headgate PRIVATE headgate_cli)
