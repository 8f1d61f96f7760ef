#include "storage/drop_folder.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string_view>

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "storage/names.hpp"

namespace lamina::viewer {
namespace {

namespace fs = std::filesystem;
using detail::bytes_text;
using detail::quoted_text;
using detail::text;

constexpr std::uint64_t max_file_bytes = std::uint64_t{64} << 30;
constexpr std::uint64_t bytes_left_free = 64 << 20;

bool is_safe_relative_path(const fs::path& name) {
  const auto is_plain = [](const fs::path& part) { return !part.empty() && part != "." && part != ".."; };
  return !name.empty() && name.is_relative() && name.native().find('\0') == std::string::npos &&
         std::all_of(name.begin(), name.end(), is_plain);
}

}  // namespace

DropFolder::~DropFolder() {
  std::error_code ignored;
  if (!root_.empty()) remove_all(root_, ignored);
}

const fs::path& DropFolder::root() {
  if (!root_.empty()) return root_;
  const char* chosen = std::getenv("TMPDIR");
  const fs::path parent = fs::absolute(chosen != nullptr && *chosen != '\0' ? chosen : "/tmp");
  std::string pattern = parent / "lamina-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr)
    throw FileError(text("cannot make a folder in ", parent.string(), ": ", std::strerror(errno), "; set TMPDIR"));
  // Dropped scans are patient data, and a crash or a kill runs no destructor.
  watchdog_.emplace(R"(command -p rm -rf -- "$1")", pattern);
  return root_ = pattern;
}

fs::path DropFolder::unsealed_folder(const std::string& drop) {
  if (!is_random_name(drop)) throw InvalidArgument("a drop is named by up to 32 hexadecimal digits");
  if (sealed_.contains(drop)) throw InvalidArgument("this drop has been opened already");
  return root() / drop;
}

fs::path DropFolder::upload_path(const std::string& drop, const std::string& name, std::uint64_t bytes) {
  if (!is_safe_relative_path(name))
    throw InvalidArgument(text(quoted_text(name), " is not the name of a dropped file"));
  if (bytes > max_file_bytes) {
    throw Unsupported(text(quoted_text(name), " is larger than the limit of ", bytes_text(max_file_bytes),
                           "; name it on the command line"));
  }
  const std::lock_guard lock(mutex_);
  fs::path path = unsealed_folder(drop) / name;
  std::error_code error;
  if (const std::uintmax_t free = space(root(), error).available; !error && free < bytes + bytes_left_free) {
    throw FileError(text(quoted_text(name), " does not fit in the ", bytes_text(free), " that are free in ",
                         root().parent_path().string(), "; set TMPDIR, or name it on the command line"));
  }
  create_directories(path.parent_path(), error);
  if (error) throw FileError(text("cannot store ", quoted_text(name), ": ", error.message()));
  if (exists(path, error)) throw InvalidArgument(text("two dropped files are named ", quoted_text(name)));
  return path;
}

fs::path DropFolder::seal(const std::string& drop) {
  const std::lock_guard lock(mutex_);
  fs::path folder = unsealed_folder(drop);
  sealed_.insert(drop);
  return folder;
}

void DropFolder::abandon(const std::string& drop) {
  std::error_code ignored;
  remove_all(seal(drop), ignored);
}

fs::path DropFolder::scratch_file(const std::string& ending) {
  const std::lock_guard lock(mutex_);
  return root() / ("scratch-" + std::to_string(++scratch_files_) + ending);
}

std::vector<std::byte> DropFolder::written_bytes(const std::string& ending,
                                                 const std::function<void(const fs::path&)>& write) {
  const fs::path path = scratch_file(ending);
  try {
    write(path);
  } catch (const FileError& error) {
    // The user did not choose this path, so say what does.
    if (std::string_view(error.what()).find(path.native()) == std::string_view::npos) throw;
    throw FileError(text(error.what(), " (TMPDIR sets the folder)"));
  }
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  std::error_code ignored;
  remove(path, ignored);
  std::vector<std::byte> bytes(std::max<std::streamoff>(0, file.tellg()));
  if (!file.seekg(0).read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    throw FileError("cannot read the file back from " + path.parent_path().string());
  return bytes;
}

}  // namespace lamina::viewer
