// A Zarr store on an HTTP server.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>

#include "input_limits.hpp"
#include "lamina/detail/workers.hpp"
#include "read_errors.hpp"
#include "strings.hpp"
#include "web/http.hpp"
#include "zarr/store.hpp"

namespace lamina::detail {
namespace {

// A request mostly waits, so many more can run than there are cores.
constexpr std::uint64_t most_requests = 16;
constexpr std::uint64_t most_bytes_in_flight = 64U << 20U;
constexpr int fetch_attempts = 4;
constexpr std::chrono::milliseconds first_retry_delay{100};

// A key is a path, so nothing in it may end the URL's own, or count as an escape.
std::string escaped_key(std::string_view key) {
  std::string escaped;
  for (const char c : key) escaped += c == '%' ? "%25" : c == '?' ? "%3F" : std::string(1, c);
  return escaped;
}

std::string range_text(const std::optional<StoreRange>& range) {
  if (!range) return "";
  return range->offset ? fmt::format("{}-{}", *range->offset, *range->offset + range->count - 1)
                       : fmt::format("-{}", range->count);
}

class WebStore : public ZarrStore {
 public:
  WebStore(const std::string& url, int timeout_s)
      : root_(url.substr(0, url.find('?'))), query_(url.substr(root_.size())), timeout_s_(timeout_s) {
    root_.erase(root_.find_last_not_of('/') + 1);
    for (const std::string_view name : {"/zarr.json", "/.zattrs"}) {
      if (root_.ends_with(name)) root_.resize(root_.size() - name.size());
    }
  }

  void for_each(std::size_t count, int /*threads*/, std::uint64_t bytes_each,
                const std::function<void(std::size_t)>& body) const override {
    std::atomic<std::size_t> next = 0;
    std::mutex mutex;
    std::condition_variable ended;
    std::exception_ptr failure;
    const std::size_t workers = std::clamp<std::uint64_t>(
        std::min<std::uint64_t>(count, most_bytes_in_flight / std::max<std::uint64_t>(1, bytes_each)), 1,
        most_requests);
    std::size_t running = workers;
    const auto work = [&] {
      std::exception_ptr own;
      try {
        for (std::size_t index = next++; index < count; index = next++) body(index);
      } catch (...) {
        next = count;
        own = std::current_exception();
      }
      const std::lock_guard lock(mutex);
      if (!failure) failure = own;
      own = nullptr;
      if (--running == 0) ended.notify_one();
    };
    for (std::size_t worker = 1; worker < workers; ++worker) post(work);
    work();
    std::unique_lock lock(mutex);
    ended.wait(lock, [&] { return running == 0; });
    if (failure) std::rethrow_exception(failure);
  }

 private:
  [[nodiscard]] std::optional<StoreReply> fetch(const StoreRequest& request) const override {
    const WebOptions options{.timeout_s = timeout_s_, .stop = request.stop};
    std::chrono::milliseconds delay = first_retry_delay;
    for (int attempt = 1;; ++attempt, delay *= 3) {
      try {
        return fetch_once(request, options);
      } catch (const FetchError& error) {
        if (attempt == fetch_attempts) throw FileError(text(error.cause, " (tried ", fetch_attempts, " times)"));
      }
      wait_to_retry(delay, options);
    }
  }

  // Throws `FetchError` if another attempt may work.
  [[nodiscard]] std::optional<StoreReply> fetch_once(const StoreRequest& request, const WebOptions& options) const {
    const std::string url = text(root_, "/", escaped_key(request.key), query_);
    const std::uint64_t max_bytes = request.range ? max_packed_slice_bytes : request.max_bytes;
    StoreReply reply;
    const auto take = [&](std::string_view /*type*/, std::string_view piece) {
      if (reply.bytes.append(piece).size() <= max_bytes) return;
      if (request.range) throw FileError("is too large for a server that ignores ranges; use one that sends them");
      throw FileError(text("has more than the ", max_bytes, " bytes that it may have"));
    };
    const HttpReply answer = http_get(url, "*/*", options, take, {range_text(request.range), &connections_});
    const long status = answer.status;
    if (status == 404 || (status == 403 && request.is_probe)) return std::nullopt;
    // The file ends before the range begins.
    if (status == 416 && request.range) return StoreReply{};
    if (status == 200) {
      reply.ignores_range = request.range.has_value();
      return reply;
    }
    if (status == 206 && request.range) {
      const std::optional<std::uint64_t>& offset = request.range->offset;
      if (reply.bytes.size() > request.range->count ||
          (offset && !answer.content_range.starts_with(fmt::format("bytes {}-", *offset))))
        throw FileError("comes with other bytes than were asked for; check the server's support for ranges");
      return reply;
    }
    const std::string cause = text("gets the HTTP status ", status);
    if (status >= 500 || status == 408 || status == 429) throw FetchError(url, cause);
    throw FileError(cause);
  }

  std::string root_;
  /// With its "?". It may hold a signature, which each file needs.
  std::string query_;
  int timeout_s_;
  mutable HttpConnections connections_;
};

}  // namespace

std::shared_ptr<const ZarrStore> web_store(const std::string& url, int timeout_s) {
  return std::make_shared<const WebStore>(url, timeout_s);
}

}  // namespace lamina::detail
