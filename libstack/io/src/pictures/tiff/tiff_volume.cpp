#include "pictures/tiff/tiff_volume.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "pictures/palette_labels.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

std::uint64_t raw_offset_of(const TiffFile& file, const TiffPlane& plane) {
  const TiffPage& page = file.pages[plane.page];
  const PictureShape& shape = file.shapes[page.shape];
  return page.raw_offset == 0 ? 0 : page.raw_offset + plane.channel * shape.row_bytes() * shape.size.height;
}

// Reads the planes that one TIFF file contributes to a frame, from any thread. The file is open only from its first
// plane to its last, as a dataset may have more files than a process can open.
class TiffPlaneReader {
 public:
  void expect_plane() { ++planes_left_; }

  void read(const TiffFile& file, const TiffPlane& plane, const PixelRequest& request) {
    const TiffPage& page = file.pages[plane.page];
    const PictureShape& shape = file.shapes[page.shape];
    std::unique_ptr<TiffHandle> tiff = begin(file, page);
    if (page.raw_offset > 0) {
      if (input_->read(raw_offset_of(file, plane), request.samples) < request.samples.size()) throw_changed();
      if (file.is_swapped) swap_bytes(shape.type, request.samples);
    } else {
      if (!tiff) tiff = std::make_unique<TiffHandle>(*input_, page.directory);
      tiff->hints = file.metadata.hints;
      if (tiff->shape() != shape) throw_changed();
      tiff->read(shape, request);
    }
    const std::lock_guard lock(mutex_);
    if (tiff && shape.channels > 1) idle_.push_back(std::move(tiff));
    tiff.reset();
    if (--planes_left_ == 0) close();
  }

  void close() {
    idle_.clear();
    if (input_) input_->verify();
    input_.reset();
  }

 private:
  // Returns a handle that is at the page already, if there is one. A directory of many planes is slow to read.
  std::unique_ptr<TiffHandle> begin(const TiffFile& file, const TiffPage& page) {
    const std::lock_guard lock(mutex_);
    if (!input_) input_ = std::make_unique<InputFile>(file.source);
    if (idle_.empty()) return nullptr;
    std::unique_ptr<TiffHandle> tiff = std::move(idle_.back());
    idle_.pop_back();
    return tiff->directory() == page.directory ? std::move(tiff) : nullptr;
  }

  std::mutex mutex_;
  int planes_left_ = 0;
  std::unique_ptr<InputFile> input_;
  std::vector<std::unique_ptr<TiffHandle>> idle_;
};

LoadResult load_planes(const TiffVolume& volume, VolumeHeader header, const LoadOptions& options, IoJob& job) {
  const auto planes = std::span(volume.planes).subspan(options.frame * volume.slices, volume.slices);
  const TiffFile& first = *volume.files[planes.front().file];
  const bool is_one_raw_file = std::ranges::all_of(planes, [&](const TiffPlane& plane) {
    return plane.file == planes.front().file && raw_offset_of(first, plane) > 0;
  });
  if (is_one_raw_file && !(first.is_swapped && needs_swapping(header.type))) {
    if (const auto mapped =
            map_stack(header, options, first.source, [&](int z) { return raw_offset_of(first, planes[z]); }))
      return {*mapped};
  }

  const bool as_labels = options.palette_indices && volume.shape.has_palette();
  if (as_labels) header.type = SampleType::uint8;
  PaletteLabels labels;
  std::map<int, TiffPlaneReader> readers;
  const SliceRange wanted = job.wanted_slices({header.geometry(), header.extent});
  for (int z = 0; z < std::ssize(planes); ++z) {
    if (wanted.contains(z)) readers[planes[z].file].expect_plane();
  }
  const bool in_order = is_one_raw_file && !first.source.is_on_disk();
  LoadResult result = fill_stack(header, job, in_order, [&](int z, std::span<std::byte> samples) {
    const TiffPlane& plane = planes[z];
    const TiffFile& file = *volume.files[plane.file];
    std::vector<Rgb8> palette;
    const std::string failure = failure_of([&] {
      readers.at(plane.file).read(file, plane, {samples, plane.channel, as_labels ? &palette : nullptr});
    });
    if (!failure.empty())
      throw FileError(plane.file == 0 ? failure
                                      : "needs " + path_message(file.source.path.filename(), "but that " + failure));
    if (as_labels) labels.add_slice(z, samples, palette);
  });
  for (auto& [file, reader] : readers) reader.close();
  if (as_labels) labels.apply_to(result);
  return result;
}

}  // namespace

Series series_of(TiffVolume volume) {
  const VolumeHeader header = header_of_pictures("TIFF", volume.shape, volume.slices,
                                                 std::ssize(volume.planes) / volume.slices, volume.channels);
  const FileSource& first = volume.files.front()->source;
  Series series = describe_volume(header, first, first);
  series.files.clear();
  for (const auto& file : volume.files) series.files.push_back(file->source.path);
  series.info.file_count = static_cast<int>(series.files.size());
  series.info.has_palette = volume.shape.has_palette();
  series.load = [volume = std::move(volume), header](const LoadOptions& options, IoJob& job) {
    return load_planes(volume, header, options, job);
  };
  return series;
}

}  // namespace lamina::detail
