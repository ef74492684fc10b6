#include "table/index.h"

#include "catalog/pins.h"
#include "table/file_reader.h"
#include "table/keys/index_writer.h"
#include "table/keys/mapped_index.h"

namespace headgate {

Result<std::vector<Run>> read_runs(const Home& home, const FileRecord& file) {
  const MappedIndex index = HG_TRY(MappedIndex::open(home, file));
  return std::vector(index.runs().begin(), index.runs().end());
}

Status rebuild_index(const Home& home, const Table& table, const FileRecord& file) {
  const Pin pin = HG_TRY(Pin::take(home, table.id));
  const std::string draft = home.path_of(index_path_of(pin.new_file_path(table.id)));
  IndexWriter writer(*table.contract, file.kind, home.files(), draft);
  HG_TRY(read_rows(home, table, file, {}, [&](Batch& rows, std::span<const Position>) {
    return writer.write(rows, 0, rows.size());
  }));
  if (HG_TRY(writer.finish()) != Checksum{.bytes = file.index_bytes, .hash = file.index_checksum}) {
    HG_TRY(home.files().remove(draft));
    return fail(Errc::corrupt, home.path_of(file.path) +
                                   ": this file is damaged, so its index cannot be rebuilt. "
                                   "Restore it from a backup.");
  }
  HG_TRY(home.files().rename(draft, home.path_of(index_path_of(file.path))));
  return home.files().sync_folder(home.path_of(table_folder(table.id)));
}

}  // namespace headgate
