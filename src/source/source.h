#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"
#include "catalog/table_name.h"
#include "load/arrival.h"
#include "work/job.h"
#include "work/settings.h"

namespace headgate {

/// A `sources:` entry. `table`, `url`, `every`, `cron` and `timezone` have been read.
struct SourceEntry {
  /// `source/NAME`: the job, the owner of its states, and its arrivals' source in the ledger.
  std::string job;
  TableName table;
  /// As it was written, perhaps with `${NAME}`.
  std::string url;
  Settings settings;
};

/// Making one reads its settings and nothing else; it connects when it is first used.
class Source : public Job {
 public:
  /// For an entry with no schedule of its own.
  [[nodiscard]] virtual Micros default_interval() const = 0;
  /// Called before the first turn, for a source that hears of new data.
  virtual void watch(const Wake& /*wake*/) {}
  /// Whether its turns honour Turn::shard, so that every server may work a part of it.
  [[nodiscard]] virtual bool can_be_shared() const { return false; }

  /// For `source test`: connects and gives at least `records`, if there are so many, taking and
  /// moving nothing.
  [[nodiscard]] virtual Result<std::vector<Arrival>> sample(const Home& home,
                                                            std::size_t records) = 0;
  /// For `source reset`, while no turn runs. `to` is empty or what `--to` gave. Says what the next
  /// turn will do.
  [[nodiscard]] virtual Result<std::string> reset(const Home& home, const std::string& to) = 0;
};

/// The kind `source`.
[[nodiscard]] DefinitionKind source_kind();
/// Picks the kind of source by the URL's scheme.
[[nodiscard]] Result<std::unique_ptr<Source>> make_source(const Definition& definition);

}  // namespace headgate
