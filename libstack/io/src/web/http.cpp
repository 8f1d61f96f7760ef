#include "web/http.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <memory>
#include <thread>
#include <utility>

#include "lamina/detail/cancellation.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// Limits on retrying one request to a busy server.
constexpr int max_retries = 5;
constexpr std::chrono::seconds longest_total_wait{120};
constexpr std::size_t max_dropped_bytes = 16U << 10U;

// The state that libcurl's callbacks share during one request.
struct CurlTransfer {
  CURL* curl;
  const WebOptions& options;
  const std::function<void(std::string_view, std::string_view)>& take;
  bool takes_part = false;
  std::size_t dropped_bytes = 0;
  std::exception_ptr failure;

  [[nodiscard]] HttpReply reply() const {
    HttpReply found;
    const char* type = nullptr;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &found.status);
    if (curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type) == CURLE_OK && type != nullptr) found.content_type = type;
    return found;
  }

  static std::size_t on_bytes(char* bytes, std::size_t /*one*/, std::size_t count, void* data) {
    auto& self = *static_cast<CurlTransfer*>(data);
    try {
      const HttpReply reply = self.reply();
      // The short body of an error is read, so that the connection stays open.
      if (reply.status != 200 && (reply.status != 206 || !self.takes_part))
        return (self.dropped_bytes += count) <= max_dropped_bytes ? count : 0;
      self.take(reply.content_type, {bytes, count});
      return count;
    } catch (...) {
      self.failure = std::current_exception();
      return 0;
    }
  }

  static int on_progress(void* data, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
    const WebOptions& options = static_cast<CurlTransfer*>(data)->options;
    if (options.progress) options.progress({Progress::Stage::fetching, done, total});
    return options.stop.stop_requested() ? 1 : 0;
  }
};

