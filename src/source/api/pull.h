#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <stop_token>
#include <string>

#include "base/result.h"
#include "catalog/tables.h"
#include "load/erased_keys.h"
#include "source/api/api_client.h"
#include "source/api/cursor.h"
#include "source/api/pager.h"
#include "source/api/pull_files.h"

namespace headgate {

/// One reading of an API's endpoint and its children, from the first page to the last.
class Pull {
 public:
  /// What it has read for one table.
  struct Target {
    Target(const Home& home, Table to, const std::string& job, std::string url);

    Table table;
    /// For the ledger.
    std::string name;
    RecordSpool records;
    PullFile archive;
    /// Only if the table has erased keys. A reply that may hold one is not archived.
    std::optional<ErasedKeys> erased;
    std::size_t erasure_count = 0;
  };

  struct Context {
    const Home& home;
    const SourceEntry& entry;
    const ApiSettings& settings;
    ApiClient& client;
    std::stop_token stop;
    /// If set, it reads only so many, calls no child that has a table, and archives nothing.
    std::optional<std::uint64_t> sample_records;
  };

  explicit Pull(Context context) : context_(std::move(context)) {}

  /// Finds the tables. Call it first.
  [[nodiscard]] Status prepare();
  /// `cursor` is null unless the source is incremental. The archives are durable afterwards,
  /// whether or not it fails.
  [[nodiscard]] Status read(Cursor* cursor);
  /// The entry's own table comes first.
  [[nodiscard]] std::list<Target>& targets() { return targets_; }

 private:
  /// `is_withheld` says that the record's reply was kept out of the archive.
  using RecordSink = std::function<Status(const JsonNode& record, bool is_withheld)>;
  struct Walk {
    const Endpoint& endpoint;
    std::string url;
    Target& target;
    bool may_be_missing = false;
    bool is_withheld = false;
  };

  [[nodiscard]] bool has_whole_sample() const;
  [[nodiscard]] Status archive(const Walk& walk, const std::string& url, const HttpReply& reply,
                               bool shows_query) const;
  [[nodiscard]] Status add_target(const TableName& name, const std::string& url);
  [[nodiscard]] Status read_parents(Cursor* cursor);
  [[nodiscard]] Status take_parent(const JsonNode& record, bool is_withheld);
  [[nodiscard]] Result<std::string> child_url(const Endpoint& child, const JsonNode& parent) const;
  [[nodiscard]] Status walk(const Walk& walk, const RecordSink& sink);
  [[nodiscard]] Status take_page(const Walk& walk, Pager& pager, Page& page,
                                 const RecordSink& sink);

  Context context_;
  std::list<Target> targets_;
};

}  // namespace headgate
