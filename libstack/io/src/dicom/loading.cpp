#include "dicom/loading.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "dicom/pixels.hpp"
#include "input_limits.hpp"
#include "lamina/detail/workers.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

struct FileTask {
  const DicomFile* file = nullptr;
  /// For each frame that is wanted, the slices in it.
  std::vector<std::vector<std::size_t>> frames;
};

std::vector<FileTask> tasks_of(const DicomSlices& slices) {
  std::map<const DicomFile*, std::map<int, std::vector<std::size_t>>> wanted;
  for (std::size_t i = 0; i < slices.size(); ++i) wanted[slices[i].file.get()][slices[i].image->frame].push_back(i);
  std::vector<FileTask> tasks;
  for (auto& [file, frames] : wanted) {
    FileTask& task = tasks.emplace_back(FileTask{file});
    for (auto& [frame, indices] : frames) task.frames.push_back(std::move(indices));
  }
  return tasks;
}

void copy_tile(std::span<const std::byte> frame, const PixelLayout& layout, const Rect& tile,
               std::span<std::byte> voxels) {
  const std::size_t size = voxel_bytes(layout.voxel_type());
  for (std::size_t y = 0; y < static_cast<std::size_t>(tile.height); ++y) {
    std::copy_n(&frame[((tile.y + y) * layout.size.width + tile.x) * size], tile.width * size,
                &voxels[y * tile.width * size]);
  }
}

}  // namespace

Decoded decode_slices(const DicomSlices& slices, const LoadOptions& options, Work& work,
                      const std::function<std::span<std::byte>(std::size_t)>& buffer_for,
                      const std::function<void(std::size_t, std::span<const std::byte>)>& take) {
  Decoded decoded{std::vector<std::string>(slices.size())};
  std::atomic<bool> exact = true;
  Decoder decoder(options.decoder_command);

  const auto read_frame = [&](const PixelReader& reader, const PixelLayout& layout,
                              const std::vector<std::size_t>& indices) {
    const std::size_t bytes = layout.pixel_count() * voxel_bytes(layout.voxel_type());
    const std::span<std::byte> first = buffer_for(indices.front());
    std::vector<std::byte> buffer(first.size() == bytes ? 0 : bytes);
    const std::span<std::byte> frame = buffer.empty() ? first : buffer;
    if (!reader.read(slices[indices.front()].image->frame, frame, decoder)) exact = false;
    for (const std::size_t i : indices) {
      if (!buffer.empty() && !first.empty()) copy_tile(frame, layout, slices[i].image->tile, buffer_for(i));
      if (take) take(i, frame);
    }
  };
  const auto fail = [&](const std::vector<std::size_t>& indices, const std::string& reason) {
    for (const std::size_t i : indices) decoded.failures[i] = reason;
  };
  const auto read_file = [&](const FileTask& task) {
    const DicomFile& file = *task.file;
    const InputFile input(file.source);
    const DicomFraming framing(input, "");
    if (std::hash<std::string>()(framing.attributes) != file.fingerprint) throw_changed();
    const PixelReader reader(framing, file.layout, file.frame_count);
    // An archive gives plain pixels no faster to more threads, and would have to hold them all.
    const bool in_order = !file.source.is_on_disk() && framing.pixels != DicomFraming::Pixels::encapsulated;
    const auto read_one = [&](std::size_t i) {
      fail(task.frames[i], failure_of([&] { read_frame(reader, file.layout, task.frames[i]); }));
      work.advance(std::ssize(task.frames[i]));
    };
    parallel_for(task.frames.size(), read_one, in_order ? 1 : work.threads);
    input.verify();
  };

  const std::vector<FileTask> tasks = tasks_of(slices);
  work.begin(Progress::Stage::loading, std::ssize(slices));
  const auto run_task = [&](std::size_t i) {
    const std::string reason = failure_of([&] { read_file(tasks[i]); });
    if (reason.empty()) return;
    for (const std::vector<std::size_t>& indices : tasks[i].frames) fail(indices, reason);
  };
  parallel_for(tasks.size(), run_task, work.threads);
  decoded.exact = exact;
  return decoded;
}

Placement placement_of(const DicomImage& image, std::vector<Vec3> positions_mm) {
  const Extent extent{image.tile.width, image.tile.height, static_cast<int>(positions_mm.size())};
  Geometry geometry{.spacing_mm = image.spacing_mm,
                    .x_axis = image.x_axis,
                    .y_axis = image.y_axis,
                    .slice_positions_mm = std::move(positions_mm)};
  if (geometry.spacing_mm.z == 0) geometry.spacing_mm.z = 1;
  if (static_cast<double>(extent.voxel_count()) > max_voxels)
    throw Unsupported(text("is in a series past the limit of ", max_voxels, " voxels"));
  try {
    return {geometry, extent};
  } catch (const InvalidArgument& error) {
    throw FileError(text("is in a series with an impossible geometry: ", split(error.what(), ";").front()));
  }
}

Series describe_series(const DicomFile& file, const Placement& placement) {
  Series series{.info = {.description = file.description,
                         .format = "DICOM",
                         .modality = file.metadata.modality,
                         .voxel_type = file.layout.voxel_type(),
                         .extent = placement.extent(),
                         .spacing_mm = placement.spacing_mm(),
                         .warnings = placement_warnings(placement),
                         .unit = file.metadata.unit,
                         .labels = file.metadata.labels,
                         .uid = file.series_uid,
                         .patient = file.patient},
                .is_secondary = file.is_localizer || !file.is_placed || file.segment_threshold};
  std::vector<std::string>& warnings = series.info.warnings;
  if (!file.is_placed)
    warnings.emplace_back(
        "the images have no position in the patient, so each is a frame by itself, and left and right may be swapped");
  if (!file.has_spacing) warnings.emplace_back(no_spacing_warning);
  if (file.is_placed && placement.extent().depth == 1 && file.images.front().spacing_mm.z == 0)
    warnings.emplace_back(no_thickness_warning);
  return series;
}

}  // namespace lamina::detail
