#include "decoding.h"
#include "json_oracle.h"
#include "value/json_document.h"

namespace headgate::fuzz {
namespace {

constexpr std::string_view refused = "(not JSON)";

void compare_document(std::string_view text) {
  JsonDocument document;
  const std::string ours = document.parse(text) ? shape_of(document.root()) : std::string(refused);
  const std::string theirs = reference_shape(text).value_or(std::string(refused));
  require(ours == theirs, theirs, ours);
}

/// As a record's only field, a value must be kept as it was sent, and what is no value must not
/// give a row.
void compare_record(std::string_view value) {
  static const auto contract =
      valid_contract(R"({"type":"object","properties":{"any":{}},"additionalProperties":false})");
  const std::string record = R"({"any":)" + std::string(value) + '}';
  const std::vector<Record> records =
      decode_every_way(*contract, FileFormat::json, record, value.size());
  const bool loaded = records.size() == 1 && records[0].kind == Record::Kind::row;
  if (const auto shape = reference_shape(value, json_depth_max - 1)) {
    require(loaded, "one row", record);
    const std::string kept = records[0].cells[0].value_or("null");
    require(value.contains(kept) && reference_shape(kept) == shape, value, kept);
  } else if (!reference_shape(record)) {
    require(!loaded, "a reject", record);
  }
}

}  // namespace
}  // namespace headgate::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace headgate::fuzz;
  const std::string_view file = decode_input(headgate::FileFormat::json, as_text(data, size));
  compare_document(file);
  compare_record(file.substr(0, file.find_first_of("\r\n")));
  return 0;
}
