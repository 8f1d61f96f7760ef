#include "dicom/pixels/decay_times.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numbers>

#include "dicom/parsing/tags.hpp"
#include "strings.hpp"

// The rules are those of QIBA's vendor-neutral SUV pseudo-code, and of the SUV computation manual by Vácha et al.
namespace lamina::detail {
namespace {

constexpr double day_s = 86'400;
// A dynamic scan may begin this long before the injection.
constexpr double longest_lead_s = 3600;
// With a longer half-life, a scan may be days after its injection, so the time of day alone cannot tell the delay.
constexpr double longest_one_day_half_life_s = 41'400;

constexpr Attribute ge_scan_date_time{0x0009100D, "Scan DateTime"};
constexpr Attribute siemens_decay_date_time{0x00711022, "Decay Correction DateTime"};

std::optional<double> digits_at(std::string_view digits, std::size_t at, std::size_t count) {
  return parse_number(digits.substr(std::min(at, digits.size()), count));
}

// HHMMSS.FFFFFF, of which all past the hour may be missing. Old files have colons.
std::optional<double> seconds_of(std::string_view time) {
  std::string digits(time.substr(0, time.find_first_of("+-")));
  std::erase(digits, ':');
  const std::optional<double> hours = digits_at(digits, 0, 2);
  if (!hours) return std::nullopt;
  return *hours * 3600 + digits_at(digits, 2, 2).value_or(0) * 60 + digits_at(digits, 4, digits.size()).value_or(0);
}

std::optional<double> days_of(std::string_view date) {
  const auto part = [&](std::size_t at, std::size_t count) {
    return static_cast<unsigned>(std::clamp(digits_at(date, at, count).value_or(0), 0.0, 9999.0));
  };
  const std::chrono::year_month_day day{std::chrono::year(static_cast<int>(part(0, 4))), std::chrono::month(part(4, 2)),
                                        std::chrono::day(part(6, 2))};
  return day.ok() ? std::optional<double>(std::chrono::sys_days(day).time_since_epoch().count()) : std::nullopt;
}

// +HHMM or -HHMM, at the end of the text.
std::optional<double> utc_offset_s(std::string_view date_time) {
  const std::size_t sign = date_time.find_first_of("+-");
  const std::optional<double> seconds =
      sign == std::string_view::npos ? std::nullopt : seconds_of(date_time.substr(sign + 1));
  return seconds && date_time[sign] == '-' ? -*seconds : seconds;
}

// A date and a time of day on the scanner's clock. A file may lack either.
struct ScannerTime {
  std::optional<double> days;
  std::optional<double> seconds;
};

ScannerTime scanner_time_of(const Attributes& top, Attribute date, Attribute time) {
  return {days_of(top.string(date)), seconds_of(top.string(time))};
}

ScannerTime scanner_time_of(const Attributes& top, std::string_view date_time) {
  ScannerTime moment{days_of(date_time), date_time.size() > 8 ? seconds_of(date_time.substr(8)) : std::nullopt};
  const std::optional<double> zone = utc_offset_s(date_time);
  const std::optional<double> scanner_zone = utc_offset_s(top.string(tag::time_zone));
  if (moment.seconds && zone && scanner_zone) *moment.seconds += *scanner_zone - *zone;
  return moment;
}

ScannerTime injection_of(const Attributes& top) {
  const Attributes drug = top.first_item(tag::radiopharmaceutical);
  const std::string_view date_time = drug.string(tag::injection_date_time);
  ScannerTime moment = scanner_time_of(top, date_time);
  // The plain time is on the scanner's clock, even if the file does not tell that clock's zone.
  const std::optional<double> plain = seconds_of(drug.string(tag::injection_time));
  if (plain && (!moment.seconds || (utc_offset_s(date_time) && !top.has(tag::time_zone)))) moment.seconds = plain;
  return moment;
}

std::optional<double> delay_between(const ScannerTime& injection, const ScannerTime& scan, double half_life_s) {
  if (!injection.seconds || !scan.seconds) return std::nullopt;
  const auto within = [&](double delay_s, double half_lives) {
    return delay_s >= -longest_lead_s && delay_s < half_lives * half_life_s ? std::optional(delay_s) : std::nullopt;
  };
  const double by_clock_s = *scan.seconds - *injection.seconds;
  const double by_date_s = injection.days && scan.days ? by_clock_s + day_s * (*scan.days - *injection.days) : NAN;
  if (half_life_s >= longest_one_day_half_life_s) return within(by_date_s, 12);
  if (within(by_date_s, 2)) return by_date_s;
  // Anonymisers shift only some of the dates.
  return within(by_clock_s - day_s * std::floor((by_clock_s + longest_lead_s) / day_s), 12);
}

// How long into a frame the decaying activity equals its average over that frame.
std::optional<double> average_activity_s(std::optional<double> duration_ms, double half_life_s) {
  if (!duration_ms || *duration_ms <= 0) return std::nullopt;
  const double rate = std::numbers::ln2 / half_life_s;
  const double decays = rate * *duration_ms / 1000;
  const double time_s = std::log(decays / -std::expm1(-decays)) / rate;
  return std::isfinite(time_s) ? std::optional(time_s) : std::nullopt;
}

std::string_view stated_reference(const Attributes& top) {
  if (top.has(tag::decay_date_time)) return top.string(tag::decay_date_time);
  const std::string_view siemens = top.string(top.private_tag("SIEMENS MED PT", siemens_decay_date_time));
  const std::string_view ge = top.string(top.private_tag("GEMS_PETD_01", ge_scan_date_time));
  return days_of(siemens) ? siemens : days_of(ge) ? ge : "";
}

bool is_near(std::optional<double> one, std::optional<double> other, double tolerance_s) {
  return one && other && std::abs(*one - *other) < tolerance_s;
}

DecayReference reference_of(const DecayTimes& first, bool all_state_it) {
  // For fluorine-18, this changes the SUV by 0.6%.
  constexpr double noticeable_s = 60;
  const bool starts_with_series = is_near(first.series_s, first.acquisition_s, 1);
  if (all_state_it || (!first.series_s && !first.acquisition_s)) {
    const bool disagrees = starts_with_series && !is_near(first.stated_s, first.series_s, noticeable_s);
    return {first.stated_s.value(), disagrees ? "SUV uses the scanner's own time of decay correction, which is not the "
                                                "series' time; it is wrong if only one of them was anonymised"
                                              : ""};
  }
  if (starts_with_series || !first.acquisition_s) return {first.series_s.value()};

  const bool is_overwritten = !first.series_s || *first.series_s > *first.acquisition_s || first.is_series_of_later_day;
  if (first.derived_s && (is_overwritten || is_near(first.derived_s, first.acquisition_s, 2))) {
    const double time_s = std::min(*first.derived_s, *first.acquisition_s);
    return {time_s, is_near(time_s, first.series_s, noticeable_s)
                        ? ""
                        : "the series' time is not the scan's start; SUV takes that from the Frame Reference Time"};
  }
  if (is_overwritten) {
    return {*first.acquisition_s, "the series' time is not the scan's start; SUV takes the first acquisition for that"};
  }
  const bool disagrees = first.derived_s && !is_near(first.derived_s, first.series_s, noticeable_s);
  return {*first.series_s, disagrees ? "SUV takes the series' time for the scan's start, though the Frame Reference "
                                       "Time gives another"
                                     : ""};
}

}  // namespace

DecayTimes read_decay_times(const Attributes& top, double half_life_s) {
  const ScannerTime injection = injection_of(top);
  const ScannerTime series = scanner_time_of(top, tag::series_date, tag::series_time);
  const ScannerTime acquisition = scanner_time_of(top, tag::acquisition_date, tag::acquisition_time);
  DecayTimes times{.stated_s = delay_between(injection, scanner_time_of(top, stated_reference(top)), half_life_s),
                   .series_s = delay_between(injection, series, half_life_s),
                   .acquisition_s = delay_between(injection, acquisition, half_life_s),
                   .is_series_of_later_day = series.days && acquisition.days && *series.days > *acquisition.days};
  // GE counts the Frame Reference Time to a frame's start, and the others to its average activity.
  const std::string maker = lower_case(top.string(tag::manufacturer));
  const bool is_ge = maker == "ge" || maker.starts_with("ge ") || maker.starts_with("gems");
  const std::optional<double> into_frame_s =
      is_ge ? 0 : average_activity_s(top.lenient_number(tag::frame_duration), half_life_s);
  const double reference_ms = top.lenient_number(tag::frame_reference_time).value_or(-1);
  if (times.acquisition_s && into_frame_s && reference_ms >= 0) {
    const double derived_s = *times.acquisition_s + *into_frame_s - reference_ms / 1000;
    if (derived_s >= -longest_lead_s) times.derived_s = derived_s;
  }
  return times;
}

std::vector<double> read_frame_times(const Attributes& top, std::span<const FrameAttributes> frames,
                                     double half_life_s) {
  const ScannerTime injection = injection_of(top);
  std::vector<double> times;
  for (const FrameAttributes& frame : frames) {
    const Attributes& content = frame.group(tag::content_group);
    const auto time_of = [&](const ScannerTime& moment) { return delay_between(injection, moment, half_life_s); };
    std::optional<double> time_s = time_of(scanner_time_of(top, content.string(tag::frame_reference_date_time)));
    if (!time_s) {
      const bool is_enhanced = content.has(tag::frame_acquisition_date_time);
      const std::optional<double> start_s =
          time_of(is_enhanced ? scanner_time_of(top, content.string(tag::frame_acquisition_date_time))
                              : scanner_time_of(top, tag::acquisition_date, tag::acquisition_time));
      const std::optional<double> into_frame_s = average_activity_s(
          is_enhanced ? content.float64(tag::frame_acquisition_duration) : top.lenient_number(tag::frame_duration),
          half_life_s);
      if (!start_s || !into_frame_s) return {};
      time_s = *start_s + *into_frame_s;
    }
    times.push_back(*time_s);
  }
  return times;
}

DecayReference choose_decay_reference(std::span<const DecayTimes> files) {
  // The frames of a dynamic scan may share one Acquisition Time. The first has the least Frame Reference Time.
  const DecayTimes& first = *std::ranges::min_element(files, {}, [](const DecayTimes& file) {
    return std::pair(file.acquisition_s.value_or(INFINITY), -file.derived_s.value_or(-INFINITY));
  });
  DecayReference reference =
      reference_of(first, std::ranges::all_of(files, [](const DecayTimes& file) { return file.stated_s.has_value(); }));
  reference.is_before_injection =
      reference.time_s < 0 && reference.time_s == first.series_s && first.acquisition_s.value_or(0) > 600;
  return reference;
}

}  // namespace lamina::detail
