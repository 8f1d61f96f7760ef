// Groups 2D pictures into volumes by folder, size and the numbers in their names, and loads those volumes.
#include <algorithm>
#include <map>
#include <set>

#include "channels.hpp"
#include "pictures/file_names.hpp"
#include "pictures/palette_labels.hpp"
#include "pictures/picture.hpp"
#include "read_errors.hpp"
#include "strings.hpp"

namespace lamina::detail {
namespace {

struct NumberedPicture : NumberedName {
  explicit NumberedPicture(Picture one)
      : NumberedName(one.source.path), picture(std::move(one)), name(picture.source.path.filename().string()) {}

  Picture picture;
  std::string name;
  SampleType volume_type = picture.shape.type;
};

using PictureGroup = std::vector<NumberedPicture>;

template <class Key>
std::vector<PictureGroup> group_by(PictureGroup all, const Key& key_of) {
  std::map<decltype(key_of(all.front())), PictureGroup> keyed;
  for (NumberedPicture& one : all) keyed[key_of(one)].push_back(std::move(one));
  std::vector<PictureGroup> groups;
  groups.reserve(keyed.size());
  for (auto& [key, group] : keyed) groups.push_back(std::move(group));
  return groups;
}

// Each slice's position in steps, if the numbers in the names are evenly spaced but for a few gaps; else empty.
std::vector<double> positions_from_numbers(const PictureGroup& group, std::size_t field) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < group.size(); ++i) steps.push_back(group[i].numbers[field] - group[i - 1].numbers[field]);
  if (steps.empty()) return {};
  const double least = *std::min_element(steps.begin(), steps.end());
  if (least <= 0 || 4 * std::count(steps.begin(), steps.end(), least) < 3 * std::ssize(steps)) return {};
  std::vector<double> places;
  for (const NumberedPicture& one : group)
    places.push_back((one.numbers[field] - group.front().numbers[field]) / least);
  return places.back() <= 2.0 * static_cast<double>(group.size()) ? places : std::vector<double>();
}

void read_picture(const Picture& picture, const PixelRequest& request) {
  const InputFile file(picture.source);
  // OME's spacing and warnings may come from other files, so they are not compared.
  const auto pixels_of = [](const PictureShape& shape) {
    return std::tuple(shape.size, shape.type, shape.channels, shape.inverted, shape.rescale);
  };
  if (pixels_of(picture.read(file, request)) != pixels_of(picture.shape)) throw_changed();
  file.verify();
}

void read_grey_as_color(const Picture& picture, std::span<std::byte> samples) {
  std::vector<std::byte> greys(samples.size() / 3);
  read_picture(picture, {greys});
  for (std::size_t i = 0; i < samples.size(); ++i) samples[i] = greys[i / 3];
}

LoadResult load_pictures(const std::vector<Picture>& pictures, VolumeHeader header, const Geometry& geometry,
                         const LoadOptions& options, IoJob& job) {
  std::vector<std::string> failures(pictures.size());
  // The header does not know of missing pictures.
  const SliceRange wanted = job.wanted_slices({geometry, header.extent});
  job.choose_slices = [wanted](const Placement& /*even*/) { return wanted; };
  const bool as_labels = options.palette_indices && header.type == SampleType::rgb8 &&
                         std::ranges::all_of(pictures, [](const Picture& one) { return one.shape.is_indexed; });
  if (as_labels) header.type = SampleType::uint8;
  PaletteLabels labels;
  LoadResult result = fill_stack(header, job, false, [&](int z, std::span<std::byte> samples) {
    failures[z] = failure_of([&] {
      if (as_labels) {
        std::vector<Rgb8> palette;
        read_picture(pictures[z], {.samples = samples, .palette = &palette});
        labels.add_slice(z, samples, palette);
      } else if (pictures[z].shape.type != header.type) {
        read_grey_as_color(pictures[z], samples);
      } else {
        read_picture(pictures[z], {samples, options.frame});
      }
    });
  });
  if (as_labels) labels.apply_to(result);
  std::vector<std::filesystem::path> paths(pictures.size());
  {
    Edit edit = result.stack.edit();
    edit.set_geometry(geometry);
    for (int z = 0; z < std::ssize(pictures); ++z) {
      edit.set_rescale(z, pictures[z].shape.rescale);
      paths[z] = pictures[z].source.path;
    }
  }
  drop_failed_slices(result, paths, failures);
  return result;
}

