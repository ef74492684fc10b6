#include "source/files/ftp_session.h"

#include <curl/curl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/secrets.h"
#include "base/steady_clock.h"
#include "net/trust_store.h"
#include "source/files/place.h"
#include "source/files/words.h"
#include "value/digits.h"
#include "value/text.h"

namespace headgate {
namespace {

constexpr std::size_t listing_bytes_max = std::size_t{512} << 20;
constexpr long receive_buffer_bytes = 256 << 10;

}  // namespace

struct FtpSession::Handles {
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi{curl_multi_init(),
                                                              curl_multi_cleanup};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> easy{curl_easy_init(), curl_easy_cleanup};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> commands{nullptr,
                                                                       curl_slist_free_all};
  std::array<char, CURL_ERROR_SIZE> error{};

  template <class T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(easy.get(), option, value);
  }
  void add_command(const std::string& command) {
    commands.reset(curl_slist_append(commands.release(), command.c_str()));
  }
};

FtpSession::FtpSession(FtpLogin login)
    : login_(std::move(login)), handles_(std::make_unique<Handles>()) {}

FtpSession::~FtpSession() {
  abandon();
}

Result<std::string> FtpSession::greet() {
  using enum FtpLogin::Tls;
  if (login_.tls == either) {
    // A server that waits for AUTH TLS greets in plain text, which fails the handshake at once.
    login_.tls = implicit;
    if (!send({"NOOP"})) {
      const bool is_plain = result_ == CURLE_SSL_CONNECT_ERROR;
      login_.tls =
          is_plain || (!login_.url.port && result_ != CURLE_LOGIN_DENIED) ? upgrade : implicit;
      if (const auto again = send({"NOOP"}); !again) {
        login_.tls = either;
        return std::unexpected(again.error());
      }
    }
  }
  HG_TRY(send({"NOOP"}));
  const char* entry = nullptr;
  curl_easy_getinfo(handles_->easy.get(), CURLINFO_FTP_ENTRY_PATH, &entry);
  return entry != nullptr && *entry == '/' ? entry : "/";
}

Result<std::vector<FtpReply>> FtpSession::send(const std::vector<std::string>& commands) {
  HG_TRY(prepare(""));
  purpose_ = "talk to";
  for (const std::string& command : commands) {
    if (command.find_first_of("\r\n") != std::string::npos) {
      return fail(Errc::io, "FTP cannot name a path with a line break in it.");
    }
    // The star lets a command fail.
    handles_->add_command('*' + command);
  }
  handles_->set(CURLOPT_NOBODY, 1L);
  handles_->set(CURLOPT_POSTQUOTE, handles_->commands.get());
  start();
  HG_TRY(pump([] { return false; }));
  const auto is_passing = [](const FtpReply& reply) { return reply.code == 421; };
  if (replies_.size() < commands.size() || std::ranges::any_of(replies_, is_passing)) {
    return fail(Errc::unavailable, fmt::format("{} hung up.", login_.url.authority()));
  }
  return std::vector(replies_.end() - std::ssize(commands), replies_.end());
}

Result<std::vector<std::string>> FtpSession::list(const std::string& folder, const char* command) {
  // As an argument of the command, the name would be taken for a pattern.
  const FtpReply entered = HG_TRY(send({"CWD " + folder})).front();
  if (!entered.is_success()) {
    return fail(Errc::io, fmt::format("cannot list {} on {}: {}", printable(folder, 1000),
                                      login_.url.authority(), entered.text));
  }
  HG_TRY(prepare(""));
  purpose_ = fmt::format("list {} on", printable(folder, 1000));
  // Again, as the connection may be a new one.
  handles_->add_command("CWD " + folder);
  handles_->set(CURLOPT_QUOTE, handles_->commands.get());
  handles_->set(CURLOPT_CUSTOMREQUEST, command);
  start();
  const Status listed = pump([&] { return received_.size() > listing_bytes_max; });
  const int code = replies_.empty() ? 0 : replies_.back().code;
  if (!listed && (code == 500 || code == 502)) return fail(Errc::refused, listed.error().message);
  // So some servers say that a folder is empty.
  if (code != 450 && code != 550) HG_TRY(Status(listed));
  if (is_running_) {
    abandon();
    return fail(Errc::unavailable, fmt::format("cannot {} {}: the listing is larger than 512 MiB.",
                                               purpose_, login_.url.authority()));
  }
  std::vector<std::string> lines;
  for (const auto part : std::views::split(std::exchange(received_, {}), '\n')) {
    std::string_view line(part);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!line.empty()) lines.emplace_back(line);
  }
  return lines;
}

Status FtpSession::begin_download(const std::string& path, std::uint64_t offset) {
  HG_TRY(prepare(path));
  purpose_ = fmt::format("read {} on", printable(path, 1000));
  handles_->set(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(offset));
  start();
  return {};
}

Status FtpSession::receive(std::span<char> into, bool is_last) {
  const std::size_t early = received_.copy(into.data(), into.size());
  received_.erase(0, early);
  room_ = into.subspan(early);
  Status pumped = pump([&] { return room_.empty() && (!is_last || !received_.empty()); });
  const bool fits = std::exchange(room_, {}).empty() && (!is_last || received_.empty());
  if (pumped && fits) return {};
  abandon();
  return pumped ? changed_meanwhile("the file") : pumped;
}

