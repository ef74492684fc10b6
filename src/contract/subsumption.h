#pragma once

#include "contract/contract.h"

namespace headgate {

/// Whether every value that passes `before` is known to pass `after`. Null stands for no rules.
/// It compares keyword with keyword, so it may say no where a proof would say yes, never the
/// other way round.
[[nodiscard]] bool is_no_stricter(const Schema* before, const Schema* after);

}  // namespace headgate
