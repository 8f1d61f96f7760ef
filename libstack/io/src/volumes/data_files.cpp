#include "volumes/data_files.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "files/input_file.hpp"
#include "input_limits.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

// The data files that a detached header names. `at(i)` makes the name of file i.
struct DataFileNames {
  std::size_t count = 1;
  std::function<std::string(std::size_t)> at;
  /// How many axes each file holds, if the header says.
  std::optional<std::int64_t> axes;
};

std::optional<std::int64_t> small_integer(std::string_view word) {
  const std::optional<double> number = parse_number(word);
  if (!number || *number != std::floor(*number) || std::abs(*number) > INT32_MAX) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

// A file name with one printf conversion of an integer. A header's text is never given to printf itself.
class PrintfPattern {
 public:
  explicit PrintfPattern(std::string_view pattern) {
    int conversions = 0;
    for (std::string_view rest = pattern; !rest.empty() && conversions < 2;) {
      const bool is_escape = rest.starts_with("%%");
      if (rest.front() == '%' && !is_escape) {
        conversions += take_conversion(rest) ? 1 : 2;
      } else {
        (conversions == 0 ? before_ : after_) += rest.front();
        rest.remove_prefix(is_escape ? 2 : 1);
      }
    }
    if (conversions != 1)
      throw FileError(text("names its data files by ", quoted_text(pattern), "; write one %d or %03d in that pattern"));
  }

  std::string operator()(std::int64_t number) const {
    const auto padded = [](const std::string& digits, std::size_t width, char filler) {
      return std::string(width - std::min(width, digits.size()), filler) + digits;
    };
    const std::string sign = number < 0 ? "-" : "";
    const std::size_t digits = pads_with_zeros_ ? width_ - std::min(width_, sign.size()) : precision_;
    return before_ + padded(sign + padded(std::to_string(std::abs(number)), digits, '0'), width_, ' ') + after_;
  }

 private:
  bool take_conversion(std::string_view& rest) {
    const auto take_count = [&rest] {
      rest.remove_prefix(1);
      std::size_t count = 0;
      for (; !rest.empty() && rest.front() >= '0' && rest.front() <= '9' && count < 100; rest.remove_prefix(1))
        count = 10 * count + (rest.front() - '0');
      return count;
    };
    pads_with_zeros_ = rest.starts_with("%0");
    width_ = take_count();
    if (rest.starts_with('.')) {
      precision_ = take_count();
      pads_with_zeros_ = false;
    }
    if (rest.find_first_of("diu") != 0) return false;
    rest.remove_prefix(1);
    return true;
  }

  std::string before_;
  std::string after_;
  std::size_t width_ = 0;
  std::size_t precision_ = 0;
  bool pads_with_zeros_ = false;
};

DataFileNames listed_names(const TextHeader& fields, const std::string& value) {
  DataFileNames names{fields.listed_files().size(), [&fields](std::size_t i) { return fields.listed_files()[i]; }};
  const std::string rest = lower_case(trimmed(std::string_view(value).substr(4)));
  if (rest.empty()) return names;
  // MetaImage writes "LIST 2D".
  names.axes = small_integer(std::string_view(rest).substr(0, rest.size() - (rest.ends_with('d') ? 1 : 0)));
  if (!names.axes)
    throw FileError(text("has ", quoted_text(value), " as its data files; after LIST, write how many axes each holds"));
  return names;
}

// Unset if the value is one file's name, which may have a percent sign too.
std::optional<DataFileNames> numbered_names(const TextHeader& fields, const std::string& value, std::int64_t slowest) {
  if (value.find('%') == std::string::npos) return std::nullopt;
  std::string_view pattern = value;
  std::vector<std::int64_t> numbers;
  while (numbers.size() < 4) {
    const std::size_t blank = pattern.find_last_of(" \t");
    const std::optional<std::int64_t> number = small_integer(pattern.substr(blank + 1));
    if (!number) break;
    numbers.insert(numbers.begin(), *number);
    pattern = trimmed(pattern.substr(0, blank));
  }
  // MetaImage may leave out the numbers.
  if (numbers.size() < 3 && (!failure_of([&] { PrintfPattern{pattern}; }).empty() ||
                             failure_of([&] { check_unchanged(fields.data_file(value)); }).empty()))
    return std::nullopt;
  const std::int64_t first = numbers.empty() ? 1 : numbers[0];
  const std::int64_t last = numbers.size() > 1 ? numbers[1] : first + slowest - 1;
  const std::int64_t step = numbers.size() > 2 ? numbers[2] : std::max<std::int64_t>(1, (last - first) / slowest);
  if (step == 0 || (last != first && (last < first) != (step < 0)))
    throw FileError(text("numbers its data files from ", first, " in steps of ", step, ", which never reach ", last));
  return DataFileNames{static_cast<std::size_t>((last - first) / step + 1),
                       [name = PrintfPattern(pattern), first, step](std::size_t i) {
                         return name(first + static_cast<std::int64_t>(i) * step);
                       },
                       numbers.size() > 3 ? std::optional(numbers[3]) : std::nullopt};
}

// How many of the named files hold the voxels.
std::size_t used_file_count(const DataFileNames& names, std::span<const std::int64_t> sizes) {
  const auto files_with = [&](std::int64_t axes) {
    return static_cast<std::size_t>(
        std::accumulate(sizes.begin() + axes, sizes.end(), std::int64_t{1}, std::multiplies()));
  };
  const std::int64_t dimensions = std::ssize(sizes);
  if (!names.axes) {
    for (std::int64_t axes = 1; axes <= dimensions; ++axes) {
      if (names.count == files_with(axes)) return names.count;
    }
  } else if (*names.axes < 1 || *names.axes > dimensions) {
    throw FileError(text("says that each data file holds ", *names.axes, " of its ", dimensions, " axes"));
  }
  const std::int64_t axes = names.axes.value_or(dimensions - 1);
  if (axes < dimensions) {
    if (names.count >= files_with(axes)) return files_with(axes);
    throw FileError(text("names ", counted(names.count, "data file"), " where its sizes call for ", files_with(axes)));
  }
  // Each file is a slab of the slowest axis.
  if (names.count > 0 && sizes.back() % static_cast<std::int64_t>(names.count) == 0) return names.count;
  throw FileError(text("names ", counted(names.count, "data file"), ", which cannot share its last axis of ",
                       sizes.back(), " equally"));
}

}  // namespace

Series series_in_data_files(const TextHeader& fields, const std::string& value, std::span<const std::int64_t> sizes,
                            const VoxelBlock& layout, VolumeHeader header) {
  const DataFileNames one_name{1, [&value](std::size_t /*i*/) { return value; }};
  const DataFileNames names = TextHeader::announces_list(value)
                                  ? listed_names(fields, value)
                                  : numbered_names(fields, value, sizes.back()).value_or(one_name);
  const std::size_t count = used_file_count(names, sizes);
  if (count > max_files) throw Unsupported(text("has more than the limit of ", max_files, " data files"));
  if (count < names.count) {
    header.warnings.push_back(
        text("the header names ", names.count, " data files, but its sizes call for ", count, "; the first are used"));
  }
  const auto block_at = [&](std::size_t index) {
    VoxelBlock block = layout;
    block.file = fields.data_file(names.at(index));
    return block;
  };
  return series_in_blocks(count, block_at, fields.source(), std::move(header));
}

}  // namespace lamina::detail
