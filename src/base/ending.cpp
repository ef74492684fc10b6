#include "base/ending.h"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <system_error>

#include "base/secrets.h"

namespace headgate {

void end_for_lack_of_memory() {
  std::ignore = std::fputs(
      "headgate: out of memory. What had been committed is safe. Allow it more memory, or give it "
      "fewer --threads.\n",
      stderr);
  std::_Exit(EXIT_FAILURE);
}

void end_on_exception() {
  try {
    if (const auto thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::bad_alloc&) {
    end_for_lack_of_memory();
  } catch (const std::exception& error) {
    // This is how a thread says that it has no room for its stack.
    const auto* system = dynamic_cast<const std::system_error*>(&error);
    if (system != nullptr && system->code() == std::errc::resource_unavailable_try_again) {
      end_for_lack_of_memory();
    }
    fmt::print(stderr, "headgate: internal error: {}\n", redact(error.what()));
  }
  std::abort();
}

}  // namespace headgate
