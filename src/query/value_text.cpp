#include "query/value_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iterator>
#include <vector>

#include "value/time_text.h"
#include "value/times.h"

namespace headgate {
namespace {

constexpr std::int64_t nanos_per_second = 1'000'000'000;

}  // namespace

std::string time_text(std::int64_t nanos) {
  std::array<char, moment_bytes_max> text{};
  return {text.data(), write_time(nanos, text.data())};
}

std::string time_with_offset_text(std::uint64_t packed) {
  // Microseconds above 24 bits that count down from the greatest offset.
  constexpr std::int64_t offset_max = (16 * 3600) - 1;
  const std::int64_t offset = offset_max - static_cast<std::int64_t>(packed & 0xFFFFFFU);
  std::string zone = time_text(std::abs(offset) * nanos_per_second);
  if (offset % 60 == 0) zone.resize(5);
  return time_text(static_cast<std::int64_t>(packed >> 24U) * 1000) + (offset < 0 ? '-' : '+') +
         zone;
}

std::string timestamp_text(std::int64_t ticks, std::int64_t ticks_per_second) {
  const std::int64_t ticks_per_day = 86'400 * ticks_per_second;
  auto [days, rest] = std::div(ticks, ticks_per_day);
  if (rest < 0) {
    --days;
    rest += ticks_per_day;
  }
  return format_date(days) + 'T' + time_text(rest * (nanos_per_second / ticks_per_second));
}

std::string interval_text(std::int32_t months, std::int32_t days, std::int64_t nanos) {
  std::string text;
  const auto add = [&](std::int32_t count, std::string_view unit) {
    if (count != 0)
      text += fmt::format("{} {}{} ", count, unit, count == 1 || count == -1 ? "" : "s");
  };
  add(months / 12, "year");
  add(months % 12, "month");
  add(days, "day");
  if (nanos == 0 && !text.empty()) return text.substr(0, text.size() - 1);
  return text + (nanos < 0 ? "-" : "") + time_text(std::abs(nanos));
}

std::string blob_text(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    if (c >= ' ' && c <= '~' && c != '\\') {
      text += c;
    } else {
      fmt::format_to(std::back_inserter(text), "\\x{:02X}", static_cast<unsigned char>(c));
    }
  }
  return text;
}

std::string uuid_text(std::string_view bytes) {
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    fmt::format_to(std::back_inserter(text), "{:02x}", static_cast<unsigned char>(bytes[i]));
  }
  return text;
}

std::string bit_string_text(std::string_view bytes) {
  // The first byte counts the unused bits that follow it.
  std::string text;
  for (const char c : bytes.substr(1)) {
    fmt::format_to(std::back_inserter(text), "{:08b}", static_cast<unsigned char>(c));
  }
  return text.substr(static_cast<unsigned char>(bytes.front()));
}

std::string bignum_text(std::string_view bytes) {
  // Three bytes of header, then the magnitude, big-endian. A negative number has all inverted.
  constexpr std::uint64_t base = 1'000'000'000;
  const bool is_negative = (static_cast<unsigned char>(bytes.front()) & 0x80U) == 0;
  std::vector<std::uint64_t> groups = {0};
  for (const char c : bytes.substr(3)) {
    std::uint64_t carry = static_cast<unsigned char>(c) ^ (is_negative ? 0xFFU : 0U);
    for (std::uint64_t& group : groups) {
      carry += group * 256;
      group = carry % base;
      carry /= base;
    }
    if (carry > 0) groups.push_back(carry);
  }
  std::string text = fmt::format("{}{}", is_negative ? "-" : "", groups.back());
  std::for_each(groups.rbegin() + 1, groups.rend(),
                [&](std::uint64_t group) { text += fmt::format("{:09}", group); });
  return text;
}

}  // namespace headgate
