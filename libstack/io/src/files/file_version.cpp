#include "files/file_version.hpp"

#include <sys/stat.h>

#include <chrono>
#include <cmath>
#include <string_view>

#include "read_errors.hpp"

namespace lamina::detail {
namespace {

std::size_t hash_of_bytes(std::span<const std::byte> bytes) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

// Two writes within one tick of the file system's clock get the same stamp. Git calls such a file "racily clean".
bool is_older_than_a_tick(const FileStamp& stamp) {
  const auto [seconds, nanoseconds] = stamp.status_changed;
  // FAT counts in steps of two seconds, and the kernel in jiffies.
  const double tick_s = nanoseconds == 0 ? 2 : 0.02;
  const double now_s = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  return std::abs(now_s - static_cast<double>(seconds) - 1e-9 * static_cast<double>(nanoseconds)) > tick_s;
}

}  // namespace

FileStamp FileStamp::of(int descriptor) {
  struct stat status {};
  if (::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) throw FileError("is not a regular file");
  return {.device_and_inode = {status.st_dev, status.st_ino},
          .size = static_cast<std::uint64_t>(status.st_size),
          .modified = {status.st_mtim.tv_sec, status.st_mtim.tv_nsec},
          .status_changed = {status.st_ctim.tv_sec, status.st_ctim.tv_nsec}};
}

std::shared_ptr<FileVersion> FileVersion::unchecked() {
  auto version = std::make_shared<FileVersion>();
  version->is_checked_ = false;
  return version;
}

bool FileVersion::open(const FileStamp& stamp, const Reader& read) {
  const std::lock_guard lock(mutex_);
  const bool is_first = state_ == State::unopened;
  const bool is_reliable = is_older_than_a_tick(stamp);
  if (is_first) {
    state_ = State::listing;
  } else if (stamp == stamp_ && (is_stamp_reliable_ || state_ == State::listing)) {
    return false;
  } else {
    if (stamp.size != stamp_.size) throw_changed();
    std::vector<std::byte> bytes;
    for (const Range& range : ranges_) {
      bytes.resize(range.size);
      if (read(range.offset, bytes) < range.size || hash_of_bytes(bytes) != range.hash) throw_changed();
    }
  }
  stamp_ = stamp;
  is_stamp_reliable_ = is_reliable;
  return is_first;
}

void FileVersion::record(std::uint64_t offset, std::span<const std::byte> bytes) {
  const std::lock_guard lock(mutex_);
  if (is_checked_ && state_ == State::listing) ranges_.push_back({offset, bytes.size(), hash_of_bytes(bytes)});
}

void FileVersion::end_listing() {
  const std::lock_guard lock(mutex_);
  state_ = State::listed;
}

}  // namespace lamina::detail
