#include "query/scalar_function.h"

#include <fmt/format.h>

#include "query/chunks.h"

namespace headgate {

Status add_function(duck::Connection* connection, const ScalarFunction& function) {
  const duck::Owned<duck::Function, duck::destroy_scalar_function> made(
      duck::create_scalar_function());
  duck::scalar_function_set_name(made.get(), function.name);
  for (const duck::TypeId id : function.parameters) {
    const duck::OwnedType type(duck::create_logical_type(id));
    duck::scalar_function_add_parameter(made.get(), type.get());
  }
  duck::scalar_function_set_return_type(made.get(), function.result);
  if (function.extra != nullptr) {
    duck::scalar_function_set_extra_info(made.get(), function.extra, nullptr);
  }
  duck::scalar_function_set_function(made.get(), function.call);
  if (duck::register_scalar_function(connection, made.get()) == 0) return {};
  return fail(Errc::io, fmt::format("DuckDB did not take the function {}.", function.name));
}

Status add_checked_json_function(duck::Connection* connection) {
  const auto pass_on = [](duck::Info* /*info*/, duck::Chunk* arguments, duck::Vector* result) {
    duck::vector_reference_vector(result, duck::data_chunk_get_vector(arguments, 0));
  };
  return add_function(connection, {.name = checked_json_function,
                                   .parameters = {duck::TypeId::varchar},
                                   .result = duck_type({.type = ColumnType::json}).get(),
                                   .call = pass_on});
}

}  // namespace headgate
