#pragma once

#include <cstddef>
#include <vector>

#include "base/result.h"
#include "decode/decoded.h"
#include "load/new_files.h"
#include "table/table_writer.h"

namespace headgate {

/// A writer for each worker, whose files take the records of one load after another. A load whose
/// fate turns out to differ from the others' is taken out again.
class LoadWriters {
 public:
  /// The home, table and pin must outlive it.
  LoadWriters(const Home& home, const Table& table, const Pin& pin, std::size_t workers);

  [[nodiscard]] std::size_t workers() const { return writers_.size(); }

  /// Workers may call it at once, each with its own number. After a failure, only drop() may
  /// follow, and only if no other load has records in the open files.
  [[nodiscard]] Status write(std::size_t worker, LoadId load, const Decoded& decoded);

  /// These two are for the load that came last. The first gives it synced files of its own. Either
  /// rewrites the open files if other loads are in them, which happens to no record twice.
  [[nodiscard]] Result<NewFiles> take_out(LoadId load);
  [[nodiscard]] Status drop(LoadId load);

  /// Closes and syncs all files, but not their folder. More loads may follow.
  [[nodiscard]] Result<NewFiles> finish();

 private:
  [[nodiscard]] Result<NewFiles> close_open_files();
  /// `own` may be null.
  [[nodiscard]] Status separate(LoadId load, TableWriter* own);

  const Home& home_;
  const Table& table_;
  const Pin& pin_;
  std::vector<TableWriter> writers_;
  /// For each writer, the first and the last load in its open files; 0 for none.
  struct Loads {
    LoadId first = 0;
    LoadId last = 0;
  };
  std::vector<Loads> loads_;
  NewFiles closed_;
};

}  // namespace headgate
