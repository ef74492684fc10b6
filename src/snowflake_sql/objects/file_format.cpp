#include "snowflake_sql/objects/file_format.h"

#include <fmt/format.h>

#include "base/whole_number.h"
#include "decode/byte_stream.h"
#include "decode/text_blocks.h"
#include "snowflake_sql/objects/store.h"
#include "snowflake_sql/syntax/types.h"
#include "value/date_pattern.h"
#include "value/text.h"

namespace headgate::snowflake {
namespace {

using Type = StatedFormat::Type;
using Packing = StatedFormat::Packing;

/// UTF-8 never has this byte.
constexpr char no_separator = '\xFF';

Status read_flag(Options& options, std::string_view name, bool& flag) {
  flag = HG_TRY(options.flag(name)).value_or(flag);
  return {};
}

Status read_character(Options& options, std::string_view name, std::optional<char>& character) {
  auto text = HG_TRY(options.text(name));
  if (!text) return {};
  if (text->size() == 4 && text->starts_with("0x")) {
    if (const auto code = parse_whole<unsigned char>(text->substr(2), 16)) {
      text = std::string(1, static_cast<char>(*code));
    }
  }
  if (text->empty() || equals_ascii_lower(*text, "none")) {
    character.reset();
  } else if (text->size() == 1 && text->front() > 0 && *text != "\n" && *text != "\r") {
    character = text->front();
  } else {
    return unsupported(fmt::format("{} = {}", upper_case(name), enquote(*text)),
                       "It may be one ASCII character, or NONE.");
  }
  return {};
}

Status read_time_format(Options& options, std::string_view name, std::string& pattern) {
  const auto text = HG_TRY(options.text(name));
  if (!text || equals_ascii_lower(*text, "auto")) return {};
  pattern = HG_TRY(time_pattern(*text));
  if (const auto fault = check_date_pattern(pattern)) {
    return unsupported(fmt::format("{} = {}", upper_case(name), enquote(*text)),
                       "It " + *fault + '.');
  }
  return {};
}

Status read_encoding(Options& options, StatedFormat& format) {
  const auto text = HG_TRY(options.text("encoding"));
  if (!text) return {};
  // Snowflake leaves out the hyphens that iconv wants.
  std::string name = upper_case(*text);
  for (const auto& [joined, spelled] :
       std::to_array<std::pair<std::string_view, std::string_view>>({{"ISO8859", "ISO-8859-"},
                                                                     {"WINDOWS", "WINDOWS-"},
                                                                     {"UTF", "UTF-"},
                                                                     {"SHIFTJI", "SHIFT_JI"}})) {
    if (name.starts_with(joined) && !name.contains('-')) name.replace(0, joined.size(), spelled);
  }
  format.encoding = encoding_to_convert(name);
  if (format.encoding.empty() || (!name.contains('/') && transcode("", format.encoding))) return {};
  return unsupported("ENCODING = " + enquote(*text));
}

Status read_csv(Options& options, StatedFormat& format) {
  std::optional<char> separator = ',';
  format.escape_outside_quotes = '\\';
  HG_TRY(read_character(options, "field_delimiter", separator));
  HG_TRY(read_character(options, "field_optionally_enclosed_by", format.quote));
  HG_TRY(read_character(options, "escape", format.escape_in_quotes));
  HG_TRY(read_character(options, "escape_unenclosed_field", format.escape_outside_quotes));
  format.separator = separator.value_or(no_separator);
  if (format.escape_in_quotes == format.quote) format.escape_in_quotes.reset();
  if (format.separator == format.quote || format.separator == format.escape_outside_quotes) {
    return invalid("FIELD_DELIMITER must differ from the quote and the escape.");
  }
  const std::string line_end = HG_TRY(options.text("record_delimiter")).value_or("\n");
  if (!std::ranges::contains(Words{"\n", "\r\n", "\r", "0x0a", "0x0A"}, line_end)) {
    return unsupported("RECORD_DELIMITER = " + enquote(line_end), "Records end with any line end.");
  }
  format.skipped_lines = HG_TRY(options.count("skip_header")).value_or(0);
  HG_TRY(read_flag(options, "parse_header", format.has_header));
  HG_TRY(read_flag(options, "skip_blank_lines", format.skips_blank_lines));
  HG_TRY(read_flag(options, "trim_space", format.trims));
  HG_TRY(read_flag(options, "empty_field_as_null", format.empty_is_null));
  HG_TRY(read_flag(options, "error_on_column_count_mismatch", format.checks_cell_count));
  HG_TRY(options.allow_only("validate_utf8", "true"));
  return read_encoding(options, format);
}

Status read_text_options(Options& options, StatedFormat& format) {
  const auto packing = HG_TRY(options.choice("compression", {"auto", "gzip", "zstd", "none"}));
  format.packing = packing == "gzip"   ? Packing::gzip
                   : packing == "zstd" ? Packing::zstd
                   : packing == "none" ? Packing::none
                                       : Packing::detected;
  HG_TRY(read_time_format(options, "date_format", format.date_pattern));
  HG_TRY(read_time_format(options, "timestamp_format", format.timestamp_pattern));
  HG_TRY(options.allow_only("time_format", "auto"));
  HG_TRY(options.allow_only("binary_format", "hex"));
  HG_TRY(options.allow_only("multi_line", "true"));
  return options.allow_only("skip_byte_order_mark", "true");
}

Result<TableName> name_in(Tokens value, const Namespace& current) {
  if (value.size() == 1 && value[0].kind == Token::Kind::string)
    return current.complete_text(value[0].value());
  Parser parser(value);
  return parser.object_name(current);
}

}  // namespace

Result<StatedFormat> read_file_format(Options& options) {
  const auto type = HG_TRY(options.choice("type", {"csv", "json", "parquet"}));
  StatedFormat format{.type = type == "json"      ? Type::json
                              : type == "parquet" ? Type::parquet
                                                  : Type::csv};
  if (format.type == Type::csv) format.null_texts = {"\\N"};
  format.null_texts = HG_TRY(options.texts("null_if")).value_or(format.null_texts);
  if (format.type != Type::parquet) HG_TRY(read_text_options(options, format));
  if (format.type == Type::csv) {
    HG_TRY(read_csv(options, format));
  } else if (format.type == Type::json) {
    HG_TRY(read_flag(options, "strip_outer_array", format.strips_outer_array));
    for (const std::string_view name :
         {"strip_null_values", "allow_duplicate", "enable_octal", "ignore_utf8_errors"}) {
      HG_TRY(options.allow_only(name, "false"));
    }
  } else {
    // A Parquet file says how it is compressed, and the scanner changes no value.
    HG_TRY(options.choice("compression", {"auto", "snappy", "none"}));
    HG_TRY(options.flag("use_vectorized_scanner"));
    HG_TRY(options.allow_only("use_logical_type", "true"));
    HG_TRY(read_flag(options, "binary_as_text", format.binary_is_text));
  }
  HG_TRY(options.allow_only("trim_space", "false"));
  HG_TRY(options.allow_only("replace_invalid_characters", "false"));
  HG_TRY(options.finish(fmt::format("a {} file format", type_name_of(format))));
  return format;
}

Result<StatedFormat> parse_file_format(std::string_view sql) {
  const std::vector<Token> tokens = tokens_of(sql);
  Options options = HG_TRY(Options::of(tokens));
  HG_TRY(options.text("comment"));
  return read_file_format(options);
}

std::string_view type_name_of(const StatedFormat& format) {
  return std::array{"CSV", "JSON", "PARQUET"}[std::to_underlying(format.type)];
}

Result<std::optional<FormatChoice>> FormatChoice::take(Options& options, const Namespace& current) {
  std::optional<Tokens> value = options.take("file_format");
  if (!value) return std::nullopt;
  if (value->front().is("(")) value = inside(*value, 0);
  if (!value->empty() && !at(*value, 1).is_any({"=", "=>"})) {
    return FormatChoice{.name = HG_TRY(name_in(*value, current))};
  }
  Options inner = HG_TRY(Options::of(*value));
  const std::optional<Tokens> name = inner.take("format_name");
  if (!name) return FormatChoice{.spelled = HG_TRY(read_file_format(inner))};
  HG_TRY(inner.finish("a FILE_FORMAT that has a FORMAT_NAME"));
  return FormatChoice{.name = HG_TRY(name_in(*name, current))};
}

Result<StatedFormat> FormatChoice::resolve(Catalog& catalog) const {
  if (!name) return spelled;
  return parse_file_format(HG_TRY(get_object(catalog, ObjectKind::file_format, *name)).sql);
}

}  // namespace headgate::snowflake
