#pragma once

#include <cstdint>
#include <memory>

#include "base/result.h"
#include "decode/input_limits.h"
#include "server/route.h"
#include "service/intake.h"
#include "service/spool.h"

namespace headgate {

/// Streams the body to a spool, which is left open. Set `will_sync` if it is to be made durable.
[[nodiscard]] inline Result<std::shared_ptr<Spool>> spool_body(
    Request& request, bool will_sync, std::uint64_t bytes_max = file_bytes_max) {
  HG_TRY(request.will_store());
  auto spool = HG_TRY(Spool::create(*HG_TRY(request.home())));
  if (will_sync) spool->write_back();
  HG_TRY(request.read_body(bytes_max, std::bind_front(&Spool::append, spool)));
  return spool;
}

/// With an `Idempotency-Key`, the sender's next delivery under it is a duplicate.
[[nodiscard]] Status use_idempotency_key(const Request& request, Delivery& delivery);

}  // namespace headgate
