#include "contract/pattern.h"

#include <re2/re2.h>

#include "base/result.h"
#include "contract/pattern_syntax.h"
#include "value/text.h"

namespace headgate {

std::expected<Pattern, std::string> Pattern::compile(std::string_view ecma) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_never_capture(true);
  Pattern pattern;
  pattern.program_ = std::make_shared<const RE2>(HG_TRY(translate_pattern(ecma)), options);
  if (!pattern.program_->ok()) return std::unexpected(printable(pattern.program_->error()));
  return pattern;
}

bool Pattern::matches(std::string_view text) const {
  return program_->Match(text, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

std::size_t Pattern::instruction_count() const {
  return program_->ProgramSize();
}

bool Pattern::operator==(const Pattern& other) const {
  return program_->pattern() == other.program_->pattern();
}

}  // namespace headgate
