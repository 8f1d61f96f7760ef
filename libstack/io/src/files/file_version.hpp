#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace lamina::detail {

/// A file's identity, size and times from fstat(), to detect that it has changed.
struct FileStamp {
  /// Throws `FileError` unless the descriptor is of a regular file.
  [[nodiscard]] static FileStamp of(int descriptor);
  bool operator==(const FileStamp&) const = default;

  std::array<std::uint64_t, 2> device_and_inode{};
  std::uint64_t size = 0;
  /// Seconds and nanoseconds.
  std::array<std::int64_t, 2> modified{};
  std::array<std::int64_t, 2> status_changed{};
};

/// Detects that a file on disk has changed since it was listed, so that an old header is never applied to new voxels.
///
/// The listing lasts while the file is open for the first time, and all bytes read in that time are hashed. If the file
/// is opened again with another stamp, the hashes are compared, so a file that was only touched still loads. Safe to
/// use from any thread.
class FileVersion {
 public:
  using Reader = std::function<std::size_t(std::uint64_t offset, std::span<std::byte>)>;

  /// For a file that is read only once, and so needs no hashes.
  [[nodiscard]] static std::shared_ptr<FileVersion> unchecked();

  /// Returns true the first time, and the caller must then call `end_listing()`. Later it throws `FileError` if the
  /// size or the listed bytes have changed.
  [[nodiscard]] bool open(const FileStamp& stamp, const Reader& read);
  /// Does nothing after the listing.
  void record(std::uint64_t offset, std::span<const std::byte> bytes);
  void end_listing();

 private:
  struct Range {
    std::uint64_t offset;
    std::size_t size;
    std::size_t hash;
  };
  enum class State { unopened, listing, listed };

  std::mutex mutex_;
  State state_ = State::unopened;
  bool is_checked_ = true;
  FileStamp stamp_;
  /// No later write can leave the stamp as it is.
  bool is_stamp_reliable_ = false;
  std::vector<Range> ranges_;
};

/// Caches a value derived from a file, until the file's stamp changes. Safe to use from any thread.
template <class Value>
class VersionCache {
 public:
  /// Returns the cached value if the stamp is unchanged, and otherwise a new, empty value.
  [[nodiscard]] std::shared_ptr<Value> get(const FileStamp& stamp) {
    const std::lock_guard lock(mutex_);
    if (!value_ || stamp != stamp_) value_ = std::make_shared<Value>();
    stamp_ = stamp;
    return value_;
  }

 private:
  std::mutex mutex_;
  FileStamp stamp_;
  std::shared_ptr<Value> value_;
};

}  // namespace lamina::detail
