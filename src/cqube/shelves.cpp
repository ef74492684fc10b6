#include "cqube/shelves.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/secrets.h"
#include "base/whole_number.h"
#include "catalog/states.h"
#include "cqube/deployment.h"
#include "cqube/file_status.h"
#include "load/rejects.h"
#include "source/s3/aws_options.h"
#include "storage/files.h"

namespace headgate::cqube {
namespace {

/// In the home. Each file is named by its load's number.
constexpr std::string_view waiting_folder = "cqube-archive";
/// Its states' keys are the loads whose errors wait.
constexpr std::string_view errors_owner = "cqube/errors";

class OpenShelf {
 public:
  static Result<OpenShelf> open(const Turn& turn, std::optional<Shelf> Deployment::* which,
                                std::string_view key) {
    const Deployment deployment = HG_TRY(Deployment::read(turn.home.catalog()));
    const std::optional<Shelf>& shelf = deployment.*which;
    if (!shelf) {
      return fail(Errc::usage, fmt::format("no bucket is set. Put `cqube: {{{}: s3://BUCKET}}` in "
                                           "the project file, and apply it.",
                                           key));
    }
    const S3Url url = HG_TRY(parse_s3_url(HG_TRY(expand_variables(shelf->url))));
    const AwsSettings aws = HG_TRY(expand_aws_settings(shelf->aws, deployment.settings));
    return OpenShelf(HG_TRY(Bucket::at(url.bucket, aws)).until(turn.stop), url.prefix());
  }

  /// `events/NAME/LOAD/FILE`, where the file's name keeps only its plain characters.
  [[nodiscard]] std::unique_ptr<OutputFile> create(const TableName& table, LoadId load,
                                                   std::string file) const {
    const auto is_odd = [](unsigned char letter) {
      return (letter > 0x7F || std::isalnum(letter) == 0) && letter != '.' && letter != '-';
    };
    std::ranges::replace_if(file, is_odd, '_');
    if (file.starts_with('.')) file[0] = '_';
    return bucket_.create(
        fmt::format("{}{}/{}/{}/{}", prefix_, table.schema, table.table, load, file));
  }

 private:
  OpenShelf(Bucket bucket, std::string prefix)
      : bucket_(std::move(bucket)), prefix_(std::move(prefix)) {}

  Bucket bucket_;
  std::string prefix_;
};

Result<LoadRecord> load_numbered(Catalog& catalog, std::string_view number) {
  return get_load(catalog, parse_whole<LoadId>(number).value_or(0));
}

/// Nothing once the load's table has been dropped.
Result<std::optional<TrackedFiles>> files_beside(Catalog& catalog, const LoadRecord& load) {
  using enum IngestionType;
  const auto table = TableName::parse(load.table_name);
  for (const IngestionType type : {event, dimension, dataset}) {
    const auto spec = HG_TRY(find_spec(catalog, type, table ? table->table : ""));
    if (spec && spec->table.id == load.table) return HG_TRY(TrackedFiles::read(catalog, *spec));
  }
  return std::nullopt;
}

bool may_land(const LoadRecord& load) {
  return has_landed(load.status) || load.status == LoadStatus::held;
}

}  // namespace

Status keep_for_archive(const Home& home, const LoadRecord& load, const std::string& spooled) {
  if (!may_land(load) || !HG_TRY(Deployment::read(home.catalog())).archive) return {};
  FileSystem& files = home.files();
  if (const auto file = files.open(spooled); !file || (*file)->size() != load.bytes) return {};
  const std::string folder = home.path_of(waiting_folder);
  HG_TRY(make_folders(files, folder));
  HG_TRY(files.rename(spooled, join_path(folder, std::to_string(load.id))));
  return files.sync_folder(folder);
}

Status note_errors(Transaction& transaction, const LoadRecord& load) {
  if (load.rejected == 0) return {};
  return put_state(transaction, errors_owner, std::to_string(load.id), "");
}

Status send_archive(Turn& turn) {
  const Home& home = turn.home;
  const OpenShelf shelf = HG_TRY(OpenShelf::open(turn, &Deployment::archive, "archive"));
  const std::string folder = home.path_of(waiting_folder);
  const auto entries = home.files().list(folder);
  if (!entries && entries.error().code == Errc::not_found) return {};
  std::map<TableId, std::optional<TrackedFiles>> tracked;
  double& pending = turn.gauges["pending_files"] = 0;
  for (const FolderEntry& entry : HG_TRY(entries)) {
    if (!parse_whole<LoadId>(entry.name)) continue;
    const LoadRecord load = HG_TRY(load_numbered(home.catalog(), entry.name));
    const std::string path = join_path(folder, entry.name);
    if (!tracked.contains(load.table)) {
      tracked[load.table] = HG_TRY(files_beside(home.catalog(), load));
    }
    if (const auto& files = tracked[load.table]; files && may_land(load)) {
      if (files->status_of(load) != ready_status) {
        ++pending;
        continue;
      }
      const auto object =
          shelf.create(HG_TRY(TableName::parse(load.table_name)), load.id, load.file);
      HG_TRY(copy_input(*HG_TRY(home.files().open(path)), *object));
    }
    HG_TRY(home.files().remove(path));
  }
  return {};
}

Status send_errors(Turn& turn) {
  const Home& home = turn.home;
  const OpenShelf shelf = HG_TRY(OpenShelf::open(turn, &Deployment::errors, "errors"));
  const std::vector<TableId> dropped = HG_TRY(dropped_tables(home.catalog()));
  for (const auto& [number, unused] : HG_TRY(list_states(home.catalog(), errors_owner))) {
    const LoadRecord load = HG_TRY(load_numbered(home.catalog(), number));
    if (!std::ranges::contains(dropped, load.table) && load.status != LoadStatus::undone) {
      const TableName table = HG_TRY(TableName::parse(load.table_name));
      const auto object = shelf.create(table, load.id, table.table + "_errors.csv");
      HG_TRY(stream_export(home, load.table, load.id, FileFormat::csv,
                           std::bind_front(&OutputFile::append, object.get())));
      HG_TRY(object->sync());
    }
    Transaction transaction = HG_TRY(Transaction::begin(home.catalog(), Durability::unsynced));
    HG_TRY(remove_state(transaction, errors_owner, number));
    HG_TRY(transaction.commit());
  }
  return {};
}

Result<std::optional<std::string>> describe_copies(const Home& home, const TableName& table) {
  if (table.database != cqube_name) return std::nullopt;
  const Deployment deployment = HG_TRY(Deployment::read(home.catalog()));
  if (!deployment.archive && !deployment.errors) return std::nullopt;
  return fmt::format(
      "Uploaded files and error CSVs under {}/{}/ in cQube's buckets, and the files "
      "that wait for them in {}.",
      table.schema, table.table, home.path_of(waiting_folder));
}

}  // namespace headgate::cqube
