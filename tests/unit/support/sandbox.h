#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <source_location>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "base/clock.h"
#include "base/result.h"

namespace headgate::sandbox {

/// The value of a Result. An error ends the test, with its message.
template <class T>
T must(Result<T> result, std::source_location where = std::source_location::current()) {
  if (!result) {
    throw std::runtime_error(std::string(where.file_name()) + ":" + std::to_string(where.line()) +
                             ": " + result.error().message);
  }
  return *std::move(result);
}

/// A new folder, removed with all that is in it.
class TempFolder {
 public:
  TempFolder()
      : path_(std::filesystem::canonical(std::filesystem::temp_directory_path()) /
              "headgate-test-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  TempFolder(TempFolder&&) = delete;
  ~TempFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const {
    return path_ + "/" + std::string(name);
  }

 private:
  std::string path_;
};

inline void write_file(const std::string& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

inline std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(bytes).str();
}

/// Stands still until it is moved. It starts in 2024.
class FakeClock final : public Clock {
 public:
  Micros now() override { return now_; }
  void advance(Micros span) { now_ += span; }

 private:
  std::atomic<Micros> now_ = 1'720'000'000 * micros_in_second;
};

}  // namespace headgate::sandbox
