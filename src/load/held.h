#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "base/result.h"
#include "catalog/home.h"
#include "catalog/ledger.h"
#include "contract/contract.h"

// The files of a held `--replace` are settled together, so both operations return a list of
// ledger entries. A load that is not held is Errc::refused.

namespace headgate {

struct ReleaseOptions {
  /// `--append` or `--replace`: what a changed file does to the rows of its earlier versions. A
  /// table with no key needs it, unless its contract has `onChangedFile`.
  std::optional<OnChangedFile> on_changed_file;
  std::size_t workers = 1;
};

/// Lands a held load as it was read, in the place in the order that it had on arrival.
[[nodiscard]] Result<std::vector<LoadRecord>> release(const Home& home, LoadId load,
                                                      const ReleaseOptions& options);

/// Deletes a held load's rows and rejects. It becomes `ignored`, and may be sent again.
[[nodiscard]] Result<std::vector<LoadRecord>> discard(const Home& home, LoadId load);

}  // namespace headgate
