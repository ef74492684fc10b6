#pragma once

#include <cstdint>
#include <memory>

#include "base/result.h"

struct ArrowArray;
struct ArrowSchema;

/// The part of DuckDB's C interface that we use. Its package has no header, and the library is
/// loaded on first use, so that commands which run no SQL never pay for it.
namespace headgate::duck {

using Index = std::uint64_t;
/// Zero for success.
using State = int;

struct Appearance;
struct Chunk;
struct Config;
struct Connection;
struct Database;
struct Fault;
struct Function;
struct Info;
struct Prepared;
struct Script;
struct Tasks;
struct Type;
struct Value;
struct Vector;

struct Outcome {
  std::uint64_t unused[5];
  void* state;
};

struct Decimal {
  std::uint8_t precision, scale;
  std::uint64_t low;
  std::int64_t high;
};

enum class TypeId : int {
  invalid = 0,
  boolean = 1,
  tinyint = 2,
  smallint = 3,
  integer = 4,
  bigint = 5,
  utinyint = 6,
  usmallint = 7,
  uinteger = 8,
  ubigint = 9,
  float32 = 10,
  float64 = 11,
  timestamp = 12,
  date = 13,
  time = 14,
  interval = 15,
  hugeint = 16,
  varchar = 17,
  blob = 18,
  decimal = 19,
  timestamp_s = 20,
  timestamp_ms = 21,
  timestamp_ns = 22,
  list = 24,
  structure = 25,
  map = 26,
  uuid = 27,
  one_of = 28,
  time_tz = 30,
  timestamp_tz = 31,
  uhugeint = 32,
  array = 33,
  any = 34,
  bignum = 35,
  time_ns = 39,
};

using Callback = void (*)(Info*);
using Deleter = void (*)(void*);

// clang-format off
#define HG_DUCKDB_FUNCTIONS(F) \
  F(State, create_config, Config**) \
  F(State, set_config, Config*, const char*, const char*) \
  F(void, destroy_config, Config**) \
  F(State, open_ext, const char*, Database**, Config*, char**) \
  F(void, close, Database**) \
  F(State, connect, Database*, Connection**) \
  F(void, disconnect, Connection**) \
  F(void, interrupt, Connection*) \
  F(void, free, void*) \
  F(Tasks*, create_task_state, Database*) \
  F(void, execute_tasks_state, Tasks*) \
  F(void, finish_execution, Tasks*) \
  F(void, destroy_task_state, Tasks*) \
  F(Index, extract_statements, Connection*, const char*, Script**) \
  F(const char*, extract_statements_error, Script*) \
  F(void, destroy_extracted, Script**) \
  F(State, prepare_extracted_statement, Connection*, Script*, Index, Prepared**) \
  F(const char*, prepare_error, Prepared*) \
  F(void, destroy_prepare, Prepared**) \
  F(Index, nparams, Prepared*) \
  F(Type*, param_logical_type, Prepared*, Index) \
  F(Index, prepared_statement_column_count, Prepared*) \
  F(char*, prepared_statement_column_name, Prepared*, Index) \
  F(Type*, prepared_statement_column_logical_type, Prepared*, Index) \
  F(State, bind_null, Prepared*, Index) \
  F(State, bind_boolean, Prepared*, Index, bool) \
  F(State, bind_int64, Prepared*, Index, std::int64_t) \
  F(State, bind_double, Prepared*, Index, double) \
  F(State, bind_decimal, Prepared*, Index, Decimal) \
  F(State, bind_blob, Prepared*, Index, const void*, Index) \
  F(State, bind_varchar_length, Prepared*, Index, const char*, Index) \
  F(State, execute_prepared, Prepared*, Outcome*) \
  F(State, execute_prepared_streaming, Prepared*, Outcome*) \
  F(const char*, result_error, Outcome*) \
  F(void, destroy_result, Outcome*) \
  F(Index, column_count, Outcome*) \
  F(const char*, column_name, Outcome*, Index) \
  F(Type*, column_logical_type, Outcome*, Index) \
  F(Chunk*, fetch_chunk, Outcome) \
  F(void, connection_get_arrow_options, Connection*, Appearance**) \
  F(void, destroy_arrow_options, Appearance**) \
  F(Fault*, to_arrow_schema, Appearance*, Type**, const char**, Index, ArrowSchema*) \
  F(Fault*, data_chunk_to_arrow, Appearance*, Chunk*, ArrowArray*) \
  F(const char*, error_data_message, Fault*) \
  F(void, destroy_error_data, Fault**) \
  F(Type*, create_logical_type, TypeId) \
  F(Type*, create_decimal_type, std::uint8_t, std::uint8_t) \
  F(void, destroy_logical_type, Type**) \
  F(TypeId, get_type_id, Type*) \
  F(char*, logical_type_get_alias, Type*) \
  F(void, logical_type_set_alias, Type*, const char*) \
  F(std::uint8_t, decimal_width, Type*) \
  F(std::uint8_t, decimal_scale, Type*) \
  F(Type*, list_type_child_type, Type*) \
  F(Index, array_type_array_size, Type*) \
  F(Index, struct_type_child_count, Type*) \
  F(Chunk*, create_data_chunk, Type**, Index) \
  F(void, destroy_data_chunk, Chunk**) \
  F(Index, data_chunk_get_size, Chunk*) \
  F(Index, data_chunk_get_column_count, Chunk*) \
  F(void, data_chunk_set_size, Chunk*, Index) \
  F(Vector*, data_chunk_get_vector, Chunk*, Index) \
  F(Index, vector_size) \
  F(Type*, vector_get_column_type, Vector*) \
  F(Vector*, list_vector_get_child, Vector*) \
  F(Index, list_vector_get_size, Vector*) \
  F(Vector*, array_vector_get_child, Vector*) \
  F(Vector*, struct_vector_get_child, Vector*, Index) \
  F(void*, vector_get_data, Vector*) \
  F(std::uint64_t*, vector_get_validity, Vector*) \
  F(void, vector_ensure_validity_writable, Vector*) \
  F(void, vector_reference_vector, Vector*, Vector*) \
  F(void, unsafe_vector_assign_string_element_len, Vector*, Index, const char*, Index) \
  F(Function*, create_scalar_function) \
  F(void, destroy_scalar_function, Function**) \
  F(void, scalar_function_set_name, Function*, const char*) \
  F(void, scalar_function_add_parameter, Function*, Type*) \
  F(void, scalar_function_set_return_type, Function*, Type*) \
  F(void, scalar_function_set_extra_info, Function*, void*, Deleter) \
  F(void, scalar_function_set_function, Function*, void (*)(Info*, Chunk*, Vector*)) \
  F(State, register_scalar_function, Connection*, Function*) \
  F(void*, scalar_function_get_extra_info, Info*) \
  F(void, scalar_function_set_error, Info*, const char*) \
  F(Function*, create_table_function) \
  F(void, destroy_table_function, Function**) \
  F(void, table_function_set_name, Function*, const char*) \
  F(void, table_function_add_parameter, Function*, Type*) \
  F(void, table_function_set_extra_info, Function*, void*, Deleter) \
  F(void, table_function_set_bind, Function*, Callback) \
  F(void, table_function_set_init, Function*, Callback) \
  F(void, table_function_set_function, Function*, void (*)(Info*, Chunk*)) \
  F(void, table_function_supports_projection_pushdown, Function*, bool) \
  F(State, register_table_function, Connection*, Function*) \
  F(void*, bind_get_extra_info, Info*) \
  F(Value*, bind_get_parameter, Info*, Index) \
  F(void, bind_add_result_column, Info*, const char*, Type*) \
  F(void, bind_set_cardinality, Info*, Index, bool) \
  F(void, bind_set_bind_data, Info*, void*, Deleter) \
  F(void, bind_set_error, Info*, const char*) \
  F(bool, is_null_value, Value*) \
  F(std::int64_t, get_int64, Value*) \
  F(void, destroy_value, Value**) \
  F(void*, init_get_bind_data, Info*) \
  F(Index, init_get_column_count, Info*) \
  F(Index, init_get_column_index, Info*, Index) \
  F(void, init_set_max_threads, Info*, Index) \
  F(void, init_set_init_data, Info*, void*, Deleter) \
  F(void*, function_get_init_data, Info*) \
  F(void, function_set_error, Info*, const char*)
// clang-format on

/// Each is `duckdb_` and its name, and is null until load() has succeeded.
#define HG_DECLARE(Returned, name, ...) inline Returned (*name)(__VA_ARGS__) = nullptr;
HG_DUCKDB_FUNCTIONS(HG_DECLARE)
#undef HG_DECLARE

/// Thread-safe, and cheap after the first call.
[[nodiscard]] Status load();
/// Any other symbol of the library, or null. Only while or after it loads.
[[nodiscard]] void* find_symbol(const char* name);
/// The library's own function, where the program exports another of that name.
template <class Function>
[[nodiscard]] Function* original(const char* name) {
  return reinterpret_cast<Function*>(find_symbol(name));
}

template <class T, void (*&destroy)(T**)>
struct Destroy {
  void operator()(T* handle) const { destroy(&handle); }
};
template <class T, void (*&destroy)(T**)>
using Owned = std::unique_ptr<T, Destroy<T, destroy>>;

using OwnedChunk = Owned<Chunk, destroy_data_chunk>;
using OwnedType = Owned<Type, destroy_logical_type>;

}  // namespace headgate::duck
