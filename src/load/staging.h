#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "base/result.h"
#include "catalog/pins.h"
#include "catalog/tables.h"
#include "load/erased_keys.h"
#include "load/load.h"
#include "load/load_writers.h"
#include "load/new_files.h"
#include "load/verdict.h"

namespace headgate {

/// An arrival on its way to a commit.
struct Staged {
  const Arrival* arrival;
  FileHistory history;
  /// Null once it has been read.
  std::unique_ptr<InputFile> input;
  /// The status is `queued` for as long as the arrival is set to land.
  LoadOutcome outcome;
  /// Its records are in one of these, until they go to a shared file.
  std::optional<Decoded> in_memory;
  NewFiles files;
  /// Its `queued` entry was settled by somebody else, so there is nothing to record.
  bool was_settled = false;

  [[nodiscard]] bool is_queued() const { return outcome.record.status == LoadStatus::queued; }
};

/// Whether it says nothing of the arrival, which may be tried again as it is.
[[nodiscard]] bool is_passing(const Error& error);
[[nodiscard]] Status check_not_stopped(const LoadOptions& options);
/// Whether new bytes stand in for the rows of the path's earlier versions.
[[nodiscard]] bool replaces_earlier(const Arrival& arrival, const Contract& contract);

/// Takes numbered arrivals to files, or to a verdict. It uses neither lock nor catalog.
struct Stager {
  const Home& home;
  const Table& table;
  const Pin& pin;
  const ErasedKeys& erased;
  const LoadOptions& options;
  LoadWriters& writers;

  /// One arrival is decoded by all workers, and several side by side in memory. Those that are to
  /// land go to `writers`, or else to files of their own as the others do. `preceding` is the last
  /// file of the first one's source, if resends are to be held.
  [[nodiscard]] Status stage(std::span<Staged> group, std::optional<LoadRecord> preceding) const;

  [[nodiscard]] bool holds_resends() const {
    return options.holds_resends && !options.replace && table.contract->primary_key.empty();
  }
};

}  // namespace headgate
