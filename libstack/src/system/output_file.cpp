#include "lamina/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <optional>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"

namespace lamina {
namespace {

namespace fs = std::filesystem;
using detail::text;

[[noreturn]] void fail(const fs::path& path, const std::string& cause) {
  throw FileError(text("cannot write ", path.string(), ": ", cause));
}

[[noreturn]] void fail(const fs::path& path, int error) { fail(path, detail::write_failure_cause(error)); }

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

// A link under /proc, such as /dev/stdout's, names an open descriptor. Its holder would not see a replaced file.
bool is_descriptor_link(const fs::path& link) {
  std::error_code ignored;
  return fs::canonical(folder_of(link), ignored).native().starts_with("/proc/");
}

struct Destination {
  fs::path path;
  bool in_place = false;
  std::optional<mode_t> earlier_permissions;
};

Destination find_destination(const fs::path& path) {
  if (path.empty()) throw FileError("cannot write a file whose name is empty");

  Destination destination{.path = path};
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) fail(path, EISDIR);
    // A rename would replace even a file that its owner has protected.
    if (::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) fail(path, errno);
    if (!S_ISREG(status.st_mode)) return {.path = path, .in_place = true};
    destination.earlier_permissions = status.st_mode & 0777;
  } else if (errno != ENOENT) {
    fail(path, errno);
  }

  // Follows links by hand, as the last may point to a file that does not exist yet. `stat` has refused a loop.
  for (std::error_code error; fs::is_symlink(destination.path, error);) {
    if (is_descriptor_link(destination.path)) return {.path = path, .in_place = true};
    destination.path = folder_of(destination.path) / fs::read_symlink(destination.path, error);
    if (error) fail(path, error.value());
  }
  return destination;
}

// The temporary files, for a signal handler to remove. Whoever takes a path out of its slot owns it.
std::array<std::atomic<const fs::path*>, 256> unfinished_outputs;

std::string descriptor_path(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

// Opens an unnamed file, which a kill cannot leave behind. Returns -1 if O_TMPFILE or /proc is not available.
int open_tmpfile(const fs::path& folder, mode_t permissions) {
  const int descriptor = ::open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, permissions);
  if (descriptor < 0 || ::access(descriptor_path(descriptor).c_str(), F_OK) == 0) return descriptor;
  ::close(descriptor);
  return -1;
}

}  // namespace

// A new name in a folder, which `remove_unfinished_outputs` knows while this object lives.
class detail::TemporaryName {
 public:
  // The name does not build on the file's own, which may already be as long as a name can be.
  explicit TemporaryName(const fs::path& folder)
      : path(folder / (".lamina-" + std::to_string(::getpid()) + "-" + std::to_string(count++) + ".part")),
        listed_(std::make_unique<const fs::path>(path)) {
    for (std::atomic<const fs::path*>& slot : unfinished_outputs) {
      if (const fs::path* none = nullptr; !slot.compare_exchange_strong(none, listed_.get())) continue;
      slot_ = &slot;
      break;
    }
  }

  ~TemporaryName() {
    // If a signal handler has taken the path, it may still be reading it.
    const fs::path* own = listed_.get();
    if (slot_ != nullptr && !slot_->compare_exchange_strong(own, nullptr)) std::ignore = listed_.release();
  }

  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;

  const fs::path path;

 private:
  static inline std::atomic<unsigned> count = 0;
  std::unique_ptr<const fs::path> listed_;
  std::atomic<const fs::path*>* slot_ = nullptr;
};

void detail::remove_unfinished_outputs() noexcept {
  for (std::atomic<const fs::path*>& slot : unfinished_outputs) {
    if (const fs::path* path = slot.exchange(nullptr)) ::unlink(path->c_str());
  }
}

std::string detail::write_failure_cause(int error) {
  switch (error) {
    case EISDIR: return "it is a folder; name a file in it";
    case ENOTDIR: return "a part of its path is a file, not a folder";
    case EACCES:
    case EPERM: return "permission denied; choose a place that you may write to";
    case EROFS: return "its file system is read-only; choose another place";
    case ENOSPC:
    case EDQUOT: return "no space is left; free some, or choose another place";
    default: return std::generic_category().message(error);
  }
}

bool detail::is_unfinished_output(const fs::path& path) {
  return path.filename().native().starts_with(".lamina-") && path.extension() == ".part";
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  const Destination destination = find_destination(path_);
  target_ = destination.path;
  if (destination.in_place) {
    descriptor_ = ::open(target_.c_str(), O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    if (descriptor_ < 0) fail(path_, errno);
    return;
  }

  const fs::path folder = folder_of(target_);
  const mode_t permissions = destination.earlier_permissions.value_or(0666);
  descriptor_ = open_tmpfile(folder, permissions);
  is_nameless_ = descriptor_ >= 0;
  while (descriptor_ < 0) {
    temporary_ = std::make_unique<detail::TemporaryName>(folder);
    descriptor_ = ::open(temporary_->path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, permissions);
    if (errno != EEXIST) break;
  }

  if (descriptor_ < 0) {
    const int error = errno;
    if (error != ENOENT) fail(path_, error);
    std::error_code ignored;
    const bool exists = fs::exists(folder, ignored);
    fail(path_,
         text("the folder ", folder.string(), exists ? " takes no new files" : " does not exist; make it first"));
  }
  // Undoes the umask. A file system without permissions refuses, which does no harm.
  if (destination.earlier_permissions) ::fchmod(descriptor_, *destination.earlier_permissions);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (temporary_) ::unlink(temporary_->path.c_str());
}

void OutputFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.subspan(written);
    } else if (const int error = errno; error != EINTR) {
      // Closed, so that a caller who carries on cannot commit a file with a hole.
      ::close(std::exchange(descriptor_, -1));
      fail(path_, error);
    }
  }
}

void OutputFile::commit() {
  // A link cannot replace a file, so it takes a temporary name for a moment.
  while (is_nameless_ && descriptor_ >= 0 && !temporary_) {
    auto name = std::make_unique<detail::TemporaryName>(folder_of(target_));
    if (::linkat(AT_FDCWD, descriptor_path(descriptor_).c_str(), AT_FDCWD, name->path.c_str(), AT_SYMLINK_FOLLOW) ==
        0) {
      temporary_ = std::move(name);
    } else if (errno != EEXIST) {
      fail(path_, errno);
    }
  }
  // Network file systems report a full disk only here.
  if (::close(std::exchange(descriptor_, -1)) != 0) fail(path_, errno);
  if (temporary_ && ::rename(temporary_->path.c_str(), target_.c_str()) != 0) fail(path_, errno);
  temporary_.reset();
}

void check_writable(const fs::path& path) {
  // Opening a pipe would wait for its reader, and closing it would end that reader's input.
  if (find_destination(path).in_place) return;
  const OutputFile trial(path);
}

}  // namespace lamina
