#include "pgwire/encoders.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "net/crypto.h"
#include "pgwire/message.h"
#include "pgwire/types.h"
#include "query/arrow_cells.h"
#include "query/arrow_values.h"
#include "value/time_text.h"
#include "value/times.h"

namespace headgate::pg {
namespace {

using Array = const ArrowArray&;
using At = std::int64_t;
/// Like an Encoder, but with no size, for a value that is not null, by its place in the buffers.
using Writer = Encoder;

void put_number(std::string& out, auto number) {
  std::array<char, 32> digits;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

/// `time` is the microseconds of the day, if it has any.
void put_moment(std::string& out, std::int64_t days, std::optional<std::int64_t> time,
                std::string_view zone) {
  CivilDate date = CivilDate::of(days);
  const bool is_bc = date.year <= 0;
  if (is_bc) date.year = 1 - date.year;
  std::array<char, moment_bytes_max> text{};
  char* end = write_date(date, text.data());
  if (time) {
    *end++ = ' ';
    end = write_time(*time * 1000, end);
  }
  out.append(text.data(), end).append(zone);
  if (is_bc) out += " BC";
}

/// The greatest value stands for infinity. A date has one tick a day.
template <class T>
Writer moment_writer(std::int64_t ticks_per_day, std::string_view zone, bool is_binary) {
  return [=](Array array, At at, std::string& out) {
    const T value = arrow_item<T>(array, at);
    if (std::abs(value) == std::numeric_limits<T>::max()) {
      if (is_binary) {
        put<T>(out, value < 0 ? std::numeric_limits<T>::min() : value);
        return;
      }
      out += value < 0 ? "-infinity" : "infinity";
      return;
    }
    auto [days, ticks] = std::div(std::int64_t{value}, ticks_per_day);
    if (ticks < 0) {
      --days;
      ticks += ticks_per_day;
    }
    const std::int64_t micros = ticks_per_day > micros_per_day
                                    ? ticks / (ticks_per_day / micros_per_day)
                                    : ticks * (micros_per_day / ticks_per_day);
    constexpr bool is_date = sizeof(T) == 4;
    if (!is_binary) {
      put_moment(out, days, is_date ? std::nullopt : std::optional(micros), zone);
      return;
    }
    put<T>(out, static_cast<T>(is_date ? days - epoch_days
                                       : ((days - epoch_days) * micros_per_day) + micros));
  };
}

template <class Stored, class Sent = Stored>
Writer integer_writer(bool is_binary) {
  if (is_binary)
    return
        [](Array array, At at, std::string& out) { put<Sent>(out, arrow_item<Stored>(array, at)); };
  return
      [](Array array, At at, std::string& out) { put_number(out, arrow_item<Stored>(array, at)); };
}

template <class T>
void write_float(Array array, At at, std::string& out) {
  const T number = arrow_item<T>(array, at);
  if (std::isfinite(number)) {
    std::array<char, 32> digits;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    out.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number));
  } else {
    out += std::isnan(number) ? "NaN" : number < 0 ? "-Infinity" : "Infinity";
  }
}

/// Groups of four digits either side of the point.
void put_binary_numeric(std::string& out, std::string_view text) {
  const NumberText number = *NumberText::parse(text);
  std::string digits((4 - (number.whole.size() % 4)) % 4, '0');
  auto weight = std::ssize(digits.append(number.whole)) / 4 - 1;
  digits.append(number.fraction).append((4 - (number.fraction.size() % 4)) % 4, '0');
  std::string_view rest = digits;
  for (; rest.starts_with("0000"); rest.remove_prefix(4)) --weight;
  while (rest.ends_with("0000")) rest.remove_suffix(4);
  put<std::uint16_t>(out, rest.size() / 4);
  put<std::int16_t>(out, rest.empty() ? 0 : weight);
  put<std::uint16_t>(out, number.negative ? 0x4000 : 0);
  put<std::uint16_t>(out, number.fraction.size());
  for (; !rest.empty(); rest.remove_prefix(4)) {
    std::uint16_t group = 0;
    std::from_chars(rest.data(), rest.data() + 4, group);
    put<std::uint16_t>(out, group);
  }
}

void put_binary_time(std::string& out, std::string_view text) {
  const auto seconds_in = [](std::string_view clock) {
    std::int64_t seconds = 0;
    for (std::size_t at = 0; at <= 6; at += 3) {
      seconds = (seconds * 60) +
                (at + 2 <= clock.size() ? std::stoi(std::string(clock.substr(at, 2))) : 0);
    }
    return seconds;
  };
  const std::size_t sign = text.find_first_of("+-");
  std::string fraction(text.substr(0, sign).substr(std::min<std::size_t>({9, sign, text.size()})));
  fraction.resize(6, '0');
  put<std::int64_t>(out, (seconds_in(text) * micros_per_second) + std::stoi(fraction));
  if (sign == std::string_view::npos) return;
  put<std::int32_t>(out, seconds_in(text.substr(sign + 1)) * (text[sign] == '-' ? 1 : -1));
}

void write_binary_interval(Array array, At at, std::string& out) {
  const auto [months, days, nanos] = arrow_item<ArrowInterval>(array, at);
  put<std::int64_t>(out, nanos / 1000);
  put<std::int32_t>(out, days);
  put<std::int32_t>(out, months);
}

/// Those that are read straight from the buffers; else nothing.
Writer direct_writer(SqlType type, std::string_view format, bool is_binary) {
  if (format == "c") return integer_writer<std::int8_t, std::int16_t>(is_binary);
  if (format == "C") return integer_writer<std::uint8_t, std::int16_t>(is_binary);
  if (format == "s") return integer_writer<std::int16_t>(is_binary);
  if (format == "S") return integer_writer<std::uint16_t, std::int32_t>(is_binary);
  if (format == "i") return integer_writer<std::int32_t>(is_binary);
  if (format == "I") return integer_writer<std::uint32_t, std::int64_t>(is_binary);
  if (format == "l") return integer_writer<std::int64_t>(is_binary);
  if (format == "f") return is_binary ? integer_writer<std::uint32_t>(true) : write_float<float>;
  if (format == "g") return is_binary ? integer_writer<std::uint64_t>(true) : write_float<double>;
  if (format == "tdD") return moment_writer<std::int32_t>(1, "", is_binary);
  if (format.starts_with("ts")) {
    constexpr std::array<std::int64_t, 4> per_second = {1, 1'000, 1'000'000, 1'000'000'000};
    return moment_writer<std::int64_t>(
        86'400 * per_second[std::string_view("smun").find(format[2])],
        type == SqlType::instant ? "+00" : "", is_binary);
  }
  if (format == "tin" && is_binary) return write_binary_interval;
  if (type == SqlType::uuid && is_binary) {
    return [](Array array, At at, std::string& out) {
      out.append(arrow_item<std::array<char, 16>>(array, at).data(), 16);
    };
  }
  if (format == "U" || (type == SqlType::binary && is_binary)) {
    return [](Array array, At at, std::string& out) { out += arrow_bytes(array, at); };
  }
  if (type != SqlType::binary) return {};
  return [](Array array, At at, std::string& out) {
    out.append("\\x") += to_hex(arrow_bytes(array, at));
  };
}

/// From the text that every other front end prints.
void put_cell(std::string& out, Cell& cell, SqlType type, bool is_binary) {
  if (type == SqlType::boolean) {
    out += is_binary ? static_cast<char>(cell.text == "true") : cell.text.front();
  } else if (is_binary && (type == SqlType::decimal || type == SqlType::big_integer)) {
    put_binary_numeric(out, cell.text);
  } else if (is_binary && (type == SqlType::time || type == SqlType::time_with_offset)) {
    put_binary_time(out, cell.text);
  } else if (type == SqlType::nested) {
    append_json(out, cell);
  } else if (const std::size_t month =
                 type == SqlType::interval ? cell.text.find("month") : std::string::npos;
             month != std::string::npos) {
    out += cell.text.erase(month + 3, 2);
  } else {
    out += cell.text;
  }
}

void put_text_item(std::string& out, std::string_view item) {
  const bool is_plain = !item.empty() &&
                        item.find_first_of("{},\"\\ \t\r\n\v\f") == std::string_view::npos &&
                        !(item.size() == 4 && (item[0] == 'n' || item[0] == 'N'));
  if (!is_plain) out += '"';
  for (const char c : item) (c == '"' || c == '\\' ? out += '\\' : out) += c;
  if (!is_plain) out += '"';
}

Result<Writer> list_writer(const ResultColumn& column, const ArrowSchema& layout, bool is_binary) {
  const Encoder encode = HG_TRY(encoder_for({.type = column.type}, *layout.children[0], is_binary));
  const Oid item_oid = type_of(column).oid;
  const bool is_vector = oid_of(column) != type_of(column).array;
  return [=](Array array, At at, std::string& out) {
    const At begin = arrow_item<At>(array, at);
    const At end = arrow_item<At>(array, at + 1);
    if (is_binary) {
      put<std::int32_t>(out, begin < end ? 1 : 0);
      put<std::int32_t>(out, array.children[0]->null_count != 0 ? 1 : 0);
      put<Oid>(out, item_oid);
      if (begin == end) return;
      put<std::int32_t>(out, end - begin);
      put<std::int32_t>(out, is_vector ? 0 : 1);
      for (At i = begin; i < end; ++i) encode(*array.children[0], i, out);
      return;
    }
    if (!is_vector) out += '{';
    std::string item;
    for (At i = begin; i < end; ++i, item.clear()) {
      if (i > begin) out += is_vector ? ' ' : ',';
      encode(*array.children[0], i, item);
      if (Fields(item).take<std::int32_t>() < 0) {
        out += "NULL";
      } else {
        put_text_item(out, std::string_view(item).substr(4));
      }
    }
    if (!is_vector) out += '}';
  };
}

}  // namespace

Result<Encoder> encoder_for(const ResultColumn& column, const ArrowSchema& layout, bool is_binary) {
  Writer write;
  if (column.is_list) {
    write = HG_TRY(list_writer(column, layout, is_binary));
  } else if (layout.dictionary == nullptr && column.type != SqlType::boolean) {
    write = direct_writer(column.type, layout.format, is_binary);
  }
  if (write) {
    return [write = std::move(write)](Array array, At row, std::string& out) {
      const At at = array.offset + row;
      if (array.buffers[0] != nullptr && !arrow_bit(array.buffers[0], at)) {
        put<std::int32_t>(out, -1);
        return;
      }
      const Sized value(out);
      write(array, at, out);
    };
  }
  const CellReader read = HG_TRY(cell_reader(layout));
  return [read, cell = Cell(), type = column.type, is_binary](Array array, At row,
                                                              std::string& out) mutable {
    read(array, row, cell);
    if (cell.kind == Cell::Kind::null) {
      put<std::int32_t>(out, -1);
      return;
    }
    const Sized value(out);
    put_cell(out, cell, type, is_binary);
  };
}

}  // namespace headgate::pg
