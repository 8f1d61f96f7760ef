#include "lamina/detail/series_ids.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "lamina/detail/checksum.hpp"

namespace lamina::detail {
namespace {

// Sessions store these ids, so the hash and its inputs must never change.
std::string header_hash(const SeriesInfo& series, int earlier_twins = 0) {
  Checksum sum;
  sum.add(series.uid.empty() ? series.description : series.uid);
  for (const int count : {series.extent.width, series.extent.height, series.extent.depth}) sum.add(count);
  if (earlier_twins > 0) sum.add(earlier_twins);
  return sum.hex();
}

}  // namespace

std::vector<std::string> header_ids(std::span<const SeriesInfo> series) {
  std::vector<std::string> ids;
  std::map<std::string, int> seen;
  for (const SeriesInfo& one : series) ids.push_back(header_hash(one, seen[header_hash(one)]++));
  return ids;
}

std::vector<std::string> series_ids(const Catalog& catalog, FileHasher& hasher) {
  std::vector<std::string> ids = header_ids(catalog.series());
  std::map<std::string, int> seen;
  for (int i = 0; i < std::ssize(ids); ++i) {
    const SeriesInfo& info = catalog.series()[i];
    if (info.format == "DICOM") continue;
    // p2/t1.nii.gz must have the same id with and without p1/t1.nii.gz. Only series that agree in their contents too,
    // such as two images of one file, need their order to tell them apart.
    const std::string suffix = "-" + hasher.hash(catalog.files(i));
    const int earlier_twins = seen[header_hash(info) + suffix]++;
    ids[i] = header_hash(info, earlier_twins).append(suffix);
  }
  return ids;
}

std::string_view header_part(std::string_view id) { return id.substr(0, id.find('-')); }

std::string_view suffix_part(std::string_view id) { return id.substr(std::min(header_part(id).size() + 1, id.size())); }

std::optional<bool> has_same_contents(std::string_view id, const std::function<std::string()>& hash) {
  if (suffix_part(id).size() != contents_hash_digits) return std::nullopt;
  const std::string own = hash();
  return own.size() == contents_hash_digits ? std::optional(own == suffix_part(id)) : std::nullopt;
}

std::vector<int> series_named(std::span<const SeriesInfo> series, std::string_view id) {
  const std::vector<std::string> ids = header_ids(series);
  std::vector<int> found;
  for (int i = 0; i < std::ssize(series); ++i) {
    if (ids[i] == header_part(id) || header_hash(series[i]) == header_part(id)) found.push_back(i);
  }
  return found;
}

SeriesInfo series_info_of(const Stack& stack, std::string description, std::span<const Stack> more_channels) {
  const Metadata metadata = stack.metadata();
  const int count = 1 + static_cast<int>(more_channels.size());
  std::vector<ChannelInfo> channels;
  for (int i = 0; i < count && (metadata.channel || count > 1); ++i) {
    const Stack& own = i == 0 ? stack : more_channels[i - 1];
    channels.push_back(own.metadata().channel.value_or(ChannelInfo{i, "", default_channel_color(i, count)}));
  }
  return {.description = std::move(description),
          .modality = metadata.modality,
          .voxel_type = stack.voxel_type(),
          .extent = stack.extent(),
          .frames = count,
          .spacing_mm = stack.placement().spacing_mm(),
          .unit = metadata.unit,
          .labels = metadata.labels,
          .channels = channels};
}

}  // namespace lamina::detail
