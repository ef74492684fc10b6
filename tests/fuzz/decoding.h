#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "contract/contract.h"

namespace headgate::fuzz {

/// Stops the fuzzer unless `holds`, saying what was expected and what was found.
void require(bool holds, std::string_view expected, std::string_view found = {});

[[nodiscard]] std::string_view as_text(const std::uint8_t* data, std::size_t size);
[[nodiscard]] std::shared_ptr<const Contract> valid_contract(std::string_view text);

struct Record {
  enum class Kind : std::uint8_t { row, tombstone, reject };
  Kind kind = Kind::row;
  std::int64_t line = 0;
  std::int64_t ordinal = 0;
  /// Every column, lineage included, as text.
  std::vector<std::optional<std::string>> cells;

  bool operator==(const Record&) const = default;
};

/// Decodes `bytes` as a load does, and again with the portable scanner and with other blocks and
/// workers, which `seed` picks. Requires that all agree, that each record is accounted for once,
/// and that stored texts are UTF-8 and JSON. Returns no records if the file fails.
std::vector<Record> decode_every_way(const Contract& contract, FileFormat format,
                                     std::string_view bytes, std::uint8_t seed);

/// The same, but with every block size, so that the file is cut at each of its bytes.
std::vector<Record> decode_with_every_cut(const Contract& contract, FileFormat format,
                                          std::string_view bytes);

/// The same for a fuzzer's input, whose first byte picks one of the contracts in
/// tests/fuzz/contracts and whose second is the seed. Returns the rest, which is the file.
std::string_view decode_input(FileFormat format, std::string_view input);

}  // namespace headgate::fuzz
