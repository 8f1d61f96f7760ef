#include "statistics/region_values.hpp"

#include <algorithm>
#include <unordered_map>

#include "lamina/detail/round_numbers.hpp"
#include "row_values.hpp"

namespace lamina::detail {
namespace {

// The finite values of some voxels. A voxel's weight is its slice's thickness on the grid, which is 1 if all are alike.
class Region {
 public:
  Region(const Snapshot& scan, const Runs& runs) : scan_(scan), runs_(runs), row_(scan.extent().width) {
    visit_voxel_type(scan.voxel_type(), [&]<class T>(T /*zero*/) {
      if constexpr (std::is_integral_v<T>) count_values<T>();
    });
  }

  // Whether `for_each` gives each distinct value once, with its count as its weight.
  [[nodiscard]] bool is_counted() const { return !counts_.empty(); }

  // Calls `visit(values, weight)` for each run, or for each distinct value.
  template <class Visit>
  void for_each(const Visit& visit) {
    for (const auto& [value, count] : counts_) visit(std::span(&value, 1), count);
    if (is_counted()) return;
    const std::span<const Slice> slices = scan_.slices();
    const VoxelType type = scan_.voxel_type();
    const Placement& placement = scan_.placement();
    for (const Run& run : runs_) {
      std::span<double> values(row_.data(), run.length());
      read_row(slices[run.z], type, run.y, run.x, values);
      if (type == VoxelType::float32) {
        const auto end =
            std::remove_if(values.begin(), values.end(), [](double value) { return !std::isfinite(value); });
        values = {values.begin(), end};
      }
      visit(values, placement.is_regular() ? 1 : placement.slice(run.z).z_end - placement.slice(run.z).z_begin);
    }
  }

 private:
  // A histogram of the stored numbers takes one quick pass, after which no voxel is read again.
  template <class T>
  void count_values() {
    using Bin = std::make_unsigned_t<T>;
    constexpr std::size_t bins = std::size_t{1} << (8 * sizeof(T));
    const std::span<const Slice> slices = scan_.slices();
    const auto is_alike = [&](const Run& run) { return slices[run.z].rescale == slices[runs_.front().z].rescale; };
    const auto voxels = static_cast<std::size_t>(voxel_count(runs_));
    if (!scan_.placement().is_regular() || voxels < bins / 16 || voxels > UINT32_MAX ||
        !std::ranges::all_of(runs_, is_alike))
      return;
    std::vector<std::uint32_t> histogram(bins);
    const auto first_of = [&](const Run& run) { return slices[run.z].row(run.y) + run.x * sizeof(T); };
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      // Runs are too short and too far apart for the hardware to foresee them.
      const Run& later = runs_[std::min(i + 6, runs_.size() - 1)];
      for (std::size_t at = 0; at < later.length() * sizeof(T); at += 64) __builtin_prefetch(first_of(later) + at);
      const std::byte* next = first_of(runs_[i]);
      for (const std::byte* end = next + runs_[i].length() * sizeof(T); next != end; next += sizeof(T)) {
        Bin bin = 0;
        std::memcpy(&bin, next, sizeof bin);
        ++histogram[bin];
      }
    }
    for (std::size_t bin = 0; bin < bins; ++bin) {
      if (histogram[bin] > 0)
        counts_.emplace_back(slices[runs_.front().z].rescale.apply(static_cast<T>(bin)), histogram[bin]);
    }
  }

  const Snapshot& scan_;
  const Runs& runs_;
  std::vector<double> row_;
  std::vector<std::pair<double, double>> counts_;
};

// Finds exact quantiles without sorting all values: a histogram tells which few must be looked at again.
class Quantiles {
 public:
  explicit Quantiles(const ValueStatistics& values)
      : low_(values.min),
        weights_(std::min<std::int64_t>(values.voxels, 4096) + 1),
        bins_per_value_(values.max - values.min > 1e-290
                            ? static_cast<double>(weights_.size() - 1) / (values.max - values.min)
                            : 0) {}

  void add(double value, double weight) { weights_[bin_of(value)] += weight; }

