#include "pictures/tiff/tiff.hpp"

#include <algorithm>

#include "input_limits.hpp"
#include "pictures/tiff/ome_xml.hpp"
#include "pictures/tiff/tiff_volume.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// The axes of the pages, checked against their number.
PlaneAxes page_axes(const TiffMetadata& metadata, std::int64_t pages, int samples) {
  PlaneAxes axes = metadata.axes;
  // ImageJ may count the samples of a pixel as its channels.
  if (samples > 1 && axes.channels == samples && pages == std::max<std::int64_t>(1, axes.slices) * axes.times)
    axes.channels = 1;
  if (axes.slices == 0) axes.slices = std::max<std::int64_t>(1, pages / axes.frames());
  if (axes.frames() > pages || axes.slices * axes.frames() != pages || metadata.images > pages) {
    throw FileError(text("has ", counted(pages, "page"), " of one size, but describes ",
                         counted(std::max(axes.slices, metadata.images / axes.frames()), "slice"), ", ",
                         counted(axes.channels, "channel"), " and ", counted(axes.times, "time"),
                         "; it is cut short, or only a part of its scan"));
  }
  return axes;
}

Series series_of_pages(const std::shared_ptr<const TiffFile>& file, const std::vector<int>& pages, PictureShape shape) {
  const PlaneAxes axes = page_axes(file->metadata, std::ssize(pages), shape.channels);
  if (std::ssize(pages) * shape.channels > max_frames)
    throw Unsupported(text("has more than the limit of ", max_frames, " planes"));
  // The samples of a pixel subdivide one of the axes.
  const char sample_axis = file->metadata.sample_axis == '?' ? 'Z' : file->metadata.sample_axis;
  const auto samples_along = [&](char axis) { return axis == sample_axis ? shape.channels : 1; };
  const std::int64_t channels = axes.channels * samples_along('C');
  if (file->full_pages > pages.size()) {
    shape.warnings.push_back(
        text("this volume leaves out ", counted(file->full_pages - pages.size(), "page"), " of another size or type"));
  }
  TiffVolume volume{{file}, shape, axes.slices * samples_along('Z'), {}, channels};
  for (std::int64_t frame = 0; frame < channels * axes.times * samples_along('T'); ++frame) {
    const std::int64_t channel = frame % channels;
    const std::int64_t time = frame / channels;
    const std::int64_t page_frame = time / samples_along('T') * axes.channels + channel / samples_along('C');
    for (std::int64_t z = 0; z < volume.slices; ++z) {
      const std::int64_t sample = z % samples_along('Z') + channel % samples_along('C') + time % samples_along('T');
      volume.planes.push_back({0, pages[axes.plane_of(z / samples_along('Z'), page_frame)], static_cast<int>(sample)});
    }
  }
  return series_of(std::move(volume));
}

}  // namespace

bool is_tiff(std::string_view head) {
  using namespace std::string_view_literals;
  return head.starts_with("II*\0"sv) || head.starts_with("MM\0*"sv) || head.starts_with("II+\0"sv) ||
         head.starts_with("MM\0+"sv);
}

std::variant<Picture, Series, OmeFile> open_tiff(const FileSource& source, const InputFile& file) {
  TiffHandle tiff(file);
  const std::string description(tiff.description());
  const auto listed = std::make_shared<const TiffFile>(source, file, tiff);
  if (is_ome_xml(description)) return OmeFile{source, listed, OmeXml::uuid_of(description)};

  std::vector<int> pages;
  for (int page = 0; page < std::ssize(listed->pages); ++page) {
    if (listed->pages[page].shape == 0) pages.push_back(page);
  }
  const TiffMetadata& metadata = listed->metadata;
  const PictureShape shape = metadata.complete(listed->shapes.front());
  if (pages.size() == 1 && metadata.images <= 1 && (shape.channels == 1 || metadata.sample_axis == 'C'))
    return Picture{source, "TIFF", read_tiff_picture, shape};
  return series_of_pages(listed, pages, shape);
}

}  // namespace lamina::detail
