#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "table/checked_output.h"
#include "table/parquet/column_encoder.h"
#include "table/parquet/field.h"
#include "table/parquet/thrift_writer.h"

namespace headgate {

/// Puts encoded pages into a Parquet file, with their headers and the footer.
class ParquetContainer {
 public:
  /// The fields and the output must outlive it.
  ParquetContainer(const std::vector<Field>& fields, CheckedOutput& output)
      : fields_(&fields), output_(&output) {}

  /// Takes a chunk for each field, whose pages lie in `pages`.
  [[nodiscard]] Status write_row_group(const std::vector<EncodedChunk>& chunks,
                                       std::string_view pages, std::size_t rows);
  [[nodiscard]] Status write_footer();

 private:
  /// Where a chunk lies in the file. Sizes include the pages' headers.
  struct Extent {
    std::uint64_t begin = 0;
    std::uint64_t data_begin = 0;
    std::uint64_t bytes = 0;
    std::uint64_t uncompressed_bytes = 0;
  };

  void begin_file();
  [[nodiscard]] Extent write_chunk(const Field& field, const EncodedChunk& chunk,
                                   std::string_view pages);
  /// Returns its uncompressed size.
  [[nodiscard]] std::size_t write_page(const EncodedPage& page, bool is_dictionary,
                                       std::string_view body);
  void describe_chunk(const Field& field, const EncodedChunk& chunk, const Extent& extent,
                      std::size_t rows);

  const std::vector<Field>* fields_;
  CheckedOutput* output_;
  ThriftWriter header_;
  ThriftWriter row_groups_;
  std::size_t group_count_ = 0;
  std::uint64_t rows_ = 0;
};

}  // namespace headgate
