// Writes a series in another format. OME-Zarr is written box by box, and all else from whole frames.
#include <algorithm>
#include <cmath>

#include "lamina/cores.hpp"
#include "lamina/detail/label_runs.hpp"
#include "lamina/save.hpp"
#include "parts.hpp"
#include "strings.hpp"
#include "writing/zarr_writer.hpp"

namespace lamina {
namespace {

// A smaller series is simply loaded.
constexpr double least_streamed_bytes = 128 << 20;

bool has_right_angles(const Placement& placement) {
  const Geometry& grid = placement.geometry();
  const auto is_square = [](const Vec3& a, const Vec3& b) { return std::abs(dot(a, b)) < 1e-5; };
  return placement.is_regular() && is_square(grid.x_axis, grid.y_axis) && is_square(grid.x_axis, grid.z_axis.value()) &&
         is_square(grid.y_axis, grid.z_axis.value());
}

Stack as_floats(const Stack& stack) {
  const Snapshot stored = stack.snapshot();
  Stack values = Stack::allocate(VoxelType::float32, stored.extent());
  Edit edit = values.edit();
  for (int z = 0; z < stored.extent().depth; ++z) {
    const Slice& slice = stored.slices()[z];
    float* next = edit.voxels<float>(z).data();
    visit_voxel_type(stored.voxel_type(), [&]<class T>(T /*zero*/) {
      if constexpr (std::is_arithmetic_v<T>) {
        const auto rescaled = [&](T number) { return static_cast<float>(slice.rescale.apply(number)); };
        const auto* first = reinterpret_cast<const T*>(slice.row(0));
        std::transform(first, first + std::size_t{1} * stored.extent().width * stored.extent().height, next, rescaled);
      }
    });
  }
  return values;
}

bool is_at_or_in(const std::filesystem::path& inner, const std::filesystem::path& outer) {
  const auto real = [](const std::filesystem::path& path) {
    std::error_code ignored;
    return (weakly_canonical(absolute(path, ignored), ignored) / "").native();
  };
  return real(inner).starts_with(real(outer));
}

class Converter {
 public:
  Converter(const Catalog& catalog, const ConvertOptions& options)
      : catalog_(catalog),
        options_(options),
        info_(catalog.series_at(options.load.series)),
        frames_(frames_to_convert(info_, options.frames, options.load.frame)) {
    options_.load.as_needed = false;
    options_.load.threads = options.save.threads;
    options_.load.stop = options.save.stop;
  }

  std::vector<std::string> write(const std::filesystem::path& path) && {
    if (const std::optional<detail::ZarrInput> input = has_zarr_ending(path) ? streamed_input() : std::nullopt) {
      detail::IoJob job(options_.save);
      detail::write_ome_zarr(path, *input, options_.save.zarr_version, job);
      return std::move(warnings_);
    }
    std::vector<Stack> stacks;
    stacks.reserve(frames_.size());
    for (const int frame : frames_) stacks.push_back(load(frame, options_.load));
    for (std::string& change : save(path, stacks, options_.save)) warnings_.push_back(std::move(change));
    return std::move(warnings_);
  }

