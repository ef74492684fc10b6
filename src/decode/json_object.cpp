#include "decode/json_object.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "decode/cells.h"
#include "value/json_pointer.h"
#include "value/text.h"

namespace headgate {
namespace {

std::string_view name_of(JsonKind kind) {
  constexpr std::array<std::string_view, 6> names{"null",     "a boolean", "a number",
                                                  "a string", "an array",  "an object"};
  return names[std::to_underlying(kind)];
}

std::string_view remedy_for(ColumnType type) {
  switch (type) {
    case ColumnType::integer:
      return "an integer. Send a whole number, without quotes";
    case ColumnType::number:
    case ColumnType::decimal:
      return "a number. Send one, without quotes";
    case ColumnType::boolean:
      return "a boolean. Send true or false, without quotes";
    case ColumnType::date:
      return R"(a date. Send one like "2024-01-31")";
    case ColumnType::instant:
      return R"(a timestamp. Send one like "2024-01-31T09:30:00Z")";
    default:
      return "text. Send it as a string";
  }
}

}  // namespace

/// The common cases, which need no scanner. It branches on the text before the field, because the
/// text is known sooner and a wrong branch then costs less.
template <bool expects_order>
[[gnu::always_inline]] inline const char* JsonObjectReader::read_value(const char* at,
                                                                       JsonField& field) {
  const char* end = nullptr;
  std::string_view value;
  if (*at == '"') {
    const bool has_usual_size = expects_order && field.usual_size != 0;
    const char* const stop =
        has_usual_size ? find_string_stop(at + 1, at + field.usual_size) : find_string_stop(at + 1);
    if (has_usual_size) field.usual_size = (stop - at) & 0x3F;
    if (*stop == '"' && field.kind == JsonKind::string) end = stop + 1;
    value = {at + 1, stop};
  } else if (*at <= '9') {
    if (field.kind == JsonKind::number) end = skip_json_number(at);
    if (end != nullptr) value = {at, end};
  } else if (field.kind == JsonKind::boolean) {
    value = {at, boolean_length(at)};
    if (!value.empty()) end = at + value.size();
  }
  if (end == nullptr) {
    if (field.kind == JsonKind::null || std::string_view(at, 4) != "null")
      return read_any_value(at, field);
    value = null_cell;
    end = at + 4;
  }
  std::string_view& cell = builder_.cells(field.column)[builder_.size()];
  if (!is_absent(cell)) [[unlikely]]
    add_repeat_fault(field);
  cell = value;
  return end;
}

template <bool expects_order>
const char* JsonObjectReader::read_fields(const char* at) {
  int disorder = disorder_;
  may_span_lines_ = false;
  extra_count_ = 0;
  JsonField* previous = &fields_.start();
  at = skip_spaces(at + 1);
  for (bool more = *at != '}'; more;) {
    JsonField* field = previous->next;
    if (expects_order && field->is_at(at)) [[likely]] {
      --disorder;
      at += field->written.size();
    } else {
      if (*at != '"') return nullptr;
      const char* end = find_string_stop(at + 1);
      end = *end == '"' ? end + 1 : scan(at, JsonField::no_column);
      if (end == nullptr) return nullptr;
      field = &fields_.find({at, end});
      disorder += (2 * static_cast<int>(std::exchange(previous->next, field) != field)) - 1;
      at = end;
    }
    previous = field;
    if (*at != ':') [[unlikely]] {
      at = skip_spaces(at);
      if (*at != ':') return nullptr;
    }
    at = read_value<expects_order>(skip_spaces(at + 1), *field);
    if (at == nullptr) return nullptr;
    if (*at != ',') at = skip_spaces(at);
    more = *at == ',';
    if (more) at = skip_spaces(at + 1);
  }
  disorder_ = std::clamp(disorder, -64, 64);
  if (*at != '}' || (extra_count_ > 0 && !finish_extra())) return nullptr;
  return at + 1;
}

const char* JsonObjectReader::read(const char* at) {
  return disorder_ > 0 ? read_fields<false>(at) : read_fields<true>(at);
}

const char* JsonObjectReader::scan(const char* at, std::size_t column) {
  const char* const end = scanner_.scan(at, 1, column);
  may_span_lines_ = may_span_lines_ || scanner_.may_span_lines();
  return scanner_.fault_at() == nullptr ? end : nullptr;
}

const char* JsonObjectReader::read_any_value(const char* at, const JsonField& field) {
  const char* const end = scan(at, field.column);
  if (end == nullptr) return nullptr;
  const JsonNode& value = scanner_.root();
  if (field.pointed != nullptr) [[unlikely]] {
    read_pointed(value, field);
  } else if (field.column != JsonField::no_column) {
    set_cell(value, field);
  } else {
    add_extra(value.raw(), field);
  }
  return end;
}

void JsonObjectReader::read_pointed(const JsonNode& value, const JsonField& field) {
  const auto& [columns, steps] = *field.pointed;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const JsonNode* const found = follow_pointer(value, steps[index]);
    if (found != nullptr) set_cell(*found, fields_.as_column(field, columns[index]));
  }
  if (field.column != JsonField::no_column) {
    set_cell(value, fields_.as_column(field, field.column));
  } else if (const std::string left = without_pointed(value, steps); !left.empty()) {
    add_extra(left, field);
  }
}

