#include "cli/sent_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/wording.h"

namespace headgate {
namespace {

constexpr std::size_t files_max = 200'000;

class SentInput final : public InputFile {
 public:
  SentInput(InputFile& spool, std::uint64_t offset, std::uint64_t bytes)
      : spool_(spool), offset_(offset), bytes_(bytes) {}

  std::optional<std::uint64_t> size() const override { return bytes_; }
  Status check_unchanged() override { return {}; }

  Result<std::size_t> read(std::uint64_t offset, std::span<char> into) override {
    const std::size_t count =
        std::min<std::uint64_t>(into.size(), bytes_ - std::min(offset, bytes_));
    return spool_.read(offset_ + offset, into.first(count));
  }

 private:
  InputFile& spool_;
  std::uint64_t offset_;
  std::uint64_t bytes_;
};

class ReturnedOutput final : public OutputFile {
 public:
  explicit ReturnedOutput(std::function<Status(std::string_view)> send) : send_(std::move(send)) {}

  Status append(std::string_view bytes) override { return send_(bytes); }
  void start_write_back() override {}
  Status sync() override { return {}; }

 private:
  std::function<Status(std::string_view)> send_;
};

}  // namespace

Status SentFiles::begin_file(std::string name, std::string path) {
  if (parts_.size() >= files_max) {
    return fail(Errc::usage, fmt::format("one command can send at most {} files.", files_max));
  }
  last_ = &(parts_[std::move(name)] = {.canonical = std::move(path), .offset = spool->bytes()});
  return {};
}

Status SentFiles::append(std::string_view bytes) {
  if (last_ == nullptr) return fail(Errc::usage, "data came before the name of its file.");
  last_->bytes += bytes.size();
  return spool->append(bytes);
}

Status SentFiles::finish() {
  if (!spool) return {};
  HG_TRY(spool->close());
  spooled_ = HG_TRY(spool->open());
  return {};
}

Result<std::unique_ptr<InputFile>> SentFiles::open(const std::string& path) {
  if (!parts_.contains(path)) return unsent(path);
  const Part& part = parts_.at(path);
  return std::make_unique<SentInput>(*spooled_, part.offset, part.bytes);
}

Result<std::unique_ptr<OutputFile>> SentFiles::create(const std::string& /*path*/) {
  return std::make_unique<ReturnedOutput>(send_back);
}

Result<std::optional<EntryKind>> SentFiles::kind_of(const std::string& path) {
  return parts_.contains(path) ? std::optional(EntryKind::file) : std::nullopt;
}

Result<std::string> SentFiles::canonical(const std::string& path) {
  if (!parts_.contains(path)) return unsent(path);
  return parts_.at(path).canonical;
}

std::unexpected<Error> SentFiles::unsent(const std::string& path) {
  return fail(Errc::not_found, one_line(path) + " was not sent with the command.");
}

}  // namespace headgate
