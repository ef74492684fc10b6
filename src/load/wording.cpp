#include "load/wording.h"

#include <fmt/format.h>

#include "value/text.h"

namespace headgate {

std::string grouped(std::uint64_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string describe(const LoadRecord& load) {
  const std::string_view name = std::string_view(load.file).substr(load.file.rfind('/') + 1);
  return fmt::format("load {} ({})", load.id, printable(name, 100));
}

void add_sentence(std::string& message, std::string_view sentence) {
  if (sentence.empty()) return;
  if (!message.empty()) message += ' ';
  message += sentence;
  if (!sentence.ends_with('.') && !sentence.ends_with('?')) message += '.';
}

}  // namespace headgate
