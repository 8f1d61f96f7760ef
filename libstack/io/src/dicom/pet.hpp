#pragma once

#include <optional>
#include <string>

#include "dicom/attributes.hpp"

namespace lamina::detail {

/// What one PET file says about turning its values into body-weight SUV.
struct PetDose {
  /// Why that cannot be done; else empty.
  std::string problem;
  /// The factor, if no dose had decayed.
  double factor = 1;
  /// 0 if the values need no correction for decay.
  double half_life_s = 0;
  /// From the injection to the series' start, and to this image's acquisition.
  std::optional<double> series_delay_s;
  std::optional<double> acquisition_delay_s;
};

[[nodiscard]] PetDose read_pet_dose(const Attributes& attributes);

/// From the file's rescaled values to SUV. `earliest_delay_s` is the least `acquisition_delay_s` of its series.
[[nodiscard]] double suv_factor(const PetDose& dose, double earliest_delay_s);

/// Whether the series claims to begin before the injection, though it was acquired long after.
[[nodiscard]] bool has_doubtful_start(const PetDose& dose, double earliest_delay_s);

}  // namespace lamina::detail
