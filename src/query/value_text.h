#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace headgate {

// Text for the SQL types that no contract has, from the form in which DuckDB holds them. DuckDB
// reads each text back as the same value.

/// `09:30:00.25`, with no zeros at the end of the fraction.
[[nodiscard]] std::string time_text(std::int64_t nanos);
[[nodiscard]] std::string time_with_offset_text(std::uint64_t packed);
/// `2024-01-31T09:30:00`, from a count of `1 / ticks_per_second` seconds since 1970.
[[nodiscard]] std::string timestamp_text(std::int64_t ticks, std::int64_t ticks_per_second);
/// `1 year 2 months 3 days 04:05:06`.
[[nodiscard]] std::string interval_text(std::int32_t months, std::int32_t days, std::int64_t nanos);
/// Printable ASCII as it is, and any other byte as `\xE9`.
[[nodiscard]] std::string blob_text(std::string_view bytes);
[[nodiscard]] std::string uuid_text(std::string_view bytes);
[[nodiscard]] std::string bit_string_text(std::string_view bytes);
[[nodiscard]] std::string bignum_text(std::string_view bytes);

}  // namespace headgate
