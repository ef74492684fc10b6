#include "follow/iceberg/publisher.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "catalog/cursors.h"
#include "catalog/pins.h"
#include "catalog/states.h"
#include "follow/iceberg/draft.h"
#include "follow/iceberg/table_metadata.h"
#include "net/crypto.h"
#include "query/value_text.h"
#include "storage/files.h"
#include "storage/memory_input.h"
#include "table/metadata_folder.h"

namespace headgate::iceberg {
namespace {

constexpr std::string_view follower = metadata_follower;
constexpr std::string_view hint_name = "version-hint.text";
/// More commits than this become one snapshot.
constexpr std::size_t separate_commits_max = 16;
constexpr std::size_t snapshots_max = 100;
constexpr std::int64_t versions_kept = 20;
constexpr int tries_max = 50;

std::string version_name(std::int64_t version) {
  return fmt::format("v{}.metadata.json", version);
}

std::string new_uuid() {
  // Version 4, and the variant of RFC 9562.
  return uuid_text(random_bytes(16)).replace(14, 1, "4").replace(19, 1, "8");
}

/// One try at publishing a table. It fails with Errc::conflict if another comes between.
class Attempt {
 public:
  Attempt(const Home& home, const Pin& pin, TableId table)
      : home_(home),
        catalog_(home.catalog()),
        pin_(pin),
        id_(table),
        owner_(metadata_owner(table)) {}

  Result<Published> run() {
    HG_TRY(read());
    const bool has_expired = expire(HG_TRY(snapshots_start(catalog_, id_)));
    if (!cursor_ || !pending_.empty() || has_expired) HG_TRY(advance());
    const Json metadata = HG_TRY(table_metadata(catalog_, id_, publication_));
    const std::string name = version_name(publication_.version);
    if (is_changed_ || !HG_TRY(exists(name))) {
      HG_TRY(replace(name, metadata.text()));
      HG_TRY(point_to_newest());
      HG_TRY(remove_unused_files());
    }
    return Published{.location = publication_.location,
                     .metadata_location = Addresses{publication_.location}.of_metadata(name),
                     .metadata = metadata};
  }

 private:
  [[nodiscard]] std::string path_of(std::string_view name) const {
    return metadata_path(home_, id_, name);
  }

  [[nodiscard]] Result<bool> exists(std::string_view name) const {
    return HG_TRY(home_.files().kind_of(path_of(name))).has_value();
  }

  Status read() {
    const auto reading = HG_TRY(ReadTransaction::begin(catalog_));
    table_ = HG_TRY(get_table(catalog_, id_));
    stored_ = HG_TRY(find_state(catalog_, owner_, publication_key));
    removal_ = HG_TRY(find_state(catalog_, owner_, metadata_removal_key));
    if (stored_) publication_ = HG_TRY(publication_from(*stored_));
    cursor_ = HG_TRY(find_cursor(catalog_, follower, id_));

    const std::string folder = home_.path_of(table_folder(id_));
    const std::string location = folder.starts_with('/') ? "file://" + folder : folder;
    const std::string partitioning = Partitioner(table_).name();
    // A home that has moved or been restored, like an erasure, leaves nothing to build on.
    if (location != publication_.location || partitioning != publication_.partitioning ||
        (!publication_.snapshots.empty() &&
         !HG_TRY(exists(publication_.snapshots.back().manifest_list)))) {
      cursor_.reset();
    }
    if (!cursor_) {
      publication_ = {.uuid = stored_ ? publication_.uuid : new_uuid(),
                      .location = location,
                      .partitioning = partitioning,
                      .version = publication_.version,
                      .first_version = publication_.version + 1};
    }
    return read_pending();
  }

  Status read_pending() {
    if (cursor_) {
      pending_ = HG_TRY(commits_of(catalog_, id_, *cursor_));
      return {};
    }
    // A first publication has the table's recent history, as far as that still stands as it was.
    if (!stored_)
      pending_ = HG_TRY(commits_of(catalog_, id_, HG_TRY(snapshots_start(catalog_, id_))));
    const bool is_reshaped = std::ranges::any_of(pending_, [&](const Commit& commit) {
      return commit.kind == CommitKind::erase ||
             (commit.kind == CommitKind::alter && !publication_.partitioning.empty());
    });
    if (pending_.empty() || is_reshaped) {
      pending_ = {HG_TRY(get_commit(catalog_, std::max(HG_TRY(last_commit_of(catalog_, id_)),
                                                       HG_TRY(snapshots_start(catalog_, id_)))))};
    }
    return {};
  }

  /// Drops the snapshots whose files may be collected. Says whether there were any.
  bool expire(CommitId start) {
    auto& snapshots = publication_.snapshots;
    std::size_t count = 0;
    while (count + 1 < snapshots.size() &&
           (snapshots[count + 1].id <= start || snapshots.size() - count > snapshots_max)) {
      ++count;
    }
    if (count == 0) return false;
    snapshots.erase(snapshots.begin(), snapshots.begin() + static_cast<std::ptrdiff_t>(count));
    std::erase_if(publication_.retired,
                  [&](const RetiredFile& file) { return file.since <= snapshots.front().id; });
    is_changed_ = true;
    return true;
  }

