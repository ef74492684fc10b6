#include "table/parquet/parquet_reader.h"

#include "base/module.h"

namespace headgate {

Status scan_parquet(InputFile& input, std::string_view path, std::size_t expected_rows,
                    const ParquetScan& scan) {
  static const auto entry = module_entry<decltype(scan_parquet)>(Module::parquet_reader);
  return HG_TRY(entry)(input, path, expected_rows, scan);
}

}  // namespace headgate
