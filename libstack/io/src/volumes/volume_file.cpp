#include "volumes/volume_file.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>

#include "channels.hpp"
#include "files/input_file.hpp"
#include "input_limits.hpp"
#include "lamina/detail/workers.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr std::uint64_t min_mapped_bytes = 64U << 20U;
constexpr std::size_t prefault_lead_bytes = 4U << 20U;
constexpr std::size_t min_prefaulted_slice_bytes = 64U << 10U;

// Asks the kernel for a buffer's pages now, without touching its bytes. An older kernel refuses, which does no harm.
void prefault([[maybe_unused]] std::span<std::byte> buffer) {
#ifdef MADV_POPULATE_WRITE
  const std::size_t into_page = reinterpret_cast<std::uintptr_t>(buffer.data()) % sysconf(_SC_PAGESIZE);
  madvise(buffer.data() - into_page, buffer.size() + into_page, MADV_POPULATE_WRITE);
#endif
}

// One thread must unpack a stream, and page faults would take a good part of its time. So a second thread takes them,
// only a little ahead, since the stream may be far shorter than its header says.
void fill_in_order(std::span<const std::span<std::byte>> buffers, const std::function<void(std::size_t)>& fill) {
  const std::size_t lead = 1 + prefault_lead_bytes / buffers.front().size();
  std::atomic<std::size_t> filled = 0;
  const auto publish = [&filled](std::size_t count) {
    filled = count;
    filled.notify_one();
  };
  run_on_workers(2, [&](int member) {
    if (member == 0) {
      try {
        for (std::size_t z = 0; z < buffers.size(); publish(++z)) fill(z);
      } catch (...) {
        publish(buffers.size());
        throw;
      }
      return;
    }
    for (std::size_t z = 0, done = filled; z < buffers.size() && done < buffers.size(); done = filled) {
      if (z > done + lead) {
        filled.wait(done);
      } else if (const std::size_t next = z++; next > done) {
        prefault(buffers[next]);
      }
    }
  });
}

}  // namespace

void VolumeHeader::set_sizes(std::span<const std::int64_t> sizes) {
  constexpr std::array<std::int64_t, 4> limits{max_slice_side, max_slice_side, max_slice_count, max_frames};
  std::array<int, 4> kept{1, 1, 1, 1};
  double voxels = 1;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const std::int64_t size = sizes[axis];
    if (size < 1) throw_damaged("gives ", size, " as the size of axis ", axis + 1);
    if (axis >= kept.size()) {
      if (size > 1) throw_unsupported("has ", axis + 1, " dimensions");
    } else if (size > limits[axis]) {
      throw Unsupported(text("has ", size, " voxels along axis ", axis + 1, ", past the limit of ", limits[axis]));
    } else {
      kept[axis] = static_cast<int>(size);
      voxels *= kept[axis];
    }
  }
  if (voxels > max_voxels) throw Unsupported(text("has ", voxels, " voxels, past the limit of ", max_voxels));
  extent = {kept[0], kept[1], kept[2]};
  frames = kept[3];
}

void VolumeHeader::set_channels(std::int64_t count, bool are_slowest) {
  if (count < 2) return;
  channels = complete_channels({}, count);
  counts_times_first = are_slowest && !channels.empty();
}

void VolumeHeader::apply_unit(double unit_mm) {
  for (Vec3& step : steps_mm) step = step * unit_mm;
  origin_mm = origin_mm * unit_mm;
}

Geometry VolumeHeader::geometry() const {
  const auto& [x, y, z] = steps_mm;
  return {
      .spacing_mm = {length(x), length(y), length(z)}, .origin_mm = origin_mm, .x_axis = x, .y_axis = y, .z_axis = z};
}

std::size_t VolumeHeader::slice_bytes() const { return sample_bytes(type) * extent.width * extent.height; }

