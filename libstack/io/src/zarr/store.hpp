#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "files/source.hpp"

namespace lamina::detail {

/// Some bytes of a file.
struct StoreRange {
  /// Unset for the file's last bytes.
  std::optional<std::uint64_t> offset;
  std::uint64_t count = 0;
};

struct StoreRequest {
  /// The file's path in the store. See `is_store_key`.
  std::string key;
  /// Unset for the whole file.
  std::optional<StoreRange> range;
  /// A longer answer is an error.
  std::uint64_t max_bytes = 0;
  std::stop_token stop;
  /// Only asks whether there is such metadata. Some servers answer with "forbidden" if there is not.
  bool is_probe = false;
};

struct StoreReply {
  /// Shorter than the range if the file ends early.
  std::string bytes;
  /// A server has ignored the range, and sent the whole file.
  bool ignores_range = false;
};

/// The files of a Zarr store, in a folder, in a zip archive or on a server. Safe to use from any thread.
class ZarrStore {
 public:
  virtual ~ZarrStore() = default;

  /// Unset only if there is no such file. Throws `FileError`, `Unsupported` and `Cancelled`. The caller puts the
  /// store's path before the message.
  [[nodiscard]] std::optional<StoreReply> read(const StoreRequest& request) const;

  /// Calls `body` for each number below `count`, on as many threads as keep this kind of store busy. `threads` is the
  /// user's limit, and each call holds about `bytes_each`. After an exception no more calls begin, and it is rethrown.
  virtual void for_each(std::size_t count, int threads, std::uint64_t bytes_each,
                        const std::function<void(std::size_t)>& body) const;

 private:
  /// `read` puts the file's key before the message of an error.
  [[nodiscard]] virtual std::optional<StoreReply> fetch(const StoreRequest& request) const = 0;
};

/// Whether a path is relative, and has no part that could lead out of a store.
[[nodiscard]] bool is_store_key(std::string_view path);

/// `folder` may be in an archive.
[[nodiscard]] std::shared_ptr<const ZarrStore> folder_store(const FileSource& folder);
[[nodiscard]] std::shared_ptr<const ZarrStore> web_store(const std::string& url, int timeout_s);

/// Cuts a range out of a whole file's bytes.
[[nodiscard]] std::string_view bytes_in(std::string_view file, const StoreRange& range);

}  // namespace lamina::detail
