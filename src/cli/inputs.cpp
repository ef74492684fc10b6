#include "cli/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/wording.h"

namespace headgate {

Result<std::vector<Arrival>> arrivals_of(const Invocation& call) {
  const std::vector<std::string> paths = call.values("FILE");
  if (std::ranges::count(paths, "-") + (call.value("--contract") == "-" ? 1 : 0) > 1) {
    return fail(Errc::usage, "Standard input can be read only once. Give - once.");
  }
  const std::optional<FileFormat> format = HG_TRY(call.format());
  std::optional<Micros> time;
  if (call.has("--time")) time = HG_TRY(parse_load_time(call.value("--time")));

  std::vector<Arrival> arrivals = HG_TRY(local_arrivals(local_file_system(), paths));
  if (arrivals.empty()) {
    return fail(Errc::not_found,
                one_line(fmt::format("There are no files in {}.", fmt::join(paths, " or "))));
  }
  for (Arrival& arrival : arrivals) {
    arrival.format = format;
    arrival.time = time;
  }
  return arrivals;
}

}  // namespace headgate
