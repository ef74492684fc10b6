#pragma once

#include <vector>

#include "base/result.h"
#include "cli/invocation.h"
#include "load/arrival.h"

namespace headgate {

/// What FILE names, with --time and --format applied and without the contract itself.
/// Fails if that is nothing.
[[nodiscard]] Result<std::vector<Arrival>> arrivals_of(const Invocation& call);

}  // namespace headgate
