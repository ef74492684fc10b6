#include "decode/file_name.h"

#include "value/text.h"

namespace headgate {
namespace {

bool take_suffix(std::string_view& name, std::string_view suffix) {
  if (name.size() < suffix.size() ||
      !equals_ascii_lower(name.substr(name.size() - suffix.size()), suffix)) {
    return false;
  }
  name.remove_suffix(suffix.size());
  return true;
}

}  // namespace

NameHints hints_of_name(std::string_view name) {
  NameHints hints;
  if (take_suffix(name, ".gz")) {
    hints.compression = Compression::gzip;
  } else if (take_suffix(name, ".zst")) {
    hints.compression = Compression::zstd;
  }
  if (take_suffix(name, ".csv")) {
    hints.format = FileFormat::csv;
  } else if (take_suffix(name, ".tsv")) {
    hints.format = FileFormat::csv;
    hints.separator = '\t';
  } else if (take_suffix(name, ".json") || take_suffix(name, ".jsonl") ||
             take_suffix(name, ".ndjson")) {
    hints.format = FileFormat::json;
  }
  return hints;
}

}  // namespace headgate
