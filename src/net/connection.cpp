#include "net/connection.h"

#include <absl/strings/ascii.h>
#include <curl/curl.h>
#include <fmt/format.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "value/text.h"

namespace headgate {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr long buffer_bytes = 256 << 10;
constexpr int poll_millis = 250;
constexpr Micros micros_in_milli = 1000;
/// What may stand in a path or query as it is. The rest, such as a space, is encoded.
constexpr std::string_view url_marks = "%/?:@!$&'()*+,;=[]";

bool has_line_break(std::string_view text) {
  return text.find_first_of(std::string_view("\r\n\0", 3)) != std::string_view::npos;
}

/// One request and its reply.
class Exchange {
 public:
  Exchange(CURL* transfer, const Url& url, const HttpRequest& request, const HttpOptions& options)
      : transfer_(transfer), url_(url), request_(request), options_(options) {}
  Exchange(Exchange&&) = delete;
  ~Exchange() {
    curl_easy_reset(transfer_);
    curl_slist_free_all(headers_);
    curl_url_cleanup(address_);
  }

  Result<HttpReply> run(CURLM* driver) {
    HG_TRY(set_address());
    set_route();
    set_callbacks();
    set_method();
    HG_TRY(set_headers());
    curl_multi_add_handle(driver, transfer_);
    const Status driven = drive(driver);
    curl_multi_remove_handle(driver, transfer_);
    HG_TRY(driven);
    return std::move(reply_);
  }

 private:
  void set(CURLoption option, auto value) { curl_easy_setopt(transfer_, option, value); }

  /// The path is set apart, or libcurl would resolve its `.` and `..`, which an S3 key may have.
  Status set_address() {
    const auto set_part = [&](CURLUPart part, std::string_view text) {
      return curl_url_set(address_, part, percent_encode(text, url_marks).c_str(), 0) == CURLUE_OK;
    };
    if (set_part(CURLUPART_URL, url_.text()) && set_part(CURLUPART_PATH, url_.path)) return {};
    return failure(CURLE_URL_MALFORMAT);
  }