// `others` counts the pictures of the same pattern that are in other volumes.
void add_volume(PictureGroup group, std::optional<std::size_t> field, DiscoveryResult& found, std::size_t others = 0) {
  std::sort(group.begin(), group.end(), [&](const NumberedPicture& a, const NumberedPicture& b) {
    return field && a.numbers != b.numbers ? a.numbers < b.numbers : naturally_less(a.name, b.name);
  });
  const Picture& first = group.front().picture;
  try {
    PictureShape shape = first.shape;
    shape.type = group.front().volume_type;
    shape.is_indexed =
        std::ranges::all_of(group, [](const NumberedPicture& one) { return one.picture.shape.is_indexed; });
    VolumeHeader header = header_of_pictures(first.format, shape, std::ssize(group), shape.channels, shape.channels);
    Series series = describe_volume(header, first.source, first.source);
    series.info.has_palette = shape.has_palette();
    Geometry geometry = header.geometry();
    for (const double place : field ? positions_from_numbers(group, *field) : std::vector<double>())
      geometry.slice_positions_mm.push_back(header.steps_mm[2] * place);
    if (!Placement(geometry, header.extent).is_regular())
      series.info.warnings.emplace_back(
          "the numbers in the files' names have gaps, so slices seem to be missing; each of the others is drawn in its "
          "true place");
    if (others > 0)
      series.info.warnings.push_back(
          text("this volume leaves out ", counted(others, "picture"), " whose names suggest another channel or time"));
    if (group.size() > 1) series.info.description = printable(group.front().name + " to " + group.back().name);
    series.info.file_count = static_cast<int>(group.size());
    series.files.clear();
    std::vector<Picture> pictures;
    for (const NumberedPicture& one : group) {
      series.files.push_back(one.picture.source.path);
      pictures.push_back(one.picture);
    }
    series.load = [pictures = std::move(pictures), header, geometry](const LoadOptions& options, IoJob& job) {
      return load_pictures(pictures, header, geometry, options, job);
    };
    found.series.push_back(std::move(series));
  } catch (const Error& error) {
    for (const NumberedPicture& one : group) found.refused.push_back(RefusedFile::of(one.picture.source.path, error));
  }
}

// The number of channels, if the names of the parts differ only by a channel and a time, each of which has them all.
// Then it orders the parts by time, and within that by channel.
std::size_t order_as_frames(std::vector<PictureGroup>& parts, std::optional<std::size_t> slice_field) {
  const NumberedPicture& first = parts.front().front();
  const std::vector<NameAxis> axes = name_axes(first.pattern);
  const auto numbers_of = [&](const PictureGroup& part, NameAxis axis) {
    std::vector<double> numbers;
    for (std::size_t i = 0; i < axes.size(); ++i) {
      if (i != slice_field && axes[i] == axis) numbers.push_back(part.front().numbers[i]);
    }
    return numbers;
  };
  const auto slices_of = [&](const PictureGroup& part) {
    std::multiset<double> slices;
    for (const NumberedPicture& one : part) slices.insert(slice_field ? one.numbers[*slice_field] : 0);
    return slices;
  };
  const auto frame_of = [&](const PictureGroup& part) {
    return std::pair(numbers_of(part, NameAxis::time), numbers_of(part, NameAxis::channel));
  };
  std::set<std::vector<double>> channels;
  std::set<std::vector<double>> times;
  std::set<decltype(frame_of(parts.front()))> frames;
  for (const PictureGroup& part : parts) {
    if (slices_of(part) != slices_of(parts.front())) return 0;
    channels.insert(numbers_of(part, NameAxis::channel));
    times.insert(numbers_of(part, NameAxis::time));
    frames.insert(frame_of(part));
  }
  if (channels.size() < 2 || channels.size() > max_channels || frames.size() != parts.size() ||
      channels.size() * times.size() != parts.size() || first.picture.shape.channels > 1 ||
      first.volume_type == SampleType::rgb8)
    return 0;
  std::ranges::sort(parts, {}, frame_of);
  return channels.size();
}

