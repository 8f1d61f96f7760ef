#pragma once

#include <filesystem>
#include <optional>
#include <string>

// A gallery is the output folder of `lamina batch`: pictures, a page, a table and a record for each study.
namespace lamina::cli {

inline constexpr const char* gallery_page = "index.html";
inline constexpr const char* gallery_table = "results.csv";
inline constexpr const char* gallery_statistics = "statistics.csv";
inline constexpr const char* gallery_surfaces = "surfaces";

[[nodiscard]] std::filesystem::path records_folder(const std::filesystem::path& gallery);
[[nodiscard]] std::filesystem::path record_path(const std::filesystem::path& gallery, const std::string& stem);
[[nodiscard]] bool is_gallery(const std::filesystem::path& folder);

/// The study stem in a picture's name, as "a" in "a+2.png". Empty if the extension is not a picture's or a movie's.
[[nodiscard]] std::optional<std::string> stem_of_picture(const std::filesystem::path& path);
/// Whether `lamina batch` wrote this file. A gallery may lie in a study, or share its folder with other files.
[[nodiscard]] bool is_gallery_file(const std::filesystem::path& path);

/// Keeps other runs out of a gallery. The kernel drops the lock with the process, so a killed run leaves none.
class GalleryLock {
 public:
  /// `records_folder` must exist. Throws `FileError` if another run has the lock; only warns if locks are unsupported.
  explicit GalleryLock(const std::filesystem::path& gallery);
  ~GalleryLock();
  GalleryLock(const GalleryLock&) = delete;
  GalleryLock& operator=(const GalleryLock&) = delete;

 private:
  int descriptor_;
};

/// Hands out a cohort's studies to the ranks of one run: true for the first that asks for this one. A claim is a
/// folder, which only one process can create, also on NFS. Throws `FileError` if it cannot tell.
[[nodiscard]] bool claim_study(const std::filesystem::path& gallery, std::size_t study);

/// The folder of one run's claims. The rank that has the gallery's lock keeps this while any rank may claim.
class StudyClaims {
 public:
  /// Drops the claims of a run that was killed. Throws `FileError`.
  explicit StudyClaims(const std::filesystem::path& gallery);
  ~StudyClaims();
  StudyClaims(const StudyClaims&) = delete;
  StudyClaims& operator=(const StudyClaims&) = delete;

 private:
  std::filesystem::path folder_;
};

}  // namespace lamina::cli
