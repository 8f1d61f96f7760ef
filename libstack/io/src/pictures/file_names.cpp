#include "pictures/file_names.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>
#include <set>

#include "strings.hpp"

namespace lamina::detail {
namespace {

using Names = std::span<NumberedName* const>;

// In "img-3" and "10-59" the hyphen is a separator, not a sign.
bool ends_in_minus_sign(std::string_view pattern) {
  return pattern == "-" || (pattern.ends_with('-') && pattern.substr(pattern.size() - 2).find_first_of("_ =(z") == 0);
}

// The text ahead of each number.
std::vector<std::string_view> prefixes(std::string_view pattern) {
  std::vector<std::string_view> all;
  for (std::size_t at = pattern.find('/'); at != std::string_view::npos; at = pattern.find('/')) {
    all.push_back(pattern.substr(0, at));
    pattern.remove_prefix(at + 1);
  }
  return all;
}

std::size_t count_values(Names names, std::size_t field) {
  std::set<double> values;
  for (const NumberedName* name : names) values.insert(name->numbers[field]);
  return values.size();
}

// Lets a slice be missing here and there, but not the leap from one channel's last slice to the next one's first.
bool counts_steadily(const std::set<double>& values) {
  if (values.size() < 3) return false;
  std::vector<double> steps(values.size());
  std::adjacent_difference(values.begin(), values.end(), steps.begin());
  const auto [least, most] = std::minmax_element(steps.begin() + 1, steps.end());
  return *most <= 2.5 * *least;
}

template <class Joined>
void join_if_steady(Names names, std::size_t first, std::size_t count, const Joined& joined) {
  std::set<double> values;
  std::set<std::vector<std::string>> spellings;
  for (const NumberedName* name : names) {
    values.insert(joined(*name));
    const auto digits = std::span(name->digits).subspan(first, count);
    std::vector<std::string> spelling(digits.begin(), digits.end());
    if (std::signbit(name->numbers[first])) spelling.emplace_back("-");
    spellings.insert(std::move(spelling));
  }
  // "1.1" and "1.10" are two slices, and so no decimals.
  if (values.size() != spellings.size() || !counts_steadily(values)) return;
  for (NumberedName* name : names) {
    name->numbers[first] = joined(*name);
    std::ranges::fill(std::span(name->numbers).subspan(first + 1, count - 1), 0);
  }
}

}  // namespace

NumberedName::NumberedName(const std::filesystem::path& path) {
  // Some scanners put the slice's number in the extension.
  const bool ends_in_number = path.extension().string().find_first_not_of(".0123456789") == std::string::npos;
  const std::string name = lower_case((ends_in_number ? path.filename() : path.stem()).string());
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t count = std::min(name.find_first_not_of("0123456789", at), name.size()) - at;
    if (count == 0) {
      pattern += name[at++];
      continue;
    }
    std::from_chars(&name[at], &name[at] + count, numbers.emplace_back());
    if (ends_in_minus_sign(pattern)) {
      pattern.pop_back();
      numbers.back() = -numbers.back();
    }
    digits.push_back(name.substr(at, count));
    pattern += '/';
    at += count;
  }
}

void join_numbers(Names names) {
  const std::vector<std::string_view> before = prefixes(names.front()->pattern);
  for (std::size_t i = 0; i < before.size(); ++i) {
    // A sign that all names have is a dash.
    if (std::ranges::all_of(names, [&](const NumberedName* name) { return std::signbit(name->numbers[i]); })) {
      for (NumberedName* name : names) name->numbers[i] = -name->numbers[i];
    }
  }
  // From the back, so that the time in "2020-01-31-10-59-40" is found before a date is taken for one.
  for (std::size_t end = before.size(); end >= 2; --end) {
    if (count_values(names, end - 1) == 1) continue;
    const auto is_clock = [&](const NumberedName* name) {
      return name->digits[end - 2].size() == 2 && name->digits[end - 1].size() == 2 && name->numbers[end - 1] < 60;
    };
    if (end >= 3 && before[end - 1].size() == 1 && before[end - 2] == before[end - 1] &&
        std::ranges::all_of(names, is_clock)) {
      join_if_steady(names, end - 3, 3, [&](const NumberedName& name) {
        return name.numbers[end - 3] * 3600 + name.numbers[end - 2] * 60 + name.numbers[end - 1];
      });
    } else if (before[end - 1] == "." || before[end - 1] == ",") {
      // In whole millionths, so that equal steps are equal.
      join_if_steady(names, end - 2, 2, [&](const NumberedName& name) {
        const double whole = name.numbers[end - 2];
        const double fraction = name.numbers[end - 1] / std::pow(10.0, std::ssize(name.digits[end - 1]));
        return std::round((whole + std::copysign(fraction, whole)) * 1e6);
      });
    }
  }
}

std::vector<NameAxis> name_axes(std::string_view pattern) {
  std::vector<NameAxis> axes;
  for (const std::string_view before : prefixes(pattern)) {
    const std::vector<std::string_view> words = split(before, "_-. =");
    const std::string_view word = words.empty() ? "" : words.back();
    axes.push_back(word.ends_with('z')                   ? NameAxis::slice
                   : is_among(word, "c|ch|chan|channel") ? NameAxis::channel
                   : is_among(word, "t|time")            ? NameAxis::time
                                                         : NameAxis::unknown);
  }
  return axes;
}

// Prefers the number after a "z", and then the last with the most values. A time or channel is the last resort.
std::size_t slice_field(Names names) {
  const std::vector<NameAxis> axes = name_axes(names.front()->pattern);
  std::size_t best = 0;
  std::pair<int, std::size_t> best_claim;
  for (std::size_t field = 0; field < axes.size(); ++field) {
    const std::size_t values = count_values(names, field);
    const int rank = axes[field] == NameAxis::slice ? 3 : axes[field] == NameAxis::unknown ? 2 : 1;
    const std::pair claim{values == 1 ? 0 : rank, values};
    if (claim >= best_claim) std::tie(best, best_claim) = std::pair(field, claim);
  }
  return best;
}

}  // namespace lamina::detail
