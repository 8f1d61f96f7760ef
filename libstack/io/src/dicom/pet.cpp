#include "dicom/pet.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "dicom/tags.hpp"
#include "refusal.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

constexpr double day_s = 86'400;
constexpr Attribute philips_factor{0x70531000, "SUV Scale Factor"};

std::optional<double> field(std::string_view digits, std::size_t at, std::size_t count) {
  const auto number = parse_numbers(digits.substr(std::min(at, digits.size()), count), "");
  return number && !number->empty() ? std::optional(number->front()) : std::nullopt;
}

// HHMMSS.FFFFFF, of which all past the hour may be missing. Old files have colons.
std::optional<double> seconds_of(std::string_view time) {
  std::string digits(time.substr(0, time.find_first_of("+-")));
  std::erase(digits, ':');
  const std::optional<double> hours = field(digits, 0, 2);
  if (!hours) return std::nullopt;
  return *hours * 3600 + field(digits, 2, 2).value_or(0) * 60 + field(digits, 4, digits.size()).value_or(0);
}

std::optional<double> days_of(std::string_view date) {
  const auto part = [&](std::size_t at, std::size_t count) {
    return static_cast<unsigned>(std::clamp(field(date, at, count).value_or(0), 0.0, 9999.0));
  };
  const std::chrono::year_month_day day{std::chrono::year(static_cast<int>(part(0, 4))), std::chrono::month(part(4, 2)),
                                        std::chrono::day(part(6, 2))};
  return day.ok() ? std::optional<double>(std::chrono::sys_days(day).time_since_epoch().count()) : std::nullopt;
}

// +HHMM or -HHMM, at the end of the text.
std::optional<double> utc_offset_s(std::string_view moment) {
  const std::size_t sign = moment.find_first_of("+-");
  const std::optional<double> seconds =
      sign == std::string_view::npos ? std::nullopt : seconds_of(moment.substr(sign + 1));
  return seconds && moment[sign] == '-' ? -*seconds : seconds;
}

// From the midnight of the injection's date, on the scanner's clock.
std::optional<double> injection_s(const Attributes& top, const Attributes& drug) {
  const std::string_view moment = drug.string(tag::injection_date_time);
  const std::optional<double> plain = seconds_of(drug.string(tag::injection_time));
  const std::optional<double> stated = moment.size() > 8 ? seconds_of(moment.substr(8)) : std::nullopt;
  const std::optional<double> zone = utc_offset_s(moment);
  if (!stated || !zone) return stated ? stated : plain;
  if (const auto scanner_zone = utc_offset_s(top.string(tag::time_zone))) return *stated - *zone + *scanner_zone;
  return plain ? plain : stated;
}

std::optional<double> delay_until(std::string_view date, std::string_view time, const Attributes& top,
                                  double half_life_s) {
  const Attributes drug = top.first_item(tag::radiopharmaceutical);
  const std::string_view moment = drug.string(tag::injection_date_time);
  const std::optional<double> injected = injection_s(top, drug);
  const std::optional<double> scanned = seconds_of(time);
  if (!injected || !scanned) return std::nullopt;
  double delay_s = *scanned - *injected;
  if (half_life_s < day_s / 8) {
    // Such a scan is within hours of its injection, or begins just before it; and anonymisers shift only some dates.
    delay_s -= day_s * std::floor((delay_s + 3600) / day_s);
  } else if (const auto from = days_of(moment), to = days_of(date); from && to) {
    delay_s += day_s * (*to - *from);
  } else {
    return std::nullopt;
  }
  return delay_s >= -3600 && delay_s < 12 * half_life_s ? std::optional(delay_s) : std::nullopt;
}

PetDose read_activity(const Attributes& attributes) {
  const Attributes drug = attributes.first_item(tag::radiopharmaceutical);
  const double weight_kg = attributes.hint(tag::weight).value_or(0);
  const double dose_bq = drug.hint(tag::dose).value_or(0);
  if (weight_kg <= 0 || weight_kg > 1000) return {text("it has no plausible ", tag::weight.name, " in kilograms")};
  if (dose_bq < 1e4) return {text("it has no plausible ", tag::dose.name, " in becquerels")};
  PetDose dose{.factor = 1000 * weight_kg / dose_bq};
  const std::string_view decay = attributes.string(tag::decay_correction);
  if (decay == "ADMIN") return dose;
  if (decay != "START") return {"its values are not corrected for decay"};

  dose.half_life_s = drug.hint(tag::half_life).value_or(0);
  if (dose.half_life_s <= 0) return {text("it has no ", tag::half_life.name)};
  dose.series_delay_s = delay_until(attributes.string(tag::series_date), attributes.string(tag::series_time),
                                    attributes, dose.half_life_s);
  dose.acquisition_delay_s = delay_until(attributes.string(tag::acquisition_date),
                                         attributes.string(tag::acquisition_time), attributes, dose.half_life_s);
  if (!dose.series_delay_s && !dose.acquisition_delay_s)
    return {"it has no plausible time from the injection to the scan"};
  return dose;
}

}  // namespace

PetDose read_pet_dose(const Attributes& attributes) {
  const std::string_view units = attributes.string(tag::pet_units);
  if (attributes.has(tag::corrections) && attributes.string(tag::corrections).find("ATTN") == std::string_view::npos) {
    return {"its values are not corrected for attenuation"};
  }
  if (const std::string_view type = attributes.string(tag::suv_type); units == "GML") {
    return {type.empty() || type == "BW" ? "" : text("it holds SUV of the kind ", excerpt(type))};
  }
  if (units == "BQML") return read_activity(attributes);
  const double factor = attributes.hint(attributes.of_creator("Philips PET Private Group", philips_factor)).value_or(0);
  if (units == "CNTS" && factor > 0) return {.factor = factor};
  return {text("its unit is ", excerpt(units), ", not an activity for each millilitre")};
}

bool has_doubtful_start(const PetDose& dose, double earliest_delay_s) {
  return dose.series_delay_s.value_or(0) < 0 && earliest_delay_s > 600 && std::isfinite(earliest_delay_s);
}

double suv_factor(const PetDose& dose, double earliest_delay_s) {
  if (dose.half_life_s == 0) return dose.factor;
  // A series that was made again from the same data carries the time of that, which is after the acquisition.
  return dose.factor * std::exp2(std::min(dose.series_delay_s.value_or(INFINITY), earliest_delay_s) / dose.half_life_s);
}

}  // namespace lamina::detail
