#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "value/json.h"

namespace headgate {

inline constexpr int json_depth_max = 128;

enum class JsonFault : std::uint8_t {
  expected_value,
  expected_name,
  expected_colon,
  expected_comma,
  bad_number,
  bad_escape,
  lone_surrogate,
  open_string,
  repeated_name,
  too_deep,
  trailing_text,
};

/// What is wrong, as a phrase.
[[nodiscard]] std::string_view describe(JsonFault fault);

/// Checks JSON's syntax and lists a value's nodes, in place and with no set-up for each value.
/// The text must end in a control character other than white space (a NUL will do) and then
/// `padding_bytes`. UTF-8 is left to the caller, who can check many values at once.
class JsonScanner {
 public:
  /// Scans the value that begins at `at`, inside `depth` arrays and objects, and returns its end.
  /// On a fault it returns null.
  [[nodiscard]] const char* scan(const char* at, int depth = 0);

  /// The value last scanned.
  [[nodiscard]] const JsonNode& root() const { return nodes_[0]; }

  [[nodiscard]] JsonFault fault() const { return fault_; }
  [[nodiscard]] const char* fault_at() const { return fault_at_; }

 private:
  Buffer<JsonNode> nodes_;
  JsonFault fault_ = JsonFault::expected_value;
  const char* fault_at_ = nullptr;
};

}  // namespace headgate
