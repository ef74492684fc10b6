#include "decoding.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>
#include <sstream>

#include "contract/row_layout.h"
#include "decode/decode.h"
#include "json_oracle.h"

namespace headgate::fuzz {
namespace {

class MemoryInput final : public InputFile {
 public:
  MemoryInput(std::string_view bytes, bool is_stream) : bytes_(bytes), is_stream_(is_stream) {}

  [[nodiscard]] std::optional<std::uint64_t> size() const override {
    return is_stream_ ? std::nullopt : std::optional(bytes_.size());
  }
  Result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    return offset < bytes_.size() ? bytes_.copy(into.data(), into.size(), offset) : 0;
  }
  Status check_unchanged() override { return {}; }

 private:
  std::string_view bytes_;
  bool is_stream_;
};

std::optional<std::string> cell_text(const ColumnValues& column, std::size_t row) {
  if (column.present[row] == 0) return std::nullopt;
  std::string text = column.visit([&](const auto& values) { return fmt::to_string(values[row]); });
  if (column.type == ColumnType::text) require(is_well_formed_utf8(text), "UTF-8 text", text);
  if (column.type == ColumnType::json) require(reference_shape(text).has_value(), "JSON", text);
  return text;
}

void add_records(const Batch& batch, Record::Kind kind, std::vector<Record>& records) {
  // The columns after `ordinal` are not the decoder's to fill.
  const ColumnValues& ordinals = column_of(batch, Lineage::ordinal);
  for (std::size_t row = 0; row < batch.size(); ++row) {
    Record record{.kind = kind,
                  .line = column_of(batch, Lineage::line).integers[row],
                  .ordinal = ordinals.integers[row]};
    for (const ColumnValues& column : std::span(batch.columns.data(), &ordinals + 1)) {
      record.cells.push_back(cell_text(column, row));
    }
    records.push_back(std::move(record));
  }
}

void check_accounts(const Contract& contract, const DecodeReport& report,
                    std::span<const Record> records) {
  const std::uint64_t rejects = std::ranges::count(records, Record::Kind::reject, &Record::kind);
  require(report.read == records.size() && report.rejected == rejects, "true counts");
  require(std::ranges::is_sorted(records, {}, &Record::line), "lines in the order of ordinals");
  std::int64_t ordinal = 0;
  for (const Record& record : records) {
    require(record.ordinal == ++ordinal && record.line >= 1, "ordinals and lines from 1");
    if (record.kind != Record::Kind::row) continue;
    for (std::size_t index = 0; index < contract.columns.size(); ++index) {
      const Column& column = contract.columns[index];
      require(!column.required || record.cells[index], "no null where required", column.name);
    }
  }
}

struct Outcome {
  std::vector<Record> records;
  /// The error, or else the layout and the notes.
  std::string remarks;
  bool failed = false;
};

Outcome decode_once(const Contract& contract, MemoryInput input, const DecodeOptions& options) {
  Outcome outcome;
  std::mutex mutex;
  const auto report = decode(contract, input, options, [&](std::size_t, Decoded& decoded) {
    const std::scoped_lock lock(mutex);
    add_records(decoded.rows, Record::Kind::row, outcome.records);
    add_records(decoded.tombstones, Record::Kind::tombstone, outcome.records);
    add_records(decoded.rejects, Record::Kind::reject, outcome.records);
    return Status();
  });
  if (!report) {
    require(report.error().code == Errc::bad_input, "Errc::bad_input", report.error().message);
    return {.remarks = report.error().message, .failed = true};
  }
  std::ranges::sort(outcome.records, {}, &Record::ordinal);
  check_accounts(contract, *report, outcome.records);
  outcome.remarks = report->layout.to_json();
  for (const std::string& note : report->notes) outcome.remarks += '\n' + note;
  return outcome;
}

std::string describe(const Outcome& outcome, std::size_t from) {
  std::string text = fmt::format("{} records; {}\n", outcome.records.size(), outcome.remarks);
  if (from < outcome.records.size()) {
    for (const auto& cell : outcome.records[from].cells) {
      text += cell ? fmt::format("{:?} ", *cell) : "null ";
    }
  }
  return text;
}

void require_same(const Outcome& usual, const Outcome& other, const DecodeOptions& options) {
  // Of two faults in one file, the block size decides which is met first.
  if (usual.failed && other.failed && !options.portable) return;
  if (usual.records == other.records && usual.remarks == other.remarks) return;
  const std::size_t first =
      std::ranges::mismatch(usual.records, other.records).in1 - usual.records.begin();
  require(false, describe(usual, first),
          fmt::format("{}\nwith portable={} block_bytes={} workers={}", describe(other, first),
                      options.portable, options.block_bytes, options.workers));
}

std::vector<std::shared_ptr<const Contract>> read_contracts() {
  const std::set<std::filesystem::path> paths(std::filesystem::directory_iterator(CONTRACTS), {});
  std::vector<std::shared_ptr<const Contract>> contracts;
  for (const auto& path : paths) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    contracts.push_back(valid_contract(text.view()));
  }
  return contracts;
}

}  // namespace

void require(bool holds, std::string_view expected, std::string_view found) {
  if (holds) return;
  fmt::print(stderr, "expected: {}\nfound: {}\n", expected, found);
  std::abort();
}

std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::shared_ptr<const Contract> valid_contract(std::string_view text) {
  auto contract = Contract::parse(text);
  if (!contract) require(false, "a valid contract", contract.error().message);
  return *contract;
}

std::vector<Record> decode_every_way(const Contract& contract, FileFormat format,
                                     std::string_view bytes, std::uint8_t seed) {
  Outcome usual = decode_once(contract, {bytes, false}, {.format = format});
  require(is_well_formed_utf8(usual.remarks), "messages in UTF-8", usual.remarks);

  const DecodeOptions portable{.format = format, .portable = true};
  require_same(usual, decode_once(contract, {bytes, false}, portable), portable);

  // Threads are slow to start under the sanitizers, so most inputs go without.
  const DecodeOptions cut{
      .format = format, .workers = seed % 8 == 7 ? 3U : 1U, .block_bytes = 1U + (seed % 251)};
  require_same(usual, decode_once(contract, {bytes, seed % 3 == 0}, cut), cut);
  return std::move(usual.records);
}

std::vector<Record> decode_with_every_cut(const Contract& contract, FileFormat format,
                                          std::string_view bytes) {
  Outcome exact = decode_once(contract, {bytes, false}, {.format = format, .portable = true});
  for (std::size_t size = 1; size <= bytes.size() + 1; ++size) {
    const DecodeOptions cut{
        .format = format, .workers = size % 16 == 3 ? 3U : 1U, .block_bytes = size};
    require_same(exact, decode_once(contract, {bytes, size % 2 == 0}, cut), cut);
  }
  return std::move(exact.records);
}

std::string_view decode_input(FileFormat format, std::string_view input) {
  static const auto contracts = read_contracts();
  if (input.size() < 2) return {};
  const Contract& contract = *contracts[static_cast<std::uint8_t>(input[0]) % contracts.size()];
  decode_every_way(contract, format, input.substr(2), input[1]);
  return input.substr(2);
}

}  // namespace headgate::fuzz
