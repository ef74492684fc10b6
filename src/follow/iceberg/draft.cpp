#include "follow/iceberg/draft.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "catalog/deletes.h"
#include "catalog/files.h"
#include "catalog/snapshot.h"
#include "catalog/states.h"
#include "net/crypto.h"
#include "storage/files.h"
#include "storage/memory_input.h"
#include "table/metadata_folder.h"
#include "table/parquet/parquet_writer.h"

namespace headgate::iceberg {
namespace {

/// A new manifest or delete file takes in the one before it while that is no more than this many
/// times its size, so that their number stays logarithmic and each entry is seldom written again.
constexpr std::uint64_t merge_ratio = 2;
/// Removing one file rewrites its manifest, so merging stops here.
constexpr std::size_t merged_entries_max = 1000;
constexpr std::size_t page_rows = 8192;

std::string positions_key(const std::string& name) {
  return "positions/" + name;
}

}  // namespace

std::unexpected<Error> overtaken() {
  return fail(Errc::conflict, "another process has published the table meanwhile.");
}

Draft::Draft(const Home& home, const Table& table, Publication& publication)
    : home_(home),
      table_(table),
      publication_(publication),
      partitioner_(table),
      addresses_{publication.location} {}

Draft::~Draft() {
  for (const std::string& name : written_) {
    if (!home_.files().remove(metadata_path(home_, table_.id, name))) break;
  }
}

std::string Draft::new_name(std::string_view ending) {
  // Two processes may draft the same version.
  return written_.emplace_back(
      fmt::format("{}-{}{}", publication_.version, to_hex(random_bytes(8)), ending));
}

Status Draft::add_snapshot(std::optional<CommitId> from, const Commit& to, bool is_rewrite) {
  Catalog& catalog = home_.catalog();
  Files files;
  for (const FileRecord& file : HG_TRY(read_snapshot(catalog, table_.id, to.id)).files) {
    if (file.kind == FileKind::data && file.live_rows() > 0) files.emplace(file.id, file);
  }
  const Difference difference = HG_TRY(compare(files, from, to.id));
  if (difference.added.empty() && difference.removed.empty()) return {};
  for (const Entry& entry : difference.removed) {
    if (!files.contains(entry.file))
      files.emplace(entry.file, HG_TRY(get_file(catalog, entry.file)));
    if (entry.deletes.empty()) continue;
    positions_[entry.deletes].reset();
    publication_.retired.push_back({entry.deletes, to.id});
  }
  for (const bool is_of_deletes : {false, true}) {
    for (const bool is_partitioned : {false, true}) {
      HG_TRY(write_manifest(
          {.is_partitioned = is_partitioned, .is_of_deletes = is_of_deletes, .added = to.id},
          difference, files));
    }
  }
  const std::string list = new_name("-list.avro");
  HG_TRY(copy_input(home_.files(),
                    *memory_input(encode_manifest_list(addresses_, to.id, publication_.manifests)),
                    metadata_path(home_, table_.id, list)));
  const auto then = HG_TRY(table_as_of(catalog, table_.id, to.id));
  publication_.snapshots.push_back({.id = to.id,
                                    .time = to.time,
                                    .contract_version = then.value_or(table_).contract_version,
                                    .manifest_list = list,
                                    .summary = summary(difference, is_rewrite)});
  return {};
}

Result<Draft::Difference> Draft::compare(const Files& live, std::optional<CommitId> from,
                                         CommitId to) {
  Difference difference;
  std::set<FileId> published;
  std::map<FileId, std::vector<Entry>> deletes;
  for (const Manifest& manifest : publication_.manifests) {
    for (const Entry& entry : manifest.entries) {
      if (!live.contains(entry.file)) {
        difference.removed.push_back(entry);
      } else if (manifest.is_of_deletes) {
        deletes[entry.file].push_back(entry);
      } else {
        published.insert(entry.file);
      }
    }
  }
  const auto changed =
      HG_TRY(files_with_deletes_after(home_.catalog(), table_.id, from.value_or(0)));
  for (const auto& [id, file] : live) {
    const bool is_new = !published.contains(id);
    if (is_new)
      difference.added.push_back({.file = id, .added = to, .rows = file.rows, .bytes = file.bytes});
    if (is_new ? file.deleted_rows == 0 : !std::ranges::binary_search(changed, id)) continue;
    std::ranges::sort(deletes[id], {}, &Entry::added);
    HG_TRY(follow_deletes(file, deletes[id], to, difference));
  }
  return difference;
}

Status Draft::follow_deletes(const FileRecord& file, const std::vector<Entry>& published,
                             CommitId commit, Difference& difference) {
  PositionSet missing = HG_TRY(deleted_positions(home_.catalog(), file.id, commit));
  std::vector<std::pair<Entry, PositionSet>> kept;
  for (const Entry& entry : published) {
    PositionSet positions = HG_TRY(positions_in(entry));
    PositionSet revived = positions;
    revived -= missing;
    if (revived.empty()) {
      missing -= positions;
      kept.emplace_back(entry, std::move(positions));
    } else {
      difference.removed.push_back(entry);
    }
  }
  if (missing.empty()) return {};
  for (; !kept.empty() && kept.back().first.rows <= merge_ratio * missing.size(); kept.pop_back()) {
    missing |= kept.back().second;
    difference.removed.push_back(kept.back().first);
  }
  difference.added.push_back(HG_TRY(write_deletes(file, missing, commit)));
  return {};
}

Result<PositionSet> Draft::positions_in(const Entry& entry) const {
  if (positions_.contains(entry.deletes)) return *positions_.at(entry.deletes);
  const auto stored =
      HG_TRY(find_state(home_.catalog(), metadata_owner(table_.id), positions_key(entry.deletes)));
  if (!stored) return overtaken();
  return PositionSet::deserialize(*stored);
}

Result<Entry> Draft::write_deletes(const FileRecord& file, const PositionSet& positions,
                                   CommitId commit) {
  const std::vector<Field> fields = {
      {.id = deleted_path_id, .name = "file_path", .type = ColumnType::text, .required = true},
      {.id = deleted_position_id, .name = "pos", .type = ColumnType::integer, .required = true}};
  Entry entry{.file = file.id,
              .added = commit,
              .rows = positions.size(),
              .deletes = new_name("-deletes.parquet")};
  ParquetWriter writer(fields, home_.files(), metadata_path(home_, table_.id, entry.deletes));
  Batch page = batch_of(fields);
  const std::string_view path = page.arena.copy(addresses_.of_data(file));
  const std::vector<Position> all = positions.to_vector();
  for (std::size_t first = 0; first < all.size(); first += page_rows) {
    const std::size_t count = std::min(page_rows, all.size() - first);
    for (ColumnValues& column : page.columns) {
      column.resize(count);
      std::fill_n(column.present.data(), count, 1);
    }
    std::fill_n(page.columns[0].texts.data(), count, path);
    std::copy_n(&all[first], count, page.columns[1].integers.data());
    HG_TRY(writer.write(page, 0, count));
  }
  entry.bytes = HG_TRY(writer.finish()).bytes;
  positions_[entry.deletes] = positions;
  return entry;
}

Status Draft::write_manifest(Manifest kind, const Difference& difference, const Files& files) {
  const auto fits = [&](const Entry& entry) {
    return entry.deletes.empty() != kind.is_of_deletes &&
           partitioner_.covers(files.at(entry.file)) == kind.is_partitioned;
  };
  std::vector<ManifestLine> lines;
  std::set<std::pair<FileId, std::string>> removed;
  for (const Entry& entry : difference.removed) {
    if (!fits(entry)) continue;
    removed.emplace(entry.file, entry.deletes);
    lines.push_back({.entry = entry, .file = &files.at(entry.file), .is_removed = true});
    ++kind.files_removed;
    kind.rows_removed += entry.rows;
  }
  std::ranges::copy_if(difference.added, std::back_inserter(kind.entries), fits);

  const auto is_removed = [&](const Entry& entry) {
    return removed.contains({entry.file, entry.deletes});
  };
  std::vector<Manifest>& manifests = publication_.manifests;
  for (auto old = manifests.end(); old != manifests.begin();) {
    --old;
    if (old->is_of_deletes != kind.is_of_deletes || old->is_partitioned != kind.is_partitioned)
      continue;
    const bool is_small = old->entries.size() <= merge_ratio * kind.entries.size() &&
                          old->entries.size() + kind.entries.size() <= merged_entries_max;
    if (!is_small && !old->entries.empty() && std::ranges::none_of(old->entries, is_removed))
      continue;
    std::ranges::remove_copy_if(old->entries, std::back_inserter(kind.entries), is_removed);
    publication_.retired.push_back({old->name, kind.added});
    old = manifests.erase(old);
  }
  for (const Entry& entry : kind.entries)
    lines.push_back({.entry = entry, .file = &files.at(entry.file)});
  if (lines.empty()) return {};

  kind.name = new_name("-manifest.avro");
  const auto bytes =
      memory_input(HG_TRY(encode_manifest(table_, partitioner_, addresses_, kind, lines)));
  kind.bytes =
      HG_TRY(copy_input(home_.files(), *bytes, metadata_path(home_, table_.id, kind.name))).bytes;
  manifests.push_back(std::move(kind));
  return {};
}

std::string Draft::summary(const Difference& difference, bool is_rewrite) const {
  std::map<std::string, std::uint64_t> counts = {
      {"total-data-files", 0},       {"total-delete-files", 0},     {"total-records", 0},
      {"total-position-deletes", 0}, {"total-equality-deletes", 0}, {"total-files-size", 0}};
  const auto count = [&](const Entry& entry, const std::string& of_data,
                         const std::string& of_deletes) {
    const bool is_data = entry.deletes.empty();
    ++counts[is_data ? of_data + "-data-files" : of_deletes + "-delete-files"];
    counts[is_data ? of_data + "-records" : of_deletes + "-position-deletes"] += entry.rows;
    counts[of_deletes + "-files-size"] += entry.bytes;
  };
  for (const Entry& entry : difference.added) count(entry, "added", "added");
  for (const Entry& entry : difference.removed) count(entry, "deleted", "removed");
  for (const Manifest& manifest : publication_.manifests) {
    for (const Entry& entry : manifest.entries) count(entry, "total", "total");
  }
  const bool only_adds = difference.removed.empty() && !counts.contains("added-delete-files");
  Json::Members members = {{"operation", is_rewrite  ? "replace"
                                         : only_adds ? "append"
                                                     : "overwrite"}};
  for (const auto& [name, value] : counts) members.emplace_back(name, std::to_string(value));
  return Json::object(members).text();
}

Status Draft::store_positions(Transaction& transaction) const {
  const std::string owner = metadata_owner(table_.id);
  for (const auto& [name, positions] : positions_) {
    HG_TRY(positions ? put_state(transaction, owner, positions_key(name), positions->serialize())
                     : remove_state(transaction, owner, positions_key(name)));
  }
  return {};
}

}  // namespace headgate::iceberg