void check_request(const std::string& url, const WebOptions& options) {
  if (!is_url(url)) throw InvalidArgument(text(shown_url(url), " is not an HTTP or HTTPS URL"));
  if (std::any_of(options.token.begin(), options.token.end(), [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    throw InvalidArgument(
        "the token has a space, a line break or a letter that is not ASCII; give only the token itself");
  }
  if (options.timeout_s < 1) throw InvalidArgument(text("a time-out of ", options.timeout_s, " s is too short"));
}

// Leaves the host, the delimiters and existing escapes as they are. A "#" is taken as text, as in "PatientID=#12".
std::string percent_encoded(const std::string& url) {
  constexpr std::string_view digits = "0123456789ABCDEFabcdef";
  const std::size_t host_end = std::min(url.find_first_of("/?", url.find("//") + 2), url.size());
  std::string encoded = url.substr(0, host_end);
  for (std::size_t at = host_end; at < url.size(); ++at) {
    const auto byte = static_cast<unsigned char>(url[at]);
    const bool is_stray_percent = byte == '%' && std::min(url.find_first_not_of(digits, at + 1), url.size()) < at + 3;
    if (byte <= ' ' || byte > '~' || is_stray_percent ||
        std::string_view("\"#<>[\\]^`{|}").find(url[at]) != std::string_view::npos) {
      encoded += {'%', digits[byte / 16], digits[byte % 16]};
    } else {
      encoded += url[at];
    }
  }
  return encoded;
}

std::optional<std::chrono::seconds> retry_after(CURL* curl) {
  curl_header* header = nullptr;
  if (curl_easy_header(curl, "Retry-After", 0, CURLH_HEADER, -1, &header) != CURLHE_OK) return std::nullopt;
  // libcurl reads both forms, seconds and a date.
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
  return std::chrono::seconds(std::max<curl_off_t>(seconds, 0));
}

// The file of trusted certificates, or null for libcurl's own. A bundled libcurl cannot know this system's.
const char* certificate_file(CURL* curl) {
  if (const char* chosen = std::getenv("SSL_CERT_FILE"); chosen != nullptr && *chosen != '\0') return chosen;
  const char* own = nullptr;
  curl_easy_getinfo(curl, CURLINFO_CAINFO, &own);
  std::error_code ignored;
  if (own == nullptr || std::filesystem::exists(own, ignored)) return nullptr;
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (std::filesystem::exists(path, ignored)) return path;
  }
  return nullptr;
}

HttpReply get_once(const std::string& url, const std::string& accept, const WebOptions& options,
                   const std::function<void(std::string_view, std::string_view)>& take, const HttpExtras& extras) {
  HttpConnections own;
  HttpConnections& connections = extras.connections != nullptr ? *extras.connections : own;
  HttpConnections::Handle curl = connections.take();
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, ("Accept: " + accept).c_str()), curl_slist_free_all);
  if (!curl || !headers) throw std::bad_alloc();
  CurlTransfer transfer{curl.get(), options, take, !extras.range.empty()};
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
  set(CURLOPT_URL, percent_encoded(url).c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  if (!extras.range.empty()) set(CURLOPT_RANGE, extras.range.c_str());
  set(CURLOPT_USERAGENT, "Lamina");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 5L);
  set(CURLOPT_REDIR_PROTOCOLS_STR, lower_case(url).starts_with("https") ? "https" : "http,https");
  set(CURLOPT_CONNECTTIMEOUT, long{options.timeout_s});
  set(CURLOPT_LOW_SPEED_TIME, long{options.timeout_s});
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  if (const char* file = certificate_file(curl.get())) set(CURLOPT_CAINFO, file);
  if (!options.token.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, options.token.c_str());
  }
  set(CURLOPT_WRITEFUNCTION, CurlTransfer::on_bytes);
  set(CURLOPT_WRITEDATA, &transfer);
  set(CURLOPT_XFERINFOFUNCTION, CurlTransfer::on_progress);
  set(CURLOPT_XFERINFODATA, &transfer);
  set(CURLOPT_NOPROGRESS, 0L);

  const CURLcode code = options.stop.stop_requested() ? CURLE_ABORTED_BY_CALLBACK : curl_easy_perform(curl.get());
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code == CURLE_ABORTED_BY_CALLBACK) throw_cancelled();
  if (code == CURLE_URL_MALFORMAT) throw InvalidArgument(text(shown_url(url), " is not a well-formed URL"));
  if (code == CURLE_OPERATION_TIMEDOUT)
    throw FetchError(url, text("has sent nothing for ", options.timeout_s, " s; try again, or allow it more time"));
  // A write error is expected: `on_bytes` drops the long body of an error.
  if (code != CURLE_OK && code != CURLE_WRITE_ERROR)
    throw FetchError(url, text("cannot be fetched: ", curl_easy_strerror(code)));
  HttpReply reply = transfer.reply();
  reply.retry_after = retry_after(curl.get());
  if (curl_header* header = nullptr;
      curl_easy_header(curl.get(), "Content-Range", 0, CURLH_HEADER, -1, &header) == CURLHE_OK)
    reply.content_range = header->value;
  connections.give_back(std::move(curl));
  return reply;
}

}  // namespace

// Reports progress meanwhile, as a caller may ask to stop from that callback.
void wait_to_retry(std::chrono::milliseconds delay, const WebOptions& options) {
  const auto end = std::chrono::steady_clock::now() + delay;
  while (std::chrono::steady_clock::now() < end && !options.stop.stop_requested()) {
    if (options.progress) options.progress({Progress::Stage::fetching, 0, 0});
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

HttpConnections::Handle HttpConnections::take() {
  const std::lock_guard lock(mutex_);
  // A forked child must neither use nor close its parent's connections.
  if (std::exchange(forks_, fork_count()) != fork_count()) {
    for (Handle& handle : idle_) static_cast<void>(handle.release());
    idle_.clear();
  }
  if (idle_.empty()) return {curl_easy_init(), curl_easy_cleanup};
  Handle handle = std::move(idle_.back());
  idle_.pop_back();
  return handle;
}

void HttpConnections::give_back(Handle handle) {
  curl_easy_reset(handle.get());
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(handle));
}

HttpReply http_get(const std::string& url, const std::string& accept, const WebOptions& options,
                   const std::function<void(std::string_view, std::string_view)>& take, const HttpExtras& extras) {
  check_request(url, options);
  std::chrono::seconds wait_left = longest_total_wait;
  for (int retries = 0;; ++retries) {
    HttpReply reply = get_once(url, accept, options, take, extras);
    const bool is_busy = reply.status == 429 || reply.status == 503;
    if (!is_busy || !reply.retry_after || retries == max_retries || *reply.retry_after > wait_left) return reply;
    wait_left -= *reply.retry_after;
    wait_to_retry(*reply.retry_after, options);
  }
}

}  // namespace lamina::detail