std::int64_t frame_count(std::int64_t slow_size, std::int64_t fast_size) {
  if (slow_size <= max_frames / fast_size) return slow_size * fast_size;
  const double count = static_cast<double>(slow_size) * static_cast<double>(fast_size);
  throw Unsupported(text("has ", count, " frames, past the limit of ", max_frames));
}

std::string frame_order_warning(std::int64_t slow_size, std::int64_t fast_size) {
  return text("two axes are not in space, so the frames are ", slow_size, " runs of ", fast_size,
              ", one after another");
}

Series describe_volume(const VolumeHeader& header, const FileSource& header_file, const FileSource& data_file) {
  const Placement placement = checked_placement(header.geometry(), header.extent);
  Series series{.files = {header_file.path}};
  if (data_file.path != header_file.path) series.files.push_back(data_file.path);
  series.info = {.description = printable(header_file.path.filename().string()),
                 .format = header.format,
                 .modality = header.metadata.modality,
                 .voxel_type = voxel_type_for(header.type),
                 .extent = header.extent,
                 .frames = header.frames,
                 .spacing_mm = placement.spacing_mm(),
                 .file_count = static_cast<int>(series.files.size()),
                 .warnings = placement_warnings(placement)};
  series.info.channels = header.channels;
  series.info.counts_times_first = header.counts_times_first;
  series.info.warnings.insert(series.info.warnings.end(), header.warnings.begin(), header.warnings.end());
  return series;
}

LoadResult fill_stack(const VolumeHeader& header, IoJob& job, bool in_order,
                      const std::function<void(int, std::span<std::byte>)>& read_slice) {
  const SliceRange wanted = job.wanted_slices({header.geometry(), header.extent});
  LoadResult result{Stack::allocate(voxel_type_for(header.type), header.extent, header.geometry(), header.metadata,
                                    {.only = wanted})};
  Edit edit = result.stack.edit();
  edit.set_rescale(header.rescale);
  const int first = std::max(0, wanted.first);
  std::vector<std::span<std::byte>> buffers;
  for (int z = first; z < std::min(wanted.end(), header.extent.depth); ++z) buffers.push_back(edit.bytes(z));
  std::atomic<bool> exact = true;
  const auto fill = [&](std::size_t i) {
    const bool is_direct = header.type <= SampleType::rgb8;
    std::vector<std::byte> samples(is_direct ? 0 : header.slice_bytes());
    read_slice(first + static_cast<int>(i), is_direct ? buffers[i] : samples);
    if (!is_direct && !convert_samples(header.type, samples, buffers[i])) exact = false;
    job.advance();
  };
  job.begin(Progress::Stage::loading, std::ssize(buffers));
  if (in_order && thread_count(job.threads) > 1 && !buffers.empty() &&
      buffers.front().size() >= min_prefaulted_slice_bytes) {
    fill_in_order(buffers, fill);
  } else {
    parallel_for(buffers.size(), fill, in_order ? 1 : job.threads);
  }
  if (!exact) result.warnings.push_back(precision_warning(header.type));
  return result;
}

std::optional<Stack> map_stack(const VolumeHeader& header, const LoadOptions& options, const FileSource& file,
                               const std::function<std::uint64_t(int)>& offset_of) {
  if (!options.map_large_files || header.frame_bytes() < min_mapped_bytes || header.type > SampleType::rgb8)
    return std::nullopt;
  const InputFile input(file);
  const std::shared_ptr<const std::byte> pages = input.map();
  if (!pages) return std::nullopt;
  std::vector<Slice> slices;
  for (int z = 0; z < header.extent.depth; ++z) {
    if (offset_of(z) > input.size() || input.size() - offset_of(z) < header.slice_bytes()) throw_changed();
    slices.push_back({pages.get() + offset_of(z), 0, header.rescale, pages});
  }
  return Stack::borrow(std::move(slices), voxel_type_for(header.type), {header.extent.width, header.extent.height},
                       header.geometry(), header.metadata);
}

}  // namespace lamina::detail
