#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <vector>

#include "catalog/home.h"
#include "server/capacity.h"
#include "server/listener.h"
#include "server/route.h"

namespace headgate {

struct ServerOptions {
  /// For one load.
  std::size_t workers = 1;
  /// In hand at once. One application may have half; any more get 429.
  std::size_t requests_max = Capacity::default_requests_max();
  /// See DiskRoom.
  std::optional<std::uint64_t> free_bytes_min;
  /// Beside those of server/routes.h.
  std::vector<Route> more_routes;
};

/// Answers requests until `stop`, and then finishes or cleanly drops those in hand. It opens
/// connections of its own to `home`, which another thread may use meanwhile.
void serve_http(const Home& home, Listener& listener, ServerOptions options,
                const std::stop_token& stop);

}  // namespace headgate