 private:
  Stack load(int frame, LoadOptions options) {
    options.frame = frame;
    const LoadResult result = catalog_.load(options);
    for (const std::string& warning : result.warnings) {
      if (std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
    }
    return result.stack;
  }

  // A stack with the geometry and the rescales of the part to write, and as few of its voxels as can be.
  Stack outline_of(int frame) {
    LoadOptions options = options_.load;
    options.progress = nullptr;
    options.map_large_files = false;
    if (info_.levels.empty()) {
      options.box.reset();
      options.slices = [](const Placement& placement) { return SliceRange{placement.extent().depth / 2, 1}; };
    } else {
      options.box = {options.box.value_or(Box{}).first, {1, 1, 1}};
    }
    return load(frame, options);
  }

  // Unset if the frames are better loaded whole, or must be, to be resampled.
  std::optional<detail::ZarrInput> streamed_input() {
    const bool is_chunked = !info_.levels.empty();
    const double bytes = static_cast<double>(info_.extent.voxel_count()) *
                         static_cast<double>(voxel_bytes(info_.voxel_type) * frames_.size());
    if (!is_chunked && bytes < least_streamed_bytes) return std::nullopt;
    const Stack first = outline_of(frames_.front());
    bool is_rescaled = false;
    for (const int frame : is_chunked ? std::vector<int>() : frames_) {
      const Snapshot own = outline_of(frame).snapshot();
      if (!has_right_angles(own.placement()) || !detail::is_same_grid(own.placement(), first.placement()))
        return std::nullopt;
      for (int z = 0; z < own.extent().depth; ++z) is_rescaled = is_rescaled || own.rescale(z) != Rescale{};
    }
    is_rescaled = is_rescaled && first.voxel_type() != VoxelType::rgb8;
    // Only all the values together tell whether integers can hold them.
    if (is_rescaled && bytes < static_cast<double>(usable_memory_bytes()) / 8) return std::nullopt;

    Level whole{first.extent(), first.placement().geometry(), {first.extent().width, first.extent().height, 1}};
    whole.geometry.slice_positions_mm.clear();
    if (is_chunked) whole = info_.levels[options_.load.level];
    const Box box = options_.load.box.value_or(Box{{}, whole.extent});
    detail::check_box_in(box, whole.extent);
    detail::ZarrInput input{is_rescaled ? VoxelType::float32 : first.voxel_type(), level_of_part(whole, {0, box}),
                            static_cast<int>(frames_.size()), info_.channels, first.metadata()};
    if (frames_.size() == 1 && input.metadata.channel) input.channels = {*input.metadata.channel};
    input.read = [this, box, is_rescaled](int frame, const Box& part) {
      LoadOptions options = options_.load;
      options.progress = nullptr;
      options.map_large_files = false;
      options.box = {{box.first.x + part.first.x, box.first.y + part.first.y, box.first.z + part.first.z}, part.extent};
      const Stack stack = load(frames_[frame], options);
      return is_rescaled ? as_floats(stack) : stack;
    };
    return input;
  }

  const Catalog& catalog_;
  ConvertOptions options_;
  const SeriesInfo& info_;
  /// In the order in which they are written.
  std::vector<int> frames_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<int> frames_to_convert(const SeriesInfo& series, ConvertedFrames choice, int frame) {
  if (frame < 0 || frame >= series.frames)
    throw InvalidArgument(detail::text("there is no frame ", frame, "; the series has ", series.frames));
  if (choice == ConvertedFrames::one) return {frame};
  std::vector<int> frames;
  for (int time = 0; time < series.times(); ++time) {
    if (choice == ConvertedFrames::one_time && time != series.time_of(frame)) continue;
    for (int channel = 0; channel < series.channel_count(); ++channel) frames.push_back(series.frame_of(time, channel));
  }
  return frames;
}

std::vector<std::string> convert(const Catalog& catalog, const std::filesystem::path& path,
                                 const ConvertOptions& options) {
  check_save_format(path);
  for (const std::filesystem::path& file : catalog.files(options.load.series)) {
    if (is_at_or_in(file, path) || is_at_or_in(path, file))
      throw InvalidArgument(detail::path_message(path, "is the input, or holds it or lies in it; give another name"));
  }
  std::vector<std::string> warnings = Converter(catalog, options).write(path);
  const SeriesInfo& own = catalog.series_at(options.load.series);
  if (has_zarr_ending(path) && own.times() > 1 && options.frames == ConvertedFrames::all)
    warnings.emplace_back("the store does not say how much time lies between its frames");
  for (std::size_t i = 0; own.labels.empty() && i < catalog.series().size(); ++i) {
    const SeriesInfo& other = catalog.series()[i];
    if (!other.levels.empty() && !other.labels.empty())
      warnings.push_back(detail::text("the label image ", other.description, " is left out; convert it as series ", i));
  }
  return warnings;
}

}  // namespace lamina
