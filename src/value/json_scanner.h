#pragma once

#include <array>
#include <cstddef>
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
  bad_escape,
  open_string,
  too_deep,
  trailing_text,
  // These two leave the value's extent known.
  lone_surrogate,
  repeated_name,
};

/// What is wrong, as a phrase.
[[nodiscard]] std::string_view describe(JsonFault fault);

/// Checks JSON's syntax and lists a value's nodes, in place and with no set-up for each value.
/// The text must end in a NUL and then `padding_bytes`. UTF-8 is left to the caller, who can
/// check many values at once.
class JsonScanner {
 public:
  /// Scans the value that begins at `at`, inside `depth` arrays and objects. Returns its end, or
  /// null if a fault hides that. Values of one `family`, such as a column, are expected to have
  /// the same names, and scan faster if they do.
  [[nodiscard]] const char* scan(const char* at, int depth = 0, std::size_t family = 0);
  /// Scans a text that must be one value, perhaps between spaces. Returns whether it is sound.
  [[nodiscard]] bool scan_whole(std::string_view text, int depth = 0, std::size_t family = 0);

  /// The value last scanned.
  [[nodiscard]] const JsonNode& root() const { return nodes_[0]; }

  /// If not, it has no line break.
  [[nodiscard]] bool may_span_lines() const { return may_span_lines_; }

  /// Null if the value last scanned is sound.
  [[nodiscard]] const char* fault_at() const { return fault_at_; }
  [[nodiscard]] JsonFault fault() const { return fault_; }

 private:
  /// Where a scan stands. It is passed in two registers; `at` is null after a fault.
  struct Cursor {
    const char* at;
    JsonNode* node;
  };

  Cursor scan_value(Cursor cursor, int depth);
  /// `quote` is where find_string_stop() stopped in it.
  Cursor scan_string(Cursor cursor, const char* quote);
  Cursor scan_array(Cursor cursor, int depth);
  Cursor scan_object(Cursor cursor, int depth);
  const char* skip_spaces(const char* at);
  const char* skip_escapes(const char* at);
  JsonNode* make_room(JsonNode* next);
  void look_for_repeated_name(const JsonNode& object);
  Cursor stop(JsonFault fault, const char* at);
  void note(JsonFault fault, const char* at);

  Buffer<JsonNode> nodes_;
  /// Up to here there is room for a member's two nodes.
  JsonNode* room_end_ = nullptr;
  JsonFault fault_ = JsonFault::expected_value;
  const char* fault_at_ = nullptr;
  bool may_span_lines_ = false;
  /// The sizes that names had last time, in their order; each family begins at its own place.
  std::array<std::uint8_t, 256> name_sizes_{};
  std::uint8_t next_name_ = 0;
};

}  // namespace headgate
