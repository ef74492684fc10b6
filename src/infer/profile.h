#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contract/contract.h"
#include "value/json.h"
#include "value/json_document.h"

namespace headgate {

/// One way in which a column's values might be read.
struct Reading {
  Column column;
  /// A value that one of these earlier readings takes, this one takes too.
  std::uint64_t implied_by = 0;
};

/// Every reading that is tried, the plainest first. `zone` is for timestamps that have no offset.
[[nodiscard]] std::vector<Reading> possible_readings(const TimeZone& zone);

/// Words that stand for a missing value in some exports, and for themselves in others.
inline constexpr auto placeholders = std::to_array<std::string_view>(
    {"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "None", "-"});

/// How long a column's numbers are, given their decimal mark.
struct NumberShape {
  std::size_t whole_digits = 0;
  std::size_t fraction_digits_min = SIZE_MAX;
  std::size_t fraction_digits_max = 0;
  bool has_exponent = false;
  bool exceeds_integer = false;
  /// Some number would not read back the same from a double.
  bool exceeds_double = false;

  void add(std::string_view number, char mark);
  void merge(const NumberShape& other);
};

/// What a column's values have in common. The order in which they come does not matter.
struct Profile {
  /// The readings that have taken every value, by position, placeholders aside.
  std::uint64_t readings = UINT64_MAX;
  /// The placeholders among the CSV cells, by position.
  std::uint32_t placeholders_seen = 0;
  /// The kinds of the JSON values, and of the CSV cells that hold an object or an array.
  std::uint32_t kinds = 0;
  /// Some CSV cell holds neither an object nor an array.
  bool has_plain_cell = false;
  /// Some CSV cell is a word such as `Total`, which `readings` leaves aside.
  bool has_total = false;
  bool has_time_of_day = false;
  /// A lone `F` or `NO` is too little to make a column boolean.
  bool has_true = false;
  bool has_false = false;
  bool has_boolean_word = false;
  NumberShape with_point;
  NumberShape with_comma;

  [[nodiscard]] bool has_kind(JsonKind kind) const {
    return ((kinds >> std::to_underlying(kind)) & 1U) != 0;
  }
  void merge(const Profile& other);
};

/// Adds values to profiles, by the decoder's own readers. Each thread needs its own.
class Profiler {
 public:
  explicit Profiler(const std::vector<Reading>& readings) : readings_(readings) {}

  void add_cell(Profile& profile, std::string_view cell);
  void add_json(Profile& profile, const JsonNode& value);

 private:
  /// `kind` is that of a JSON value, and nothing for a CSV cell.
  void try_readings(Profile& profile, std::string_view text, std::optional<JsonKind> kind) const;

  const std::vector<Reading>& readings_;
  JsonDocument document_;
  std::string scratch_;
};

}  // namespace headgate
