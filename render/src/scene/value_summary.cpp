#include "scene/value_summary.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <random>
#include <vector>

#include "cpu/host_voxels.hpp"
#include "lamina/detail/device_voxels.hpp"
#include "lamina/detail/stored_numbers.hpp"
#include "lamina/detail/workers.hpp"
#include "plan/slabs.hpp"
#include "plan/to_float.hpp"

namespace lamina::detail {
namespace {

constexpr std::int64_t sample_size = 65'536;
// Far enough inside what a scene accepts to leave room for widths and margins.
constexpr double largest_value = 1e29;

// Turns stored numbers into rescaled values, and gives NaN for those that do not count.
class ValueFilter {
 public:
  explicit ValueFilter(const Snapshot& snapshot)
      : is_color_(snapshot.voxel_type() == VoxelType::rgb8),
        padding_(is_color_ ? NAN : snapshot.metadata().padding_value.value_or(NAN)) {}

  double operator()(float stored, const Rescale& rescale) const {
    if (is_color_) return stored;
    const double value = rescale.apply(stored);
    return stored == padding_ || !(std::abs(value) <= largest_value) ? NAN : value;
  }

  [[nodiscard]] double padding() const { return padding_; }

 private:
  bool is_color_;
  double padding_;
};

struct Sample {
  std::vector<double> sorted;
  // Those that equal their diagonal neighbour in the slice.
  std::vector<double> flat;
};

// One voxel from each of equal stretches, at random within it so that no period of the data lines up with them.
Sample take_sample(const Snapshot& snapshot, Team* team) {
  const Extent extent = snapshot.extent();
  const std::int64_t voxels = extent.voxel_count();
  const std::int64_t stretch = voxels / sample_size + 1;
  std::mt19937_64 random(stretch);
  const SliceRange own = owned_slices(team, extent.depth);
  // Each value and its neighbour's; minus infinity for one that does not count, or is another member's.
  std::vector<double> pairs;
  std::vector<Index> wanted;
  std::vector<std::size_t> places;  // of the wanted voxels in `pairs`
  for (std::int64_t start = 0; start < voxels; start += stretch) {
    const std::int64_t i = std::min(voxels - 1, start + static_cast<std::int64_t>(random() % stretch));
    const auto x = static_cast<int>(i % extent.width);
    const auto y = static_cast<int>(i / extent.width % extent.height);
    const auto z = static_cast<int>(i / extent.width / extent.height);
    for (const int aside : {0, 1}) {
      if (own.contains(z) && x + aside < extent.width && y + aside < extent.height) {
        wanted.push_back({x + aside, y + aside, z});
        places.push_back(pairs.size());
      }
      pairs.push_back(-INFINITY);
    }
  }
  const std::vector<float> stored = stored_numbers(snapshot, wanted);
  const ValueFilter filter(snapshot);
  for (std::size_t i = 0; i < stored.size(); ++i)
    pairs[places[i]] = std::fmax(-INFINITY, filter(stored[i], snapshot.rescale(wanted[i].z)));
  if (team != nullptr) team->keep_largest(pairs);
  Sample sample;
  for (std::size_t i = 0; i < pairs.size(); i += 2) {
    if (std::isinf(pairs[i])) continue;
    sample.sorted.push_back(pairs[i]);
    if (pairs[i + 1] == pairs[i]) sample.flat.push_back(pairs[i]);
  }
  std::sort(sample.sorted.begin(), sample.sorted.end());
  return sample;
}

// The least and the greatest value of a slice in host memory. The first is the greater if none counts.
template <class T>
std::pair<double, double> slice_extremes(const Slice& slice, Extent extent, const ValueFilter& filter) {
  double low = INFINITY;
  double high = -low;
  for (int y = 0; y < extent.height; ++y) {
    for (int x = 0; x < extent.width; ++x) {
      const double value = filter(HostVoxels<T>{&slice}.at(x, y, 0), slice.rescale);
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
  }
  return {low, high};
}

// The least and the greatest of all voxels, or nothing if none counts.
std::vector<double> extremes(const Snapshot& snapshot, int threads, Team* team) {
  const Extent extent = snapshot.extent();
  if (extent.depth == 0) return {};
  const SliceRange own = owned_slices(team, extent.depth);
  const ValueFilter filter(snapshot);
  std::vector<double> lows(extent.depth, INFINITY);
  std::vector<double> highs(extent.depth, -INFINITY);
  if (DeviceVoxels* on_device = DeviceVoxels::of(snapshot)) {
    const std::vector<StoredRange> ranges = on_device->slice_ranges(to_float(filter.padding()));
    for (int z = own.first; z < own.end(); ++z) {
      for (const float stored : {ranges[z].least, ranges[z].greatest}) {
        lows[z] = std::fmin(lows[z], filter(stored, snapshot.rescale(z)));
        highs[z] = std::fmax(highs[z], filter(stored, snapshot.rescale(z)));
      }
    }
  } else {
    const auto scan_slice = [&](std::size_t i) {
      const std::size_t z = own.first + i;
      std::tie(lows[z], highs[z]) = visit_voxel_type(snapshot.voxel_type(), [&]<class T>(T /*zero*/) {
        return slice_extremes<T>(snapshot.slices()[z], extent, filter);
      });
    };
    parallel_for(own.count, scan_slice, threads);
  }
  std::array ends{-*std::min_element(lows.begin(), lows.end()), *std::max_element(highs.begin(), highs.end())};
  if (team != nullptr) team->keep_largest(ends);
  if (-ends[0] > ends[1]) return {};
  return {-ends[0], ends[1]};
}

// The lowest label, if the sample is of a label map: one background value, and flat regions above it.
std::optional<double> lowest_label(const Sample& sample) {
  const std::vector<double>& values = sample.sorted;
  const auto first = std::upper_bound(values.begin(), values.end(), values.front());
  const std::ptrdiff_t labelled = values.end() - first;
  const std::ptrdiff_t flat =
      std::count_if(sample.flat.begin(), sample.flat.end(), [&](double value) { return value > values.front(); });
  if (4 * labelled > 3 * std::ssize(values) || 2 * flat <= labelled) return std::nullopt;
  return *first;
}

struct Split {
  double mean_below = 0;
  double mean_above = 0;
  double share_above = 0;
  // The share of the variance that lies between the two parts: 1 for two values, and 2 / pi for normal noise.
  double separability = 0;
};

// Otsu's method, on sorted values that are held between `low` and `high`.
Split best_split(std::vector<double> values, double low, double high) {
  for (double& value : values) value = std::clamp(value, low, high) - low;
  const auto count = static_cast<double>(values.size());
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  const double spread = count * std::inner_product(values.begin(), values.end(), values.begin(), 0.0) - total * total;
  Split best{low, high};
  double sum_below = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    sum_below += values[i - 1];
    if (values[i] == values[i - 1]) continue;
    const auto below = static_cast<double>(i);
    const double above = count - below;
    const double mean_below = sum_below / below;
    const double mean_above = (total - sum_below) / above;
    const double separability = below * above * (mean_above - mean_below) * (mean_above - mean_below) / spread;
    if (separability > best.separability)
      best = {low + mean_below, std::min(high, low + mean_above), above / count, separability};
  }
  return best;
}

ValueSummary summarize(const Sample& sample) {
  const std::vector<double>& values = sample.sorted;
  if (values.empty()) return {};
  const auto quantile = [&](double share) {
    return values[std::lround(share * static_cast<double>(values.size() - 1))];
  };
  double low = quantile(0.002);
  double high = quantile(0.998);
  double peak = quantile(0.9999);
  // What little differs from the background is then the subject, not an outlier.
  if (high <= low) {
    low = values.front();
    peak = high = values.back();
  }
  // A label's number says nothing of its importance, so all of them are the subject.
  if (const std::optional<double> label = lowest_label(sample)) {
    return {low, low, std::midpoint(low, *label), *label, high, peak};
  }
  const Split split = best_split(values, low, high);
  // Where the best split only halves the noise, the subject is the far outliers, such as beads or cells.
  const bool is_noise = split.separability < 0.7 && split.share_above > 0.25;
  if (is_noise && peak - high > high - low) {
    return {low, quantile(0.5), std::midpoint(high, peak), peak, peak, peak};
  }
  return {low,  split.mean_below, std::midpoint(split.mean_below, split.mean_above), split.mean_above, high,
          peak, is_noise};
}

}  // namespace

ValueSummary summarize_values(const Snapshot& snapshot, int threads, Team* team) {
  const ValueSummary summary = summarize(take_sample(snapshot, team));
  // A sample can miss a small object in an empty volume.
  if (summary.is_constant()) return summarize({.sorted = extremes(snapshot, threads, team)});
  if (!summary.is_noise || !snapshot.metadata().channel) return summary;
  // It can also miss a few spots in a channel.
  const double peak = extremes(snapshot, threads, team).back();
  if (peak - summary.high < 2 * (summary.high - summary.low)) return summary;
  return {summary.low, summary.threshold, std::midpoint(summary.high, peak), peak, peak, peak};
}

}  // namespace lamina::detail
