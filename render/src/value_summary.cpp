#include "value_summary.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "lamina/detail/workers.hpp"

namespace lamina::detail {
namespace {

constexpr std::int64_t sample_size = 65'536;
// Far enough inside what a scene accepts to leave room for widths and margins.
constexpr double largest_value = 1e29;

// Reads rescaled values, and gives NaN for those that do not count.
template <class T>
class ValueReader {
 public:
  explicit ValueReader(const Snapshot& snapshot)
      : slices_(snapshot.slices()), padding_(snapshot.metadata().padding_value.value_or(NAN)) {}

  double operator()(int x, int y, int z) const {
    T stored;
    std::memcpy(&stored, slices_[z].row(y) + x * sizeof(T), sizeof(T));
    const double value = slices_[z].rescale.apply(stored);
    return stored == padding_ || !(std::abs(value) <= largest_value) ? NAN : value;
  }

 private:
  std::span<const Slice> slices_;
  double padding_;
};

// One voxel from each of equal stretches, at random within it so that no period of the data lines up with them.
template <class Read>
std::vector<double> sorted_sample(const Read& read, Extent extent) {
  const std::int64_t voxels = extent.voxel_count();
  const std::int64_t stretch = voxels / sample_size + 1;
  std::mt19937_64 random(stretch);
  std::vector<double> values;
  for (std::int64_t start = 0; start < voxels; start += stretch) {
    const std::int64_t i = std::min(voxels - 1, start + static_cast<std::int64_t>(random() % stretch));
    const std::int64_t row = i / extent.width;
    const double value = read(static_cast<int>(i % extent.width), static_cast<int>(row % extent.height),
                              static_cast<int>(row / extent.height));
    if (!std::isnan(value)) values.push_back(value);
  }
  std::sort(values.begin(), values.end());
  return values;
}

// The least and the greatest of all voxels, or nothing if none counts.
template <class Read>
std::vector<double> extremes(const Read& read, Extent extent, int threads) {
  if (extent.depth == 0) return {};
  std::vector<double> lows(extent.depth);
  std::vector<double> highs(extent.depth);
  const auto scan_slice = [&](std::size_t z) {
    double low = INFINITY;
    double high = -low;
    for (int y = 0; y < extent.height; ++y) {
      for (int x = 0; x < extent.width; ++x) {
        const double value = read(x, y, static_cast<int>(z));
        low = value < low ? value : low;
        high = value > high ? value : high;
      }
    }
    lows[z] = low;
    highs[z] = high;
  };
  parallel_for(extent.depth, scan_slice, threads);
  const double low = *std::min_element(lows.begin(), lows.end());
  const double high = *std::max_element(highs.begin(), highs.end());
  if (low > high) return {};
  return {low, high};
}

ValueSummary summarize_sorted(std::vector<double> values) {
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
  ValueSummary summary{low, low, low, high, high, peak};

  for (double& value : values) value = std::clamp(value, low, high) - low;
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  double sum_below = 0;
  double best = 0;
  for (std::size_t i = 1; i < values.size(); ++i) {
    sum_below += values[i - 1];
    if (values[i] == values[i - 1]) continue;
    const auto below = static_cast<double>(i);
    const auto above = static_cast<double>(values.size() - i);
    const double mean_below = sum_below / below;
    const double mean_above = (total - sum_below) / above;
    const double separation = below * above * (mean_above - mean_below) * (mean_above - mean_below);
    if (separation <= best) continue;
    best = separation;
    summary.background = low + mean_below;
    summary.threshold = low + (mean_below + mean_above) / 2;
    summary.foreground = std::min(high, low + mean_above);
  }
  return summary;
}

}  // namespace

ValueSummary summarize_values(const Snapshot& snapshot, int threads) {
  return visit_voxel_type(snapshot.voxel_type(), [&]<class T>(T /*zero*/) -> ValueSummary {
    if constexpr (std::is_arithmetic_v<T>) {
      const ValueReader<T> read(snapshot);
      const ValueSummary summary = summarize_sorted(sorted_sample(read, snapshot.extent()));
      // A sample can miss a small object in an empty volume.
      return summary.is_constant() ? summarize_sorted(extremes(read, snapshot.extent(), threads)) : summary;
    } else {
      return {};
    }
  });
}

}  // namespace lamina::detail
