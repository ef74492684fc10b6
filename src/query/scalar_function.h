#pragma once

#include <initializer_list>

#include "base/result.h"
#include "query/duckdb_api.h"

namespace headgate {

/// A function of ours that SQL may call, a chunk of rows at a time.
struct ScalarFunction {
  const char* name;
  std::initializer_list<duck::TypeId> parameters;
  duck::Type* result;
  void (*call)(duck::Info* info, duck::Chunk* arguments, duck::Vector* result);
  /// For duck::scalar_function_get_extra_info().
  void* extra = nullptr;
};

[[nodiscard]] Status add_function(duck::Connection* connection, const ScalarFunction& function);

/// Gives text the type JSON. A cast would parse again every value that the contract has checked.
inline constexpr const char* checked_json_function = "headgate_checked_json";
[[nodiscard]] Status add_checked_json_function(duck::Connection* connection);

}  // namespace headgate
