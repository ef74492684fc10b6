#pragma once

#include "table/file_reader.h"

namespace headgate {

/// As read_rows(), but a second thread decodes the file while `sink` works on the calling one.
[[nodiscard]] Status read_rows_ahead(const Home& home, const Table& table, const FileRecord& file,
                                     const ReadOptions& options, const RowSink& sink);

}  // namespace headgate
