#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lamina/detail/forks.hpp"
#include "lamina/dicomweb.hpp"
#include "strings.hpp"

namespace lamina::detail {

struct HttpReply {
  long status = 0;
  std::string content_type;
  std::optional<std::chrono::seconds> retry_after;
  std::string content_range;
};

/// Thrown if a server cannot be reached, or its answer breaks off. Another attempt may work.
class FetchError : public FileError {
 public:
  FetchError(const std::string& url, std::string own_cause)
      : FileError(text(shown_url(url), " ", own_cause)), cause(std::move(own_cause)) {}

  /// The message without the URL.
  std::string cause;
};

/// Keeps connections open between requests. Safe to use from any thread.
class HttpConnections {
 public:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  /// A libcurl handle with no options set.
  [[nodiscard]] Handle take();
  void give_back(Handle handle);

 private:
  std::mutex mutex_;
  std::vector<Handle> idle_;
  int forks_ = fork_count();
};

struct HttpExtras {
  /// A byte range, such as "0-99", or "-100" for the last bytes. With it, `take` also gets a 206 reply's body.
  std::string range;
  HttpConnections* connections = nullptr;
};

[[nodiscard]] inline bool is_url(std::string_view name) {
  const std::string start = lower_case(name.substr(0, 8));
  return start.starts_with("http://") || start.starts_with("https://");
}

/// Sleeps, unless it is asked to stop.
void wait_to_retry(std::chrono::milliseconds delay, const WebOptions& options);

/// Sends a GET with libcurl. If the status is 200, streams the body to `take`, whose exceptions pass through.
/// Percent-encodes the URL, and retries when a busy server sends Retry-After. Throws as lamina/dicomweb.hpp says, but
/// returns an error status instead of throwing it.
[[nodiscard]] HttpReply http_get(const std::string& url, const std::string& accept, const WebOptions& options,
                                 const std::function<void(std::string_view content_type, std::string_view piece)>& take,
                                 const HttpExtras& extras = {});

}  // namespace lamina::detail
