#include "decode/cell_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "value/date_pattern.h"
#include "value/digits.h"
#include "value/text.h"

namespace headgate {
namespace {

using namespace std::string_view_literals;

template <class... Args>
std::unexpected<CellFault> fault(std::string_view rule, std::string_view text,
                                 fmt::format_string<Args...> problem, Args&&... args) {
  std::string message;
  message.reserve(200);
  message.append(enquote(text)).append(" ");
  fmt::format_to(std::back_inserter(message), problem, std::forward<Args>(args)...);
  return std::unexpected(CellFault{.rule = rule, .message = std::move(message)});
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (prefix.empty() || !text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_thousands_mark(std::string_view& text, std::string_view mark) {
  // Spreadsheets write a no-break space where people see a space.
  return take_prefix(text, mark) ||
         (mark == " " && (take_prefix(text, "\u00A0") || take_prefix(text, "\u202F")));
}

/// A number written with the style's marks, rewritten with a point and no groups. Groups must be
/// well formed, since `1,5` is more likely a decimal than fifteen.
std::optional<std::string> without_marks(std::string_view text, const CellStyle& style) {
  std::string plain;
  if (take_prefix(text, "-") || take_prefix(text, "\u2212")) {
    plain += '-';
  } else if (take_prefix(text, "+")) {
    plain += '+';
  }
  const bool begins_with_zero = text.starts_with('0');
  for (bool first = true;; first = false) {
    const std::size_t digits = std::ranges::find_if_not(text, is_digit) - text.begin();
    plain += text.substr(0, digits);
    text.remove_prefix(digits);
    if (!take_thousands_mark(text, style.thousands_mark)) {
      if (!first && digits != 3) return std::nullopt;
      break;
    }
    // Groups of two are the Indian way.
    if (digits < (first ? 1U : 2U) || digits > 3 || begins_with_zero) return std::nullopt;
  }
  if (take_prefix(text, style.decimal_mark)) {
    plain += '.';
  } else if (text.starts_with('.')) {
    return std::nullopt;
  }
  return plain.append(text);
}

/// Whether it is such as `12.000`, which is twelve in one country and twelve thousand in the next.
bool may_be_grouped(const NumberText& number, const CellStyle& style) {
  return number.fraction == "000" && !number.has_exponent && number.whole.size() - 1 < 3 &&
         !number.whole.starts_with('0') && style.decimal_mark == "." &&
         style.thousands_mark.empty();
}

CellReader::Outcome read_boolean(std::string_view text) {
  const auto is_text = [&](std::string_view word) { return equals_ascii_lower(text, word); };
  if (std::ranges::any_of(std::array{"true"sv, "t"sv, "yes"sv, "y"sv, "1"sv}, is_text)) {
    return CellValue{.integer = 1};
  }
  if (std::ranges::any_of(std::array{"false"sv, "f"sv, "no"sv, "n"sv, "0"sv}, is_text)) {
    return CellValue{.integer = 0};
  }
  return fault("type", text, "is not a boolean. Write true or false (or t/f, yes/no, y/n, 1/0).");
}

}  // namespace

CellReader::Outcome CellReader::read(std::string_view text) const {
  if (is_csv_) {
    text = trim_spaces(text);
    if (is_null_spelling(text)) return CellValue{.is_null = true};
  }
  switch (column_.type) {
    case ColumnType::boolean:
      return read_boolean(text);
    case ColumnType::date:
    case ColumnType::instant:
      return read_moment(text);
    default:
      return read_numeric(text);
  }
}

CellReader::Outcome CellReader::read_numeric(std::string_view text) const {
  const CellStyle& style = column_.style;
  std::string_view plain = text;
  std::string rewritten;
  if (is_csv_ &&
      (style.decimal_mark != "." || !style.thousands_mark.empty() || text.starts_with("\u2212"))) {
    rewritten = without_marks(text, style).value_or("");
    plain = rewritten;
  }
  if (column_.type == ColumnType::number) {
    if (const auto value = parse_double(plain)) return CellValue{.number = *value};
  }
  if (column_.type == ColumnType::integer) {
    std::int64_t value = 0;
    const auto [end, error] = std::from_chars(plain.begin(), plain.end(), value);
    if (error == std::errc() && end == plain.end()) return CellValue{.integer = value};
  }
  const std::optional<NumberText> number = NumberText::parse(plain);
  if (!number) {
    return fault("type", text, "is not {}. {}",
                 column_.type == ColumnType::integer ? "an integer" : "a number",
                 remedy_for_number(text));
  }
  if (column_.type == ColumnType::number) {
    return fault("type", text, "is outside the range of a double. Send it as text.");
  }
  return read_exact(text, *number);
}

CellReader::Outcome CellReader::read_exact(std::string_view text, const NumberText& number) const {
  if (is_csv_ && number.exponent > std::ssize(number.fraction)) {
    return fault("type", text,
                 "lacks its last digits, as when a spreadsheet has rounded it. Export the number "
                 "with all its digits.");
  }
  if (column_.type == ColumnType::integer) {
    if (is_csv_ && may_be_grouped(number, column_.style)) {
      return fault("type", text,
                   "may have a decimal point or a thousands mark. Set `decimalMark` and "
                   "`thousandsMark` to say which.");
    }
    const auto value = to_integer(number);
    if (value) return CellValue{.integer = *value};
    if (value.error() == NumberFault::too_large) {
      return fault("type", text,
                   "does not fit a 64-bit integer. Make the column a decimal or text.");
    }
    return fault("type", text, "is not an integer. {}", remedy_for_number(text));
  }
  const auto value = to_decimal(number, column_.precision, column_.scale);
  if (value) return CellValue{.decimal = *value};
  if (value.error() == NumberFault::too_large) {
    return fault("precision", text,
                 "has more than {} digits before the point. Correct it, or raise `precision`.",
                 column_.precision - column_.scale);
  }
  return fault(
      "scale", text,
      "has more than {} digits after the point. Round it before sending, or raise `scale`.",
      column_.scale);
}

std::string CellReader::remedy_for_number(std::string_view text) const {
  if (!is_csv_) return "Send a whole number, or make the column a number.";
  if (std::ranges::none_of(text, is_digit)) {
    return "Write a number. If this stands for no value, list it in `nullValues`.";
  }
  if (text.starts_with('(') || text.ends_with('-'))
    return "Write a negative with the minus in front.";
  const bool has_only_digits_and_marks =
      text.find_first_not_of("0123456789+-,.' \u00A0\u202F\u2019") == std::string_view::npos;
  if (has_only_digits_and_marks) {
    return "Correct it, or set `decimalMark` and `thousandsMark` to the marks that the file uses.";
  }
  return "Write the number alone, with no unit or remark.";
}

std::optional<Timestamp> CellReader::parse_moment(std::string_view text) const {
  const std::string& pattern = column_.style.date_format;
  if (is_csv_ && !pattern.empty()) {
    if (const auto timestamp = parse_by_pattern(pattern, text)) return timestamp;
    // Beside a pattern such as %Y-%d-%m, the usual reading of a year-first date is not safe.
    if (pattern.find("%Y") < pattern.find("%d") && pattern.find("%d") < pattern.find("%m")) {
      return std::nullopt;
    }
  }
  if (const auto timestamp = parse_timestamp(text)) return timestamp;
  if (is_csv_ || column_.type == ColumnType::date) {
    if (const auto days = parse_date(text)) return Timestamp{.days = *days};
  }
  if (is_csv_) return parse_spelled_timestamp(text);
  return pattern.empty() ? std::nullopt : parse_by_pattern(pattern, text);
}

CellReader::Outcome CellReader::read_moment(std::string_view text) const {
  const bool is_date = column_.type == ColumnType::date;
  const std::optional<Timestamp> timestamp = parse_moment(text);
  if (!timestamp) {
    return fault("format", text, "is not a {}. {}", is_date ? "date" : "timestamp",
                 remedy_for_moment(text));
  }
  if (!is_date) return to_instant(text, *timestamp);
  // Spreadsheets and data frames write a date to CSV as its midnight.
  const TimeOfDay& time = timestamp->time;
  if (time.micros != 0 || time.finer_than_micros || time.offset ||
      (!is_csv_ && parse_timestamp(text))) {
    return fault("format", text,
                 "has a time of day. Send the date alone, or make the column a date-time.");
  }
  return CellValue{.integer = timestamp->days};
}

CellReader::Outcome CellReader::to_instant(std::string_view text,
                                           const Timestamp& timestamp) const {
  if (timestamp.time.finer_than_micros) {
    return fault("format", text,
                 "is finer than a microsecond. Send at most six digits after the point.");
  }
  if (timestamp.time.leap_second) {
    return fault("format", text, "is a leap second, which an instant cannot hold. Send second 59.");
  }
  if (timestamp.time.offset) return CellValue{.integer = timestamp.utc_micros()};
  if (!column_.timezone) {
    return fault(
        "timezone", text,
        "has no offset from UTC. Add one, such as Z or +01:00, or set `timezone` in the contract.");
  }
  const auto instant = column_.timezone->to_utc(timestamp.local_micros());
  if (instant) return CellValue{.integer = *instant};
  return fault("timezone", text,
               "{} in {}, where the clocks change then. Write it with its offset.",
               instant.error() == TimeZone::Gap::skipped ? "is skipped" : "comes twice",
               column_.timezone->name());
}

std::string CellReader::remedy_for_moment(std::string_view text) const {
  if (!column_.style.date_format.empty()) {
    return fmt::format("Write a real one as `dateFormat` says, {}.",
                       printable(column_.style.date_format));
  }
  if (is_csv_ && std::ranges::none_of(text, is_digit)) {
    return "If it stands for no value, list it in `nullValues`.";
  }
  if (is_csv_ && text.substr(0, text.find('.')).size() == 5 && NumberText::parse(text)) {
    return "It looks like a spreadsheet's day number: format the column as dates and export it "
           "again.";
  }
  return fmt::format(
      "Write a real one like {}, or set `dateFormat` (such as %d/%m/%Y or %m/%d/%Y).",
      column_.type == ColumnType::date ? "2024-01-31" : "2024-01-31T09:30:00Z");
}

}  // namespace headgate
