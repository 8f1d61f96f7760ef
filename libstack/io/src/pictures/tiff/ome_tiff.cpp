#include "pictures/tiff/ome_tiff.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "input_limits.hpp"
#include "pictures/tiff/ome_planes.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// The volumes that one OME-XML description defines.
struct OmeTiffDataset {
  std::vector<TiffVolume> volumes;
  std::vector<std::string> names;
  /// Why images are left out.
  std::vector<std::string> failures;
};

// Why an OME-TIFF file is in none of its description's series, and the spacing to use if it is read as a picture.
struct UnusedOmeFile {
  std::string reason;
  Vec3 spacing_mm;
};

// Images with no TiffData follow each other in the file that describes them.
void add_default_tiff_data(OmeXml& xml, const OmeFile& home) {
  if (!home.tiff) return;
  if (xml.images.empty()) xml.images.emplace_back();
  const int samples = ome_channels_in(home.tiff->shapes.front());
  std::int64_t page = 0;
  for (OmeImage& image : xml.images) {
    if (image.tiff_data.empty()) image.tiff_data.push_back({.ifd = page});
    const PlaneAxes& axes = image.axes;
    const std::int64_t frames =
        std::min<std::int64_t>(std::max<std::int64_t>(1, axes.channels / samples) * axes.times, max_frames);
    page = std::min<std::int64_t>(page + std::max<std::int64_t>(1, axes.slices) * frames, max_frames);
  }
}

// Warns of the images and pages that the dataset's series leave out.
void warn_of_omissions(OmeTiffDataset& dataset) {
  std::set<std::pair<const TiffFile*, int>> used;
  std::set<const TiffFile*> files;
  for (const TiffVolume& volume : dataset.volumes) {
    for (const TiffPlane& plane : volume.planes) used.emplace(volume.files[plane.file].get(), plane.page);
    for (const auto& file : volume.files) files.insert(file.get());
  }
  std::size_t pages = 0;
  for (const TiffFile* file : files) pages += file->full_pages;
  for (TiffVolume& volume : dataset.volumes) {
    if (!dataset.failures.empty()) {
      volume.shape.warnings.push_back(text("the dataset has ", counted(dataset.failures.size(), "more image"),
                                           " that cannot be read: it ", dataset.failures.front()));
    } else if (pages > used.size()) {
      volume.shape.warnings.push_back(text("its OME-XML gives no place in a whole frame to ",
                                           counted(pages - used.size(), "page"), ", which Lamina leaves out"));
    }
  }
}

OmeTiffDataset map_images(const OmeXml& xml, OmeReferences references) {
  OmeTiffDataset dataset;
  // A plane is counted where it is placed, and again where it is collected.
  std::int64_t planes_left = 3 * std::int64_t{max_frames};
  for (const OmeImage& image : xml.images) {
    try {
      dataset.volumes.push_back(map_ome_planes(image, references, planes_left));
      dataset.names.push_back(image.name.empty() ? text("image ", &image - xml.images.data()) : image.name);
    } catch (const FileError& error) {
      dataset.failures.emplace_back(error.what());
    }
  }
  warn_of_omissions(dataset);
  return dataset;
}

// Sorts OME-TIFF files into series, plain pictures and refused files, so that each dataset is listed once.
class OmeGrouping {
 public:
  OmeGrouping(const std::vector<OmeFile>& files, DiscoveryResult& found, std::vector<Picture>& pictures)
      : index_(files), found_(found), pictures_(pictures) {}

  void add(const OmeFile& file) {
    if (is_placed(file)) return;
    try {
      const UnusedOmeFile leftover = add_dataset_of(file);
      if (is_placed(file)) return;
      if (!file.has_one_page()) throw FileError(leftover.reason);
      PictureShape shape = file.tiff->shapes.front();
      shape.spacing_mm = leftover.spacing_mm;
      shape.warnings.push_back("this is read as plain pictures, as the OME-TIFF " + leftover.reason);
      pictures_.push_back({file.source, "TIFF", read_tiff_picture, shape});
    } catch (const Error& error) {
      found_.refused.push_back(RefusedFile::of(file.source.path, error));
    }
  }

