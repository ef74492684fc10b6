#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.h"
#include "base/result.h"
#include "catalog/home.h"
#include "storage/file_system.h"

// What one pull writes for one table, in that table's replies_folder().

namespace headgate {

/// A file in the home that is made when it is first written to.
class PullFile {
 public:
  /// The home must outlive it. The name tells the source and the time.
  PullFile(const Home& home, TableId table, std::string_view job, std::string_view extension);

  [[nodiscard]] Status append(std::string_view bytes);
  [[nodiscard]] bool is_made() const { return is_made_; }
  /// Makes it durable. Nothing may be appended afterwards.
  [[nodiscard]] Status close();
  [[nodiscard]] Result<std::unique_ptr<InputFile>> open() const;
  [[nodiscard]] Status remove();

 private:
  const Home* home_;
  std::string path_;
  std::unique_ptr<OutputFile> file_;
  bool is_made_ = false;
  std::size_t bytes_not_written_back_ = 0;
};

inline constexpr std::string_view archive_extension = ".log";

/// Adds a line of JSON with the URL, the status and the body's size, and then the body as it came.
[[nodiscard]] Status archive_reply(PullFile& archive, const std::string& url, int status,
                                   std::string_view body);

/// Removes a source's archives that are older than `kept_for`, and the records of its pulls that
/// were cut short. No pull of that source may be under way.
[[nodiscard]] Status sweep_pull_files(const Home& home, TableId table, std::string_view job,
                                      Micros kept_for);

/// Records on their way to a load, as a JSON file: in memory while they are few.
class RecordSpool {
 public:
  RecordSpool(const Home& home, TableId table, std::string_view job);
  RecordSpool(const RecordSpool&) = delete;
  RecordSpool& operator=(const RecordSpool&) = delete;
  ~RecordSpool();

  /// Takes a piece of the text, and leaves it empty.
  using Outlet = std::function<Status(std::string& piece)>;
  /// Once they are many, they go there piece by piece, and not to disk.
  void divert(Outlet outlet) { outlet_ = std::move(outlet); }

  [[nodiscard]] Status add(std::string_view record);
  /// Gives the outlet the last piece, if it has had the others.
  [[nodiscard]] Status flush();
  [[nodiscard]] std::uint64_t count() const { return count_; }
  /// Ends it, and gives Arrival::open. If it is large, that needs the spool to be still there.
  [[nodiscard]] Result<std::function<Result<std::unique_ptr<InputFile>>()>> finish();

 private:
  std::shared_ptr<std::string> text_;
  PullFile file_;
  Outlet outlet_;
  bool has_flowed_ = false;
  std::uint64_t count_ = 0;
};

}  // namespace headgate
