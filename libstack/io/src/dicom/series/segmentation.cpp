// Loads a DICOM Segmentation (SEG) as one label map.
#include <algorithm>
#include <cmath>
#include <mutex>

#include "dicom/series/loading.hpp"
#include "dicom/series/slice_sources.hpp"
#include "read_errors.hpp"

namespace lamina::detail {
namespace {

constexpr double longest_filled_gap = 4096;

struct SegmentPlanes {
  std::vector<Vec3> positions_mm;
  /// For each image, the index of its plane in `positions_mm`.
  std::vector<int> indices;
};

// Restores the empty planes that writers leave out. Otherwise a label would reach halfway to the next stored plane.
SegmentPlanes find_planes(const DicomSlices& images) {
  const DicomImage& first = *images.front().image;
  const Vec3 normal = first.normal();
  const double tolerance_mm = 0.01 * std::min(first.spacing_mm.x, first.spacing_mm.y);
  const auto step_to = [&](std::size_t i) {
    return dot(images[i].image->position_mm - images[i - 1].image->position_mm, normal);
  };
  double least_mm = INFINITY;
  for (std::size_t i = 1; i < images.size(); ++i)
    least_mm = step_to(i) > tolerance_mm ? std::min(least_mm, step_to(i)) : least_mm;
  const double stated = least_mm / first.spacing_mm.z;
  const double spacing_mm =
      stated > 1.5 && std::abs(stated - std::round(stated)) < 0.05 ? first.spacing_mm.z : least_mm;

  SegmentPlanes planes{{first.position_mm}, {0}};
  for (std::size_t i = 1; i < images.size(); ++i) {
    const Vec3 from = planes.positions_mm.back();
    const Vec3 to = images[i].image->position_mm;
    if (step_to(i) > tolerance_mm) {
      const auto steps = static_cast<int>(std::clamp(std::round(step_to(i) / spacing_mm), 1.0, longest_filled_gap));
      for (int step = 1; step <= steps; ++step) planes.positions_mm.push_back(from + (to - from) * step / steps);
    } else if (length(to - from) > 10 * tolerance_mm) {
      throw_unsupported("is a segmentation in tiles");
    }
    if (std::ssize(planes.positions_mm) > max_slice_count)
      throw Unsupported(text("has more than the limit of ", max_slice_count, " slices"));
    planes.indices.push_back(static_cast<int>(planes.positions_mm.size()) - 1);
  }
  return planes;
}

// Calls `mark(i, label)` for each pixel of the image that belongs to a segment.
template <class Mark>
void for_each_marked(std::span<const std::byte> pixels, const DicomSlice& image, const Mark& mark) {
  const std::size_t pixel_bytes = sample_bytes(image.file->layout.type);
  const int threshold = image.file->segment_threshold.value();
  const std::size_t width = image.image->tile.width;
  for (std::size_t row = 0; row < static_cast<std::size_t>(image.image->tile.area()); row += width) {
    // Most rows of a segment's frame are empty.
    if (is_all_zero(pixels.subspan(row * pixel_bytes, width * pixel_bytes))) continue;
    for (std::size_t i = row; i < row + width; ++i) {
      const int pixel = std::to_integer<int>(pixels[i * pixel_bytes]) |
                        (pixel_bytes == 2 ? std::to_integer<int>(pixels[2 * i + 1]) << 8 : 0);
      if (pixel >= threshold) mark(i, image.image->segment == 0 ? pixel : image.image->segment);
    }
  }
}

// Draws a segment into a plane; the higher label wins, whatever the order. Returns whether two labels overlapped.
template <class Label>
bool paint(std::span<const std::byte> pixels, const DicomSlice& image, std::span<std::byte> plane) {
  auto* labels = reinterpret_cast<Label*>(plane.data());
  bool overlaps = false;
  for_each_marked(pixels, image, [&](std::size_t i, int label) {
    overlaps = overlaps || (labels[i] != 0 && labels[i] != label);
    labels[i] = std::max(labels[i], static_cast<Label>(label));
  });
  return overlaps;
}

// Calls `take(i, pixels)` for each image, one at a time.
void decode_segments(const DicomSlices& images, const LoadOptions& options, IoJob& job,
                     const std::function<void(std::size_t, std::span<const std::byte>)>& take) {
  std::mutex mutex;
  const auto no_buffer = [](std::size_t /*image*/) { return std::span<std::byte>(); };
  const auto take_in_turn = [&](std::size_t i, std::span<const std::byte> pixels) {
    const std::lock_guard lock(mutex);
    take(i, pixels);
  };
  // A label map with a frame missing would look whole.
  for (const std::string& failure : decode_slices(images, options, job, no_buffer, take_in_turn).failures) {
    if (!failure.empty()) throw FileError(failure);
  }
}

std::map<int, Runs> load_segment_runs(const DicomSlices& images, const std::vector<int>& planes,
                                      const LoadOptions& options, IoJob& job) {
  std::map<int, Runs> by_label;
  decode_segments(images, options, job, [&](std::size_t image, std::span<const std::byte> pixels) {
    const std::size_t width = images[image].image->tile.width;
    for_each_marked(pixels, images[image], [&](std::size_t i, int label) {
      const Run voxel{planes[image], static_cast<int>(i / width), static_cast<int>(i % width),
                      static_cast<int>(i % width) + 1};
      Runs& runs = by_label[label];
      if (!runs.empty() && runs.back().z == voxel.z && runs.back().y == voxel.y && runs.back().end_x == voxel.x) {
        ++runs.back().end_x;
      } else {
        runs.push_back(voxel);
      }
    });
  });
  for (auto& entry : by_label) std::sort(entry.second.begin(), entry.second.end());
  return by_label;
}

}  // namespace

Series segmentation_series(DicomSlices images) {
  SegmentPlanes planes = find_planes(images);
  const Placement placement = placement_of(*images.front().image, planes.positions_mm);
  const DicomFile& file = *images.front().file;
  const bool is_wide =
      file.layout.type == SampleType::uint16 ||
      std::any_of(images.begin(), images.end(), [](const DicomSlice& one) { return one.image->segment > 255; });
  Series series = describe_series(file, placement);
  series.files = {file.source.path};
  series.info.file_count = 1;
  series.info.voxel_type = is_wide ? VoxelType::uint16 : VoxelType::uint8;
  if (file.segment_threshold > 1)
    series.info.warnings.emplace_back(
        "the segments are fractional; a voxel counts from half of the largest fraction on");

  // A plane has an image for each segment in it, or none. The first stands for them all.
  DicomSlices sources(planes.positions_mm.size(), {images.front().file});
  for (std::size_t i = images.size(); i-- > 0;) sources[planes.indices[i]] = images[i];
  series.dicom = std::make_shared<SliceSources>(std::vector<DicomSlices>{std::move(sources)});
  series.load_runs = std::bind_front(load_segment_runs, images, planes.indices);
  series.load = [images = std::move(images), indices = std::move(planes.indices), placement, is_wide](
                    const LoadOptions& options, IoJob& job) {
    LoadResult result{Stack::allocate(is_wide ? VoxelType::uint16 : VoxelType::uint8, placement.extent(),
                                      placement.geometry(), images.front().file->metadata)};
    Edit edit = result.stack.edit();
    bool overlaps = false;
    decode_segments(images, options, job, [&](std::size_t i, std::span<const std::byte> pixels) {
      overlaps =
          (is_wide ? paint<std::uint16_t> : paint<std::uint8_t>)(pixels, images[i], edit.bytes(indices[i])) || overlaps;
    });
    if (overlaps) result.warnings.emplace_back(overlap_warning);
    return result;
  };
  return series;
}

}  // namespace lamina::detail