Status FtpSession::prepare(const std::string& path) {
  abandon();
  if (stop_.stop_requested()) return fail(Errc::cancelled, "stopped.");
  Handles& curl = *handles_;
  curl_easy_reset(curl.easy.get());
  curl.commands.reset();
  replies_.clear();
  const std::string url =
      fmt::format("{}://{}/{}", login_.tls == FtpLogin::Tls::implicit ? "ftps" : "ftp",
                  login_.url.authority(), percent_encode(path));
  curl.set(CURLOPT_URL, url.c_str());
  if (!login_.url.user.empty()) {
    curl.set(CURLOPT_USERNAME, login_.url.user.c_str());
    curl.set(CURLOPT_PASSWORD, login_.url.password.c_str());
  }
  if (login_.tls != FtpLogin::Tls::none) {
    curl.set(CURLOPT_USE_SSL, CURLUSESSL_ALL);
    curl.set(CURLOPT_FTPSSLAUTH, CURLFTPAUTH_TLS);
  }
  const std::string trusted =
      login_.ca_file.empty() ? environment_value(trust_store_variable) : login_.ca_file;
  if (!trusted.empty()) {
    curl.set(CURLOPT_CAINFO, trusted.c_str());
    curl.set(CURLOPT_CAPATH, nullptr);
  }
  curl.set(CURLOPT_PROXY, "");
  curl.set(CURLOPT_NOSIGNAL, 1L);
  curl.set(CURLOPT_FTP_FILEMETHOD, CURLFTPMETHOD_NOCWD);
  curl.set(CURLOPT_SERVER_RESPONSE_TIMEOUT, static_cast<long>(login_.timeout / micros_in_second));
  // Else a firewall may drop the control connection during a long download.
  curl.set(CURLOPT_TCP_KEEPALIVE, 1L);
  curl.set(CURLOPT_BUFFERSIZE, receive_buffer_bytes);
  curl.set(CURLOPT_ERRORBUFFER, curl.error.data());
  curl.set(CURLOPT_WRITEFUNCTION, on_body);
  curl.set(CURLOPT_WRITEDATA, this);
  curl.set(CURLOPT_HEADERFUNCTION, on_reply);
  curl.set(CURLOPT_HEADERDATA, this);
  curl.set(CURLOPT_NOPROGRESS, 0L);
  curl.set(
      CURLOPT_XFERINFOFUNCTION, +[](void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
        return static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
      });
  curl.set(CURLOPT_XFERINFODATA, &stop_);
  return {};
}

void FtpSession::start() {
  curl_multi_add_handle(handles_->multi.get(), handles_->easy.get());
  is_running_ = true;
  result_ = CURLE_OK;
}

void FtpSession::abandon() {
  if (std::exchange(is_running_, false)) {
    curl_multi_remove_handle(handles_->multi.get(), handles_->easy.get());
  }
  received_.clear();
}

Status FtpSession::pump(const std::function<bool()>& has_enough) {
  CURLM* multi = handles_->multi.get();
  last_heard_ = steady_now();
  while (is_running_ && !has_enough()) {
    int count = 0;
    curl_multi_perform(multi, &count);
    if (const CURLMsg* message = curl_multi_info_read(multi, &count)) {
      result_ = message->data.result;
      curl_multi_remove_handle(multi, handles_->easy.get());
      is_running_ = false;
    } else if (steady_now() - last_heard_ > login_.timeout) {
      result_ = CURLE_OPERATION_TIMEDOUT;
      abandon();
    } else if (!has_enough()) {
      curl_multi_poll(multi, nullptr, 0, 100, nullptr);
    }
  }
  return verdict(result_);
}

Status FtpSession::verdict(int result) const {
  if (result == CURLE_OK) return {};
  const char* detail = handles_->error.data();
  std::string why = *detail != '\0' ? detail : curl_easy_strerror(static_cast<CURLcode>(result));
  Errc code = Errc::unavailable;
  const FtpReply last = replies_.empty() ? FtpReply() : replies_.back();
  if (result == CURLE_LOGIN_DENIED) {
    why =
        "the login was refused. Check `user` and `password`, and whether the server needs ftps://";
  } else if (result == CURLE_PEER_FAILED_VERIFICATION) {
    why += ". To trust a certificate of its own, give it as `ca_file`";
  } else if (result == CURLE_BAD_DOWNLOAD_RESUME) {
    code = Errc::conflict;
  } else if (result == CURLE_URL_MALFORMAT) {
    code = Errc::io;
  } else if (last.code == 550 || last.code == 450 || last.code == 451) {
    code = Errc::io;
    why = last.text;
    if (why.ends_with('.')) why.pop_back();
  }
  return fail(code, fmt::format("cannot {} {}: {}.", purpose_, login_.url.authority(), why));
}

std::size_t FtpSession::on_body(const char* bytes, std::size_t /*one*/, std::size_t count,
                                void* self) {
  auto& session = *static_cast<FtpSession*>(self);
  session.last_heard_ = steady_now();
  const std::string_view body(bytes, count);
  const std::size_t fitted = body.copy(session.room_.data(), session.room_.size());
  session.room_ = session.room_.subspan(fitted);
  session.received_ += body.substr(fitted);
  return count;
}

std::size_t FtpSession::on_reply(const char* bytes, std::size_t /*one*/, std::size_t count,
                                 void* self) {
  auto& session = *static_cast<FtpSession*>(self);
  std::string_view line(bytes, count);
  line = line.substr(0, line.find_first_of("\r\n"));
  if (line.size() > 3 && line[3] == ' ' && std::ranges::all_of(line.substr(0, 3), is_digit)) {
    session.last_heard_ = steady_now();
    Words words(line);
    session.replies_.push_back(
        {.code = static_cast<int>(words.number()), .text = printable(words.rest(), 300)});
  }
  return count;
}

}  // namespace headgate
