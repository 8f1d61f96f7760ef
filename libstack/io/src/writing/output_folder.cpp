#include "writing/output_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>

#include "lamina/detail/checksum.hpp"
#include "lamina/output_file.hpp"
#include "strings.hpp"
#include "zarr/ome_zarr.hpp"

namespace lamina::detail {
namespace fs = std::filesystem;

OutputFolder::OutputFolder(const fs::path& path) : path_(path.has_filename() ? path : path.parent_path()) {
  std::error_code error;
  target_ = weakly_canonical(absolute(path_, error), error);
  if (error) fail(error);
  const std::optional<fs::path> metadata = zarr_metadata_in(target_);
  if (exists(target_, error) && !(metadata && exists(*metadata, error)) &&
      !(is_directory(target_, error) && fs::is_empty(target_, error)))
    throw FileError(
        text("cannot write ", path_.string(), ": it exists, and is no Zarr store; remove it, or give another name"));

  Checksum sum;
  sum.add(target_.filename().native());
  hidden_ = target_.parent_path() / text(".lamina-", sum.hex(), ".part");
  unfinished_ = hidden_ / "new";
  create_directory(hidden_, error);
  if (error) fail(error);
  descriptor_ = ::open(hidden_.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor_ < 0) fail({errno, std::generic_category()});
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    ::close(descriptor_);
    throw FileError(text("cannot write ", path_.string(), ": another process is writing it"));
  }
  // A process that was killed between the two renames of `commit` has left the earlier store here.
  if (!exists(target_, error)) rename(hidden_ / "old", target_, error);
  for (const char* left_over : {"new", "old"}) remove_all(hidden_ / left_over, error);
}

OutputFolder::~OutputFolder() {
  std::error_code ignored;
  remove_all(hidden_, ignored);
  ::close(descriptor_);
}

void OutputFolder::fail(std::error_code error) const {
  const bool lacks_folder = error == std::errc::no_such_file_or_directory;
  throw FileError(text("cannot write ", path_.string(), ": ",
                       lacks_folder ? "its folder does not exist; make it first" : write_failure_cause(error.value())));
}

void OutputFolder::write(const std::string& name, std::string_view bytes) const {
  const fs::path file = unfinished_ / name;
  std::error_code error;
  create_directories(file.parent_path(), error);
  if (error) fail(error);
  std::ofstream stream(file, std::ios::binary);
  stream.write(bytes.data(), std::ssize(bytes));
  stream.close();
  if (!stream) fail({errno, std::generic_category()});
}

void OutputFolder::commit() {
  // A folder cannot be renamed over one that has files. With an exchange, a kill leaves one of the two stores in place.
  if (::renameat2(AT_FDCWD, unfinished_.c_str(), AT_FDCWD, target_.c_str(), RENAME_EXCHANGE) == 0) return;
  // There is no earlier store, or the file system cannot exchange, as NFS cannot.
  std::error_code error;
  const bool replaces = exists(target_, error);
  if (replaces) rename(target_, hidden_ / "old", error);
  if (error) fail(error);
  rename(unfinished_, target_, error);
  // Once it is replaced, the earlier store loses its name, so that a half-deleted one is never put back.
  if (std::error_code ignored; replaces) rename(hidden_ / "old", error ? target_ : unfinished_, ignored);
  if (error) fail(error);
}

}  // namespace lamina::detail
