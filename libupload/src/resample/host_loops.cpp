#include "resample/host_loops.hpp"

#include <algorithm>
#include <atomic>

#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/workers.hpp"
#include "resample/oblique_kernels.hpp"
#include "resample/row_kernels.hpp"
#include "resample/sample.hpp"

namespace lamina::detail::resampling {
namespace {

// A thread takes a tile of whole rows from several slices. Those slices read the same part of the source, which then
// stays in the core's own cache.
struct TileSize {
  int rows;
  int slices;
};
constexpr TileSize separable_tile{64, 8};
// A row that crosses the source's rows touches many more cache lines.
constexpr TileSize oblique_tile{16, 16};

// The first of `count` columns at which `is_past` holds, as it does at all later ones; or `count`.
template <class Predicate>
int first_column_where(int count, const Predicate& is_past) {
  int low = 0;
  for (int high = count; low < high;) {
    const int middle = low + (high - low) / 2;
    if (is_past(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return low;
}

// The first and the end of the columns of a result's row that lie inside a regular source.
std::pair<int, int> columns_inside(const Plan& plan, const Vec3& origin) {
  const int width = plan.result_extent.width;
  int first = 0;
  int end = width;
  const auto clip = [&](double start, double step, int count) {
    // -1 before the row enters this axis of the source, 0 within it, and 1 after it.
    const auto side = [&](int x) {
      const double coordinate = start + step * x;
      return EvenAxis{count}.voxel_at(coordinate) >= 0 ? 0 : (coordinate < 0) == (step < 0) ? 1 : -1;
    };
    if (side(0) < 0) first = std::max(first, first_column_where(width, [&](int x) { return side(x) >= 0; }));
    if (side(width - 1) > 0) end = std::min(end, first_column_where(width, [&](int x) { return side(x) > 0; }));
  };
  clip(origin.x, plan.column_step.x, plan.source.x.count);
  clip(origin.y, plan.column_step.y, plan.source.y.count);
  clip(origin.z, plan.column_step.z, plan.source.z.count);
  return {first, std::max(first, end)};
}

// Computes rows of the result for one thread.
class RowResampler {
 public:
  RowResampler(const Plan& plan, float outside, const std::stop_token& stop)
      : plan_(plan),
        source_(plan.source),
        stop_(stop),
        outside_(outside),
        channels_(channel_count(plan.source_type)),
        sample_count_(plan.result_extent.width * channels_),
        weights_x_(source_.footprint.x > 0 ? source_.x.count : max_plain_taps),
        weights_y_(source_.footprint.y > 0 ? source_.y.count : max_plain_taps),
        weights_z_(source_.footprint.z > 0 ? source_.z.count : max_plain_taps),
        blended_(source_.x.count * channels_ + RowKernels::padding_vectors * kernels_.lanes),
        samples_(sample_count_ + kernels_.lanes) {}

  /// Returns whether any voxel of the row lies inside the source.
  bool write_row(int y, int z, std::byte* result) {
    check_not_stopped(stop_);
    const Vec3 origin = plan_.row_origin(y, z);
    const bool is_inside = plan_.is_separable()           ? blend_row(origin)
                           : suits_oblique_kernels(plan_) ? oblique_row(origin)
                                                          : sample_row(origin, false);
    kernels_.store(plan_.result_type, samples_.data(), sample_count_, result);
    return is_inside;
  }

 private:
  // The separable path: blends whole rows of the source along y and z, and then resamples that one row along x.
  bool blend_row(const Vec3& origin) {
    // The slices' origins differ by rounding errors even if the grids are parallel.
    if (!(std::abs(origin.x - table_origin_x_) < 1e-3 * coordinate_tolerance)) {
      table_ = ColumnTable(plan_, origin.x, kernels_.lanes);
      table_origin_x_ = origin.x;
    }
    if (table_.result_count == 0 || !collect_rows(origin)) {
      std::ranges::fill(samples_, outside_);
      return false;
    }
    const bool is_labels = source_.interpolation == Interpolation::labels;
    float* inside = samples_.data() + table_.result_first;
    kernels_.blend_rows(plan_.source_type, is_labels, rows_, table_.source_count, blended_.data());
    kernels_.blend_columns(table_, is_labels, blended_.data(), inside);
    std::fill(samples_.data(), inside, outside_);
    std::fill(inside + table_.result_count, samples_.data() + sample_count_, outside_);
    // Only the few voxels at a border between labels need a vote.
    if (is_labels) sample_row(origin, true);
    return true;
  }

  // Lists the source's rows that have a weight, the nearest first. Returns false outside the source.
  bool collect_rows(const Vec3& origin) {
    const int nearest_y = source_.y.voxel_at(origin.y);
    const int nearest_z = source_.z.voxel_at(origin.z);
    if (nearest_y < 0 || nearest_z < 0) return false;
    const Taps along_y =
        axis_taps(source_.y, nearest_y, origin.y, source_.interpolation, source_.footprint.y, weights_y_.data());
    const Taps along_z =
        axis_taps(source_.z, nearest_z, origin.z, source_.interpolation, source_.footprint.z, weights_z_.data());
    const std::size_t skipped_bytes = table_.source_first / channels_ * voxel_bytes(plan_.source_type);
    const auto add = [&](int y, int z, float weight) {
      const SourceSlice& slice = source_.z.slices[z];
      rows_.push_back({slice.data + y * slice.row_stride_bytes + skipped_bytes, slice.slope, slice.intercept, weight});
    };
    rows_.clear();
    add(nearest_y, nearest_z, 0);
    for (int z = along_z.first; z < along_z.end(); ++z) {
      for (int y = along_y.first; y < along_y.end(); ++y) {
        const float weight = along_z.weight(z) * along_y.weight(y);
        if (weight != 0 && (y != nearest_y || z != nearest_z)) add(y, z, weight);
      }
    }
    return true;
  }

  // The path for a regular source whose rows the result's rows cross.
  bool oblique_row(const Vec3& origin) {
    const auto [first, end] = columns_inside(plan_, origin);
    sample_oblique_row(plan_, origin, first, end, samples_.data());
    std::fill(samples_.begin(), samples_.begin() + first, outside_);
    std::fill(samples_.begin() + end, samples_.end(), outside_);
    if (source_.interpolation == Interpolation::labels) sample_row(origin, true);
    return first < end;
  }

  // The general path: one sample at a time. With `only_nan`, it leaves the samples that are numbers already.
  bool sample_row(const Vec3& origin, bool only_nan) {
    return visit_voxel_type(plan_.source_type,
                            [&]<class Voxel>(Voxel /*zero*/) { return sample_row_of<Voxel>(origin, only_nan); });
  }

  template <class Voxel>
  bool sample_row_of(const Vec3& origin, bool only_nan) {
    constexpr int channels = channel_count(voxel_type_of<Voxel>());
    const Source source = source_;
    const TapStorage storage{weights_x_.data(), weights_y_.data(), weights_z_.data()};
    const bool is_smoothed = source.footprint != Vec3{};
    bool is_inside = false;
    for (int x = 0; x < plan_.result_extent.width; ++x) {
      float* voxel = &samples_[x * channels];
      if (only_nan && !std::isnan(*voxel)) continue;
      // One smoothed sample may read much of the source.
      if (is_smoothed) check_not_stopped(stop_);
      const Vec3 point = origin + plan_.column_step * x;
      const Index nearest = source.voxel_at(point);
      is_inside = is_inside || nearest.z >= 0;
      for (int channel = 0; channel < channels; ++channel)
        voxel[channel] = nearest.z < 0 ? outside_ : sample<Voxel>(source, point, nearest, channel, storage);
    }
    return is_inside;
  }

  const Plan& plan_;
  const Source& source_;
  const std::stop_token& stop_;
  RowKernels kernels_ = best_row_kernels();
  float outside_;
  int channels_;
  int sample_count_;
  std::vector<float> weights_x_;
  std::vector<float> weights_y_;
  std::vector<float> weights_z_;
  ColumnTable table_;
  double table_origin_x_ = NAN;
  std::vector<RowTap> rows_;
  std::vector<float> blended_;  // the source's rows, blended along y and z
  std::vector<float> samples_;  // the result's row, before it is stored
};

}  // namespace

bool run_on_host(const Plan& plan, float outside, std::byte* voxels, int threads, const std::stop_token& stop) {
  const Extent extent = plan.result_extent;
  const std::size_t row_bytes = extent.width * voxel_bytes(plan.result_type);
  const TileSize tile_size = plan.is_separable() ? separable_tile : oblique_tile;
  // A small result can still be much work, if it is smoothed. Smaller tiles keep all threads busy then.
  const std::int64_t wanted_tiles = 4 * std::int64_t{thread_count(threads)};
  const int slices = static_cast<int>(std::clamp<std::int64_t>(extent.depth / wanted_tiles, 1, tile_size.slices));
  const int bands = (extent.height + tile_size.rows - 1) / tile_size.rows;
  const std::int64_t groups = (extent.depth + slices - 1) / slices;
  const std::int64_t tiles = bands * groups;

  std::atomic<std::int64_t> next_tile = 0;
  std::atomic<bool> is_any_inside = false;
  run_on_workers(static_cast<int>(std::min<std::int64_t>(thread_count(threads), tiles)), [&](int /*worker*/) {
    RowResampler resampler(plan, outside, stop);
    bool is_inside = false;
    for (std::int64_t tile = next_tile++; tile < tiles; tile = next_tile++) {
      // Threads work on different slices, so that they do not wait for each other's page faults.
      const int first_z = static_cast<int>(tile % groups) * slices;
      const int first_y = static_cast<int>(tile / groups) * tile_size.rows;
      for (int z = first_z; z < std::min(first_z + slices, extent.depth); ++z) {
        for (int y = first_y; y < std::min(first_y + tile_size.rows, extent.height); ++y)
          is_inside |= resampler.write_row(y, z, voxels + (std::int64_t{z} * extent.height + y) * row_bytes);
      }
    }
    if (is_inside) is_any_inside = true;
  });
  return is_any_inside;
}

}  // namespace lamina::detail::resampling
