#include <gtest/gtest.h>

#include "base/hash.h"
#include "value/date_pattern.h"
#include "value/numbers.h"
#include "value/text.h"
#include "value/times.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace headgate {
namespace {

TEST(Hash, IsPlainXxh3WhateverTheProcessor) {
  std::string bytes;
  for (const std::size_t size : {0, 1, 240, 241, 5000, 1 << 20}) {
    while (bytes.size() < size) bytes += static_cast<char>(bytes.size() * 31);
    const XXH128_hash_t expected = XXH3_128bits(bytes.data(), bytes.size());
    EXPECT_EQ(hash_block(bytes), (Digest{.low = expected.low64, .high = expected.high64})) << size;
  }
}

TEST(Times, DatesAreRealDays) {
  EXPECT_EQ(parse_date("1970-01-02"), 1);
  EXPECT_EQ(parse_date("2000-02-29"), 11'016);
  EXPECT_EQ(format_date(*parse_date("0000-01-01")), "0000-01-01");
  for (const char* bad :
       {"1900-02-29", "2024-04-31", "2024-13-01", "2024-00-10", "2024-1-010", "20x4-01-01"}) {
    EXPECT_FALSE(parse_date(bad)) << bad;
  }
}

TEST(Times, InstantsPrintInUtcWithNoZeroFraction) {
  const auto printed = [](std::string_view text) {
    return format_instant(parse_timestamp(text)->utc_micros());
  };
  EXPECT_EQ(printed("2031-05-04T01:30:00.000+05:30"), "2031-05-03T20:00:00Z");
  EXPECT_EQ(printed("1969-12-31 23:59:59.250z"), "1969-12-31T23:59:59.25Z");
}

TEST(DatePattern, ReadsOnlyWhatThePatternSays) {
  const auto read = [](std::string_view pattern, std::string_view text) {
    const auto timestamp = parse_by_pattern(pattern, text);
    return timestamp ? format_instant(timestamp->utc_micros()) : "none";
  };
  EXPECT_EQ(read("%d/%m/%Y", "1/02/2024"), "2024-02-01T00:00:00Z");
  EXPECT_EQ(read("%d/%m/%Y", "01/02/24"), "none");
  EXPECT_EQ(read("%d/%m/%Y", "31/02/2024"), "none");
  EXPECT_EQ(read("%Y%m%d%H%M%S.%f%z", "20240201093000.5-0130"), "2024-02-01T11:00:00.5Z");
  EXPECT_EQ(read("%m/%d/%y %I:%M %p", "2/1/69 12:05 AM"), "1969-02-01T00:05:00Z");
  EXPECT_EQ(read("%a, %d %b %Y %T %Z", "Thu, 01 Feb 2024 09:30:00 EST"), "none");
  EXPECT_FALSE(check_date_pattern("%d.%m.%Y %H:%M"));
  for (const char* bad : {"dd/MM/yyyy", "%d/%M/%Y", "%Y-%m-%d %I:%M", "%Y-%m-%Q", "%Y-%m%"}) {
    EXPECT_TRUE(check_date_pattern(bad)) << bad;
  }
}

TEST(Numbers, CompareExactly) {
  const auto compare = [](std::string_view left, std::string_view right) {
    return NumberText::parse(left)->compare(*NumberText::parse(right));
  };
  EXPECT_TRUE(std::is_eq(compare("-0.0", "0e5")));
  EXPECT_TRUE(std::is_eq(compare("1200", "0.012e5")));
  EXPECT_TRUE(std::is_lt(compare("9007199254740992", "9007199254740993")));
  EXPECT_TRUE(std::is_lt(compare("-10", "-9.99")));
  EXPECT_TRUE(std::is_gt(compare("1e99999999999999999999", "1e400")));
}

TEST(Numbers, NeverRound) {
  const auto integer = [](std::string_view text) { return to_integer(*NumberText::parse(text)); };
  EXPECT_EQ(integer("-9223372036854775808").value(), INT64_MIN);
  EXPECT_EQ(integer("9223372036854775808").error(), NumberFault::too_large);
  EXPECT_EQ(integer("1.0000000000000000000001").error(), NumberFault::too_precise);
  const std::string nines = "-" + std::string(36, '9') + ".99";
  EXPECT_EQ(format_decimal(to_decimal(*NumberText::parse(nines), 38, 2).value(), 2), nines);
  EXPECT_EQ(format_decimal(-5, 3), "-0.005");
  for (const char* bad : {"1e999", "1e-999", "nan", "inf", "0x10", "1e", ""})
    EXPECT_FALSE(parse_double(bad)) << bad;
}

TEST(Text, MessagesHoldNoControlCharactersOrBrokenBytes) {
  EXPECT_EQ(printable("a\x1B[0m\n\xE9é"), "a\\x1B[0m\\n\\xE9é");
  EXPECT_EQ(printable("ééé", 3), "éé…");
  EXPECT_EQ(fold_case("E\u0301TÉ"), "été");
}

}  // namespace
}  // namespace headgate