// One series that has the others as its frames.
Series joined_as_frames(std::vector<Series> frames, std::size_t channel_count) {
  Series joined = frames.front();
  std::vector<ChannelInfo> stated;
  for (std::size_t i = 0; i < channel_count; ++i) {
    const std::vector<ChannelInfo>& own = frames[i].info.channels;
    stated.push_back(own.empty() ? ChannelInfo{.color = {}} : own.front());
  }
  for (const Series& frame : std::span(frames).subspan(1))
    joined.files.insert(joined.files.end(), frame.files.begin(), frame.files.end());
  joined.info.frames = static_cast<int>(frames.size());
  joined.info.file_count = static_cast<int>(joined.files.size());
  joined.info.channels = complete_channels(stated, std::ssize(stated));
  joined.load = [frames = std::move(frames)](LoadOptions options, IoJob& job) {
    const Series& frame = frames[std::exchange(options.frame, 0)];
    return frame.load(options, job);
  };
  return joined;
}

// Adds the parts as one series with channels. Returns false if they are not that.
bool add_channels(std::vector<PictureGroup> parts, std::optional<std::size_t> field, DiscoveryResult& found) {
  const std::size_t channel_count = order_as_frames(parts, field);
  if (channel_count == 0) return false;
  DiscoveryResult frames;
  for (const PictureGroup& part : parts) add_volume(part, field, frames);
  if (frames.series.size() != parts.size()) return false;
  found.series.push_back(joined_as_frames(std::move(frames.series), channel_count));
  return true;
}

// Where the slice's number repeats, the other numbers tell channels or times apart.
void add_numbered(PictureGroup group, DiscoveryResult& found) {
  if (group.front().numbers.empty()) return add_volume(std::move(group), std::nullopt, found);
  std::vector<NumberedName*> names(group.size());
  std::ranges::transform(group, names.begin(), [](NumberedPicture& one) { return &one; });
  join_numbers(names);
  const std::size_t field = slice_field(names);
  const auto all_numbers = [](const NumberedPicture& one) { return one.numbers; };
  if (name_axes(group.front().pattern)[field] == NameAxis::channel &&
      add_channels(group_by(group, all_numbers), std::nullopt, found))
    return;
  std::set<double> slices;
  for (const NumberedPicture& one : group) slices.insert(one.numbers[field]);
  if (slices.size() == group.size()) return add_volume(std::move(group), field, found);
  const auto other_numbers = [&](const NumberedPicture& one) {
    std::vector<double> numbers = one.numbers;
    numbers[field] = 0;
    return numbers;
  };
  const std::vector<PictureGroup> parts = group_by(group, other_numbers);
  // The series with all channels takes the first part's place. The others stay, as programs choose them by number.
  const std::size_t first = add_channels(parts, field, found) ? 1 : 0;
  for (const PictureGroup& part : std::span(parts).subspan(first))
    add_volume(part, field, found, group.size() - part.size());
}

// A writer may trim each palette to the colours in use, so an empty slice of a colour mask has a grey palette.
void join_grey_palettes(PictureGroup& all) {
  const auto key_of = [](const NumberedPicture& one) {
    const auto& [source, format, read, shape] = one.picture;
    return std::tuple(source.path.parent_path().string(), one.pattern, format, shape.size.width, shape.size.height);
  };
  std::set<decltype(key_of(all.front()))> in_color;
  for (const NumberedPicture& one : all) {
    if (one.picture.shape.has_palette()) in_color.insert(key_of(one));
  }
  for (NumberedPicture& one : all) {
    if (one.picture.shape.is_indexed && in_color.contains(key_of(one))) one.volume_type = SampleType::rgb8;
  }
}

}  // namespace

std::string name_pattern(const std::filesystem::path& path) { return NumberedName(path).pattern; }

void group_pictures(std::vector<Picture> pictures, DiscoveryResult& found) {
  if (pictures.empty()) return;
  PictureGroup all;
  for (Picture& picture : pictures) all.emplace_back(std::move(picture));
  join_grey_palettes(all);
  const auto kind_of = [](const NumberedPicture& one) {
    const auto& [source, format, read, shape] = one.picture;
    return std::tuple(source.path.parent_path().string(), format, shape.size.width, shape.size.height, one.volume_type,
                      shape.channels, shape.inverted);
  };
  for (const PictureGroup& alike : group_by(std::move(all), kind_of)) {
    std::vector<PictureGroup> groups = group_by(alike, [](const NumberedPicture& one) { return one.pattern; });
    // With no two names alike, as in a.png and b.png, there is only their order to go by.
    if (groups.size() == alike.size()) {
      add_volume(alike, std::nullopt, found);
    } else {
      for (PictureGroup& group : groups) add_numbered(std::move(group), found);
    }
  }
}

}  // namespace lamina::detail
