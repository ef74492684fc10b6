#include "base/clock.h"

#include <ctime>

namespace headgate {
namespace {

class SystemClock final : public Clock {
 public:
  Micros now() override {
    timespec time{};
    std::timespec_get(&time, TIME_UTC);
    return (time.tv_sec * micros_in_second) + (time.tv_nsec / 1000);
  }
};

}  // namespace

Clock& system_clock() {
  static SystemClock clock;
  return clock;
}

}  // namespace headgate
