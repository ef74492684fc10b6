#include "service/drop_folder.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "catalog/states.h"
#include "load/arrival.h"
#include "source/files/file_source.h"
#include "source/s3/bucket_source.h"
#include "storage/files.h"
#include "value/json_builder.h"
#include "value/text.h"
#include "work/settings.h"

namespace headgate {
namespace {

constexpr std::string_view kind_name = "folder";
/// Its states lead from a table's full name to the id of the folder that last fed it.
constexpr std::string_view folders_by_table = "folders by table";
constexpr std::size_t name_bytes_max = 255;
constexpr std::size_t stamp_bytes = std::string_view("_YYYYMMDDTHHMMSSZ").size();

bool take_ending(std::string_view& name, std::string_view ending) {
  const std::size_t stem = name.size() - std::min(name.size(), ending.size());
  if (!equals_ascii_lower(name.substr(stem), ending)) return false;
  name = name.substr(0, stem);
  return true;
}

std::string milliseconds(Micros span) {
  return fmt::format("{}ms", span / 1000);
}

/// The drop, archive and error folders have the same path below their own top folders.
std::string below(std::string_view top, const DropFolder& folder) {
  return fmt::format("{}/{}/{}", top, folder.space, folder.name);
}

/// One that exists keeps the mode that its operator gave it.
Status make_closed_folder(const std::string& path) {
  if (HG_TRY(local_file_system().kind_of(path))) return {};
  HG_TRY(make_folders(local_file_system(), path));
  // Some network mounts have no modes to change.
  std::error_code ignored;
  using namespace std::filesystem;
  permissions(path, perms::others_all, perm_options::remove, ignored);
  return {};
}

Result<ShelfRules> shelves_of(const DropFolder& folder, const Place& place) {
  const std::string drop = below("drop", folder);
  const std::string& root = place.root();
  // Where a link has led elsewhere, they lie beside what it leads to.
  const std::string base =
      root.ends_with(drop) ? root.substr(0, root.size() - drop.size()) : parent_of(root);
  return ShelfRules{.processed = join_path(base, below("archive", folder)),
                    .errors = join_path(base, below("errors", folder)),
                    .retention = folder.retention,
                    .base = base};
}

std::unique_ptr<Source> with_default_queue(std::unique_ptr<FileSource> files,
                                           const std::string& url) {
  if (!is_s3_url(url) || default_queue_url().empty()) return files;
  return with_events(std::move(files), [url]() -> Result<EventFeed> {
    return EventFeed{.queue = {.url = default_queue_url()},
                     .under = HG_TRY(parse_s3_url(url + '/'))};
  });
}

/// A folder's path may follow from the home's, which only a turn knows.
class DropJob final : public Job {
 public:
  DropJob(DropFolder folder, Wake wake) : folder_(std::move(folder)), wake_(std::move(wake)) {}

  Status work(Turn& turn) override {
    if (folder_.is_closed) {
      const auto source = folder_.open(turn.home);
      return HG_TRY(source->shelves())->expire(turn.home);
    }
    if (!source_) {
      // A restored home lacks them. Under another root, a missing one may be a lost mount.
      if (folder_.root.empty()) HG_TRY(folder_.make(turn.home));
      source_ = with_default_queue(folder_.open(turn.home), folder_.path(turn.home));
      source_->watch(wake_);
    }
    return source_->work(turn);
  }

