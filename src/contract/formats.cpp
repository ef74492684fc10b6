#include "contract/formats.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "value/times.h"

namespace headgate {
namespace {

/// A set of ASCII characters, as a table.
class Characters {
 public:
  consteval Characters(std::string_view some, std::string_view more = {}) {
    for (const std::string_view part : {some, more}) {
      for (const char c : part) members_[static_cast<unsigned char>(c)] = true;
    }
  }
  bool operator()(char c) const { return members_[static_cast<unsigned char>(c)]; }
  [[nodiscard]] bool has_all(std::string_view text) const {
    return std::ranges::all_of(text, [this](char c) { return (*this)(c); });
  }

 private:
  std::array<bool, 256> members_{};
};

constexpr std::string_view alphanumerics =
    "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr Characters digits(alphanumerics.substr(0, 10));
constexpr Characters letters(alphanumerics.substr(10));
constexpr Characters hex_digits("0123456789ABCDEFabcdef");

bool is_date(std::string_view text) {
  return parse_date(text).has_value();
}

bool is_time(std::string_view text) {
  const auto time = parse_time_of_day(text);
  return time && time->offset;
}

bool is_date_time(std::string_view text) {
  const auto timestamp = parse_timestamp(text);
  return timestamp && timestamp->time.offset;
}

bool is_uuid(std::string_view text) {
  constexpr std::string_view shape = "00000000-0000-0000-0000-000000000000";
  return std::ranges::equal(
      text, shape, [](char c, char wanted) { return wanted == '-' ? c == '-' : hex_digits(c); });
}

template <int family>
bool is_address(std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  if (text.size() >= terminated.size() || text.contains('\0')) return false;
  text.copy(terminated.data(), text.size());
  in6_addr address{};
  return inet_pton(family, terminated.data(), &address) == 1;
}

/// Whether `text` is one or more parts between dots, none empty, that all satisfy `is_part`.
template <class IsPart>
bool is_dotted(std::string_view text, IsPart is_part) {
  for (;;) {
    const std::string_view part = text.substr(0, text.find('.'));
    if (part.empty() || !is_part(part)) return false;
    if (part.size() == text.size()) return true;
    text.remove_prefix(part.size() + 1);
  }
}

bool is_enclosed(std::string_view text, char open, char close) {
  return text.size() >= 2 && text.front() == open && text.back() == close;
}

std::string_view inside(std::string_view enclosed) {
  return enclosed.substr(1, enclosed.size() - 2);
}

bool is_local_part(std::string_view text) {
  static constexpr Characters atom(alphanumerics, "!#$%&'*+-/=?^_`{|}~");
  if (!is_enclosed(text, '"', '"')) {
    return is_dotted(text, [](std::string_view part) { return atom.has_all(part); });
  }
  bool escaped = false;
  for (const char c : inside(text)) {
    if (c < ' ' || c > '~' || (c == '"' && !escaped)) return false;
    escaped = !escaped && c == '\\';
  }
  return !escaped;
}

bool is_mail_domain(std::string_view text) {
  static constexpr Characters label(alphanumerics, "-");
  if (is_enclosed(text, '[', ']')) {
    constexpr std::string_view tag = "IPv6:";
    const std::string_view address = inside(text);
    return address.starts_with(tag) ? is_address<AF_INET6>(address.substr(tag.size()))
                                    : is_address<AF_INET>(address);
  }
  return is_dotted(text, [](std::string_view part) {
    return label.has_all(part) && part.front() != '-' && part.back() != '-';
  });
}

/// RFC 5321's `Mailbox`.
bool is_email(std::string_view text) {
  const std::size_t at = text.rfind('@');
  return at != std::string_view::npos && is_local_part(text.substr(0, at)) &&
         is_mail_domain(text.substr(at + 1));
}

/// Whether `text` has only what any part of a URI may have, and the characters of `also`.
bool is_uri_text(std::string_view text, std::string_view also) {
  static constexpr Characters anywhere(alphanumerics, "-._~!$&'()*+,;=");
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (anywhere(text[at]) || also.contains(text[at])) continue;
    if (text[at] != '%' || text.size() - at < 3 || !hex_digits.has_all(text.substr(at + 1, 2))) {
      return false;
    }
  }
  return true;
}

bool is_uri_host(std::string_view text) {
  if (!is_enclosed(text, '[', ']')) return is_uri_text(text, "");
  const std::string_view address = inside(text);
  if (!address.starts_with('v') && !address.starts_with('V')) return is_address<AF_INET6>(address);
  const std::size_t dot = address.find('.');
  return dot > 1 && dot < address.size() - 1 && hex_digits.has_all(address.substr(1, dot - 1)) &&
         !address.contains('%') && is_uri_text(address.substr(dot), ":");
}

bool is_uri_authority(std::string_view text) {
  if (const std::size_t at = text.find('@'); at != std::string_view::npos) {
    if (!is_uri_text(text.substr(0, at), ":")) return false;
    text.remove_prefix(at + 1);
  }
  const std::size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.ends_with(']')) return is_uri_host(text);
  return is_uri_host(text.substr(0, colon)) && digits.has_all(text.substr(colon + 1));
}

/// RFC 3986's `URI`.
bool is_uri(std::string_view text) {
  static constexpr Characters scheme(alphanumerics, "+-.");
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos || !letters(text.front()) ||
      !scheme.has_all(text.substr(0, colon))) {
    return false;
  }
  text.remove_prefix(colon + 1);
  if (text.starts_with("//")) {
    const std::size_t end = std::min(text.find_first_of("/?#", 2), text.size());
    if (!is_uri_authority(text.substr(2, end - 2))) return false;
    text.remove_prefix(end);
  }
  return text.find('#') == text.rfind('#') && is_uri_text(text, ":@/?#");
}

constexpr auto formats = std::to_array<Format>({
    {"date", "a date such as 2024-01-31", is_date},
    {"date-time", "a timestamp such as 2024-01-31T09:30:00Z", is_date_time},
    {"time", "a time with an offset, such as 09:30:00Z", is_time},
    {"email", "an email address such as name@example.com", is_email},
    {"uuid", "a UUID such as 123e4567-e89b-12d3-a456-426614174000", is_uuid},
    {"uri", "a URI such as https://example.com/page", is_uri},
    {"ipv4", "an IPv4 address such as 192.0.2.1", is_address<AF_INET>},
    {"ipv6", "an IPv6 address such as 2001:db8::1", is_address<AF_INET6>},
});

}  // namespace

const Format* find_format(std::string_view name) {
  const auto* found = std::ranges::find(formats, name, &Format::name);
  return found == formats.end() ? nullptr : found;
}

}  // namespace headgate
