#include "query/duckdb.h"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <new>
#include <random>
#include <thread>
#include <vector>

#include "query/limits.h"
#include "query/live_rows.h"
#include "query/memory_budget.h"
#include "query/planning_guard.h"
#include "query/scalar_function.h"
#include "query/sql_text.h"
#include "query/statement.h"
#include "query/supervisor.h"
#include "query/supplies.h"

namespace headgate {
namespace {

/// DuckDB makes it only if it must spill, and removes it afterwards.
std::string spill_folder() {
  std::error_code error;
  const auto parent = std::filesystem::temp_directory_path(error);
  std::random_device random;
  return (error ? "/tmp" : parent) / fmt::format("headgate-sql-{:08x}{:08x}", random(), random());
}

std::vector<std::pair<const char*, std::string>> settings_for(const DuckDbOptions& options,
                                                              const std::string& spill) {
  std::vector<std::pair<const char*, std::string>> settings = {
      {"autoinstall_known_extensions", "false"},
      {"autoload_known_extensions", "false"},
      {"temp_directory", spill},
      {"threads", std::to_string(options.threads)},
      {"arrow_large_buffer_size", "true"}};
  if (!options.is_confined) return settings;
  settings.insert(settings.end(),
                  {{"external_threads", std::to_string(options.threads)},
                   {"max_temp_directory_size", fmt::format("{}B", sql_limits().spill_bytes)},
                   {"allow_persistent_secrets", "false"},
                   {"enable_external_file_cache", "false"}});
  return settings;
}

}  // namespace

/// In the order in which they are made.
struct DuckDb::Handles {
  using Appearance = duck::Owned<duck::Appearance, duck::destroy_arrow_options>;

  Appearance present_appearance() const {
    duck::Appearance* appearance = nullptr;
    duck::connection_get_arrow_options(connection.get(), &appearance);
    return Appearance(appearance);
  }

