#include "follow/view/revision.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "catalog/deletes.h"
#include "catalog/files.h"
#include "catalog/snapshot.h"
#include "catalog/standing.h"
#include "decode/decode.h"
#include "follow/row_bytes.h"
#include "load/landing.h"
#include "load/new_files.h"
#include "load/wording.h"
#include "storage/memory_input.h"
#include "table/file_reader.h"
#include "table/index.h"
#include "table/withdrawn.h"

namespace headgate {
namespace {

constexpr std::size_t lines_bytes_max = 4 << 20;

std::pair<std::uint64_t, std::uint64_t> order_of(const Digest& digest) {
  return {digest.low, digest.high};
}

std::uint64_t count_of(const std::map<FileId, PositionSet>& files) {
  std::uint64_t count = 0;
  for (const auto& [file, positions] : files) count += positions.size();
  return count;
}

Status check_present(Catalog& catalog, const std::map<FileId, PositionSet>& files) {
  for (const auto& [id, positions] : files) {
    const Result<FileRecord> file = get_file(catalog, id);
    if (!file && file.error().code != Errc::not_found) return std::unexpected(file.error());
    if (!file || file->removed) {
      return fail(Errc::conflict, "the view's files were rewritten meanwhile. Try again.");
    }
  }
  return {};
}

/// An election would quietly keep one of them.
Status check_keys_differ(const Home& home, const Landing& landing, const LoadRecord& load) {
  bool has_repeat = load.superseded > 0;
  for (const auto& [id, beaten] : landing.beaten()) {
    const FileRecord file = HG_TRY(get_file(home.catalog(), id));
    has_repeat |= beaten.intersects(refreshed_positions(HG_TRY(read_runs(home, file))));
  }
  if (!has_repeat) return {};
  return fail(
      Errc::refused,
      "its query gives several rows with one key. Add columns to the key, or leave it out.");
}

}  // namespace

Revision::Revision(const Home& home, const Table& table, const Pin& pin, std::size_t workers)
    : home_(home),
      table_(table),
      pin_(pin),
      workers_(workers),
      writer_(home, table, pin),
      load_{.table = table.id,
            .table_name = table.name.full(),
            .source = "refresh",
            .file = "refresh",
            .time = refresh_time,
            .layout = Layout().to_json(),
            .contract_version = table.contract_version} {}

Status Revision::read_stored(const GroupScope* scope) {
  erased_ = HG_TRY(ErasedKeys::read(home_.catalog(), table_));
  const Snapshot snapshot = HG_TRY(read_snapshot(home_.catalog(), table_.id));
  for (const FileRecord& file : snapshot.files) {
    if (file.live_rows() > 0) HG_TRY(read_file(file, snapshot.commit, scope));
  }
  std::ranges::sort(stored_, {}, [](const Stored& each) { return order_of(each.digest); });
  return {};
}

Status Revision::read_file(const FileRecord& file, CommitId commit, const GroupScope* scope) {
  PositionSet own = refreshed_positions(HG_TRY(read_runs(home_, file)));
  if (file.deleted_rows > 0) own -= HG_TRY(deleted_positions(home_.catalog(), file.id, commit));
  const bool are_rejects = file.kind == FileKind::rejects;
  if (scope != nullptr && !are_rejects && !own.empty()) {
    PositionSet inside;
    HG_TRY(read_rows(home_, table_, file, {.columns = scope->columns(), .only = &own},
                     [&](Batch& rows, std::span<const Position> positions) {
                       for (std::size_t row = 0; row < positions.size(); ++row) {
                         if (scope->contains(rows, row)) inside.add(positions[row]);
                       }
                       return Status();
                     }));
    own = std::move(inside);
  }
  if (own.empty()) return {};
  files_[file.id] = file;
  // Such a file may hold columns that the view has lost, and an erasure must reach those too.
  const bool is_outdated = !are_rejects && file.contract_version != table_.contract_version;
  return read_rows(
      home_, table_, file, {.only = &own},
      [&](Batch& records, std::span<const Position> positions) {
        for (std::size_t row = 0; row < positions.size(); ++row) {
          if (scope != nullptr && are_rejects &&
              !scope->contains(column_of(records, RejectColumn::record).texts[row])) {
            continue;
          }
          stored_.push_back({.digest = is_outdated ? Digest() : digest_of(records, file.kind, row),
                             .file = file.id,
                             .position = positions[row]});
        }
        return Status();
      });
}

std::optional<std::vector<FileRows>> Revision::stored_rows() const {
  if (erased_ && !erased_->empty()) return std::nullopt;
  Positions positions;
  for (const Stored& each : stored_) positions[each.file].add(each.position);
  std::vector<FileRows> rows;
  for (auto& [id, own] : positions) {
    if (files_.at(id).kind == FileKind::rejects) return std::nullopt;
    rows.push_back({.file = files_.at(id), .positions = std::move(own)});
  }
  return rows;
}

Digest Revision::digest_of(const Batch& records, FileKind kind, std::size_t row) {
  bytes_.assign(1, static_cast<char>(kind));
  if (kind == FileKind::rejects) {
    append_value_bytes(bytes_, column_of(records, RejectColumn::record), row);
  } else {
    for (std::size_t column = 0; column < table_.contract->columns.size(); ++column) {
      append_value_bytes(bytes_, records.columns[column], row);
    }
    append_value_bytes(bytes_, column_of(records, Lineage::extra), row);
  }
  return hash_block(bytes_);
}

Status Revision::read_result(const std::function<Status(ResultWriter&)>& query) {
  std::string lines;
  const auto writer = json_lines_writer([&](std::string_view more) {
    lines += more;
    return lines.size() < lines_bytes_max ? Status() : take_lines(std::exchange(lines, {}));
  });
  HG_TRY(query(*writer));
  return lines.empty() ? Status() : take_lines(std::move(lines));
}

Status Revision::take_lines(std::string lines) {
  const auto input = memory_input(std::move(lines));
  const auto sink = [&](std::size_t, Decoded& decoded) { return take(decoded); };
  HG_TRY(decode(*table_.contract, *input, {.format = FileFormat::json}, sink));
  return {};
}

Status Revision::take(Decoded& decoded) {
  if (erased_) {
    erased_->remove_rows(decoded);
    erased_->remove_rejects(decoded.rejects, Layout());
  }
  HG_TRY(keep_new(decoded.rows, FileKind::data));
  HG_TRY(keep_new(decoded.rejects, FileKind::rejects));
  decoded.tombstones.clear();
  if (decoded.record_count() == 0) return {};
  decoded.stamp(load_.id, load_.time);
  rejects_.add(decoded.rejects);
  return write_decoded(writer_, decoded);
}

/// Also numbers those that it keeps.
Status Revision::keep_new(Batch& records, FileKind kind) {
  std::vector<std::uint32_t> fresh;
  for (std::uint32_t row = 0; row < records.size(); ++row) {
    if (!stored_.empty()) {
      const Digest digest = digest_of(records, kind, row);
      const auto first = std::ranges::lower_bound(
          stored_, order_of(digest), {}, [](const Stored& each) { return order_of(each.digest); });
      if (first != stored_.end() && first->matches < stored_.end() - first &&
          first->digest == digest && first[first->matches].digest == digest) {
        ++first->matches;
        continue;
      }
    }
    fresh.push_back(row);
    ++load_.read;
    for (const Lineage place : {Lineage::line, Lineage::ordinal}) {
      column_of(records, place).present[row] = 1;
      column_of(records, place).integers[row] = static_cast<std::int64_t>(load_.read);
    }
  }
  records.keep(fresh);
  return fresh.empty() ? Status() : reserve_load();
}

Status Revision::reserve_load() {
  if (load_.id != 0) return {};
  const Reservation number = HG_TRY(reserve_loads(home_.catalog(), 1, home_.clock().now()));
  load_.id = number.first;
  load_.arrived = number.time;
  return {};
}

void Revision::find_unmatched(Positions& rows, Positions& rejects) const {
  std::uint32_t matches = 0;
  for (const Stored& each : stored_) {
    matches += each.matches;
    if (matches > 0) {
      --matches;
    } else {
      (files_.at(each.file).kind == FileKind::rejects ? rejects : rows)[each.file].add(
          each.position);
    }
  }
}

Result<std::optional<LoadOutcome>> Revision::commit(
    Refresh& refresh, const std::function<Status(Transaction&)>& on_commit) {
  Catalog& catalog = home_.catalog();
  Positions withdrawn;
  Positions closed;
  find_unmatched(withdrawn, closed);
  if (load_.read == 0 && withdrawn.empty() && closed.empty()) {
    Transaction transaction = HG_TRY(Transaction::begin(catalog, Durability::unsynced));
    HG_TRY(pin_.confirm(transaction));
    HG_TRY(on_commit(transaction));
    HG_TRY(transaction.commit());
    return std::nullopt;
  }

  HG_TRY(reserve_load());
  NewFiles files(home_);
  HG_TRY(files.add(writer_));
  HG_TRY(files.sync_folder());
  refresh.rows_rejected = load_.rejected = rejects_.count();
  refresh.rows_added = load_.read - load_.rejected;
  refresh.rows_removed = count_of(withdrawn);
  load_.status = load_.rejected == 0 ? LoadStatus::loaded : LoadStatus::partial;
  constexpr std::array deeds = {"Emptied the view for an erasure",
                                "Recomputed the groups that changed", "Recomputed the whole view"};
  load_.message = fmt::format("{}, and removed {}.", deeds.at(std::to_underlying(refresh.extent)),
                              counted(refresh.rows_removed, "row"));

  const auto lock = HG_TRY(home_.lock_table(table_.id));
  HG_TRY(check_table_current(catalog, table_));
  HG_TRY(check_present(catalog, withdrawn));
  HG_TRY(check_present(catalog, closed));
  Landing landing =
      HG_TRY(Landing::elect(home_, table_,
                            {.files = {files.records().begin(), files.records().end()},
                             .loads = {&load_},
                             .withdrawn = std::move(withdrawn)},
                            workers_));
  const Status keys_differ = check_keys_differ(home_, landing, load_);
  Transaction transaction = HG_TRY(Transaction::begin(catalog));
  HG_TRY(pin_.confirm(transaction));
  // It comes first, since the same keys may only be those of a refresh that has overtaken this one.
  HG_TRY(on_commit(transaction));
  HG_TRY(keys_differ);
  const CommitId commit = HG_TRY(landing.apply(transaction));
  for (const auto& [file, positions] : closed) {
    HG_TRY(add_delete(transaction, commit, file, positions, load_.id));
  }
  files.keep();
  HG_TRY(transaction.commit());
  return LoadOutcome{.record = load_, .reject_groups = rejects_.groups()};
}

}  // namespace headgate
