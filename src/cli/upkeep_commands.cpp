#include <fmt/format.h>

#include "base/secrets.h"
#include "catalog/pins.h"
#include "cli/command.h"
#include "cli/parameters.h"
#include "cli/wording.h"
#include "load/backup.h"
#include "load/migrate.h"
#include "load/verify.h"
#include "storage/files.h"
#include "table/compaction.h"

namespace headgate {
namespace {

using enum Parameter::Count;

/// Works on each table in turn, so that one that fails does not keep the others from it.
Result<Exit> for_each_table(const Invocation& call, const Home& home,
                            const std::function<Result<Exit>(const Table&)>& work) {
  Exit exit = Exit::ok;
  for (const Table& table : HG_TRY(call.tables(home))) {
    const Result<Exit> done = work(table);
    if (!done) {
      Console::tell(
          fmt::format("headgate: {}: {}", table.name.brief(), redact(done.error().message)));
    }
    if (done != Exit::ok) exit = Exit::failed;
  }
  return exit;
}

std::string problem_lines(const std::vector<std::string>& problems) {
  std::string text = counted(problems.size(), "problem");
  for (const std::string& problem : problems) text += "\n  " + one_line(problem);
  return text;
}

Result<Exit> run_verify(Invocation& call) {
  const std::size_t workers = HG_TRY(call.workers());
  const Home home = HG_TRY(call.open_home());
  const std::vector<std::string> damage = HG_TRY(verify_catalog(home));
  if (!damage.empty()) {
    call.report({{"table", {}}, {"ok", boolean_cell(false)}, {"problems", list_cell(damage)}},
                "The catalog: " + problem_lines(damage));
  }
  const Exit exit = HG_TRY(for_each_table(call, home, [&](const Table& table) -> Result<Exit> {
    if (call.has("--repair")) {
      for (const std::string& path : HG_TRY(repair_indexes(home, table.id))) {
        Console::tell("Rebuilt " + one_line(path));
      }
    }
    const Verification found = HG_TRY(verify_table(home, table.id, workers));
    const bool is_sound = found.problems.empty();
    const std::string counts =
        fmt::format("ok: {}, {}, {} ({})", counted(found.rows, "row"), counted(found.loads, "load"),
                    counted(found.files, "file"), size_text(found.bytes));
    call.report({{"table", text_cell(found.table)},
                 {"ok", boolean_cell(is_sound)},
                 {"rows", number_cell(found.rows)},
                 {"loads", number_cell(found.loads)},
                 {"files", number_cell(found.files)},
                 {"bytes", number_cell(found.bytes)},
                 {"problems", list_cell(found.problems)}},
                table.name.brief() + ": " + (is_sound ? counts : problem_lines(found.problems)));
    return is_sound ? Exit::ok : Exit::failed;
  }));
  return damage.empty() ? exit : Exit::failed;
}

Result<Exit> run_compact(Invocation& call) {
  const CompactOptions options{.thorough = true, .workers = HG_TRY(call.workers())};
  const Home home = HG_TRY(call.open_home());
  HG_TRY(collect_dropped_tables(home));
  return for_each_table(call, home, [&](const Table& table) -> Result<Exit> {
    const CompactReport done = HG_TRY(compact(home, table.id, options));
    call.report({{"table", text_cell(table.name.full())},
                 {"files_merged", number_cell(done.files_merged)},
                 {"files_written", number_cell(done.files_written)},
                 {"rows_dropped", number_cell(done.rows_dropped)},
                 {"files_collected", number_cell(done.files_collected)}},
                fmt::format("{}: merged {} into {}, dropped {}, deleted {}", table.name.brief(),
                            counted(done.files_merged, "file"), grouped(done.files_written),
                            counted(done.rows_dropped, "old row"),
                            counted(done.files_collected, "unused file")));
    return Exit::ok;
  });
}

Exit report_copy(const Invocation& call, std::string_view verb, const BackupReport& copy) {
  call.report(
      {{"folder", text_cell(copy.folder)},
       {"commit", number_cell(copy.commit)},
       {"tables", number_cell(copy.tables)},
       {"files", number_cell(copy.files)},
       {"bytes", number_cell(copy.bytes)}},
      fmt::format("{} {} ({}, {}) to {}", verb, counted(copy.tables, "table"),
                  counted(copy.files, "file"), size_text(copy.bytes), one_line(copy.folder)));
  return Exit::ok;
}

Result<Exit> run_backup(Invocation& call) {
  const Home home = HG_TRY(call.open_home());
  return report_copy(call, "Backed up",
                     HG_TRY(back_up(home, call.value("DIR"), HG_TRY(call.workers()))));
}

Result<Exit> run_restore(Invocation& call) {
  return report_copy(
      call, "Restored",
      HG_TRY(restore(call.value("DIR"), call.home_folder(), HG_TRY(call.workers()))));
}

Result<Exit> run_migrate(Invocation& call) {
  std::optional<Home> source;
  if (!call.has("--new")) {
    source = HG_TRY(call.open_home().transform_error([](Error error) {
      if (error.code == Errc::not_found) error.message += " For an empty shared home, add --new.";
      return error;
    }));
  }
  const std::string url = HG_TRY(expand_variables(call.value("--catalog")));
  SharedHomeDraft target = HG_TRY(SharedHomeDraft::begin(url, call.value("--storage")));
  const MigrationReport moved = source ? HG_TRY(migrate(*source, target)) : MigrationReport();
  if (!source) HG_TRY(target.finish(nullptr));
  const std::string storage = target.storage().text();
  call.report({{"catalog", text_cell(target.address())},
               {"storage", text_cell(storage)},
               {"tables", number_cell(moved.tables)},
               {"files", number_cell(moved.files)},
               {"bytes", number_cell(moved.bytes)}},
              fmt::format("The home is at {}, with {} ({}, {}) in {}", target.address(),
                          counted(moved.tables, "table"), counted(moved.files, "file"),
                          size_text(moved.bytes), one_line(storage)));
  Console::tell("Name it with --home or HEADGATE_HOME.");
  if (source && HG_TRY(source->files().kind_of(source->path_of("drop")))) {
    Console::tell(
        "Onboarded folders inside the old home are no longer read. Have their producers "
        "write under " +
        one_line(join_path(storage, "drop/")));
  }
  return Exit::ok;
}

}  // namespace

std::vector<Command> upkeep_commands() {
  return {
      {"verify",
       "Check checksums, keys and counts",
       {parameters::any_table,
        {"--repair", flag, "", "First rebuild any index that is missing or damaged"},
        parameters::threads},
       {"verify", "verify orders --json"},
       run_verify},
      {"compact",
       "Merge small files and delete what nothing needs",
       {parameters::any_table, parameters::threads},
       {"compact", "compact orders"},
       run_compact},
      {"backup",
       "Copy the home, while loads go on",
       {{"DIR", one, "", "A new or empty folder"}, parameters::threads},
       {"backup /mnt/backups/monday"},
       run_backup,
       Reach::local},
      {"restore",
       "Make a new home from a backup",
       {{"DIR", one, "", "The backup"}, parameters::threads},
       {"restore /mnt/backups/monday --home restored"},
       run_restore,
       Reach::local},
      {"migrate",
       "Move the home to PostgreSQL and S3, for many workers",
       {{"--catalog", one, "URL", "The database, as postgresql://USER@HOST/DATABASE"},
        {"--storage", one, "URL", "An empty prefix for the files, as s3://BUCKET/PREFIX"},
        {"--new", flag, "", "Make an empty home there, and move nothing"}},
       {"migrate --catalog postgresql://headgate@db/headgate --storage s3://lake/headgate"},
       run_migrate,
       Reach::local},
  };
}

}  // namespace headgate
