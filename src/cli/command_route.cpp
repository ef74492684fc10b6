#include "cli/command_route.h"

#include <fmt/format.h>

#include <functional>
#include <mutex>

#include "catalog/audit.h"
#include "cli/frames.h"
#include "cli/program.h"
#include "cli/sent_files.h"
#include "decode/input_limits.h"

namespace headgate {
namespace {

constexpr std::size_t command_line_bytes_max = 64 << 20;
constexpr std::size_t piece_bytes = 1 << 20;

struct Sent {
  std::vector<std::string> words;
  SentFiles files;
};

Status receive(Request& request, Sent& sent) {
  std::size_t named_bytes = 0;
  const FrameReader::Sink take = [&](Frame kind, std::string_view bytes) -> Status {
    if (kind == Frame::data) return sent.files.append(bytes);
    named_bytes += bytes.size() + sizeof(std::string);
    if (named_bytes > command_line_bytes_max)
      return request.refuse(413, "the command is too long.");
    if (kind == Frame::word) {
      sent.words.emplace_back(bytes);
      return {};
    }
    const std::size_t split = bytes.find('\0');
    if (kind != Frame::file || split == std::string_view::npos) {
      return fail(Errc::usage, "the request holds more than a command and its files.");
    }
    // A token with no grant must not be able to fill the disk.
    const Caller& caller = request.caller();
    if (!caller.is_admin() && caller.grants.empty()) return caller.require_admin();
    HG_TRY(request.will_store());
    if (!sent.files.spool) sent.files.spool = HG_TRY(Spool::create(*HG_TRY(request.home())));
    return sent.files.begin_file(std::string(bytes.substr(0, split)),
                                 std::string(bytes.substr(split + 1)));
  };
  FrameReader frames;
  HG_TRY(request.read_body(file_bytes_max,
                           [&](std::string_view bytes) { return frames.add(bytes, take); }));
  if (!frames.is_between_frames()) return fail(Errc::usage, "the request was cut short.");
  return sent.files.finish();
}

Status check_may_run(const Command& command, const Caller& caller) {
  if (command.reach == Reach::granted) return {};
  if (command.reach == Reach::admin) return caller.require_admin();
  return fail(Errc::usage, fmt::format("a server does not run `{}`.", command.name));
}

/// What a command was about. Other arguments may be secrets, or people's keys.
std::string subject_of(const Invocation& call) {
  std::string subject;
  for (const char* name :
       {"RIGHT", "TABLE", "APP", "LOAD", "NAME", "VIEW", "DATASET", "--product"}) {
    if (call.has(name)) subject += (subject.empty() ? "" : " ") + call.value(name);
  }
  // `token revoke` takes an id, an application or the token itself.
  if (call.has("WHICH") && !call.value("WHICH").contains("hg_")) subject = call.value("WHICH");
  return subject;
}

Status run(Request& request, Sent& sent, const ByteSink& sink) {
  std::mutex sink_mutex;
  const auto send = [&](Frame kind, std::string_view bytes) -> Status {
    const std::scoped_lock lock(sink_mutex);
    // Only a message must come whole.
    for (; bytes.size() > piece_bytes && kind != Frame::message; bytes.remove_prefix(piece_bytes)) {
      HG_TRY(sink(frame_of(kind, bytes.substr(0, piece_bytes))));
    }
    return sink(frame_of(kind, bytes));
  };
  sent.files.send_back = std::bind_front(send, Frame::data);
  const Console::Relay relay{
      .output = std::bind_front(send, Frame::output),
      .messages = [&](std::string_view line) { std::ignore = send(Frame::message, line); }};
  Console console(relay);

  const HomePool::Loan home = HG_TRY(request.home());
  const Invocation::Remote remote{.home = *home,
                                  .caller = request.caller(),
                                  .client_address = request.client_address(),
                                  .files = sent.files};
  const auto outcome = [&]() -> Result<Exit> {
    CommandLine line = HG_TRY(parse_command_line(command_groups(), sent.words));
    if (line.command == nullptr) return fail(Errc::usage, "name a command.");
    line.arguments.erase("--home");
    Invocation call("headgate", std::move(line.arguments), console, &remote);
    auto done = check_may_run(*line.command, remote.caller).and_then([&] {
      return line.command->run(call);
    });
    std::ignore = add_audit_entry(home->catalog(),
                                  {.time = home->clock().now(),
                                   .app = remote.caller.app,
                                   .from = remote.client_address,
                                   .action = std::string(line.command->name),
                                   .subject = subject_of(call),
                                   .outcome = audit_outcome(done ? nullptr : &done.error())});
    return done;
  }();
  return send(Frame::exit, std::to_string(std::to_underlying(conclude(outcome, console))));
}

}  // namespace

Route command_route() {
  return {
      .method = "POST",
      .path = commands_path,
      .summary = "Run a command for `headgate --url`. Other programs should use the other routes.",
      .takes = {.type = bytes_type},
      .gives = {.type = bytes_type},
      .answer = [](Request& request) -> Result<Reply> {
        const auto sent = std::make_shared<Sent>();
        HG_TRY(receive(request, *sent));
        return Reply{
            .type = std::string(bytes_type),
            .stream = [&request, sent](const ByteSink& sink) { return run(request, *sent, sink); }};
      }};
}

}  // namespace headgate
