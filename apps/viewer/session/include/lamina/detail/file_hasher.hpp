#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

struct zip;

namespace lamina::detail {

/// The number of digits of a hash that depends on nothing but contents.
inline constexpr std::size_t contents_hash_digits = 16;

/// Hashes the contents of a series' files. Their names and places do not count, so a copy in a zip archive has the same
/// hash. Sessions store these hashes, so they must never change. For one thread at a time.
class FileHasher {
 public:
  explicit FileHasher(std::stop_token stop = {}) : stop_(std::move(stop)) {}

  /// Hashes the `Catalog::files` of a series: all their bytes up to 4 MiB, and evenly spread blocks beyond that. Of a
  /// Zarr store, it hashes a few chunks. Throws only `Cancelled`.
  ///
  /// The hash has half the digits where a copy of the files could get another hash. Files that cannot be read, such as
  /// a URL, are hashed by their paths. A store or an archive inside a zip archive is hashed by the outer archive.
  [[nodiscard]] std::string hash(std::span<const std::filesystem::path> files) { return hash_or_paths(files, true); }
  /// As `hash`, but all bytes count, so it tells apart two label maps that differ in one voxel. A store may be too
  /// large for that, and gets the hash of its path.
  [[nodiscard]] std::string whole_hash(std::span<const std::filesystem::path> files) {
    return hash_or_paths(files, false);
  }

 private:
  /// A file on the disk, or a member of a zip archive.
  struct File {
    std::filesystem::path path;
    std::uint64_t size = 0;
    zip* archive = nullptr;
    std::uint64_t member = 0;
    std::uint32_t member_crc = 0;
    /// The member is not compressed, so it can seek.
    bool is_stored = false;
    /// The file could not be found in its archive, so `path` and `size` are the archive's.
    bool is_whole_archive = false;
  };

  [[nodiscard]] File locate(const std::filesystem::path& path);
  [[nodiscard]] std::uint32_t crc_of(const File& file, std::uint64_t max_blocks);
  [[nodiscard]] std::string hash_contents(std::span<const std::filesystem::path> paths, bool may_sample);
  [[nodiscard]] std::string hash_or_paths(std::span<const std::filesystem::path> files, bool may_sample);

  std::stop_token stop_;
  std::map<std::filesystem::path, std::shared_ptr<zip>> archives_;
  /// The images of one file or store have the same files.
  std::map<std::pair<std::vector<std::filesystem::path>, bool>, std::string> known_;
};

}  // namespace lamina::detail