  // Where a share falls exactly between two values, the result is their mean, as for the median of an even count.
  [[nodiscard]] std::vector<double> find(Region& region, double total_weight, const std::vector<double>& shares) const {
    // Each share gives a rank just below it and one just above it. A rank is a sum of weights from the least value on.
    std::vector<double> ranks;
    for (const double share : shares)
      ranks.insert(ranks.end(), {total_weight * share - 1e-4, total_weight * share + 1e-4});
    std::vector<std::uint8_t> is_wanted(weights_.size());
    for (const double rank : ranks) is_wanted[locate(rank).first] = 1;
    std::unordered_map<double, double> weight_by_value;
    region.for_each([&](std::span<const double> values, double weight) {
      for (const double value : values) {
        if (is_wanted[bin_of(value)] != 0) weight_by_value[value] += weight;
      }
    });
    std::vector<std::pair<double, double>> sorted(weight_by_value.begin(), weight_by_value.end());
    std::ranges::sort(sorted);

    std::vector<double> quantiles(shares.size());
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      auto [bin, rest] = locate(ranks[i]);
      double found = 0;
      for (const auto& [value, weight] : sorted) {
        if (bin_of(value) != bin) continue;
        found = value;
        if ((rest -= weight) <= 0) break;
      }
      quantiles[i / 2] += found / 2;
    }
    return quantiles;
  }

 private:
  [[nodiscard]] int bin_of(double value) const { return static_cast<int>((value - low_) * bins_per_value_); }

  // The bin that holds a rank, and what is left of the rank there.
  [[nodiscard]] std::pair<int, double> locate(double rank) const {
    std::pair<int, double> place;
    for (int bin = 0; bin < std::ssize(weights_); ++bin) {
      if (weights_[bin] == 0) continue;
      place = {bin, rank};
      if ((rank -= weights_[bin]) <= 0) break;
    }
    return place;
  }

  double low_;
  std::vector<double> weights_;
  double bins_per_value_;
};

std::vector<double> dose_volume_shares(Region& region, const DoseAxis& axis) {
  std::vector<double> shares(axis.count);
  region.for_each([&](std::span<const double> doses, double weight) {
    // A dose that is stored as a round number must not fall below it by a rounding error.
    for (const double dose : doses)
      shares[static_cast<int>(std::clamp(dose / axis.step + 1e-4, 0.0, axis.count - 1.0))] += weight;
  });
  for (int i = axis.count - 1; i > 0; --i) shares[i - 1] += shares[i];
  const double total = shares.front();
  for (double& share : shares) share /= total;
  return shares;
}

}  // namespace

DoseAxis dose_axis_of(const Snapshot& dose) {
  Runs rows;
  for (int z = 0; z < dose.extent().depth; ++z) {
    for (int y = 0; y < dose.extent().height; ++y) rows.push_back({z, y, 0, dose.extent().width});
  }
  double greatest = 1e-30;
  Region(dose, rows).for_each([&](std::span<const double> doses, double /*weight*/) {
    for (const double one : doses) greatest = std::max(greatest, one);
  });
  constexpr int least_steps = 200;
  const double step = round_number_below(greatest / least_steps);
  return {step, static_cast<int>(greatest / step + 1e-4) + 2};
}

std::optional<ValueStatistics> region_values(const Snapshot& scan, const Runs& runs,
                                             const std::optional<DoseAxis>& dose_axis) {
  Region region(scan, runs);
  ValueStatistics result{.min = INFINITY, .max = -INFINITY};
  double total_weight = 0;
  region.for_each([&](std::span<const double> values, double weight) {
    double sum = 0;
    double low = result.min;
    double high = result.max;
    for (const double value : values) {
      sum += value;
      low = std::min(low, value);
      high = std::max(high, value);
    }
    result.min = low;
    result.max = high;
    result.mean += sum * weight;
    result.voxels += region.is_counted() ? std::llround(weight) : std::ssize(values);
    total_weight += weight * static_cast<double>(values.size());
  });
  if (result.voxels == 0 || !std::isfinite(result.max - result.min)) return std::nullopt;
  result.mean /= total_weight;

  Quantiles quantiles(result);
  double squares = 0;
  region.for_each([&, mean = result.mean](std::span<const double> values, double weight) {
    double sum = 0;
    for (const double value : values) {
      sum += (value - mean) * (value - mean);
      quantiles.add(value, weight);
    }
    squares += sum * weight;
  });
  result.deviation = std::sqrt(squares / total_weight);

  std::vector<double> shares{0.5};
  if (dose_axis) {
    for (const int percent : dose_volume_percents) shares.push_back(1 - percent / 100.0);
  }
  const std::vector<double> found = quantiles.find(region, total_weight, shares);
  result.median = found.front();
  if (!dose_axis) return result;
  DoseStatistics& dose = result.dose.emplace(DoseStatistics{.volume_shares = dose_volume_shares(region, *dose_axis)});
  std::copy(found.begin() + 1, found.end(), dose.covering.begin());
  return result;
}

}  // namespace lamina::detail
