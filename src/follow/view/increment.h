#pragma once

#include <cstddef>
#include <optional>

#include "follow/view/analysis.h"
#include "follow/view/changed_groups.h"
#include "follow/view/revision.h"
#include "follow/view/tallies.h"

namespace headgate {

/// The one input that has changed, if the view's stored rows and that change may be enough to give
/// its next rows. `stored` is the contract of the view's table.
[[nodiscard]] std::optional<std::size_t> find_increment(const View& view,
                                                        const ViewAnalysis& analysis,
                                                        const Contract& stored,
                                                        const InputChanges& changes);

/// Gives a new revision the changed groups without reading the input's other rows, however they are
/// laid out. Nothing if some group needs them after all, and the revision is then of no use. It
/// changes what the input's name means in the session.
[[nodiscard]] Result<std::optional<Tallies>> apply_increment(const Home& home, Session& session,
                                                             const ViewAnalysis& analysis,
                                                             const Table& input,
                                                             const Changes& changes,
                                                             Revision& revision);

}  // namespace headgate
