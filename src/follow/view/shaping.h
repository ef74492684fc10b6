#pragma once

#include "follow/view/analysis.h"
#include "follow/view/progress.h"

namespace headgate {

/// Each conflict means that another writer got on, so only a fault can use these up.
inline constexpr int refresh_tries_max = 100;

/// The table that can hold the view's result, which it makes or changes if need be; `progress` then
/// says so, and is saved. A table that alter() refuses is made anew, unless rows were loaded into
/// it: that is Errc::refused, and so is a table of that name that is none of the view's.
[[nodiscard]] Result<Table> shape_table(const Home& home, const View& view,
                                        const ViewAnalysis& analysis, ViewProgress& progress);

/// Makes the view's table fit its query, and notes what that reads.
[[nodiscard]] Status prepare_table(const Home& home, const View& view);

}  // namespace headgate
