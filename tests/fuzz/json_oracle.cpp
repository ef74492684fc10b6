#include "json_oracle.h"

#include <simdjson.h>

#include <set>

namespace headgate::fuzz {
namespace {

std::string string_shape(std::string_view text) {
  return std::to_string(text.size()) + ':' + std::string(text);
}

/// Cuts each run of digits outside strings to two. A number's syntax stays as right or wrong as
/// it was, and its value comes within simdjson's range.
std::string with_short_numbers(std::string_view text) {
  std::string result;
  bool in_string = false;
  bool escaped = false;
  int digits = 0;
  for (const char byte : text) {
    digits = !in_string && byte >= '0' && byte <= '9' ? digits + 1 : 0;
    if (digits <= 2) result += byte;
    if (byte == '"' && !escaped) in_string = !in_string;
    escaped = in_string && !escaped && byte == '\\';
  }
  return result;
}

bool append_shape(simdjson::dom::element value, int depth_left, std::string& shape) {
  if (value.is_object()) {
    std::set<std::string_view> names;
    shape += '{';
    for (const auto [name, member] : simdjson::dom::object(value)) {
      shape += string_shape(name);
      if (!names.insert(name).second || !append_shape(member, depth_left - 1, shape)) return false;
    }
  } else if (value.is_array()) {
    shape += '[';
    for (const simdjson::dom::element item : simdjson::dom::array(value)) {
      if (!append_shape(item, depth_left - 1, shape)) return false;
    }
  } else {
    if (value.is_string()) shape += string_shape(value);
    if (value.is_bool()) shape += value.get_bool().value() ? 't' : 'f';
    if (value.is_number()) shape += '#';
    shape += ';';
    return true;
  }
  shape += ';';
  return depth_left > 0;
}

}  // namespace

bool is_well_formed_utf8(std::string_view text) {
  return simdjson::validate_utf8(text);
}

std::string shape_of(const JsonNode& value) {
  std::string shape;
  switch (value.kind) {
    case JsonKind::object:
      shape = "{";
      for (const auto [name, member] : value.members()) {
        shape += string_shape(name.text()) + shape_of(member);
      }
      break;
    case JsonKind::array:
      shape = "[";
      for (const JsonNode& item : value.items()) shape += shape_of(item);
      break;
    case JsonKind::string:
      shape = string_shape(value.text());
      break;
    case JsonKind::boolean:
      shape = value.is_true() ? "t" : "f";
      break;
    case JsonKind::number:
      shape = "#";
      break;
    case JsonKind::null:
      break;
  }
  return shape + ';';
}

std::optional<std::string> reference_shape(std::string_view text, int depth_max) {
  if (text.starts_with("\xEF\xBB\xBF")) return std::nullopt;
  thread_local simdjson::dom::parser parser;
  simdjson::dom::element root;
  if (parser.parse(with_short_numbers(text)).get(root) != simdjson::SUCCESS) return std::nullopt;
  std::string shape;
  if (!append_shape(root, depth_max, shape)) return std::nullopt;
  return shape;
}

}  // namespace headgate::fuzz