void JsonObjectReader::set_cell(const JsonNode& value, const JsonField& field) {
  std::string_view& cell = builder_.cells(field.column)[builder_.size()];
  if (!is_absent(cell)) [[unlikely]]
    add_repeat_fault(field);
  cell = cell_for(value, field);
}

void JsonObjectReader::add_extra(std::string_view value, const JsonField& field) {
  if (extra_count_++ == 0) {
    extra_.clear();
    first_extra_name_.resize(field.written.size());
    first_extra_name_.resize(
        unescape_json(field.written.substr(1, field.written.size() - 2), first_extra_name_.data()));
  }
  extra_.push_back(extra_.empty() ? '{' : ',');
  extra_.append(field.written);
  extra_.push_back(':');
  extra_.append(value);
}

std::string_view JsonObjectReader::cell_for(const JsonNode& value, const JsonField& field) {
  if (value.kind == JsonKind::null) return null_cell;
  if (field.keeps_json) {
    builder_.check_json(builder_.size(), field.column, value);
    return value.raw();
  }
  if (value.kind != field.kind) {
    add_type_fault(value, field);
    return null_cell;
  }
  if (value.kind != JsonKind::string) return value.raw();
  if (!value.escaped) return value.raw().substr(1, value.size - 2);
  TextArena& arena = builder_.arena();
  return arena.commit(
      unescape_json(value.raw().substr(1, value.size - 2), arena.reserve(value.size)));
}

void JsonObjectReader::add_repeat_fault(const JsonField& field) {
  builder_.add_record_fault(
      builder_.size(), contract_.columns[field.column].name, "duplicate",
      fmt::format("the record has this field twice, the second time as {}. Send it once.",
                  printable(field.written)));
}

void JsonObjectReader::add_type_fault(const JsonNode& value, const JsonField& field) {
  if (!builder_.wants_fault(builder_.size(), field.column)) return;
  builder_.add_fault(builder_.size(), field.column, "type",
                     fmt::format("{} is {}, not {}.", printable(value.raw()), name_of(value.kind),
                                 remedy_for(contract_.columns[field.column].type)));
}

/// False if a name is repeated.
bool JsonObjectReader::finish_extra() {
  extra_.push_back('}');
  *extra_.end() = '\0';
  if (extra_count_ > 1 && !scanner_.scan_whole(extra_.view())) return false;
  builder_.set_extra(builder_.size(), extra_.view(), first_extra_name_);
  return true;
}

}  // namespace headgate
