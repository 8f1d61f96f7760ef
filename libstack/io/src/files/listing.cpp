// Lists the files of a folder tree or a zip archive that may be scans.
#include "files/listing.hpp"

#include <algorithm>
#include <map>

#include "files/zip_archive.hpp"
#include "input_limits.hpp"
#include "lamina/output_file.hpp"
#include "strings.hpp"
#include "zarr/ome_zarr.hpp"

namespace lamina::detail {
namespace {

namespace fs = std::filesystem;

bool is_junk_file(const fs::path& name) {
  const std::string plain = lower_case(name.string());
  return plain.starts_with("._") || plain == "__macosx" || plain == ".ds_store" || plain == "thumbs.db" ||
         plain == "desktop.ini";
}

// The output folder of `lamina batch`. Its pictures are renderings, not slices.
bool is_gallery(const fs::path& folder) {
  std::error_code ignored;
  return is_directory(folder / ".finished", ignored);
}

// Leaves of each Zarr store only one metadata file.
void fold_stores(std::vector<FileSource>& files) {
  std::map<fs::path, fs::path> stores;
  for (const FileSource& file : files) {
    if (is_zarr_metadata(file.path.filename())) stores.emplace(file.path.parent_path(), file.path);
  }
  if (stores.empty()) return;
  std::erase_if(files, [&](const FileSource& file) {
    for (fs::path folder = file.path; folder.has_relative_path();) {
      const auto store = stores.find(folder = folder.parent_path());
      if (store != stores.end() && store->second != file.path) return true;
    }
    return false;
  });
}

}  // namespace

std::vector<FileSource> list_folder(const fs::path& root, bool with_subfolders, IoJob& job, DiscoveryResult& found) {
  std::vector<FileSource> files;
  std::size_t entries = 0;
  for (std::vector<std::pair<fs::path, int>> folders{{root, 0}}; !folders.empty();) {
    const auto [folder, depth] = std::move(folders.back());
    folders.pop_back();
    job.advance(0);
    if (const std::optional<fs::path> store = with_subfolders ? zarr_metadata_in(folder) : std::nullopt) {
      files.push_back({*store});
      continue;
    }
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      if (++entries > max_files) throw Unsupported(text("holds more than the limit of ", max_files, " files"));
      std::error_code ignored;  // Opening the file will give the cause.
      if (is_junk_file(entry->path().filename())) continue;
      if (!entry->is_directory(ignored)) {
        files.push_back({entry->path()});
      } else if (entry->is_symlink(ignored)) {
        found.refused.push_back({entry->path(), "is a link to a folder, which is not followed; open it by itself"});
      } else if (depth == max_folder_depth) {
        found.refused.push_back(
            {entry->path(), text("lies deeper than the limit of ", max_folder_depth, " folders; open it by itself"),
             RefusedFile::Kind::unsupported});
      } else if (with_subfolders && !is_gallery(entry->path()) && !is_unfinished_output(entry->path())) {
        folders.emplace_back(entry->path(), depth + 1);
      }
    }
    if (error) found.refused.push_back({folder, "cannot be read: " + error.message(), RefusedFile::Kind::damaged});
  }
  std::sort(files.begin(), files.end(),
            [](const FileSource& a, const FileSource& b) { return a.path.native() < b.path.native(); });
  return files;
}

std::vector<FileSource> list_archive(const FileSource& source) {
  const fs::path& path = source.path;
  const auto archive = std::make_shared<const ZipArchive>(source);
  std::vector<FileSource> files;
  for (const fs::path& member : archive->paths()) {
    const fs::path inside = member.native().substr(path.native().size());
    if (std::none_of(inside.begin(), inside.end(), is_junk_file)) files.push_back({member, archive});
  }
  fold_stores(files);
  return files;
}

}  // namespace lamina::detail
