#include "storage/work_store.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iterator>
#include <span>
#include <system_error>

#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"
#include "lamina/output_file.hpp"
#include "storage/names.hpp"

namespace lamina::viewer {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_work_bytes = 4 << 20;
constexpr std::size_t max_works_listed = 32;
constexpr std::size_t max_work_bytes_in_memory = 256 << 20;

std::int64_t ms_since_1970(std::chrono::system_clock::time_point time) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(time.time_since_epoch()).count();
}

// The XDG specification asks for 0700 on each folder that is made.
void make_private_folders(const fs::path& folder) {
  if (std::error_code ignored; is_directory(folder, ignored)) return;
  if (folder.has_relative_path()) make_private_folders(folder.parent_path());
  if (mkdir(folder.c_str(), S_IRWXU) == 0 || errno == EEXIST) return;
  const std::string cause = detail::write_failure_cause(errno);
  throw FileError(detail::text("cannot make ", folder.native(), ": ", cause));
}

void write_private_file(const fs::path& path, const std::string& text) {
  try {
    make_private_folders(path.parent_path());
    OutputFile file(path);
    file.write(std::as_bytes(std::span(text)));
    file.commit();
  } catch (const FileError& error) {
    throw FileError(detail::text(error.what(), " (XDG_STATE_HOME sets the folder)"));
  }
  // Some file systems have no permissions.
  std::error_code ignored;
  permissions(path, fs::perms::owner_read | fs::perms::owner_write, ignored);
}

// The tab and the time of each work in the folder. The texts are not read.
std::vector<KeptWork> works_in(const fs::path& folder) {
  std::vector<KeptWork> works;
  std::error_code error;
  for (fs::directory_iterator file(folder, error); !error && file != fs::directory_iterator(); file.increment(error)) {
    const std::string tab = file->path().stem();
    // Another server may remove a file at any time.
    std::error_code gone;
    if (file->path().extension() != ".json" || !is_random_name(tab) || file->file_size(gone) > max_work_bytes) continue;
    const fs::file_time_type time = file->last_write_time(gone);
    if (!gone) works.push_back({tab, ms_since_1970(std::chrono::file_clock::to_sys(time))});
  }
  if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
    throw FileError(detail::text("cannot read the work in ", folder.native(), ": ", error.message()));
  return works;
}

}  // namespace

fs::path WorkStore::default_folder() {
  const auto absolute_path_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr && *value == '/' ? fs::path(value) : fs::path();
  };
  if (const fs::path state = absolute_path_in("XDG_STATE_HOME"); !state.empty()) return state / "lamina/work";
  const fs::path home = absolute_path_in("HOME");
  return home.empty() ? home : home / ".local/state/lamina/work";
}

fs::path WorkStore::folder_of(const Series& series) const {
  if (folder_.empty()) throw FileError("there is no folder to keep work in; set XDG_STATE_HOME or HOME");
  return folder_ / series.id;
}

void WorkStore::keep_in_memory(const Series& series, const std::string& tab, const std::optional<std::string>& text) {
  std::map<std::string, KeptWork>& works = in_memory_[series.id];
  if (!text) return static_cast<void>(works.erase(tab));
  std::size_t bytes = text->size();
  for (const auto& [name, work] : works) bytes += name == tab ? 0 : work.text.size();
  if (bytes > max_work_bytes_in_memory) {
    throw Unsupported(detail::text("the work of all tabs on a live stack is past the limit of ",
                                   detail::bytes_text(max_work_bytes_in_memory), "; discard some"));
  }
  works[tab] = {tab, ms_since_1970(std::chrono::system_clock::now()), *text};
}

void WorkStore::keep(const Series& series, const std::string& tab, const std::optional<std::string>& text) {
  if (!is_random_name(tab)) throw InvalidArgument("a tab is named by up to 32 hexadecimal digits");
  if (text && text->size() > max_work_bytes) {
    throw Unsupported(detail::text("the work is larger than the limit of ", detail::bytes_text(max_work_bytes),
                                   "; undo some cuts or strokes"));
  }
  const std::lock_guard lock(mutex_);
  if (series.is_live) return keep_in_memory(series, tab, text);
  const fs::path path = folder_of(series) / (tab + ".json");
  if (text) return write_private_file(path, *text);
  if (std::error_code error; !remove(path, error) && error)
    throw FileError(detail::text("cannot remove ", path.native(), ": ", error.message()));
}

std::vector<KeptWork> WorkStore::list(const Series& series) {
  const std::lock_guard lock(mutex_);
  std::vector<KeptWork> works;
  if (series.is_live) {
    for (const auto& [tab, work] : in_memory_[series.id]) works.push_back(work);
  } else {
    works = works_in(folder_of(series));
  }
  std::ranges::sort(works, std::greater(), &KeptWork::saved_ms);
  works.resize(std::min(works.size(), max_works_listed));
  if (series.is_live) return works;
  for (KeptWork& work : works) {
    const fs::path path = folder_of(series) / (work.tab + ".json");
    std::ifstream file(path, std::ios::binary);
    if (!file && errno != ENOENT)
      throw FileError(detail::text("cannot read ", path.native(), ": ", std::generic_category().message(errno)));
    work.text.assign(std::istreambuf_iterator<char>(file), {});
  }
  return works;
}

}  // namespace lamina::viewer
