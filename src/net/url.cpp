#include "net/url.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <arpa/inet.h>
#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "base/secrets.h"
#include "base/whole_number.h"
#include "value/text.h"

namespace headgate {
namespace {

bool is_made_of(std::string_view text, std::string_view marks) {
  return std::ranges::all_of(
      text, [&](char letter) { return absl::ascii_isalnum(letter) || marks.contains(letter); });
}

/// Cuts `text` at its first `mark`, and returns what came after.
std::string_view cut_after(std::string_view& text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return {};
  const std::string_view rest = text.substr(at + 1);
  text = text.substr(0, at);
  return rest;
}

bool read_host_and_port(std::string_view text, Url& url) {
  std::string_view port;
  if (text.starts_with('[')) {
    if (!text.contains(']')) return false;
    port = cut_after(text, ']');
    text.remove_prefix(1);
    if (!is_made_of(text, ":.") || (!port.empty() && !port.starts_with(':'))) return false;
    if (!port.empty()) port.remove_prefix(1);
  } else {
    port = cut_after(text, ':');
    if (!is_made_of(text, "-._~%")) return false;
  }
  url.host = text;
  if (!port.empty()) url.port = parse_whole<std::uint16_t>(port);
  return port.empty() || url.port;
}

std::uint16_t port_of(const Url& url) {
  if (url.port) return *url.port;
  if (url.scheme == "https") return 443;
  return url.scheme == "http" ? 80 : 0;
}

}  // namespace

std::string Url::authority() const {
  const std::string name = host.contains(':') ? "[" + host + "]" : host;
  return port ? fmt::format("{}:{}", name, *port) : name;
}

std::string Url::text() const {
  return fmt::format("{}://{}{}{}{}", scheme, authority(), path, query.empty() ? "" : "?", query);
}

bool Url::has_origin_of(const Url& other) const {
  return scheme == other.scheme && port_of(*this) == port_of(other) &&
         equals_ascii_lower(host, absl::AsciiStrToLower(other.host));
}

bool Url::is_loopback() const {
  in_addr address{};
  return equals_ascii_lower(host, "localhost") || host == "::1" ||
         (::inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

Result<Url> parse_url(std::string_view text) {
  // A password with a `/` or `#` in it cannot be told from the rest, so nothing before `@` is
  // shown. Nor is the query, which may hold a key.
  const std::string_view rest_shown = text.substr(text.rfind('@') + 1);
  const std::string shown = enquote(redact(rest_shown.substr(0, rest_shown.find('?'))));
  const auto invalid = [&](std::string_view why) {
    return fail(Errc::usage, fmt::format("the URL {}{} {}",
                                         text.contains('@') ? "that ends in " : "", shown, why));
  };
  const std::size_t scheme_end = text.find("://");
  if (scheme_end == 0 || scheme_end == std::string_view::npos ||
      !is_made_of(text.substr(0, scheme_end), "+-.")) {
    return invalid("has no scheme. Begin it with one, such as https://.");
  }
  if (std::ranges::any_of(text, absl::ascii_iscntrl)) return invalid("has a control character.");

  Url url{.scheme = absl::AsciiStrToLower(text.substr(0, scheme_end))};
  std::string_view rest = text.substr(scheme_end + 3);
  cut_after(rest, '#');
  url.query = cut_after(rest, '?');
  std::string_view authority = rest.substr(0, rest.find('/'));
  url.path = rest.substr(authority.size());
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    std::string_view user = authority.substr(0, at);
    url.password = percent_decode(cut_after(user, ':'));
    url.user = percent_decode(user);
    authority.remove_prefix(at + 1);
  }
  if (!read_host_and_port(authority, url)) {
    return invalid("has no valid host and port. In a password, write /, ? and # as %2F, %3F, %23.");
  }
  return url;
}

Result<std::string> resolve_url(std::string_view base, std::string_view reference) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), &curl_url_cleanup);
  constexpr unsigned flags = CURLU_ALLOW_SPACE | CURLU_NON_SUPPORT_SCHEME;
  char* resolved = nullptr;
  if (reference.contains('\0') ||
      curl_url_set(url.get(), CURLUPART_URL, std::string(base).c_str(), flags) != CURLUE_OK ||
      curl_url_set(url.get(), CURLUPART_URL, std::string(reference).c_str(), flags) != CURLUE_OK ||
      curl_url_get(url.get(), CURLUPART_URL, &resolved, 0) != CURLUE_OK) {
    return fail(Errc::usage, fmt::format("the link {} is not a URL.", enquote(redact(reference))));
  }
  const std::unique_ptr<char, decltype(&curl_free)> owned(resolved, &curl_free);
  return resolved;
}

std::string percent_encode(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char letter : text) {
    if (is_made_of({&letter, 1}, "-._~") || kept.contains(letter)) {
      encoded += letter;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(letter));
    }
  }
  return encoded;
}

std::string form_decode(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decode(spaced);
}

std::string encode_query(const NamedValues& parameters) {
  std::string query;
  for (const auto& [name, value] : parameters) {
    if (!query.empty()) query += '&';
    query += percent_encode(name) + "=" + percent_encode(value);
  }
  return query;
}

NamedValues decode_query(std::string_view query) {
  NamedValues parameters;
  for (std::string_view name : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::string_view value = cut_after(name, '=');
    parameters.emplace_back(form_decode(name), form_decode(value));
  }
  return parameters;
}

std::string with_query(std::string_view url, const NamedValues& parameters) {
  if (parameters.empty()) return std::string(url);
  cut_after(url, '#');
  const std::string_view query = cut_after(url, '?');
  std::string joined = std::string(url) + "?";
  for (const std::string_view pair : absl::StrSplit(query, '&', absl::SkipEmpty())) {
    const std::string name = form_decode(pair.substr(0, pair.find('=')));
    if (!std::ranges::contains(parameters, name, &NamedValues::value_type::first)) {
      joined.append(pair) += '&';
    }
  }
  return joined + encode_query(parameters);
}

}  // namespace headgate
