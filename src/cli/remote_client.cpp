#include "cli/remote_client.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/secrets.h"
#include "cli/frames.h"
#include "cli/inputs.h"
#include "cli/parser.h"
#include "cli/wording.h"
#include "load/rejects.h"
#include "net/backoff.h"
#include "net/http.h"
#include "value/json_document.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::string_view export_option = "--export";

/// Gives the request's body piece by piece, so that files of any size are never in memory.
class Upload {
 public:
  Upload(const std::vector<std::string>& words, std::span<const Arrival> files) : files_(files) {
    for (const std::string& word : words) ready_ += frame_of(Frame::word, word);
  }

  Result<std::size_t> read(std::span<char> into) {
    if (sent_ == ready_.size()) {
      if (input_ && into.size() > frame_head_bytes) return read_data(into);
      if (!input_ && files_.empty()) return 0;
      HG_TRY(input_ ? hold_one_byte() : begin_file());
      sent_ = 0;
    }
    const std::size_t count = ready_.copy(into.data(), into.size(), sent_);
    sent_ += count;
    return count;
  }

  [[nodiscard]] bool can_repeat() const { return can_repeat_; }

 private:
  Status begin_file() {
    const Arrival& file = files_.front();
    files_ = files_.subspan(1);
    input_ = HG_TRY(file.open());
    offset_ = 0;
    can_repeat_ = can_repeat_ && input_->size();
    ready_ = frame_of(Frame::file, file.name + '\0' + file.path);
    return {};
  }

  /// One whole frame, read straight into its place.
  Result<std::size_t> read_data(std::span<char> into) {
    const std::size_t count = HG_TRY(input_->read(offset_, into.subspan(frame_head_bytes)));
    offset_ += count;
    if (count == 0) HG_TRY(std::exchange(input_, nullptr)->check_unchanged());
    return frame_head(Frame::data, count).copy(into.data(), frame_head_bytes) + count;
  }

  /// For when the client's buffer has no room for a frame.
  Status hold_one_byte() {
    ready_.resize(frame_head_bytes + 1);
    ready_.resize(HG_TRY(read_data(ready_)));
    return {};
  }

  std::span<const Arrival> files_;
  std::unique_ptr<InputFile> input_;
  std::uint64_t offset_ = 0;
  std::string ready_;
  std::size_t sent_ = 0;
  bool can_repeat_ = true;
};

Status add_file(std::vector<Arrival>& files, const std::string& path) {
  if (std::ranges::contains(files, path, &Arrival::name)) return {};
  auto found = local_arrivals(local_file_system(), std::span(&path, 1));
  if (!found) return fail(Errc::usage, found.error().message);
  if (found->size() != 1 || found->front().found_in_folder) {
    return fail(Errc::usage, one_line(path) + " is a folder. Give a file.");
  }
  found->front().name = path;
  files.push_back(std::move(found->front()));
  return {};
}

/// Finds the files to send, and names each one in place of the folders that held them.
Result<std::vector<Arrival>> gather_files(const Command& command, const Invocation& call,
                                          Invocation::Arguments& arguments) {
  std::vector<Arrival> files;
  for (const Parameter& parameter : command.parameters) {
    const std::string_view name = parameter.key();
    if (!call.has(name) || name == export_option) continue;
    if (name == "FILE" && parameter.count == Parameter::Count::at_least_one) {
      arguments[name].clear();
      for (Arrival& arrival : HG_TRY(arrivals_of(call))) {
        const bool is_other_kind = arrival.found_in_folder && !format_of_name(arrival.name) &&
                                   arrival.name.substr(arrival.name.rfind('/') + 1).contains('.');
        if (!arrival.ignored_because.empty() || is_other_kind) {
          Console::tell(one_line(arrival.name) + ": not sent, as it is not a data file.");
          continue;
        }
        if (arrival.path.empty()) arrival.name = "-";
        arguments[name].push_back(arrival.name);
        files.push_back(std::move(arrival));
      }
    } else if (name == "FILE" || parameter.value_name == "FILE") {
      for (const std::string& value : call.values(name)) HG_TRY(add_file(files, value));
    } else if (name == "QUERY" && call.value(name) == "-") {
      HG_TRY(add_file(files, "-"));
    }
  }
  if (command.more_files != nullptr) {
    for (const std::string& path : HG_TRY(command.more_files(call))) HG_TRY(add_file(files, path));
  }
  return files;
}

std::unexpected<Error> refusal_of(const HttpReply& reply) {
  JsonDocument body;
  const JsonNode* error = body.parse(reply.body) ? body.root().find("error") : nullptr;
  const bool has_text = error != nullptr && error->kind == JsonKind::string;
  return fail(Errc::refused,
              fmt::format("the server answered {}: {}", reply.status,
                          has_text ? one_line(error->text()) : printable(reply.body, 200)));
}

Result<Exit> exchange(const std::string& url, const std::vector<std::string>& words,
                      std::span<const Arrival> files, Console& console, OutputFile* exported) {
  const std::string token(trim_spaces(environment_value("HEADGATE_TOKEN")));
  if (token.empty()) {
    return fail(Errc::usage,
                "--url needs a token in HEADGATE_TOKEN. `headgate token create` makes "
                "one on the server's machine.");
  }
  std::optional<Exit> exit;
  const FrameReader::Sink take = [&](Frame kind, std::string_view bytes) -> Status {
    if (kind == Frame::output) return console.write(bytes);
    if (kind == Frame::data && exported != nullptr) return exported->append(bytes);
    if (kind == Frame::message) Console::tell(bytes);
    if (kind == Frame::exit && bytes.size() == 1) exit = static_cast<Exit>(bytes.front() - '0');
    return {};
  };
  const HttpClient http({.ca_file = environment_value("HEADGATE_CA_FILE")});
  for (Backoff backoff(micros_in_minute);;) {
    Upload upload(words, files);
    FrameReader frames;
    const HttpReply reply = HG_TRY(
        http.send({.method = "POST",
                   .url = url.substr(0, url.find_last_not_of('/') + 1) + std::string(commands_path),
                   .headers = {{"Authorization", "Bearer " + token},
                               {"Content-Type", "application/octet-stream"}},
                   .read_body = std::bind_front(&Upload::read, &upload),
                   .write_body = [&](const HttpReply&,
                                     std::string_view bytes) { return frames.add(bytes, take); },
                   .idle_timeout = 0}));
    if (reply.status == 429 && upload.can_repeat() && backoff.pause(reply.retry_after())) continue;
    if (!reply.is_success()) return refusal_of(reply);
    if (exit) return *exit;
    return fail(Errc::unavailable,
                "the server's answer was cut short, so the command may or may "
                "not have taken effect.");
  }
}

}  // namespace

Result<Exit> run_remotely(const std::string& url, const Command& command, const Invocation& call) {
  Invocation::Arguments arguments = call.arguments();
  const std::vector<Arrival> files = HG_TRY(gather_files(command, call, arguments));
  const std::vector<std::string> words = command_line_of(command, arguments);
  if (!call.has(export_option)) return exchange(url, words, files, call.console(), nullptr);

  std::optional<Exit> exit;
  const Status saved =
      save_export(call.files(), call.value(export_option), [&](OutputFile& file) -> Status {
        exit = HG_TRY(exchange(url, words, files, call.console(), &file));
        return exit == Exit::ok ? Status() : fail(Errc::cancelled, "the server has said why.");
      });
  if (!exit || exit == Exit::ok) HG_TRY(saved);
  return *exit;
}

}  // namespace headgate
