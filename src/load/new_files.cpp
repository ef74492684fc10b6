#include "load/new_files.h"

#include <algorithm>
#include <iterator>

namespace headgate {

Status NewFiles::add(TableWriter& writer) {
  add(HG_TRY(writer.finish()));
  return {};
}

void NewFiles::add(std::vector<FileRecord> files) {
  std::ranges::move(files, std::back_inserter(files_));
}

Status NewFiles::sync_folder() const {
  if (files_.empty()) return {};
  return home_->files().sync_folder(home_->path_of(table_folder(files_.front().table)));
}

NewFiles NewFiles::take(FileKind kind) {
  NewFiles taken(*home_);
  for (FileRecord& file : hand_over()) {
    (file.kind == kind ? taken.files_ : files_).push_back(std::move(file));
  }
  return taken;
}

Status write_decoded(TableWriter& writer, const Decoded& decoded) {
  for (const auto& [kind, batch] : {std::pair(FileKind::data, &decoded.rows),
                                    std::pair(FileKind::tombstones, &decoded.tombstones),
                                    std::pair(FileKind::rejects, &decoded.rejects)}) {
    if (batch->size() > 0) HG_TRY(writer.write(kind, *batch));
  }
  return {};
}

}  // namespace headgate