  Status advance() {
    HG_TRY(make_folders(home_.files(), parent_of(path_of(hint_name))));
    ++publication_.version;
    const std::size_t snapshots_before = publication_.snapshots.size();
    Draft draft(home_, table_, publication_);
    std::optional<CommitId> from = cursor_;
    bool is_rewrite = from.has_value();
    for (const Commit& commit : pending_) {
      is_rewrite = is_rewrite && commit.kind == CommitKind::compact;
      if (pending_.size() > separate_commits_max && commit.id != pending_.back().id) continue;
      HG_TRY(draft.add_snapshot(from, commit, is_rewrite));
      from = commit.id;
      is_rewrite = true;
    }
    is_changed_ = is_changed_ || !cursor_ || publication_.snapshots.size() != snapshots_before ||
                  publication_.contract_version != table_.contract_version;
    if (is_changed_) {
      expire(HG_TRY(snapshots_start(catalog_, id_)));
      publication_.contract_version = table_.contract_version;
      publication_.updated = std::max(
          {home_.clock().now(), publication_.updated, pending_.empty() ? 0 : pending_.back().time});
      HG_TRY(home_.files().sync_folder(parent_of(path_of(hint_name))));
    } else {
      --publication_.version;
    }

    Transaction transaction = HG_TRY(Transaction::begin(catalog_, Durability::unsynced));
    HG_TRY(pin_.confirm(transaction));
    HG_TRY(get_table(catalog_, id_));  // It may have been dropped.
    if (HG_TRY(find_state(catalog_, owner_, publication_key)) != stored_ ||
        HG_TRY(find_state(catalog_, owner_, metadata_removal_key)) != removal_) {
      return overtaken();
    }
    if (!cursor_) HG_TRY(remove_states(transaction, owner_));
    HG_TRY(put_state(transaction, owner_, publication_key, to_text(publication_)));
    HG_TRY(draft.store_positions(transaction));
    HG_TRY(put_cursor(transaction, follower, id_, *from));
    draft.keep();
    return transaction.commit();
  }

  /// Readers see the whole of the new content, or the old.
  Status replace(std::string_view name, std::string content) const {
    // An object appears whole, and renaming it would take three more requests.
    const std::string draft =
        path_of(home_.is_shared()
                    ? std::string(name)
                    : fmt::format("{}-{}.part", publication_.version, to_hex(random_bytes(8))));
    HG_TRY(copy_input(home_.files(), *memory_input(std::move(content)), draft));
    return home_.is_shared() ? Status() : home_.files().rename(draft, path_of(name));
  }

  /// A slower process must not leave the hint behind a faster one's version.
  Status point_to_newest() const {
    for (std::int64_t version = publication_.version;;) {
      HG_TRY(replace(hint_name, std::to_string(version)));
      const auto stored = HG_TRY(find_state(catalog_, owner_, publication_key));
      const std::int64_t newest = stored ? HG_TRY(publication_from(*stored)).version : version;
      if (newest == version || !HG_TRY(exists(version_name(newest)))) return {};
      version = newest;
    }
  }

  Status remove_unused_files() const {
    std::set<std::string> used;
    for (const PublishedSnapshot& snapshot : publication_.snapshots)
      used.insert(snapshot.manifest_list);
    for (const RetiredFile& file : publication_.retired) used.insert(file.name);
    for (const Manifest& manifest : publication_.manifests) {
      used.insert(manifest.name);
      for (const Entry& entry : manifest.entries) used.insert(entry.deletes);
    }
    const std::int64_t oldest =
        std::max(publication_.first_version, publication_.version - versions_kept);
    for (const FolderEntry& file : HG_TRY(home_.files().list(parent_of(path_of(hint_name))))) {
      const bool is_version = file.name.starts_with('v');
      std::int64_t version = 0;
      std::from_chars(file.name.data() + (is_version ? 1 : 0), file.name.data() + file.name.size(),
                      version);
      // The files of this version and later ones may be another process's, on their way.
      if (version == 0 || version >= (is_version ? oldest : publication_.version)) continue;
      if (!used.contains(file.name)) HG_TRY(home_.files().remove(path_of(file.name)));
    }
    return {};
  }

  const Home& home_;
  Catalog& catalog_;
  const Pin& pin_;
  TableId id_;
  std::string owner_;
  Table table_;
  std::optional<std::string> stored_;
  std::optional<std::string> removal_;
  Publication publication_;
  std::optional<CommitId> cursor_;
  std::vector<Commit> pending_;
  bool is_changed_ = false;
};

}  // namespace

Result<Published> publish(const Home& home, TableId table) {
  for (int tries = 1;; ++tries) {
    const Pin pin = HG_TRY(Pin::take(home, table, HG_TRY(oldest_readable(home.catalog(), table))));
    auto published = Attempt(home, pin, table).run();
    if (published || tries == tries_max) return published;
    // Whoever has overtaken it may also have cleared its files or its snapshot away.
    const Errc code = published.error().code;
    if (code != Errc::conflict && code != Errc::not_found && code != Errc::refused)
      return published;
    HG_TRY(get_table(home.catalog(), table));
  }
}

Status publish_erased(const Home& home) {
  for (const NamedTable& table : HG_TRY(list_table_names(home.catalog()))) {
    if (HG_TRY(find_cursor(home.catalog(), follower, table.id))) continue;
    if (HG_TRY(find_state(home.catalog(), metadata_owner(table.id), publication_key)))
      HG_TRY(publish(home, table.id));
  }
  return {};
}

}  // namespace headgate::iceberg
