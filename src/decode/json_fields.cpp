#include "decode/json_fields.h"

#include "value/json_kinds.h"

namespace headgate {
namespace {

/// A file may have ever new names, such as ids, and memory must not grow with them.
constexpr std::size_t known_bytes_max = 4 << 20;

}  // namespace

JsonFields::JsonFields(const Contract& contract) : contract_(contract) {
  start_.next = &look_up(R"("")");
}

JsonField& JsonFields::look_up(std::string_view written) {
  if (const auto known = known_.find(written); known != known_.end()) return known->second;
  JsonField* field = &overflow_;
  if (known_bytes_ < known_bytes_max) {
    known_bytes_ += written.size() + sizeof(JsonField);
    written = names_.copy(written);
    field = &known_[written];
  } else {
    overflow_name_.clear();
    overflow_name_.append(written);
    written = overflow_name_.view();
  }
  *field = {.written = written,
            .written_bits = (std::uint64_t{1} << std::min<std::size_t>(written.size(), 32)) - 1,
            .next = field};
  std::string name(written.size(), '\0');
  name.resize(unescape_json(written.substr(1, written.size() - 2), name.data()));
  if (const auto column = contract_.find_field(name)) {
    const ColumnType type = contract_.columns[*column].type;
    field->column = *column;
    field->usual_size = type == ColumnType::date || type == ColumnType::instant ? 10 : 0;
    field->keeps_json = type == ColumnType::json;
    field->kind = field->keeps_json ? JsonKind::null : json_kind_of(type);
  }
  return *field;
}

}  // namespace headgate