  void set_route() {
    set(CURLOPT_CURLU, address_);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_BUFFERSIZE, buffer_bytes);
    set(CURLOPT_USERAGENT, "headgate");
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_CONNECTTIMEOUT_MS, options_.connect_timeout / micros_in_milli);
    set(CURLOPT_TIMEOUT_MS, (request_.timeout + micros_in_milli - 1) / micros_in_milli);
    if (request_.accepts_compression) set(CURLOPT_ACCEPT_ENCODING, "");
    if (!options_.uses_proxy || url_.is_loopback()) set(CURLOPT_PROXY, "");
    if (!options_.ca_file.empty()) {
      set(CURLOPT_CAINFO, options_.ca_file.c_str());
      set(CURLOPT_CAPATH, nullptr);
    }
    if (const auto& signer = request_.signer) {
      set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:{}", signer->region, signer->service).c_str());
      set(CURLOPT_USERNAME, signer->key_id.c_str());
      set(CURLOPT_PASSWORD, signer->secret.c_str());
    } else if (!url_.user.empty()) {
      set(CURLOPT_USERNAME, url_.user.c_str());
      set(CURLOPT_PASSWORD, url_.password.c_str());
    }
  }

  /// Adapts a member to libcurl's callbacks for data.
  template <std::size_t (Exchange::*handle)(std::span<char>)>
  static std::size_t on_data(char* bytes, std::size_t size, std::size_t count, void* context) {
    auto& self = *static_cast<Exchange*>(context);
    const std::size_t answer = (self.*handle)({bytes, size * count});
    self.last_moved_ = SteadyClock::now();
    return answer;
  }

  void set_callbacks() {
    set(CURLOPT_ERRORBUFFER, detail_.data());
    set(CURLOPT_HEADERFUNCTION, &on_data<&Exchange::take_header>);
    set(CURLOPT_WRITEFUNCTION, &on_data<&Exchange::take_body>);
    set(CURLOPT_READFUNCTION, &on_data<&Exchange::give_body>);
    set(CURLOPT_SEEKFUNCTION, &rewind_body);
    set(CURLOPT_OPENSOCKETFUNCTION, &open_socket);
    for (const CURLoption option : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA,
                                    CURLOPT_SEEKDATA, CURLOPT_OPENSOCKETDATA}) {
      set(option, this);
    }
  }

  void set_method() {
    const std::string& method = request_.method;
    if (method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (request_.read_body || !request_.body.empty() || method == "PUT" ||
               method == "POST") {
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_UPLOAD_BUFFERSIZE, buffer_bytes);
      const auto size = request_.read_body ? request_.body_bytes : request_.body.size();
      if (size) set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(*size));
    }
    set(CURLOPT_CUSTOMREQUEST, method.c_str());
  }

  Status set_headers() {
    if (has_line_break(request_.method) || request_.method.contains(' ')) {
      return fail(Errc::usage, fmt::format("{} is not an HTTP method.", enquote(request_.method)));
    }
    bool expects = false;
    for (const auto& [name, value] : request_.headers) {
      if (name.empty() || name.contains(':') || has_line_break(name) || has_line_break(value)) {
        return fail(Errc::usage,
                    fmt::format("the header {} has a line break, or is misnamed.", enquote(name)));
      }
      expects = expects || equals_ascii_lower(name, "expect");
      const std::string line = value.empty() ? name + ";" : fmt::format("{}: {}", name, value);
      headers_ = curl_slist_append(headers_, line.c_str());
    }
    // Unasked, libcurl would wait a second for servers that do not say `100 Continue`.
    if (!expects) headers_ = curl_slist_append(headers_, "Expect:");
    set(CURLOPT_HTTPHEADER, headers_);
    return {};
  }

  Status drive(CURLM* driver) {
    const std::stop_callback wake(request_.stop, [driver] { curl_multi_wakeup(driver); });
    while (!request_.stop.stop_requested()) {
      int running = 0;
      if (curl_multi_perform(driver, &running) != CURLM_OK) return failure(CURLE_FAILED_INIT);
      if (const CURLMsg* done = curl_multi_info_read(driver, &running)) {
        return done->data.result == CURLE_OK ? Status() : failure(done->data.result);
      }
      const auto idle = SteadyClock::now() - last_moved_;
      if (request_.idle_timeout > 0 && idle > std::chrono::microseconds(request_.idle_timeout)) {
        return fail(Errc::unavailable,
                    fmt::format("{} has not answered for {} s.", url_.authority(),
                                idle / std::chrono::seconds(1)));
      }
      curl_multi_poll(driver, nullptr, 0, poll_millis, nullptr);
    }
    return fail(Errc::cancelled, fmt::format("the request to {} was stopped.", url_.authority()));
  }

  Status failure(CURLcode code) {
    HG_TRY(ours_);
    const std::string host = url_.authority();
    const std::string why =
        printable(detail_[0] != 0 ? detail_.data() : curl_easy_strerror(code), 200);
    switch (code) {
      case CURLE_PEER_FAILED_VERIFICATION:
        return fail(Errc::refused, fmt::format("the certificate of {} is not trusted ({}). If a "
                                               "private authority signed it, name its CA file.",
                                               host, why));
      case CURLE_SSL_CACERT_BADFILE:
        return fail(Errc::usage, fmt::format("cannot read the CA file ({}).", why));
      case CURLE_URL_MALFORMAT:
      case CURLE_BAD_FUNCTION_ARGUMENT:
        return fail(Errc::usage, fmt::format("cannot make a request to {} ({}).", host, why));
      default:
        return fail(Errc::unavailable, fmt::format("the request to {} failed: {}.", host, why));
    }
  }

  std::size_t take_header(std::span<char> bytes) {
    const std::string_view line(bytes);
    if (line.starts_with("HTTP/")) {
      long status = 0;
      curl_easy_getinfo(transfer_, CURLINFO_RESPONSE_CODE, &status);
      reply_ = {.status = static_cast<int>(status)};
    } else if (const std::size_t colon = line.find(':'); colon != std::string_view::npos) {
      reply_.headers.emplace_back(absl::AsciiStrToLower(line.substr(0, colon)),
                                  absl::StripAsciiWhitespace(line.substr(colon + 1)));
    }
    return bytes.size();
  }

  std::size_t take_body(std::span<char> bytes) {
    if (request_.write_body && reply_.is_success()) {
      ours_ = request_.write_body(reply_, std::string_view(bytes));
    } else if (reply_.body.size() + bytes.size() <= request_.reply_bytes_max) {
      if (reply_.body.empty()) reply_.body.reserve(announced_bytes());
      reply_.body += std::string_view(bytes);
    } else {
      ours_ = fail(Errc::bad_input, fmt::format("the reply of {} is over the limit of {} bytes.",
                                                url_.authority(), request_.reply_bytes_max));
    }
    return ours_ ? bytes.size() : CURL_WRITEFUNC_ERROR;
  }

  [[nodiscard]] std::size_t announced_bytes() const {
    curl_off_t length = 0;
    curl_easy_getinfo(transfer_, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
    return std::min<std::size_t>(std::max<curl_off_t>(length, 0), request_.reply_bytes_max);
  }

  std::size_t give_body(std::span<char> into) {
    const Result<std::size_t> count = request_.read_body
                                          ? request_.read_body(into)
                                          : request_.body.copy(into.data(), into.size(), sent_);
    if (!count) {
      ours_ = std::unexpected(count.error());
      return CURL_READFUNC_ABORT;
    }
    sent_ += *count;
    return *count;
  }

  /// libcurl starts over if a kept connection turns out to be closed.
  static int rewind_body(void* context, curl_off_t offset, int /*origin*/) {
    auto& self = *static_cast<Exchange*>(context);
    if (self.request_.read_body && self.sent_ > 0) return CURL_SEEKFUNC_CANTSEEK;
    self.sent_ = offset;
    return CURL_SEEKFUNC_OK;
  }

  static curl_socket_t open_socket(void* context, curlsocktype /*purpose*/, curl_sockaddr* to) {
    auto& self = *static_cast<Exchange*>(context);
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(&to->addr);
    const auto* v6 = reinterpret_cast<const sockaddr_in6*>(&to->addr);
    const auto address = to->family == AF_INET6
                             ? std::span<const unsigned char>(v6->sin6_addr.s6_addr)
                             : std::span(reinterpret_cast<const unsigned char*>(&v4->sin_addr), 4);
    if (!self.options_.reaches_metadata && is_metadata_address(address)) {
      self.ours_ = fail(Errc::refused, fmt::format("{} is a cloud's metadata address, to which "
                                                   "Headgate sends no requests.",
                                                   self.url_.authority()));
      return CURL_SOCKET_BAD;
    }
    return ::socket(to->family, to->socktype | SOCK_CLOEXEC, to->protocol);
  }

  CURL* transfer_;
  const Url& url_;
  const HttpRequest& request_;
  const HttpOptions& options_;
  CURLU* address_ = curl_url();
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> detail_{};
  HttpReply reply_;
  /// Why a callback ended the transfer.
  Status ours_;
  std::size_t sent_ = 0;
  SteadyClock::time_point last_moved_ = SteadyClock::now();
};

CURL* make_transfer() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  HG_ASSERT(started == CURLE_OK);
  return curl_easy_init();
}

}  // namespace

Connection::Connection() : transfer_(make_transfer()), driver_(curl_multi_init()) {}

Connection::~Connection() {
  curl_easy_cleanup(transfer_);
  curl_multi_cleanup(driver_);
}

Result<HttpReply> Connection::exchange(const Url& url, const HttpRequest& request,
                                       const HttpOptions& options) {
  if (transfer_ == nullptr || driver_ == nullptr) {
    return fail(Errc::io, "cannot make a connection: too many files are open.");
  }
  return Exchange(transfer_, url, request, options).run(driver_);
}

bool is_metadata_address(std::span<const unsigned char> address) {
  const auto begins = [&](std::initializer_list<unsigned char> prefix) {
    return std::ranges::equal(address.first(prefix.size()), prefix);
  };
  if (address.size() == 4) return begins({169, 254}) || begins({100, 100, 100, 200});
  if (begins({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}))
    return is_metadata_address(address.last(4));
  return begins({0xfd, 0x00, 0x0e, 0xc2}) || begins({0xfd, 0x20, 0x00, 0xce});
}

}  // namespace headgate
