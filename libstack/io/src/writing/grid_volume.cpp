#include "writing/grid_volume.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "lamina/detail/workers.hpp"
#include "read_errors.hpp"

namespace lamina::detail {
namespace {

// A skew that moves no voxel further than this comes from a file's rounded numbers.
constexpr double harmless_shift_voxels = 0.1;
// Resampling may multiply the voxels by this much, unless the result is small. More would be nearly all empty space.
constexpr double max_resampling_growth = 64;
constexpr double small_grid_voxels = 1 << 19;

// Calls `visit(x, stored)` for each voxel of a row that is not in colour.
template <class Visit>
void for_row(const Snapshot& snapshot, int y, int z, const Visit& visit) {
  visit_voxel_type(snapshot.voxel_type(), [&]<class T>(T voxel) {
    if constexpr (std::is_arithmetic_v<T>) {
      const std::byte* row = snapshot.slices()[z].row(y);
      for (int x = 0, width = snapshot.extent().width; x < width; ++x) {
        std::memcpy(&voxel, row + x * sizeof voxel, sizeof voxel);
        visit(x, static_cast<double>(voxel));
      }
    }
  });
}

// One channel of a slice at a point in its plane, in columns and rows.
double sample_in_slice(const Snapshot& snapshot, double x, double y, int z, int channel, bool nearest) {
  const Extent extent = snapshot.extent();
  const auto at = [&](double column, double row) {
    const Index index{static_cast<int>(std::clamp(column, 0.0, extent.width - 1.0)),
                      static_cast<int>(std::clamp(row, 0.0, extent.height - 1.0)), z};
    if (snapshot.voxel_type() != VoxelType::rgb8) return snapshot.value(index);
    const Rgb8 color = snapshot.color(index);
    return static_cast<double>(channel == 0 ? color.r : channel == 1 ? color.g : color.b);
  };
  if (nearest) return at(std::round(x), std::round(y));
  const double left = std::floor(x);
  const double top = std::floor(y);
  return std::lerp(std::lerp(at(left, top), at(left + 1, top), x - left),
                   std::lerp(at(left, top + 1), at(left + 1, top + 1), x - left), y - top);
}

// Interpolates as the renderer does: within each of two slices, and then between them. NaN outside the stack.
double sample_at(const Snapshot& snapshot, const Vec3& point_mm, int channel, bool nearest) {
  const Placement& placement = snapshot.placement();
  const std::optional<Index> voxel = placement.voxel_at(point_mm);
  if (!voxel) return NAN;
  const Vec3 point = placement.to_grid(point_mm);
  const auto in_slice = [&](int z) {
    const Vec3 offset = point - placement.slice(z).origin;
    return sample_in_slice(snapshot, offset.x, offset.y, z, channel, nearest);
  };
  const double beyond = point.z - placement.slice(voxel->z).origin.z;
  const int other = voxel->z + (beyond > 0 ? 1 : -1);
  if (nearest || other < 0 || other >= snapshot.extent().depth || placement.slice(std::min(other, voxel->z)).gap_after)
    return in_slice(voxel->z);
  return std::lerp(in_slice(voxel->z), in_slice(other),
                   beyond / (placement.slice(other).origin.z - placement.slice(voxel->z).origin.z));
}

bool has_same_grid(const Placement& a, const Placement& b) {
  const auto close = [&](const Vec3& p, const Vec3& q) {
    return length(a.to_grid_direction(p - q)) < harmless_shift_voxels;
  };
  const auto corners = a.corners_mm();
  return a.extent() == b.extent() && b.is_regular() &&
         std::equal(corners.begin(), corners.end(), b.corners_mm().begin(), close);
}

double least_step_mm(const Placement& placement, const Vec3& normal) {
  double least = placement.spacing_mm().z;
  for (int z = 1; z < placement.extent().depth; ++z) {
    least = std::min(
        least, std::abs(dot(placement.voxel_center_mm({0, 0, z}) - placement.voxel_center_mm({0, 0, z - 1}), normal)));
  }
  // Two slices that nearly touch must not multiply the file's size.
  return std::max(least, placement.spacing_mm().z / 4);
}

void check_growth(const std::vector<Snapshot>& frames, std::span<const std::int64_t> sizes) {
  double own_voxels = 0;
  double widest_gap_mm = 0;
  for (const Snapshot& frame : frames) {
    own_voxels += static_cast<double>(frame.extent().voxel_count());
    const Placement& placement = frame.placement();
    for (int z = 1; z < frame.extent().depth; ++z) {
      const Vec3 step = placement.voxel_center_mm({0, 0, z}) - placement.voxel_center_mm({0, 0, z - 1});
      widest_gap_mm = std::max(widest_gap_mm, length(step));
    }
  }
  double voxels = 1;
  for (const std::int64_t size : sizes) voxels *= static_cast<double>(size);
  if (voxels <= std::max(small_grid_voxels, max_resampling_growth * own_voxels)) return;
  throw Unsupported(text("on a regular grid, the volume has ", sizes[0], " x ", sizes[1], " x ", sizes[2],
                         " voxels, past the limit of ", max_resampling_growth,
                         " times its own; check the positions of its ", frames.size() > 1 ? "frames, and of its " : "",
                         "slices, which lie up to ", widest_gap_mm, " mm apart"));
}

// The channels, if each time point has the same.
std::vector<ChannelInfo> channels_of(const std::vector<Snapshot>& frames) {
  std::vector<ChannelInfo> channels;
  for (const Snapshot& frame : frames) {
    const std::optional<ChannelInfo>& own = frame.metadata().channel;
    if (!own) return {};
    if (!channels.empty() && own->index == channels.front().index) break;
    channels.push_back(*own);
  }
  for (std::size_t i = 0; i < frames.size(); ++i) {
    const std::optional<ChannelInfo>& own = frames[i].metadata().channel;
    if (!own || own->index != channels[i % channels.size()].index) return {};
  }
  return frames.size() % channels.size() == 0 ? channels : std::vector<ChannelInfo>();
}

}  // namespace

GridVolume::GridVolume(std::vector<Snapshot> frames, GridSupport support, IoJob& job) : frames_(std::move(frames)) {
  header_.metadata = frames_.front().metadata();
  is_label_map_ = !header_.metadata.labels.empty();
  header_.channels = channels_of(frames_);
  choose_grid(support);
  choose_type(job);
}

void GridVolume::choose_grid(GridSupport support) {
  const Placement& placement = frames_.front().placement();
  const Extent extent = placement.extent();
  const auto step_along = [&](const Vec3& axis) { return placement.to_patient(axis) - placement.to_patient({}); };
  const std::array own{step_along({1, 0, 0}), step_along({0, 1, 0}), step_along({0, 0, 1})};
  const Vec3 x = normalized(own[0]);
  const Vec3 normal = normalized(cross(own[0], own[1]));
  const std::array square{own[0], cross(normal, x) * dot(cross(normal, x), own[1]), normal * dot(normal, own[2])};
  const double shift = length(placement.to_grid_direction(own[1] - square[1])) * extent.height +
                       length(placement.to_grid_direction(own[2] - square[2])) * (extent.depth - 1);
  const bool is_skewed = shift > harmless_shift_voxels;
  const bool are_alike = std::all_of(frames_.begin(), frames_.end(),
                                     [&](const Snapshot& one) { return has_same_grid(placement, one.placement()); });
  is_resampled_ = !are_alike || (is_skewed && support != GridSupport::any_grid);

  header_.steps_mm = is_resampled_ || support != GridSupport::any_grid || !is_skewed ? square : own;
  header_.origin_mm = placement.to_patient({});
  std::array<std::int64_t, 4> sizes{extent.width, extent.height, extent.depth, std::ssize(frames_)};
  if (is_resampled_) {
    header_.steps_mm[2] = normal * least_step_mm(placement, normal);
    const Vec3 first = header_.origin_mm;
    for (int axis = 0; axis < 3; ++axis) {
      const Vec3& step = header_.steps_mm[axis];
      double low = INFINITY;
      double high = -low;
      for (const Snapshot& frame : frames_) {
        const auto [width, height, depth] = frame.extent();
        for (int corner = 0; corner < 4 * depth; ++corner) {
          const Vec3 centre =
              frame.placement().voxel_center_mm({corner % 2 * (width - 1), corner / 2 % 2 * (height - 1), corner / 4});
          low = std::min(low, dot(centre - first, step) / dot(step, step));
          high = std::max(high, dot(centre - first, step) / dot(step, step));
        }
      }
      header_.origin_mm = header_.origin_mm + step * std::round(low);
      sizes[axis] = std::llround(std::min(1e15, std::round(high) - std::round(low) + 1));
    }
    check_growth(frames_, sizes);
  }
  try {
    header_.set_sizes(sizes);
  } catch (const Unsupported& limit) {
    throw Unsupported(text("on a regular grid, the volume ", limit.what()));
  }
  if (is_resampled_) {
    const char* cause = !placement.is_regular() ? "unevenly placed slices"
                        : !are_alike            ? "frames in different places"
                                                : "tilted slices";
    header_.warnings.push_back(text("the format cannot hold ", cause, ", so the volume was resampled to ", sizes[0],
                                    " x ", sizes[1], " x ", sizes[2], " voxels, with slices ",
                                    length(header_.steps_mm[2]), " mm apart"));
  }
  if (support != GridSupport::only_spacing) return;
  // Readers take the axes to be right-handed.
  is_reversed_ = dot(header_.steps_mm[2], normal) < 0;
  if (header_.metadata.is_microscopy() && !is_reversed_ && header_.origin_mm == Vec3{}) return;
  header_.warnings.push_back(text("TIFF keeps only the spacing, and not the position or the orientation",
                                  is_reversed_ ? "; the slices were reversed, so that nothing is mirrored" : ""));
}

void GridVolume::choose_type(IoJob& job) {
  const VoxelType own = frames_.front().voxel_type();
  bool is_plain = true;
  bool is_whole = true;
  std::vector<std::pair<const Snapshot*, int>> slices;
  for (const Snapshot& frame : frames_) {
    if ((frame.voxel_type() == VoxelType::rgb8) != (own == VoxelType::rgb8))
      throw InvalidArgument("a file cannot hold frames both in colour and in grey");
    for (int z = 0; z < frame.extent().depth; ++z) {
      const auto [slope, intercept] = frame.slices()[z].rescale;
      is_plain = is_plain && frame.voxel_type() == own && slope == 1 && intercept == 0;
      is_whole = is_whole && frame.voxel_type() != VoxelType::float32 && slope == std::round(slope) &&
                 intercept == std::round(intercept);
      slices.emplace_back(&frame, z);
    }
  }
  header_.type = static_cast<SampleType>(own);
  if (own == VoxelType::rgb8 || (is_plain && !is_resampled_)) return;

  std::vector<double> lows(slices.size(), INFINITY);
  std::vector<double> highs(slices.size(), -INFINITY);
  const auto measure = [&](std::size_t i) {
    const Snapshot& frame = *slices[i].first;
    const int z = slices[i].second;
    const Rescale rescale = frame.slices()[z].rescale;
    double low = INFINITY;
    double high = -low;
    for (int y = 0; y < frame.extent().height; ++y) {
      for_row(frame, y, z, [&](int /*x*/, double stored) {
        low = std::min(low, rescale.apply(stored));
        high = std::max(high, rescale.apply(stored));
      });
    }
    lows[i] = low;
    highs[i] = high;
    job.advance(0);
  };
  parallel_for(slices.size(), measure, job.threads);
  const double low = *std::min_element(lows.begin(), lows.end());
  const double high = *std::max_element(highs.begin(), highs.end());
  outside_value_ = std::isfinite(low) && !(is_label_map_ && low > 0) ? low : 0;
  if (is_plain) return;
  header_.type = !is_whole                               ? SampleType::float32
                 : low >= INT16_MIN && high <= INT16_MAX ? SampleType::int16
                 : low >= 0 && high <= UINT16_MAX        ? SampleType::uint16
                                                         : SampleType::float32;
}

void GridVolume::store(double value, std::byte* sample) const {
  visit_voxel_type(header_.type == SampleType::rgb8 ? VoxelType::uint8 : voxel_type_for(header_.type),
                   [&]<class T>(T voxel) {
                     if constexpr (std::is_arithmetic_v<T>) {
                       voxel = static_cast<T>(std::is_integral_v<T> ? std::floor(value + 0.5) : value);
                       std::memcpy(sample, &voxel, sizeof voxel);
                     }
                   });
}

void GridVolume::resample(int frame, int z, std::span<std::byte> samples) const {
  const int channels = header_.type == SampleType::rgb8 ? 3 : 1;
  const std::size_t size = sample_bytes(header_.type) / channels;
  std::byte* next = samples.data();
  for (int y = 0; y < header_.extent.height; ++y) {
    for (int x = 0; x < header_.extent.width; ++x) {
      const Vec3 point =
          header_.origin_mm + header_.steps_mm[0] * x + header_.steps_mm[1] * y + header_.steps_mm[2] * z;
      for (int channel = 0; channel < channels; ++channel, next += size) {
        const double value = sample_at(frames_[frame], point, channel, is_label_map_);
        store(std::isnan(value) ? outside_value_ : value, next);
      }
    }
  }
}

void GridVolume::fill(int frame, int z, std::span<std::byte> samples) const {
  if (is_reversed_) z = header_.extent.depth - 1 - z;
  if (is_resampled_) return resample(frame, z, samples);
  const Snapshot& snapshot = frames_[frame];
  const Slice& slice = snapshot.slices()[z];
  const std::size_t size = sample_bytes(header_.type);
  const bool is_as_stored = voxel_type_for(header_.type) == snapshot.voxel_type() &&
                            (slice.rescale == Rescale{} || header_.type == SampleType::rgb8);
  for (int y = 0; y < header_.extent.height; ++y) {
    std::byte* row = &samples[y * size * header_.extent.width];
    if (is_as_stored) {
      std::copy_n(slice.row(y), size * header_.extent.width, row);
    } else {
      for_row(snapshot, y, z, [&](int x, double stored) { store(slice.rescale.apply(stored), row + x * size); });
    }
  }
}

}  // namespace lamina::detail
