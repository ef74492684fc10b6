#include "query/duckdb.h"

#include <arrow-adbc/adbc.h>
#include <arrow-adbc/adbc_driver_manager.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <random>
#include <vector>

#include "base/workers.h"
#include "query/arrow_cells.h"
#include "value/text.h"

namespace headgate {
namespace {

/// Owns one of the structs of Arrow's C interface, which carry their own `release`.
template <class T>
struct Owned : T {
  Owned() : T{} {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

Error error_from(const char* text) {
  const std::string message = text != nullptr ? text : "DuckDB failed without saying why.";
  const bool is_machine = message.starts_with("IO Error") || message.starts_with("Out of Memory");
  return {.code = is_machine ? Errc::io : Errc::bad_input, .message = message};
}

template <class Function, class... Arguments>
Status call(Function function, Arguments... arguments) {
  Owned<AdbcError> error;
  if (function(arguments..., &error) == ADBC_STATUS_OK) return {};
  return std::unexpected(error_from(error.message));
}

class Statement {
 public:
  Statement() = default;
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement() {
    if (handle_.private_driver != nullptr) std::ignore = call(AdbcStatementRelease, &handle_);
  }

  Status prepare(AdbcConnection& connection, const std::string& sql) {
    HG_TRY(call(AdbcStatementNew, &connection, &handle_));
    return call(AdbcStatementSetSqlQuery, &handle_, sql.c_str());
  }

  /// Runs the statement with `blob` as its only parameter, lent as a batch of one row.
  Status run_with(std::string_view blob) {
    const auto forget = [](auto* lent) { lent->release = nullptr; };
    const std::array<std::int64_t, 2> offsets = {0, std::ssize(blob)};
    std::array<const void*, 3> buffers = {nullptr, offsets.data(), blob.empty() ? "" : blob.data()};
    ArrowArray value{.length = 1, .n_buffers = 3, .buffers = buffers.data(), .release = forget};
    ArrowArray* values = &value;
    ArrowArray batch{.length = 1,
                     .n_buffers = 1,
                     .n_children = 1,
                     .buffers = buffers.data(),
                     .children = &values,
                     .release = forget};
    ArrowSchema type{.format = "Z", .name = "1", .release = forget};
    ArrowSchema* types = &type;
    ArrowSchema schema{
        .format = "+s", .name = "", .n_children = 1, .children = &types, .release = forget};
    HG_TRY(call(AdbcStatementBind, &handle_, &batch, &schema));
    return run(nullptr);
  }

  Status run(ArrowArrayStream* result) {
    return call(AdbcStatementExecuteQuery, &handle_, result, nullptr);
  }

 private:
  AdbcStatement handle_{};
};

Status check(ArrowArrayStream& stream, int code) {
  if (code == 0) return {};
  return std::unexpected(error_from(stream.get_last_error(&stream)));
}

Status write_rows(ArrowArrayStream& stream, const std::vector<CellReader>& readers,
                  ResultWriter& writer) {
  std::vector<Cell> cells(readers.size());
  while (true) {
    Owned<ArrowArray> batch;
    HG_TRY(check(stream, stream.get_next(&stream, &batch)));
    if (batch.release == nullptr) return {};
    for (std::int64_t row = 0; row < batch.length; ++row) {
      for (std::size_t i = 0; i < cells.size(); ++i) readers[i](*batch.children[i], row, cells[i]);
      HG_TRY(writer.add(cells));
    }
  }
}

/// The loader searches the run path of whoever calls dlopen, so we call it and not the manager.
Result<AdbcDriverInitFunc> load_driver() {
  void* library = dlopen("libduckdb.so", RTLD_LAZY | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "duckdb_adbc_init") : nullptr;
  if (entry == nullptr) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this message for each thread.
    return fail(Errc::io, fmt::format("DuckDB, which runs SQL, cannot be loaded: {}", dlerror()));
  }
  return reinterpret_cast<AdbcDriverInitFunc>(entry);
}

/// DuckDB makes it only if it must spill, and removes it afterwards.
std::string spill_folder() {
  std::error_code error;
  const auto parent = std::filesystem::temp_directory_path(error);
  std::random_device random;
  return (error ? "/tmp" : parent) / fmt::format("headgate-sql-{:08x}{:08x}", random(), random());
}

}  // namespace

struct DuckDb::Handles {
  AdbcDatabase database{};
  AdbcConnection connection{};
};

DuckDb::DuckDb() : handles_(std::make_unique<Handles>()) {}

DuckDb::~DuckDb() {
  auto& [database, connection] = *handles_;
  if (connection.private_data != nullptr) std::ignore = call(AdbcConnectionRelease, &connection);
  if (database.private_data != nullptr) std::ignore = call(AdbcDatabaseRelease, &database);
}

Result<std::unique_ptr<DuckDb>> DuckDb::open() {
  std::unique_ptr<DuckDb> db(new DuckDb);
  auto& [database, connection] = *db->handles_;
  HG_TRY(call(AdbcDatabaseNew, &database));
  HG_TRY(call(AdbcDriverManagerDatabaseSetInitFunc, &database, HG_TRY(load_driver())));
  const std::vector<std::pair<const char*, std::string>> options = {
      {"autoinstall_known_extensions", "false"}, {"autoload_known_extensions", "false"},
      {"temp_directory", spill_folder()},        {"threads", std::to_string(core_count())},
      {"arrow_lossless_conversion", "true"},     {"arrow_large_buffer_size", "true"},
  };
  for (const auto& [name, value] : options) {
    HG_TRY(call(AdbcDatabaseSetOption, &database, name, value.c_str()));
  }
  HG_TRY(call(AdbcDatabaseInit, &database));
  HG_TRY(call(AdbcConnectionNew, &connection));
  HG_TRY(call(AdbcConnectionInit, &connection, &database));
  HG_TRY(db->execute("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL Calendar = 'gregorian'"));
  return db;
}

Status DuckDb::execute(const std::string& sql, std::optional<std::string_view> blob) {
  Statement statement;
  HG_TRY(statement.prepare(handles_->connection, sql));
  return blob ? statement.run_with(*blob) : statement.run(nullptr);
}

Status DuckDb::query(const std::string& sql, ResultWriter& writer) {
  Statement statement;
  HG_TRY(statement.prepare(handles_->connection, sql));
  Owned<ArrowArrayStream> stream;
  HG_TRY(statement.run(&stream));
  Owned<ArrowSchema> schema;
  if (stream.get_schema(&stream, &schema) != 0) {
    return fail(Errc::usage,
                "a column's type, such as VARIANT, cannot be printed. Cast it to JSON or VARCHAR.");
  }

  std::vector<std::string> names;
  std::vector<CellReader> readers;
  for (const ArrowSchema* column : std::span(schema.children, schema.n_children)) {
    names.emplace_back(column->name);
    auto reader = cell_reader(*column);
    if (!reader) return std::unexpected(std::move(reader).error().in(enquote(names.back())));
    readers.push_back(*std::move(reader));
  }
  HG_TRY(writer.begin(names));
  const Status written = write_rows(stream, readers, writer);
  const Status ended = writer.end();
  return written ? ended : written;
}

}  // namespace headgate
