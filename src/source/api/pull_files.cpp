#include "source/api/pull_files.h"

#include <fmt/format.h>

#include "base/secrets.h"
#include "decode/record_reader.h"
#include "load/arrival.h"
#include "load/replies.h"
#include "net/crypto.h"
#include "net/url.h"
#include "storage/files.h"
#include "storage/memory_input.h"
#include "value/json_builder.h"
#include "value/times.h"

namespace headgate {
namespace {

constexpr std::size_t spool_memory_bytes_max = 64 << 20;
constexpr std::size_t piece_bytes = 1 << 20;
constexpr std::string_view spool_extension = ".pending";

/// The encoding leaves no `+`, so one source's prefix never begins another's.
std::string prefix_of(std::string_view job) {
  return percent_encode(job.substr(job.find('/') + 1)) + '+';
}

std::string stamp_of(Micros time) {
  std::string stamp = format_instant(time - (time % micros_in_second));
  std::erase_if(stamp, [](char c) { return c == '-' || c == ':'; });
  return stamp;
}

}  // namespace

PullFile::PullFile(const Home& home, TableId table, std::string_view job,
                   std::string_view extension)
    : home_(&home),
      path_(join_path(replies_folder(home, table),
                      fmt::format("{}_{}-{}{}", prefix_of(job), stamp_of(home.clock().now()),
                                  to_hex(random_bytes(4)), extension))) {}

Status PullFile::append(std::string_view bytes) {
  if (!is_made_) {
    HG_TRY(make_folders(home_->files(), parent_of(path_)));
    file_ = HG_TRY(home_->files().create(path_));
    is_made_ = true;
  }
  HG_TRY(file_->append(bytes));
  bytes_not_written_back_ += bytes.size();
  if (bytes_not_written_back_ >= piece_bytes) {
    bytes_not_written_back_ = 0;
    file_->start_write_back();
    file_->drop_cached();
  }
  return {};
}

Status PullFile::close() {
  if (!file_) return {};
  HG_TRY(std::exchange(file_, nullptr)->sync());
  return home_->files().sync_folder(parent_of(path_));
}

Result<std::unique_ptr<InputFile>> PullFile::open() const {
  return home_->files().open(path_);
}

Status PullFile::remove() {
  file_.reset();
  return is_made_ ? home_->files().remove(path_) : Status();
}

Status archive_reply(PullFile& archive, const std::string& url, int status, std::string_view body) {
  const Json head =
      Json::object({{"url", redact(url)}, {"status", status}, {"bytes", body.size()}});
  HG_TRY(archive.append(head.text() + '\n'));
  HG_TRY(archive.append(body));
  return archive.append("\n");
}

Status sweep_pull_files(const Home& home, TableId table, std::string_view job, Micros kept_for) {
  const std::string folder = replies_folder(home, table);
  const auto entries = home.files().list(folder);
  if (!entries && entries.error().code == Errc::not_found) return {};
  const std::string prefix = prefix_of(job);
  const Micros oldest = home.clock().now() - kept_for;
  for (const FolderEntry& entry : HG_TRY(entries)) {
    if (!entry.name.starts_with(prefix)) continue;
    if (entry.name.ends_with(spool_extension) || stamp_in_name(entry.name) < oldest) {
      HG_TRY(home.files().remove(join_path(folder, entry.name)));
    }
  }
  return {};
}

// The mark says UTF-8, whatever the contract's `encoding` says of files.
RecordSpool::RecordSpool(const Home& home, TableId table, std::string_view job)
    : text_(std::make_shared<std::string>(byte_order_mark)),
      file_(home, table, job, spool_extension) {}

RecordSpool::~RecordSpool() {
  std::ignore = file_.remove();  // Else the next sweep does.
}

Status RecordSpool::add(std::string_view record) {
  if (count_++ == 0 && record.starts_with('[')) {
    return fail(Errc::bad_input, "its records are arrays. Point `records` at an array of objects.");
  }
  const std::size_t begin = text_->size();
  text_->append(record);
  // One record a line, so that a bad one is rejected whole. These stand only between tokens.
  if (record.contains('\n') || record.contains('\r')) {
    for (char& c : std::span(*text_).subspan(begin)) c = c == '\n' || c == '\r' ? ' ' : c;
  }
  text_->push_back('\n');
  if (outlet_) {
    if (text_->size() < piece_bytes) return {};
    has_flowed_ = true;
    return outlet_(*text_);
  }
  if (text_->size() < spool_memory_bytes_max) return {};
  HG_TRY(file_.append(*text_));
  text_->clear();
  return {};
}

Status RecordSpool::flush() {
  return has_flowed_ ? outlet_(*text_) : Status();
}

Result<std::function<Result<std::unique_ptr<InputFile>>()>> RecordSpool::finish() {
  if (!file_.is_made()) {
    return [text = text_]() -> Result<std::unique_ptr<InputFile>> { return memory_input(text); };
  }
  HG_TRY(file_.append(*text_));
  HG_TRY(file_.close());
  return [this] { return file_.open(); };
}

}  // namespace headgate
