#include "pictures/tiff/ome_planes.hpp"

#include <algorithm>
#include <map>

#include "input_limits.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// Collects which TIFF page holds each (Z, C, T) plane of one OME image, and makes a `TiffVolume` of them.
class OmePlaneMap {
 public:
  OmePlaneMap(const OmeImage& image, std::int64_t& planes_left)
      : image_(image), axes_(image.axes), planes_left_(planes_left) {}

  void add(const OmeTiffData& data, const OmeFile& file) {
    const TiffFile& tiff = *file.tiff;
    const std::int64_t end =
        std::min<std::int64_t>(std::ssize(tiff.pages), data.ifd + data.plane_count.value_or(max_frames));
    std::int64_t offset = 0;
    for (std::int64_t page = data.ifd; page < end; ++page) {
      spend(1);
      if (tiff.pages[page].shape == TiffPage::thumbnail) continue;
      const PictureShape& shape = tiff.shapes[tiff.pages[page].shape];
      if (volume_.files.empty()) begin(tiff, shape);
      if (data.first_z >= axes_.slices || data.first_c >= axes_.channels || data.first_t >= axes_.times)
        throw FileError("has OME-XML whose TiffData names a plane outside its image");
      const std::int64_t plane = axes_.plane_of(data.first_z, data.first_t * axes_.channels + data.first_c) + offset++;
      if (plane >= axes_.slices * axes_.frames()) return;
      if (shape != volume_.shape) continue;
      const auto [number, is_new] = file_numbers_.try_emplace(&tiff, volume_.files.size());
      if (is_new) volume_.files.push_back(file.tiff);
      const TiffPlane place{number->second, static_cast<int>(page)};
      const TiffPlane& kept = pages_.try_emplace(plane, place).first->second;
      has_conflict_ = has_conflict_ || kept.file != place.file || kept.page != place.page;
    }
  }

  // `problem` names a file that is missing.
  TiffVolume finish(const std::string& problem) && {
    const std::string cause = problem.empty() ? "it is cut short, or only a part of its scan" : problem;
    std::vector<std::int64_t> missing;
    const int samples = volume_.shape.channels;
    for (std::int64_t frame = 0; !pages_.empty() && frame < axes_.frames(); ++frame) {
      if (!add_frames(frame)) missing.push_back(frame * samples);
    }
    if (volume_.planes.empty()) {
      throw FileError(text("has ", counted(pages_.size(), "page"), " for an image, but describes ",
                           counted(axes_.slices, "slice"), ", ", counted(axes_.channels, "channel"), " and ",
                           counted(axes_.times, "time"), "; ", cause));
    }
    PictureShape& shape = volume_.shape;
    shape.spacing_mm = image_.spacing_mm;
    shape.warnings.insert(shape.warnings.end(), image_.warnings.begin(), image_.warnings.end());
    // Frames that are numbered anew are no longer in step with the channels, unless the last time points are missing.
    const std::int64_t frames = std::ssize(volume_.planes) / axes_.slices;
    if ((missing.empty() || missing.front() == frames) && frames % (axes_.channels * samples) == 0) {
      volume_.channels = axes_.channels * samples;
      shape.stated_channels = image_.channels;
    }
    if (!missing.empty()) {
      shape.warnings.push_back(text("this series leaves out ", missing.size() * samples, " of its ",
                                    axes_.frames() * samples, " frames for lack of slices, first frame ",
                                    missing.front(), ", and numbers the others anew; ", cause));
    }
    if (has_conflict_) shape.warnings.emplace_back("its OME-XML gives one plane several pages; the first is used");
    if (image_.size.width > 0 && image_.size.height > 0 && image_.size != shape.size)
      shape.warnings.emplace_back("its OME-XML states another size than its pages have, so its spacing may be wrong");
    return std::move(volume_);
  }

 private:
  void spend(std::int64_t planes) {
    planes_left_ -= planes;
    if (planes_left_ < 0) throw Unsupported(text("describes more than the limit of ", max_frames, " planes"));
  }

  // The first page shows how many of the image's channels each page holds.
  void begin(const TiffFile& tiff, const PictureShape& shape) {
    volume_.shape = shape;
    axes_.channels = std::max<std::int64_t>(1, axes_.channels / ome_channels_in(shape));
    if (axes_.slices == 0) axes_.slices = std::max<std::int64_t>(1, std::ssize(tiff.pages) / axes_.frames());
    if (axes_.frames() > max_frames || axes_.frames() * axes_.slices > max_frames) spend(planes_left_ + 1);
    volume_.slices = axes_.slices;
  }

  // Adds a frame for each sample of a pixel, unless a slice is missing.
  bool add_frames(std::int64_t frame) {
    std::vector<TiffPlane> slices;
    for (std::int64_t z = 0; z < axes_.slices; ++z) {
      spend(volume_.shape.channels);
      const auto found = pages_.find(axes_.plane_of(z, frame));
      if (found == pages_.end()) return false;
      slices.push_back(found->second);
    }
    for (int sample = 0; sample < volume_.shape.channels; ++sample) {
      for (const TiffPlane& slice : slices) volume_.planes.push_back({slice.file, slice.page, sample});
    }
    return true;
  }

  const OmeImage& image_;
  PlaneAxes axes_;
  std::int64_t& planes_left_;
  TiffVolume volume_;
  std::map<const TiffFile*, int> file_numbers_;
  /// By `PlaneAxes::plane_of`.
  std::map<std::int64_t, TiffPlane> pages_;
  bool has_conflict_ = false;
};

}  // namespace

TiffVolume map_ome_planes(const OmeImage& image, OmeReferences& references, std::int64_t& planes_left) {
  OmePlaneMap map(image, planes_left);
  bool lacks_file = false;
  for (const OmeTiffData& data : image.tiff_data) {
    const OmeFile* file = references.file_of(data);
    if (file != nullptr) map.add(data, *file);
    lacks_file = lacks_file || file == nullptr;
  }
  return std::move(map).finish(lacks_file ? references.problem() : "");
}

}  // namespace lamina::detail