  std::string spill = spill_folder();
  MemoryBudget budget;
  Supplies supplies;
  LiveRows live_rows;
  duck::Owned<duck::Database, duck::close> database;
  duck::Owned<duck::Connection, duck::disconnect> connection;
  Appearance common;
  Appearance exact;
  std::unique_ptr<DuckStatement> parser;
  duck::Tasks* tasks = nullptr;
  std::vector<std::jthread> helpers;
  std::atomic<std::size_t> helpers_working = 0;
  std::atomic<bool> is_interrupted = false;
  bool is_confined = false;
  bool is_broken = false;
};

DuckDb::DuckDb() : handles_(std::make_unique<Handles>()) {}

DuckDb::~DuckDb() {
  if (handles_->tasks == nullptr) return;
  // DuckDB wakes only the helpers that it has seen begin.
  while (handles_->helpers_working > 0) {
    duck::finish_execution(handles_->tasks);
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  handles_->helpers.clear();
  duck::destroy_task_state(handles_->tasks);
}

Result<std::unique_ptr<DuckDb>> DuckDb::open(const DuckDbOptions& options) {
  HG_TRY(duck::load());
  std::unique_ptr<DuckDb> db(new DuckDb);
  Handles& handles = *db->handles_;

  duck::Config* config = nullptr;
  duck::create_config(&config);
  const duck::Owned<duck::Config, duck::destroy_config> owned_config(config);
  for (const auto& [name, value] : settings_for(options, handles.spill)) {
    if (duck::set_config(config, name, value.c_str()) == 0) continue;
    return fail(Errc::io, fmt::format("DuckDB does not take {} for {}.", value, name));
  }
  duck::Database* database = nullptr;
  char* message = nullptr;
  if (duck::open_ext(nullptr, &database, config, &message) != 0) {
    const std::unique_ptr<char, duck::Deleter> owned_message(message, duck::free);
    return db->failure(message);
  }
  handles.database.reset(database);
  duck::Connection* connection = nullptr;
  if (duck::connect(database, &connection) != 0) return db->failure(nullptr);
  handles.connection.reset(connection);

  HG_TRY(handles.supplies.serve(connection));
  HG_TRY(handles.live_rows.serve(connection));
  HG_TRY(add_checked_json_function(connection));
  HG_TRY(db->execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'"));
  handles.common = handles.present_appearance();
  HG_TRY(db->execute("SET GLOBAL arrow_lossless_conversion = true"));
  handles.exact = handles.present_appearance();
  if (options.is_confined) HG_TRY(db->confine(options));
  return db;
}

Status DuckDb::confine(const DuckDbOptions& options) {
  std::uint64_t memory_bytes = sql_limits().memory_bytes;
  if (options.is_roomy) {
    // Its default is four fifths of what the machine or the container has.
    const auto quarter = HG_TRY(
        prepare("SELECT (parse_formatted_bytes(current_setting('memory_limit')) // 16 * 5)::TEXT"));
    memory_bytes = std::max<std::uint64_t>(memory_bytes, std::stoull(HG_TRY(only_value(*quarter))));
  }
  HG_TRY(execute(fmt::format("SET memory_limit = '{}B'", memory_bytes)));
  HG_TRY(
      execute(fmt::format("SET allowed_directories = [{}]; SET enable_external_access = false; "
                          "SET allowed_configs = ['TimeZone', 'default_null_order']; "
                          "SET lock_configuration = true",
                          options.folder.empty() ? "" : sql_string(options.folder))));
  Handles& handles = *handles_;
  handles.is_confined = true;
  handles.budget.cap_bytes = static_cast<std::int64_t>(2 * memory_bytes);
  handles.tasks = duck::create_task_state(handles.database.get());
  while (handles.helpers.size() + 1 < options.threads) {
    ++handles.helpers_working;
    handles.helpers.emplace_back([&handles] {
      lower_thread_priority();
      handles.budget.adopt_thread();
      duck::execute_tasks_state(handles.tasks);
      --handles.helpers_working;
    });
  }
  return {};
}

Result<std::unique_ptr<DuckStatement>> DuckDb::plan(duck::Script* script, std::size_t index) {
  duck::Prepared* prepared = nullptr;
  duck::State state = 0;
  bool has_outgrown = true;
  handles_->is_interrupted = false;
  try {
    std::optional<PlanningGuard> guard;
    if (handles_->is_confined) guard.emplace(handles_->budget.cap_bytes, handles_->is_interrupted);
    state = duck::prepare_extracted_statement(handles_->connection.get(), script, index, &prepared);
    has_outgrown = guard && guard->has_refused();
  } catch (const std::bad_alloc&) {
    state = 1;
  }
  auto statement = std::make_unique<DuckStatement>(*this, prepared);
  if (has_outgrown) {
    handles_->is_broken = true;
    return fail(Errc::refused, "Out of Memory: the SQL is too complex to plan. Simplify it.");
  }
  if (state != 0) return failure(duck::prepare_error(prepared));
  return statement;
}

Result<std::unique_ptr<DuckStatement>> DuckDb::prepare(const std::string& sql) {
  duck::Script* script = nullptr;
  const duck::Index count =
      duck::extract_statements(handles_->connection.get(), sql.c_str(), &script);
  const duck::Owned<duck::Script, duck::destroy_extracted> owned_script(script);
  if (count == 0) return failure(duck::extract_statements_error(script));
  for (duck::Index index = 0;; ++index) {
    auto statement = HG_TRY(plan(script, index));
    if (index + 1 == count) return statement;
    HG_TRY(statement->run());
  }
}

Status DuckDb::execute(const std::string& sql) {
  return HG_TRY(prepare(sql))->run();
}

Result<std::string> DuckDb::parse_tree(std::string_view sql) {
  std::unique_ptr<DuckStatement>& parser = handles_->parser;
  if (!parser) parser = HG_TRY(prepare("SELECT system.main.json_serialize_sql(decode(?::BLOB))"));
  parser->bind_blob(sql);
  return only_value(*parser);
}

Result<std::string> DuckDb::only_value(DuckStatement& query) {
  HG_TRY(query.run());
  Batch row;
  HG_TRY(query.fetch(std::array{SqlColumn{}}, 1, row));
  return std::string(row.columns.front().texts[0]);
}

void DuckDb::interrupt() {
  handles_->is_interrupted = true;
  duck::interrupt(handles_->connection.get());
}

bool DuckDb::is_fit() const {
  std::error_code error;
  return !handles_->is_broken && !std::filesystem::exists(handles_->spill, error);
}

Supplies& DuckDb::supplies() {
  return handles_->supplies;
}

LiveRows& DuckDb::live_rows() {
  return handles_->live_rows;
}

MemoryBudget& DuckDb::budget() {
  return handles_->budget;
}

duck::Appearance* DuckDb::arrow_options(bool is_exact) const {
  return (is_exact ? handles_->exact : handles_->common).get();
}

std::unexpected<Error> DuckDb::failure(const char* message) {
  if (auto supplied = handles_->supplies.take_failure())
    return std::unexpected(*std::move(supplied));
  const std::string text = message != nullptr ? message : "DuckDB failed without saying why.";
  if (text.starts_with("INTERNAL") || text.starts_with("FATAL")) handles_->is_broken = true;
  const bool is_machine = text.starts_with("IO Error") || text.starts_with("Out of Memory");
  return fail(is_machine ? Errc::io : Errc::bad_input, text);
}

}  // namespace headgate
