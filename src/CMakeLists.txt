foreach(package Arrow CLI11 FastFloat OpenSSL Parquet Snappy Threads absl fmt hwy
                nlohmann_json re2 roaring simdjson yaml-cpp)
  find_package(${package} REQUIRED GLOBAL)
endforeach()
headgate_find_library(curl curl/curl.h)
headgate_find_library(iconv iconv.h)
headgate_find_library(isal isa-l.h)
headgate_find_library(pq libpq-fe.h)
headgate_find_library(rdkafka librdkafka/rdkafka.h)
headgate_find_library(sqlite3 sqlite3.h)
headgate_find_library(ssh libssh/libssh.h)
headgate_find_library(thrift thrift/Thrift.h)
headgate_find_library(utf8proc utf8proc.h)
headgate_find_library(zstd zstd.h)

headgate_precompile(headgate_precompiled fmt::fmt)

# A folder may use those above it and none below.
headgate_folder(base LIBRARIES Threads::Threads hwy::hwy ${CMAKE_DL_LIBS})
target_link_libraries(headgate_base PUBLIC fmt::fmt)
headgate_folder(value USES base
  LIBRARIES FastFloat::fast_float hwy::hwy simdjson::simdjson system::utf8proc)
headgate_folder(net USES value LIBRARIES OpenSSL::SSL absl::strings system::curl system::pq)
headgate_folder(storage USES net)
headgate_folder(contract USES value LIBRARIES absl::time re2::re2 system::iconv)
headgate_folder(decode USES contract storage
  LIBRARIES absl::time hwy::hwy system::iconv system::isal system::zstd)
headgate_folder(infer USES decode)
headgate_folder(catalog USES contract storage LIBRARIES absl::strings system::sqlite3 system::zstd roaring::roaring)
headgate_folder(table USES catalog
  LIBRARIES Snappy::snappy absl::strings hwy::hwy system::thrift)
headgate_module(table parquet/parquet_reader Parquet::parquet_shared)
# These are plain loops that the compiler must turn into vector instructions.
set_source_files_properties(table/keys/index_writer.cpp table/keys/key_encoder.cpp
  table/parquet/column_encoder.cpp
  table/parquet/extremes.cpp table/parquet/packing.cpp table/parquet/dictionary.cpp
  query/live_rows.cpp PROPERTIES COMPILE_OPTIONS -O3
  SKIP_PRECOMPILE_HEADERS ON)
headgate_folder(query USES decode table
  LIBRARIES system::utf8proc ${CMAKE_DL_LIBS})
headgate_module(query arrow_writer Arrow::arrow_shared)
# See memory_budget.cpp, duckdb_api.cpp and live_rows.cpp in query/.
target_link_options(headgate_query INTERFACE
  "LINKER:--export-dynamic-symbol=_ZN6duckdb*" "LINKER:--export-dynamic-symbol=_ZNK6duckdb*")
headgate_folder(load USES query LIBRARIES nlohmann_json::nlohmann_json)
headgate_folder(work USES load LIBRARIES absl::strings absl::time)
headgate_folder(source USES work LIBRARIES system::curl system::rdkafka system::ssh)
headgate_folder(follow USES source LIBRARIES absl::strings)
headgate_folder(snowflake_sql USES follow LIBRARIES absl::strings)
headgate_folder(cqube USES follow)
headgate_folder(service USES cqube infer snowflake_sql LIBRARIES absl::strings yaml-cpp::yaml-cpp)
include(${PROJECT_SOURCE_DIR}/cmake/console.cmake)
headgate_folder(server USES service LIBRARIES OpenSSL::SSL)
headgate_folder(pgwire USES service LIBRARIES OpenSSL::SSL)
headgate_folder(cli USES pgwire server LIBRARIES CLI11::CLI11)

set_source_files_properties(cli/parser.cpp PROPERTIES
  COMPILE_DEFINITIONS HEADGATE_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O1
  SKIP_PRECOMPILE_HEADERS ON)

add_executable(headgate cli/main.cpp)
target_link_libraries(headgate PRIVATE headgate_cli)
