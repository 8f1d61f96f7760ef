#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dicom/parsing/frame_attributes.hpp"

// Finds the time to which a PET image's values are decay-corrected, for SUV. All times are seconds after the injection.
namespace lamina::detail {

/// What one file says about the moment to which its series was corrected for decay. A time is unset if the file lacks
/// it, or if it is not plausible.
struct DecayTimes {
  /// From Decay Correction DateTime, or from GE's or Siemens' private attribute.
  std::optional<double> stated_s;
  std::optional<double> series_s;
  std::optional<double> acquisition_s;
  /// From the acquisition's time, less the Frame Reference Time.
  std::optional<double> derived_s;
  /// The series' date is after the acquisition's, as when a series is made again from the same data.
  bool is_series_of_later_day = false;

  [[nodiscard]] bool has_any() const { return stated_s || series_s || acquisition_s; }
};

[[nodiscard]] DecayTimes read_decay_times(const Attributes& top, double half_life_s);

/// For values that are not corrected for decay: the time at which each frame's activity equalled its average over the
/// frame. Empty unless the file gives enough to compute that for all frames.
[[nodiscard]] std::vector<double> read_frame_times(const Attributes& top, std::span<const FrameAttributes> frames,
                                                   double half_life_s);

/// The time to which a whole series is taken to be corrected for decay.
struct DecayReference {
  double time_s = 0;
  /// What had to be assumed; empty if nothing.
  std::string warning;
  /// The series claims to begin before the injection, though it was acquired long after.
  bool is_before_injection = false;
};

/// Chooses one moment for all files of a series. There is at least one file, and each `has_any()`.
[[nodiscard]] DecayReference choose_decay_reference(std::span<const DecayTimes> files);

}  // namespace lamina::detail
