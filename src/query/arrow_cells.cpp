#include "query/arrow_cells.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "base/buffer.h"
#include "query/arrow_values.h"
#include "query/value_text.h"
#include "value/json_document.h"
#include "value/numbers.h"
#include "value/times.h"

namespace headgate {
namespace {

using Kind = Cell::Kind;

// A reader that these functions make is given a value that is not null, by its place in the
// buffers: the array's offset has been added.

void set(Cell& cell, Kind kind, std::string_view text) {
  cell.kind = kind;
  cell.text = text;
}

template <class T>
void set_number(Cell& cell, T number) {
  std::array<char, 48> digits;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  set(cell, Kind::number,
      {digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number)});
}

template <class T>
void read_integer(const ArrowArray& array, std::int64_t at, Cell& cell) {
  set_number(cell, arrow_item<T>(array, at));
}

template <class T>
void read_float(const ArrowArray& array, std::int64_t at, Cell& cell) {
  const T number = arrow_item<T>(array, at);
  if (std::isnan(number)) {
    set(cell, Kind::text, "NaN");
  } else if (std::isinf(number)) {
    set(cell, Kind::text, number < 0 ? "-Infinity" : "Infinity");
  } else {
    set_number(cell, number);
    if (std::trunc(number) == number && !cell.text.contains('e')) cell.text += ".0";
  }
}

/// For a date or timestamp, whose greatest value stands for infinity.
template <class T, class Format>
CellReader moment_reader(Format format) {
  return [format](const ArrowArray& array, std::int64_t at, Cell& cell) {
    const T value = arrow_item<T>(array, at);
    if (std::abs(value) == std::numeric_limits<T>::max()) {
      set(cell, Kind::text, value < 0 ? "-infinity" : "infinity");
    } else {
      set(cell, Kind::text, format(value));
    }
  };
}

CellReader timestamp_reader(std::int64_t ticks_per_second) {
  return moment_reader<std::int64_t>(
      [=](std::int64_t ticks) { return timestamp_text(ticks, ticks_per_second); });
}

CellReader time_reader(std::int64_t nanos_per_tick) {
  return [=](const ArrowArray& array, std::int64_t at, Cell& cell) {
    set(cell, Kind::text, time_text(arrow_item<std::int64_t>(array, at) * nanos_per_tick));
  };
}

CellReader bytes_reader(Kind kind, std::string (*format)(std::string_view)) {
  return [=](const ArrowArray& array, std::int64_t at, Cell& cell) {
    set(cell, kind, format(arrow_bytes(array, at)));
  };
}

void read_json(const ArrowArray& array, std::int64_t at, Cell& cell) {
  thread_local JsonDocument document;
  // DuckDB's JSON may hold NaN or a trailing comma, which would spoil the line around it.
  const std::string_view text = arrow_bytes(array, at);
  set(cell, document.parse(text) ? Kind::json : Kind::text, text);
}

void set_boolean(Cell& cell, bool value) {
  set(cell, Kind::boolean, value ? "true" : "false");
}

/// By Arrow's format string, or by the name of an extension type.
std::map<std::string_view, CellReader> plain_readers() {
  using Array = const ArrowArray&;
  using At = std::int64_t;
  return {
      {"c", read_integer<std::int8_t>},
      {"C", read_integer<std::uint8_t>},
      {"s", read_integer<std::int16_t>},
      {"S", read_integer<std::uint16_t>},
      {"i", read_integer<std::int32_t>},
      {"I", read_integer<std::uint32_t>},
      {"l", read_integer<std::int64_t>},
      {"L", read_integer<std::uint64_t>},
      {"hugeint", read_integer<Int128>},
      {"uhugeint", read_integer<unsigned __int128>},
      {"bignum", bytes_reader(Kind::number, bignum_text)},
      {"f", read_float<float>},
      {"g", read_float<double>},
      {"n", [](Array, At, Cell& cell) { cell.kind = Kind::null; }},
      {"b",
       [](Array array, At at, Cell& cell) { set_boolean(cell, arrow_bit(array.buffers[1], at)); }},
      {"arrow.bool8",
       [](Array array, At at, Cell& cell) { set_boolean(cell, arrow_item<char>(array, at) != 0); }},
      {"U", [](Array array, At at, Cell& cell) { set(cell, Kind::text, arrow_bytes(array, at)); }},
      {"u", [](Array array, At at,
               Cell& cell) { set(cell, Kind::text, arrow_bytes<std::int32_t>(array, at)); }},
      {"Z", bytes_reader(Kind::text, blob_text)},
      {"bit", bytes_reader(Kind::text, bit_string_text)},
      {"arrow.json", read_json},
      {"arrow.uuid",
       [](Array array, At at, Cell& cell) {
         const auto bytes = arrow_item<std::array<char, 16>>(array, at);
         set(cell, Kind::text, uuid_text(std::string_view(bytes)));
       }},
      {"tdD", moment_reader<std::int32_t>(format_date)},
      {"tss:", timestamp_reader(1)},
      {"tsm:", timestamp_reader(1'000)},
      {"tsu:", timestamp_reader(1'000'000)},
      {"tsn:", timestamp_reader(1'000'000'000)},
      {"ttu", time_reader(1'000)},
      {"ttn", time_reader(1)},
      {"time_tz",
       [](Array array, At at, Cell& cell) {
         set(cell, Kind::text, time_with_offset_text(arrow_item<std::uint64_t>(array, at)));
       }},
      {"tin",
       [](Array array, At at, Cell& cell) {
         const auto [months, days, nanos] = arrow_item<ArrowInterval>(array, at);
         set(cell, Kind::text, interval_text(months, days, nanos));
       }},
  };
}

/// The name of the extension type, DuckDB's own if it is opaque to Arrow; empty if there is none.
std::string extension_name(const ArrowSchema& type) {
  if (type.metadata == nullptr) return {};
  const char* at = type.metadata;
  const auto next_size = [&] { return read_unaligned<std::int32_t>(std::exchange(at, at + 4)); };
  const auto next_text = [&] {
    const std::int32_t size = next_size();
    return std::string_view(std::exchange(at, at + size), size);
  };
  std::map<std::string_view, std::string_view> entries;
  for (std::int32_t left = next_size(); left > 0; --left) {
    const std::string_view key = next_text();
    entries[key] = next_text();
  }
  const std::string_view name = entries["ARROW:extension:name"];
  JsonDocument details;
  if (name == "arrow.opaque" && details.parse(entries["ARROW:extension:metadata"])) {
    if (const JsonNode* own = details.root().find("type_name")) return own->text();
  }
  return std::string(name);
}

int number_after(std::string_view text, char mark) {
  text.remove_prefix(text.find(mark) + 1);
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

void close_json(Cell& cell, char bracket) {
  if (cell.text.ends_with(',')) cell.text.pop_back();
  cell.text += bracket;
}

/// `size` is that of every list, or zero if they vary.
CellReader list_reader(const CellReader& read_item, std::int64_t size) {
  return [=](const ArrowArray& array, std::int64_t at, Cell& cell) {
    const auto start = [&](std::int64_t list) {
      return size > 0 ? list * size : arrow_item<std::int64_t>(array, list);
    };
    set(cell, Kind::json, "[");
    Cell part;
    for (std::int64_t i = start(at); i < start(at + 1); ++i) {
      read_item(*array.children[0], i, part);
      append_json(cell.text, part);
      cell.text += ',';
    }
    close_json(cell, ']');
  };
}

void append_member(Cell& object, std::string name, const Cell& value) {
  append_json(object.text, {.kind = Kind::text, .text = std::move(name)});
  object.text += ':';
  append_json(object.text, value);
  object.text += ',';
}

CellReader struct_reader(const ArrowSchema& type, const std::vector<CellReader>& fields) {
  std::vector<std::string> names;
  for (const ArrowSchema* field : std::span(type.children, fields.size())) {
    // The fields of `(1, 2)` have no names.
    names.emplace_back(*field->name != 0 ? field->name : std::to_string(names.size() + 1));
  }
  return [=](const ArrowArray& array, std::int64_t at, Cell& cell) {
    set(cell, Kind::json, "{");
    Cell part;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      fields[i](*array.children[i], at, part);
      append_member(cell, names[i], part);
    }
    close_json(cell, '}');
  };
}

CellReader map_reader(const std::vector<CellReader>& key_and_value) {
  return [=](const ArrowArray& array, std::int64_t at, Cell& cell) {
    const ArrowArray& entries = *array.children[0];
    set(cell, Kind::json, "{");
    Cell key;
    Cell value;
    for (auto i = arrow_item<std::int32_t>(array, at); i < arrow_item<std::int32_t>(array, at + 1);
         ++i) {
      key_and_value[0](*entries.children[0], entries.offset + i, key);
      key_and_value[1](*entries.children[1], entries.offset + i, value);
      append_member(cell, key.text, value);
    }
    close_json(cell, '}');
  };
}

Result<std::vector<CellReader>> child_readers(const ArrowSchema& type) {
  std::vector<CellReader> readers;
  for (const ArrowSchema* child : std::span(type.children, type.n_children)) {
    readers.push_back(HG_TRY(cell_reader(*child)));
  }
  return readers;
}

Result<CellReader> enum_reader(const ArrowSchema& type) {
  const CellReader read_label = HG_TRY(cell_reader(*type.dictionary));
  return [=, width = *type.format](const ArrowArray& array, std::int64_t at, Cell& cell) {
    std::int64_t index = arrow_item<std::uint8_t>(array, at);
    if (width == 'S') index = arrow_item<std::uint16_t>(array, at);
    if (width == 'I') index = arrow_item<std::uint32_t>(array, at);
    read_label(*array.dictionary, index, cell);
  };
}

Result<CellReader> value_reader(const ArrowSchema& type) {
  if (type.dictionary != nullptr) return enum_reader(type);
  const std::string_view format = type.format;
  static const auto plain = plain_readers();
  if (auto found = plain.find(extension_name(type)); found != plain.end()) return found->second;
  if (auto found = plain.find(format); found != plain.end()) return found->second;
  if (format.starts_with("tsu:")) return moment_reader<std::int64_t>(format_instant);
  if (format.starts_with("d:") && !format.ends_with(",32") && !format.ends_with(",64")) {
    return [scale = number_after(format, ',')](const ArrowArray& array, auto at, Cell& cell) {
      set(cell, Kind::number, format_decimal(arrow_item<Int128>(array, at), scale));
    };
  }
  if (format == "+m") return map_reader(HG_TRY(child_readers(*type.children[0])));
  const auto children = HG_TRY(child_readers(type));
  if (format == "+L") return list_reader(children[0], 0);
  if (format.starts_with("+w:")) return list_reader(children[0], number_after(format, ':'));
  if (format == "+s") return struct_reader(type, children);
  if (format.starts_with("+us:")) {
    return [children](const ArrowArray& array, std::int64_t at, Cell& cell) {
      const auto member = arrow_item<std::uint8_t>(array, at, 0);
      children[member](*array.children[member], at, cell);
    };
  }
  return fail(Errc::usage, "its type cannot be printed. Cast it to VARCHAR.");
}

}  // namespace

Result<CellReader> cell_reader(const ArrowSchema& type) {
  const std::string_view format = type.format;
  const bool has_validity = format != "n" && !format.starts_with("+u");
  CellReader read = HG_TRY(value_reader(type));
  return [has_validity, read = std::move(read)](const ArrowArray& array, std::int64_t row,
                                                Cell& cell) {
    const std::int64_t at = array.offset + row;
    if (has_validity && array.buffers[0] != nullptr && !arrow_bit(array.buffers[0], at)) {
      cell.kind = Kind::null;
    } else {
      read(array, at, cell);
    }
  };
}

}  // namespace headgate
