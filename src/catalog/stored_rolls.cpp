#include "catalog/stored_rolls.h"

#include <fmt/format.h>
#include <zstd.h>

#include <new>
#include <utility>

#include "base/buffer.h"
#include "catalog/database.h"

namespace headgate {
namespace {

/// A roll is these fields of each entry in turn, compressed. A number is stored in eight bytes as
/// its difference from the one before, and a text after its size.
void list_fields(auto& load, const LoadRecord& before, const auto& number, const auto& text) {
  using Load = LoadRecord;
  for (const auto field : {&Load::id, &Load::time, &Load::arrived})
    number(load.*field, before.*field);
  for (const auto field : {&Load::bytes, &Load::read, &Load::loaded, &Load::rejected,
                           &Load::superseded, &Load::rows_dropped, &Load::rejects_dropped}) {
    number(load.*field, before.*field);
  }
  number(load.contract_version, before.contract_version);
  number(*load.commit, *before.commit);
  for (const auto field :
       {&Load::source, &Load::file, &Load::message, &Load::layout, &Load::sender, &Load::path}) {
    text(load.*field);
  }
}

LoadRecord blank_entry(TableId table) {
  return {.table = table, .status = LoadStatus::loaded, .commit = 0};
}

std::string pack(std::span<const LoadRecord> loads) {
  std::string plain;
  const auto number = [&](std::uint64_t value, std::uint64_t before) {
    value -= before;
    plain.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const auto text = [&](const std::string& value) {
    number(value.size(), 0);
    plain += value;
  };
  const LoadRecord blank = blank_entry(0);
  const LoadRecord* before = &blank;
  for (const LoadRecord& load : loads) {
    list_fields(load, *std::exchange(before, &load), number, text);
    number(load.hash.has_value(), 0);
    if (!load.hash) continue;
    number(load.hash->low, 0);
    number(load.hash->high, 0);
  }
  std::string packed(ZSTD_compressBound(plain.size()), '\0');
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), 3);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

/// `packed` has passed its checksum.
std::vector<LoadRecord> unpack(std::string_view packed, const LoadRecord& blank) {
  std::string plain(ZSTD_getFrameContentSize(packed.data(), packed.size()), '\0');
  if (ZSTD_decompress(plain.data(), plain.size(), packed.data(), packed.size()) != plain.size()) {
    throw std::bad_alloc();
  }
  std::string_view rest = plain;
  const auto take = [&](std::size_t size) {
    return std::exchange(rest, rest.substr(size)).substr(0, size);
  };
  const auto word = [&] {
    return read_unaligned<std::uint64_t>(take(sizeof(std::uint64_t)).data());
  };
  const auto number = [&]<class T>(T& value, std::uint64_t before) {
    value = static_cast<T>(before + word());
  };
  const auto text = [&](std::string& value) { value = take(word()); };
  std::vector<LoadRecord> loads;
  while (!rest.empty()) {
    LoadRecord load = blank;
    list_fields(load, loads.empty() ? blank : loads.back(), number, text);
    if (word() != 0) load.hash = Digest{.low = word(), .high = word()};
    loads.push_back(std::move(load));
  }
  return loads;
}

}  // namespace

Result<std::vector<Roll>> list_rolls(Catalog& catalog, std::optional<TableId> table, LoadId least,
                                     LoadId most) {
  return catalog.database().all(
      "SELECT table_id, first_load, last_load FROM ledger_rolls WHERE last_load >= $2 AND "
      "first_load + 0 <= $3 AND table_id = coalesce($1, table_id) ORDER BY first_load + 0",
      {table, least, most}, [](Row& row) {
        return Roll{.table = row.integer(), .first = row.integer(), .last = row.integer()};
      });
}

Result<std::vector<LoadRecord>> read_roll(Catalog& catalog, const Roll& roll) {
  Database& database = catalog.database();
  std::vector<LoadRecord> loads;
  HG_TRY(database.for_each(
      "SELECT database_name || '.' || schema_name || '.' || table_name, checksum, entries "
      "FROM ledger_rolls JOIN tables ON tables.id = table_id WHERE first_load = $1",
      {roll.first}, [&](Row& row) -> Status {
        LoadRecord blank = blank_entry(roll.table);
        blank.table_name = row.text();
        const Digest checksum = row.digest();
        const std::string_view packed = row.bytes();
        if (hash_block(packed) != checksum) {
          return database.damaged(
              fmt::format("loads {} to {} have changed", roll.first, roll.last));
        }
        loads = unpack(packed, blank);
        return {};
      }));
  return loads;
}

Status put_roll(Transaction& transaction, std::span<const LoadRecord> loads) {
  const std::string packed = pack(loads);
  return transaction.catalog().database().run(
      "INSERT INTO ledger_rolls VALUES ($1, $2, $3, $4, $5) "
      "ON CONFLICT (first_load) DO UPDATE SET checksum = $4, entries = $5",
      {loads.front().id, loads.back().id, loads.front().table, hash_block(packed), Blob{packed}});
}

}  // namespace headgate
