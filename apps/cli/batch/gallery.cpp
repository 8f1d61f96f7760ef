#include "batch/gallery.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "lamina/error.hpp"
#include "lamina/output_file.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {

namespace fs = std::filesystem;

namespace {

fs::path claims_folder(const fs::path& gallery) { return records_folder(gallery) / "claims"; }

}  // namespace

fs::path records_folder(const fs::path& gallery) { return gallery / ".finished"; }

fs::path record_path(const fs::path& gallery, const std::string& stem) {
  return records_folder(gallery) / (stem + ".json");
}

bool is_gallery(const fs::path& folder) {
  std::error_code ignored;
  return is_directory(records_folder(folder), ignored);
}

std::optional<std::string> stem_of_picture(const fs::path& path) {
  const fs::path extension = path.extension();
  if (extension != ".png" && extension != ".jpg" && extension != ".mp4" && extension != ".gif") return std::nullopt;
  const std::string name = path.stem();
  return name.substr(0, name.find('+'));
}

bool is_gallery_file(const fs::path& path) {
  const fs::path folder = path.parent_path();
  if (path == records_folder(folder) || folder == records_folder(folder.parent_path())) return true;
  std::error_code ignored;
  if (const std::optional<std::string> stem = stem_of_picture(path)) return exists(record_path(folder, *stem), ignored);
  // A gallery's surfaces/ has a file or a folder of files for each study.
  for (const fs::path& surfaces : {path, folder, folder.parent_path()}) {
    if (surfaces.filename() == gallery_surfaces && is_gallery(surfaces.parent_path())) return true;
  }
  const fs::path name = path.filename();
  return (name == gallery_page || name == gallery_table || name == gallery_statistics ||
          detail::is_unfinished_output(path)) &&
         is_gallery(folder);
}

// The lock file is opened for writing, because NFS locks no other kind.
GalleryLock::GalleryLock(const fs::path& gallery)
    : descriptor_(::open((records_folder(gallery) / "lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  // In a shared folder, another user's lock file may be read-only.
  if (descriptor_ < 0 && errno == EACCES)
    descriptor_ = ::open((records_folder(gallery) / "lock").c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ >= 0 && ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return;
  const int error = errno;
  if (error != EWOULDBLOCK) {
    warn(fmt::format("cannot lock {}: {}; start no other run in it until this one ends", gallery.string(),
                     std::strerror(error)));
    return;
  }
  ::close(descriptor_);
  throw FileError(
      fmt::format("{} is in use by another lamina batch; wait for its end, or give another folder", gallery.string()));
}

GalleryLock::~GalleryLock() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

bool claim_study(const fs::path& gallery, std::size_t study) {
  std::error_code error;
  const bool is_first = create_directory(claims_folder(gallery) / std::to_string(study), error);
  if (error) throw FileError(fmt::format("cannot write to {}: {}", claims_folder(gallery).string(), error.message()));
  return is_first;
}

StudyClaims::StudyClaims(const fs::path& gallery) : folder_(claims_folder(gallery)) {
  std::error_code error;
  remove_all(folder_, error);
  if (!error) create_directory(folder_, error);
  if (error) throw FileError(fmt::format("cannot empty {}: {}", folder_.string(), error.message()));
}

StudyClaims::~StudyClaims() {
  std::error_code ignored;
  remove_all(folder_, ignored);
}

}  // namespace lamina::cli
