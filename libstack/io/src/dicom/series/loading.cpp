#include "dicom/series/loading.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "dicom/pixels/pixel_reader.hpp"
#include "input_limits.hpp"
#include "lamina/detail/workers.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// The frames to decode from one file.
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

std::shared_ptr<const PixelReader> reader_for(const DicomFile& file, const InputFile& input, bool will_read_again) {
  const auto make_reader = [&] {
    const auto file_layout = std::make_shared<DicomFileLayout>();
    file_layout->read(input, "");
    if (std::hash<std::string>()(file_layout->attributes) != file.fingerprint) throw_changed();
    return std::make_shared<const PixelReader>(file_layout, file.layout, file.frame_count, input);
  };
  if (!will_read_again) return make_reader();
  // Opening `input` has shown that the file is still the one that was listed.
  const std::lock_guard lock(file.reader_cache->mutex);
  if (!file.reader_cache->reader) file.reader_cache->reader = make_reader();
  return file.reader_cache->reader;
}

void copy_tile(std::span<const std::byte> frame, const DicomFile& file, const Rect& tile, std::span<std::byte> voxels) {
  const std::size_t size = voxel_bytes(file.voxel_type);
  for (std::size_t y = 0; y < static_cast<std::size_t>(tile.height); ++y) {
    std::copy_n(&frame[((tile.y + y) * file.layout.size.width + tile.x) * size], tile.width * size,
                &voxels[y * tile.width * size]);
  }
}

}  // namespace

DecodeOutcome decode_slices(const DicomSlices& slices, const LoadOptions& options, IoJob& job,
                            const std::function<std::span<std::byte>(std::size_t)>& buffer_for,
                            const std::function<void(std::size_t, std::span<const std::byte>)>& take, int color_bits) {
  DecodeOutcome decoded{std::vector<std::string>(slices.size())};
  std::atomic<bool> exact = true;
  Decoder decoder(options.decoder_command);

  const auto read_frame = [&](const PixelReader& reader, const InputFile& input,
                              const std::vector<std::size_t>& indices) {
    const auto& [file, image] = slices[indices.front()];
    const std::size_t bytes = file->layout.pixel_count() * voxel_bytes(file->voxel_type);
    const std::span<std::byte> first = buffer_for(indices.front());
    std::vector<std::byte> buffer(first.size() == bytes ? 0 : bytes);
    const std::span<std::byte> frame = buffer.empty() ? first : buffer;
    if (!reader.read(input, image->frame, image->table, frame, decoder, color_bits)) exact = false;
    for (const std::size_t i : indices) {
      if (!buffer.empty() && !first.empty()) copy_tile(frame, *file, slices[i].image->tile, buffer_for(i));
      if (take) take(i, frame);
    }
  };
  const auto fail = [&](const std::vector<std::size_t>& indices, const std::string& reason) {
    for (const std::size_t i : indices) decoded.failures[i] = reason;
  };
  const auto read_file = [&](const FileTask& task) {
    const DicomFile& file = *task.file;
    const InputFile input(file.source);
    const bool has_other_frames = std::ssize(task.frames) < file.frame_count;
    const std::shared_ptr<const PixelReader> reader = reader_for(file, input, has_other_frames && !options.preview);
    // An archive gives plain pixels no faster to more threads, and would have to hold them all.
    const bool in_order = !file.source.is_on_disk() && !reader->is_compressed();
    const auto read_one = [&](std::size_t i) {
      fail(task.frames[i], failure_of([&] { read_frame(*reader, input, task.frames[i]); }));
      job.advance(std::ssize(task.frames[i]));
    };
    parallel_for(task.frames.size(), read_one, in_order ? 1 : job.threads);
    input.verify();
  };

  const std::vector<FileTask> tasks = tasks_of(slices);
  job.begin(Progress::Stage::loading, std::ssize(slices));
  const auto run_task = [&](std::size_t i) {
    const std::string reason = failure_of([&] { read_file(tasks[i]); });
    if (reason.empty()) return;
    for (const std::vector<std::size_t>& indices : tasks[i].frames) fail(indices, reason);
  };
  parallel_for(tasks.size(), run_task, job.threads);
  decoded.exact = exact;
  return decoded;
}

int used_color_bits(const DicomSlices& slices, const LoadOptions& options, IoJob& job) {
  std::atomic<int> used = 0;
  Decoder decoder(options.decoder_command);
  const auto measure = [&](const FileTask& task) {
    const PixelLayout& layout = task.file->layout;
    if (!layout.may_overstate_color_bits() || used >= layout.bits_stored) return;
    const InputFile input(task.file->source);
    const std::shared_ptr<const PixelReader> reader = reader_for(*task.file, input, false);
    for (std::size_t i = 0; i < task.frames.size() && used < layout.bits_stored; ++i) {
      job.advance(0);
      int bits = 0;
      failure_of([&] { bits = reader->used_color_bits(input, slices[task.frames[i].front()].image->frame, decoder); });
      for (int seen = used; seen < bits;) used.compare_exchange_weak(seen, bits);
    }
  };
  const std::vector<FileTask> tasks = tasks_of(slices);
  // Decoding reports the files that fail.
  parallel_for(
      tasks.size(), [&](std::size_t i) { failure_of([&] { measure(tasks[i]); }); }, job.threads);
  return used == 0 ? 0 : std::max(8, used.load());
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
  return checked_placement(geometry, extent, "is in a series with");
}

Series describe_series(const DicomFile& file, const Placement& placement) {
  Series series{.info = {.description = file.description,
                         .format = "DICOM",
                         .modality = file.metadata.modality,
                         .voxel_type = file.voxel_type,
                         .extent = placement.extent(),
                         .spacing_mm = placement.spacing_mm(),
                         .warnings = placement_warnings(placement),
                         .unit = file.metadata.unit,
                         .labels = file.metadata.labels,
                         .uid = file.series_uid,
                         .patient = file.patient},
                .is_secondary = file.is_localizer || !file.is_placed || file.segment_threshold};
  std::vector<std::string>& warnings = series.info.warnings;
  warnings.insert(warnings.end(), file.warnings.begin(), file.warnings.end());
  if (!file.is_placed)
    warnings.emplace_back(
        "the images have no position in the patient, so each is a frame by itself, and left and right may be swapped");
  if (!file.has_spacing) warnings.emplace_back(no_spacing_warning);
  if (file.is_placed && placement.extent().depth == 1 && file.images.front().spacing_mm.z == 0)
    warnings.emplace_back(no_thickness_warning);
  return series;
}

}  // namespace lamina::detail
