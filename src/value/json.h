#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace headgate {

enum class JsonKind : std::uint8_t { null, boolean, number, string, array, object };

/// One value in a parsed document. It lies in an array of nodes in document order, just before
/// its descendants, so it is passed by reference and never copied.
struct JsonNode {
  const char* begin;
  std::uint32_t size;
  /// This node and all its descendants.
  std::uint32_t node_count;
  /// Items of an array or members of an object.
  std::uint32_t child_count;
  JsonKind kind;
  /// A string that has a backslash in it.
  bool escaped;

  /// Exactly as it was written, a string's quotes included.
  [[nodiscard]] std::string_view raw() const { return {begin, size}; }
  [[nodiscard]] bool is_true() const { return *begin == 't'; }
  /// A string's characters. They are put in `scratch` only if they need unescaping.
  [[nodiscard]] std::string_view text(std::string& scratch) const {
    return escaped ? unescaped(scratch) : std::string_view(begin + 1, size - 2);
  }
  [[nodiscard]] std::string text() const;

  struct Member {
    const JsonNode& name;
    const JsonNode& value;
  };

  template <bool is_object>
  struct Children {
    struct Iterator {
      const JsonNode* at;
      decltype(auto) operator*() const {
        if constexpr (is_object) {
          return Member{.name = at[0], .value = at[1]};
        } else {
          return *at;
        }
      }
      void operator++() { at += is_object ? 1 + at[1].node_count : at->node_count; }
      bool operator==(const Iterator&) const = default;
    };
    const JsonNode* parent;
    [[nodiscard]] Iterator begin() const { return {parent + 1}; }
    [[nodiscard]] Iterator end() const { return {parent + parent->node_count}; }
  };

  [[nodiscard]] Children<false> items() const { return {this}; }
  /// No two have the same name.
  [[nodiscard]] Children<true> members() const { return {this}; }
  /// The member of that name, or null; also null if this is not an object.
  [[nodiscard]] const JsonNode* find(std::string_view name) const;

 private:
  [[nodiscard]] std::string_view unescaped(std::string& scratch) const;
};

/// Equality as JSON Schema has it: numbers by value, objects whatever their order.
[[nodiscard]] bool json_equal(const JsonNode& left, const JsonNode& right);

/// Writes the characters of a well-formed JSON string's inside to `out`, which has room for
/// `inside.size()` bytes, and returns how many there are.
std::size_t unescape_json(std::string_view inside, char* out);

/// Appends `text`, which is UTF-8, as a JSON string.
void append_json_string(std::string& out, std::string_view text);

}  // namespace headgate
