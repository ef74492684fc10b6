#pragma once

#include <string_view>

#include "base/buffer.h"
#include "base/result.h"
#include "value/json.h"
#include "value/json_scanner.h"

namespace headgate {

/// A parsed copy of one JSON text. Its nodes stay put when it moves.
class JsonDocument {
 public:
  /// Replaces the content, reusing the memory. Fails with Errc::bad_input, naming the line.
  [[nodiscard]] Status parse(std::string_view text);

  /// Only after a parse that succeeded.
  [[nodiscard]] const JsonNode& root() const { return scanner_.root(); }

 private:
  Buffer<char> text_;
  JsonScanner scanner_;
};

}  // namespace headgate
