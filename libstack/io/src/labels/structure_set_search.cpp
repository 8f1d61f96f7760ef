// Finds RT structure sets in folders and zip archives.
#include "labels/structure_set_search.hpp"

#include <map>

#include "files/input_file.hpp"
#include "files/listing.hpp"
#include "files/zip_archive.hpp"
#include "labels/structure_set.hpp"
#include "lamina/load_labels.hpp"

namespace lamina {
namespace {

namespace fs = std::filesystem;
using detail::failure_of;
using detail::FileSource;

// Resolves paths that may continue inside zip archives, such as study.zip/rs.dcm. It reads each archive's directory
// once.
class ArchivePaths {
 public:
  // Throws `FileError` or `Unsupported` if a file on the way is no readable archive.
  FileSource source_at(const fs::path& path) {
    std::error_code ignored;
    fs::path reached;
    std::shared_ptr<const detail::ZipArchive> archive;
    for (const fs::path& part : absolute(path, ignored)) {
      if (archive ? archive->contains(reached) : is_regular_file(reached, ignored)) {
        std::shared_ptr<const detail::ZipArchive>& known = archives_[reached];
        if (!known) known = std::make_shared<const detail::ZipArchive>(FileSource{reached, archive});
        archive = known;
      }
      reached /= part;
    }
    return {reached, archive};
  }

 private:
  std::map<fs::path, std::shared_ptr<const detail::ZipArchive>> archives_;
};

// The file at the path, or the files in a folder and its subfolders.
std::vector<FileSource> files_at(const fs::path& path) {
  const FileSource source = ArchivePaths().source_at(path);
  if (std::error_code ignored; !is_directory(source.path, ignored)) return {source};
  detail::IoJob job{OpenOptions{}};
  detail::DiscoveryResult unlisted;
  return list_folder(source.path, true, job, unlisted);
}

bool begins_as_zip(const FileSource& file) { return detail::is_zip(detail::InputFile(file).head(4)); }

void add_structure_sets(const std::vector<FileSource>& files, std::vector<fs::path>& found) {
  for (const FileSource& file : files) {
    failure_of([&] {
      if (begins_as_zip(file)) {
        add_structure_sets(list_archive(file), found);
      } else if (begins_as_structure_set(file)) {
        found.push_back(file.path);
      }
    });
  }
}

}  // namespace

std::optional<FileSource> detail::only_structure_set_at(const fs::path& path) {
  std::optional<FileSource> found;
  failure_of([&] {
    std::vector<FileSource> files = files_at(path);
    while (files.size() == 1 && begins_as_zip(files.front())) files = list_archive(files.front());
    if (files.size() == 1 && begins_as_structure_set(files.front())) found = files.front();
  });
  return found;
}

bool is_structure_set(const fs::path& path) { return detail::only_structure_set_at(path).has_value(); }

std::vector<fs::path> structure_sets_at(const fs::path& path) {
  std::vector<fs::path> found;
  failure_of([&] { add_structure_sets(files_at(path), found); });
  return found;
}

std::vector<fs::path> structure_sets_in(const Catalog& catalog) {
  ArchivePaths paths;
  std::vector<fs::path> found;
  for (const SkippedFile& skipped : catalog.skipped()) {
    failure_of([&] {
      const FileSource file = paths.source_at(skipped.path);
      if (begins_as_structure_set(file)) found.push_back(file.path);
    });
  }
  return found;
}

}  // namespace lamina
