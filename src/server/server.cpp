#include "server/server.h"

#include "server/router.h"
#include "server/routes.h"
#include "service/intake.h"

namespace headgate {

void serve_http(const Home& home, Listener& listener, ServerOptions options,
                const std::stop_token& stop) {
  HomePool homes(home);
  Intake intake(homes, options.workers, stop);
  DiskRoom disk(home.folder(), options.free_bytes_min);
  Router router(all_routes(homes, intake, std::move(options.more_routes), stop), homes,
                options.requests_max, disk);
  listener.run(std::bind_front(&Router::answer, &router), stop);
}

}  // namespace headgate