 private:
  DropFolder folder_;
  Wake wake_;
  std::unique_ptr<Source> source_;
};

Result<std::vector<JobPlan>> plan_folder(const Definition& definition) {
  const DropFolder folder = HG_TRY(DropFolder::read(definition));
  JobPlan plan{.name = folder.source(),
               .schedule = Schedule::every(folder.scan),
               .table = folder.table,
               .start = [folder](Wake wake) -> Result<std::unique_ptr<Job>> {
                 return std::make_unique<DropJob>(folder, std::move(wake));
               }};
  if (folder.is_closed) {
    plan.name = "archive/" + folder.id;
    plan.stage = Stage::upkeep;
    plan.schedule = Schedule::every(micros_in_hour);
    plan.table.reset();
  }
  return std::vector{std::move(plan)};
}

}  // namespace

std::string DropFolder::source() const {
  return fmt::format("{}/{}/{}", kind_name, space, name);
}

std::string DropFolder::path(const Home& home) const {
  return join_path(root.empty() ? home.folder() : root, below("drop", *this));
}

Status DropFolder::make(const Home& home) const {
  const std::string folder = path(home);
  if (folder.contains("://") || HG_TRY(local_file_system().kind_of(folder))) return {};
  const std::string base = root.empty() ? home.folder() : root;
  // Files come with their producers' modes, so only their folders can keep other users out.
  for (const std::string& each : {join_path(base, "archive"), join_path(base, "errors"), folder}) {
    HG_TRY(make_closed_folder(each));
  }
  return {};
}

std::unique_ptr<FileSource> DropFolder::open(const Home& home) const {
  const auto prepare = [](Arrival& arrival) {
    arrival.ignored_because = reason_to_ignore_drop(arrival.path);
  };
  return make_file_source({.job = source(),
                           .table = table,
                           .interval = scan,
                           .settle = settle,
                           .holds_resends = true,
                           .prepare = prepare,
                           .shelves = std::bind_front(shelves_of, *this)},
                          [url = path(home)] { return place_at(url); });
}

Definition DropFolder::to_definition() const {
  const Json body = Json::object({{"space", space},
                                  {"name", name},
                                  {"table", table.full()},
                                  {"app", app},
                                  {"product", product},
                                  {"subject", subject},
                                  {"source_env", source_env},
                                  {"root", root},
                                  {"scan", milliseconds(scan)},
                                  {"settle", milliseconds(settle)},
                                  {"retention", milliseconds(retention)},
                                  {"closed", is_closed}});
  return {.kind = std::string(kind_name), .name = id, .body = body.text(), .origin = "onboard"};
}

Result<DropFolder> DropFolder::read(const Definition& definition) {
  const Settings settings = HG_TRY(Settings::of(definition));
  DropFolder folder{.id = definition.name,
                    .space = HG_TRY(settings.required_text("space")),
                    .name = HG_TRY(settings.required_text("name")),
                    .table = HG_TRY(TableName::parse(HG_TRY(settings.required_text("table")))),
                    .app = HG_TRY(settings.required_text("app")),
                    .product = HG_TRY(settings.required_text("product")),
                    .subject = HG_TRY(settings.required_text("subject")),
                    .source_env = HG_TRY(settings.required_text("source_env")),
                    .root = HG_TRY(settings.text("root")).value_or(""),
                    .is_closed = HG_TRY(settings.flag("closed")).value_or(false)};
  folder.scan = HG_TRY(settings.duration("scan")).value_or(folder.scan);
  folder.settle = HG_TRY(settings.duration("settle")).value_or(folder.settle);
  folder.retention = HG_TRY(settings.duration("retention")).value_or(folder.retention);
  return folder;
}

DefinitionKind folder_kind() {
  return {.name = kind_name, .plan = plan_folder};
}

Result<std::optional<DropFolder>> find_drop_folder(Catalog& catalog, std::string_view id) {
  const auto definition = HG_TRY(find_definition(catalog, kind_name, id));
  if (!definition) return std::nullopt;
  DropFolder folder = HG_TRY(DropFolder::read(*definition));
  if (folder.is_closed) return std::nullopt;
  return folder;
}

Status index_drop_folder(Transaction& transaction, const DropFolder& folder) {
  return put_state(transaction, folders_by_table, folder.table.full(), folder.id);
}

Result<std::optional<DropFolder>> drop_folder_of(Catalog& catalog, const TableName& table) {
  const auto id = HG_TRY(find_state(catalog, folders_by_table, table.full()));
  auto folder = id ? HG_TRY(find_drop_folder(catalog, *id)) : std::nullopt;
  if (folder && folder->table != table) return std::nullopt;
  return folder;
}

Result<std::vector<DropFolder>> list_drop_folders(Catalog& catalog, bool with_closed) {
  std::vector<DropFolder> folders;
  for (const Definition& definition : HG_TRY(list_definitions(catalog, kind_name))) {
    DropFolder folder = HG_TRY(DropFolder::read(definition));
    if (with_closed || !folder.is_closed) folders.push_back(std::move(folder));
  }
  std::ranges::sort(folders, {}, &DropFolder::table);
  return folders;
}

std::string reason_to_distrust(std::string_view name) {
  const auto is_unsafe = [](unsigned char byte) {
    return byte < ' ' || byte == 0x7f || byte == '\\' || byte == '/';
  };
  if (name.empty() || name.size() > name_bytes_max) return "Its name must have 1 to 255 bytes.";
  if (std::ranges::any_of(name, is_unsafe)) {
    return "Its name has a control character or a slash in it.";
  }
  return name.starts_with('.') ? "It is hidden. Rename it once it is complete." : "";
}

std::string reason_to_ignore_drop(std::string_view name) {
  if (name.contains('/')) return "It lies in a subfolder. Put it directly in the drop folder.";
  if (std::string reason = reason_to_distrust(name); !reason.empty()) return reason;

  take_ending(name, ".gz");
  if (!take_ending(name, ".csv") && !take_ending(name, ".json")) {
    return "Its name does not end in .csv or .json, with or without .gz.";
  }
  const std::string_view stamp = name.substr(name.size() - std::min(name.size(), stamp_bytes));
  if (stamp.starts_with('_') && stamp_in_name(stamp)) return {};
  return "Its name lacks a real UTC time, _YYYYMMDDTHHMMSSZ, just before the extension, as in "
         "orders_20240131T090000Z.csv.";
}

Status archive_upload(const Home& home, const DropFolder& folder, const LoadRecord& load,
                      const std::string& spooled) {
  const auto source = folder.open(home);
  return HG_TRY(source->shelves())->adopt(home, load, spooled);
}

}  // namespace headgate
