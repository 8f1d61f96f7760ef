#include "web/http.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <exception>
#include <memory>

#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

struct Transfer {
  CURL* curl;
  const WebOptions& options;
  const std::function<void(std::string_view, std::string_view)>& take;
  std::exception_ptr failure;

  [[nodiscard]] HttpReply reply() const {
    HttpReply found;
    const char* type = nullptr;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &found.status);
    if (curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type) == CURLE_OK && type != nullptr) found.content_type = type;
    return found;
  }

  static std::size_t on_bytes(char* bytes, std::size_t /*one*/, std::size_t count, void* data) {
    auto& self = *static_cast<Transfer*>(data);
    try {
      const HttpReply reply = self.reply();
      if (reply.status != 200) return 0;
      self.take(reply.content_type, {bytes, count});
      return count;
    } catch (...) {
      self.failure = std::current_exception();
      return 0;
    }
  }

  static int on_progress(void* data, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
    const WebOptions& options = static_cast<Transfer*>(data)->options;
    if (options.progress) options.progress({Progress::Stage::fetching, done, total});
    return options.stop.stop_requested() ? 1 : 0;
  }
};

void check_request(const std::string& url, const WebOptions& options) {
  const std::string start = lower_case(url.substr(0, 8));
  if (!start.starts_with("http://") && !start.starts_with("https://"))
    throw InvalidArgument(text(shown_url(url), " is not an HTTP or HTTPS URL"));
  if (std::any_of(options.token.begin(), options.token.end(), [](unsigned char c) { return c <= ' ' || c > '~'; })) {
    throw InvalidArgument(
        "the token has a space, a line break or a letter that is not ASCII; give only the token itself");
  }
  if (options.timeout_s < 1) throw InvalidArgument(text("a time-out of ", options.timeout_s, " s is too short"));
}

}  // namespace

HttpReply http_get(const std::string& url, const std::string& accept, const WebOptions& options,
                   const std::function<void(std::string_view, std::string_view)>& take) {
  check_request(url, options);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(), curl_easy_cleanup);
  const std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers(
      curl_slist_append(nullptr, ("Accept: " + accept).c_str()), curl_slist_free_all);
  if (!curl || !headers) throw std::bad_alloc();
  Transfer transfer{curl.get(), options, take};
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_HTTPHEADER, headers.get());
  set(CURLOPT_USERAGENT, "Lamina");
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 5L);
  set(CURLOPT_REDIR_PROTOCOLS_STR, lower_case(url).starts_with("https") ? "https" : "http,https");
  set(CURLOPT_CONNECTTIMEOUT, long{options.timeout_s});
  set(CURLOPT_LOW_SPEED_TIME, long{options.timeout_s});
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  if (!options.token.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, options.token.c_str());
  }
  set(CURLOPT_WRITEFUNCTION, Transfer::on_bytes);
  set(CURLOPT_WRITEDATA, &transfer);
  set(CURLOPT_XFERINFOFUNCTION, Transfer::on_progress);
  set(CURLOPT_XFERINFODATA, &transfer);
  set(CURLOPT_NOPROGRESS, 0L);

  const CURLcode code = options.stop.stop_requested() ? CURLE_ABORTED_BY_CALLBACK : curl_easy_perform(curl.get());
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (code == CURLE_ABORTED_BY_CALLBACK) throw Cancelled("the work was cancelled");
  if (code == CURLE_URL_MALFORMAT) throw InvalidArgument(text(shown_url(url), " is not a well-formed URL"));
  if (code == CURLE_OPERATION_TIMEDOUT)
    throw FileError(
        text(shown_url(url), " has sent nothing for ", options.timeout_s, " s; try again, or allow it more time"));
  // The body of a refusal is cut off on purpose.
  if (code != CURLE_OK && code != CURLE_WRITE_ERROR)
    throw FileError(text(shown_url(url), " cannot be fetched: ", curl_easy_strerror(code)));
  return transfer.reply();
}

}  // namespace lamina::detail
