#include "source/kafka/tombstones.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "catalog/deletes.h"
#include "catalog/snapshot.h"
#include "decode/reread.h"
#include "load/partial_contract.h"
#include "table/file_reader.h"
#include "table/keys/key_encoder.h"
#include "table/keys/mapped_index.h"
#include "table/short_hash.h"
#include "value/times.h"

namespace headgate {
namespace {

/// Calls `use(row, key, hash)` with each row's key as `keys_` has it.
void for_each_key(const Contract& contract, const Batch& rows, const auto& use) {
  Contract keys_only = contract;
  keys_only.order_by.reset();
  KeyEncoder encoder(keys_only);
  for (std::size_t first = 0; first < rows.size(); first += segment_rows) {
    const std::size_t count = std::min(segment_rows, rows.size() - first);
    encoder.encode(rows, first, count);
    std::string_view records = encoder.records();
    for (std::size_t row = 0; row < count; ++row) {
      const std::size_t size = encoder.record_sizes()[row];
      const std::uint64_t hash = encoder.hashes()[row];
      use(first + row, std::string(bytes_of(&hash, 1)).append(records.substr(0, size)), hash);
      records.remove_prefix(size);
    }
  }
}

/// Gives every row a value that none of the column's is less than.
void assign_least(const Column& column, ColumnValues& values) {
  std::ranges::fill(values.present, 1);
  const std::int64_t first_day = days_from_civil(0, 1, 1).value_or(0);
  Int128 decimal = 0;
  for (int digit = 0; digit < column.precision; ++digit) decimal = (decimal * 10) - 9;
  std::int64_t integer = std::numeric_limits<std::int64_t>::min();
  if (column.type == ColumnType::boolean) integer = 0;
  if (column.type == ColumnType::date) integer = first_day;
  if (column.type == ColumnType::instant) integer = first_day * micros_per_day;
  std::ranges::fill(values.integers, integer);
  std::ranges::fill(values.numbers, std::numeric_limits<double>::lowest());
  std::ranges::fill(values.decimals, decimal);
}

/// reread() numbers its records; this gives each its message's place.
void restore_places(Batch& batch, std::span<const SeparateRecord> keys) {
  for (std::size_t row = 0; row < batch.size(); ++row) {
    std::int64_t& ordinal = column_of(batch, Lineage::ordinal).integers[row];
    const SeparateRecord& key = keys[static_cast<std::size_t>(ordinal)];
    column_of(batch, Lineage::line).integers[row] = key.line;
    ordinal = key.ordinal;
  }
}

}  // namespace

Status KeyDeletes::read(std::span<const SeparateRecord> keys) {
  const Contract keys_only =
      without_pointers(partial_contract(contract_, contract_.primary_key, FileFormat::json));
  std::vector<std::string_view> texts;
  texts.reserve(keys.size());
  for (const SeparateRecord& key : keys) texts.push_back(key.text);
  Decoded read(keys_only);
  HG_TRY(reread(keys_only, {.format = FileFormat::json}, texts, read));
  restore_places(read.rows, keys);
  restore_places(read.rejects, keys);
  for (std::size_t row = 0; row < read.rejects.size(); ++row) {
    std::string_view& message = column_of(read.rejects, RejectColumn::message).texts[row];
    message = read.rejects.arena.copy("in the key of a tombstone: " + std::string(message));
    // The message has no value. If its key stood in for one, a replay would store it as a row.
    column_of(read.rejects, RejectColumn::record).texts[row] = {};
  }
  decoded_.rejects.append_copy(read.rejects);
  add_tombstones(read.rows);
  return {};
}

void KeyDeletes::add_tombstones(const Batch& keys) {
  Batch sparse(row_types(contract_));
  std::vector<std::uint32_t> all(keys.size());
  std::ranges::iota(all, 0);
  for (std::size_t index = 0; index < sparse.columns.size(); ++index) {
    // Of the lineage, only `extra`, which comes first, is left null.
    if (std::ranges::contains(contract_.primary_key, index) || index > contract_.columns.size()) {
      sparse.columns[index].append(keys.columns[index], all);
    } else {
      sparse.columns[index].assign_nulls(keys.size());
    }
  }
  if (const auto flag = contract_.delete_flag) sparse.columns[*flag].assign_integer(keys.size(), 1);
  if (const auto order = contract_.order_by;
      order && !std::ranges::contains(contract_.primary_key, *order)) {
    order_by_ = *order;
    assign_least(contract_.columns[order_by_], sparse.columns[order_by_]);
    for_each_key(contract_, sparse, [&](std::size_t row, const std::string& key, auto hash) {
      keys_.try_emplace(key, Key{.hash = hash}).first->second.deletes.push_back(row);
    });
  }
  decoded_.tombstones.append_copy(sparse);
}

Status KeyDeletes::follow_stored(const Home& home, TableId table_id) {
  if (keys_.empty()) return {};
  // This may be a worker's thread.
  const Home own = HG_TRY(home.open_again());
  const Table table = HG_TRY(get_table(own.catalog(), table_id));
  if (table.contract->text != contract_.text) {
    return fail(Errc::unavailable, "the table was altered meanwhile.");
  }
  const Snapshot snapshot = HG_TRY(read_snapshot(own.catalog(), table_id));
  for (const FileRecord& file : snapshot.files) {
    if (file.kind == FileKind::rejects || file.live_rows() == 0) continue;
    HG_TRY(follow_file(own, table, file, snapshot.commit));
  }
  return {};
}

Status KeyDeletes::follow_file(const Home& home, const Table& table, const FileRecord& file,
                               CommitId as_of) {
  const MappedIndex index = HG_TRY(MappedIndex::open(home, file));
  std::map<Position, std::size_t> delete_at;
  PositionSet found;
  for (const auto& [bytes, key] : keys_) {
    const auto entries =
        index.entries_between(make_entry(key.hash, 0), make_entry(key.hash, file_rows_max - 1));
    if (!entries) return index.damaged();
    for (const IndexEntry entry : *entries) {
      const Position position = position_in(entry);
      const auto record = position < index.rows() ? index.record_of(position) : std::nullopt;
      const auto parts = record ? index.split(*record) : std::nullopt;
      if (!parts) return index.damaged();
      if (parts->key != std::string_view(bytes).substr(sizeof key.hash)) continue;
      delete_at[position] = key.deletes.front();
      found.add(position);
    }
  }
  if (!found.empty()) found -= HG_TRY(deleted_positions(home.catalog(), file.id, as_of));
  if (found.empty()) return {};
  return read_rows(home, table, file, {.columns = std::vector{order_by_}, .only = &found},
                   [&](Batch& rows, std::span<const Position> positions) {
                     for (std::size_t row = 0; row < positions.size(); ++row) {
                       raise(delete_at[positions[row]], rows.columns[order_by_], row);
                     }
                     return Status();
                   });
}

void KeyDeletes::follow(const Batch& rows) {
  if (keys_.empty()) return;
  const auto& ordinals = column_of(decoded_.tombstones, Lineage::ordinal).integers;
  for_each_key(contract_, rows, [&](std::size_t row, const std::string& bytes, auto /*hash*/) {
    const auto key = keys_.find(bytes);
    if (key == keys_.end()) return;
    const auto next = std::ranges::lower_bound(
        key->second.deletes, column_of(rows, Lineage::ordinal).integers[row], {},
        [&](std::size_t tombstone) { return ordinals[tombstone]; });
    if (next == key->second.deletes.end()) return;
    const std::scoped_lock lock(mutex_);
    raise(*next, rows.columns[order_by_], row);
  });
}

Decoded& KeyDeletes::finish() {
  for (const auto& [bytes, key] : keys_) {
    for (std::size_t later = 1; later < key.deletes.size(); ++later) {
      raise(key.deletes[later], decoded_.tombstones.columns[order_by_], key.deletes[later - 1]);
    }
  }
  return decoded_;
}

void KeyDeletes::raise(std::size_t tombstone, const ColumnValues& orders, std::size_t row) {
  ColumnValues& own = decoded_.tombstones.columns[order_by_];
  const auto keep_greater = [&](auto& to, const auto& from) {
    if (!to.empty()) to[tombstone] = std::max(to[tombstone], from[row]);
  };
  keep_greater(own.integers, orders.integers);
  keep_greater(own.numbers, orders.numbers);
  keep_greater(own.decimals, orders.decimals);
  if (!own.texts.empty() && own.texts[tombstone] < orders.texts[row]) {
    own.texts[tombstone] = decoded_.tombstones.arena.copy(orders.texts[row]);
  }
}

}  // namespace headgate