  // A file of a set may have been listed by itself too, if it has no description of its own.
  void finish() {
    std::erase_if(pictures_, [&](const Picture& picture) { return is_member(picture.source.path); });
    std::erase_if(found_.series, [&](const Series& series) { return is_member(series.files.front()); });
    std::ranges::move(series_, std::back_inserter(found_.series));
  }

 private:
  [[nodiscard]] bool is_member(const std::filesystem::path& path) const {
    return members_.contains(path.lexically_normal());
  }
  [[nodiscard]] bool is_placed(const OmeFile& file) const {
    return is_member(file.source.path) || (!pictures_.empty() && pictures_.back().source.path == file.source.path);
  }

  UnusedOmeFile add_dataset_of(const OmeFile& file) {
    OmeXml xml = description_of(file);
    if (xml.metadata_file.empty()) return add_dataset(std::move(xml), file, !file.tiff);
    const OmeFile* home = nullptr;
    const std::string failure = failure_of([&] { home = &index_.named(file, xml.metadata_file); });
    if (home == nullptr)
      return {text("has its OME-XML in another file, but ", quoted_text(xml.metadata_file), " ", failure)};
    // Many files may name one description.
    if (!leftovers_.contains(home)) leftovers_[home] = add_dataset(description_of(*home), *home, true);
    return leftovers_[home];
  }

  // `is_shared` says that the series count `home`, which has the description, among their files.
  UnusedOmeFile add_dataset(OmeXml xml, const OmeFile& home, bool is_shared) {
    add_default_tiff_data(xml, home);
    OmeTiffDataset dataset = map_images(xml, {index_, home, xml});
    for (std::size_t i = 0; i < dataset.volumes.size(); ++i) {
      TiffVolume& volume = dataset.volumes[i];
      if (xml.images.size() == 1 && home.has_one_page() && volume.files == std::vector{home.tiff} && !is_shared) {
        pictures_.push_back({home.source, "TIFF", read_tiff_picture, volume.shape});
        break;
      }
      // An image is met again through each file of its set that is in no series.
      const TiffPlane& first = volume.planes.front();
      if (!known_images_.emplace(volume.files[first.file], first.page, volume.planes.size()).second) continue;
      Series& series = series_.emplace_back(series_of(std::move(volume)));
      if (xml.images.size() > 1) series.info.description += ": " + dataset.names[i];
      if (is_shared && std::ranges::count(series.files, home.source.path) == 0)
        series.files.push_back(home.source.path);
      series.info.file_count = static_cast<int>(series.files.size());
      for (const std::filesystem::path& path : series.files) members_.insert(path.lexically_normal());
    }
    return {dataset.failures.empty() ? "has no plane that its OME-XML describes" : dataset.failures.front(),
            xml.images.empty() ? Vec3{} : xml.images.front().spacing_mm};
  }

  OmeFileIndex index_;
  DiscoveryResult& found_;
  std::vector<Picture>& pictures_;
  std::vector<Series> series_;
  std::set<std::filesystem::path> members_;
  /// The first file and page of each of `series_`, and its number of planes.
  std::set<std::tuple<std::shared_ptr<const TiffFile>, int, std::size_t>> known_images_;
  std::map<const OmeFile*, UnusedOmeFile> leftovers_;
};

}  // namespace

void group_ome(const std::vector<OmeFile>& files, DiscoveryResult& found, std::vector<Picture>& pictures, IoJob& job) {
  if (files.empty()) return;
  OmeGrouping grouping(files, found, pictures);
  for (const OmeFile& file : files) {
    job.advance(0);
    grouping.add(file);
  }
  grouping.finish();
}

}  // namespace lamina::detail
