#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "value/times.h"

namespace headgate {

/// What is wrong with a `dateFormat`, as a phrase; nothing if it can be used.
[[nodiscard]] std::optional<std::string> check_date_pattern(std::string_view pattern);

/// Reads text by a strptime pattern, in English whatever the locale. A pattern that has no time
/// may be followed by one, as parse_spelled_timestamp() reads it. C's strptime is not used, since
/// it takes `24` for the year 24, passes 31 February, and has no fractions.
[[nodiscard]] std::optional<Timestamp> parse_by_pattern(std::string_view pattern,
                                                        std::string_view text);

/// Reads the spellings that have only one meaning: a date whose year comes first or whose month
/// is a name, then perhaps a time, which may lack its seconds or its offset's colon.
[[nodiscard]] std::optional<Timestamp> parse_spelled_timestamp(std::string_view text);

}  // namespace headgate
