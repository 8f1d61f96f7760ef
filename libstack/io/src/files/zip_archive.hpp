#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "files/source.hpp"

struct zip;

namespace lamina::detail {

class InputFile;
struct ZipMemberIndex;

/// `head` is the first bytes of a file.
[[nodiscard]] inline bool is_zip(std::string_view head) {
  return head.starts_with("PK\3\4") || head.starts_with("PK\5\6");
}

/// The directory of a zip archive, which may itself be in an archive. It keeps no file open.
/// Safe to use from any thread. Throws `FileError`, or `Unsupported` past a limit.
class ZipArchive {
 public:
  explicit ZipArchive(FileSource source);
  ~ZipArchive();
  ZipArchive(const ZipArchive&) = delete;
  ZipArchive& operator=(const ZipArchive&) = delete;

  /// The path of each file in the archive, as `FileSource::path` describes it.
  [[nodiscard]] std::vector<std::filesystem::path> paths() const;
  [[nodiscard]] bool contains(const std::filesystem::path& path) const {
    return indices_.contains(path.lexically_normal().string());
  }

 private:
  friend class ZipMember;
  struct Handle;
  struct NestedTotals;

  /// Borrows a libzip handle from the archive's pool; the handle reads through `file` meanwhile. Handles are pooled
  /// because each serves one thread, and opening one reads the whole directory.
  class HandleLease {
   public:
    HandleLease(const ZipArchive& archive, const InputFile& file);
    ~HandleLease();
    HandleLease(const HandleLease&) = delete;
    HandleLease& operator=(const HandleLease&) = delete;

    [[nodiscard]] zip* get() const;
    /// Call this when libzip fails. Throws what `file` threw inside libzip, if that is the cause.
    void rethrow_input_failure() const;

   private:
    const ZipArchive& archive_;
    std::unique_ptr<Handle> handle_;
  };

  void check_nesting(std::uint64_t size) const;

  FileSource source_;
  /// 1 unless the archive is in another.
  int depth_;
  std::shared_ptr<NestedTotals> totals_;
  std::map<std::string, std::uint64_t> indices_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Handle>> idle_;
  mutable std::map<std::uint64_t, VersionCache<ZipMemberIndex>> member_indices_;
};

}  // namespace lamina::detail
