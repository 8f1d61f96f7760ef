#include "storage/series_list.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "lamina/attributes.hpp"
#include "lamina/detail/series_ids.hpp"
#include "lamina/detail/structure_sets.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/load_labels.hpp"
#include "storage/names.hpp"

namespace lamina::viewer {
namespace {

constexpr std::size_t max_skipped_files_listed = 200;

// One series of an input that is being added.
struct FoundSeries {
  SeriesInfo info;
  SeriesEntry entry;
  std::string id;
  /// What sessions of formats 1 and 2 call it.
  std::string former_id;
};

FoundSeries stack_series(const ViewerInput& input, const Stack& stack) {
  const std::string hash = input.contents_hash.value_or("");
  if (hash.size() > 64 || !is_lowercase_hex(hash))
    throw InvalidArgument("contents_hash must be up to 64 hexadecimal digits, in lower case");
  const SeriesInfo info = detail::series_info_of(stack, input.name, input.more_channels);
  const std::string id = detail::header_ids(std::array{info}).front();
  return {info,
          {stack, 0, "", input.more_channels, input.more_labels, !input.contents_hash},
          hash.empty() ? id : id + "-" + hash,
          id};
}

std::vector<FoundSeries> series_of(const ViewerInput& input, const std::string& folder, detail::FileHasher& hasher) {
  if (const Stack* stack = std::get_if<Stack>(&input.data)) return {stack_series(input, *stack)};
  std::vector<FoundSeries> found;
  const Catalog* catalog = std::get_if<Catalog>(&input.data);
  if (catalog != nullptr) {
    const std::vector<std::string> ids = detail::series_ids(*catalog, hasher);
    const std::vector<std::string> former_ids = detail::header_ids(catalog->series());
    for (int i = 0; i < std::ssize(ids); ++i)
      found.push_back({catalog->series()[i], {*catalog, i, folder}, ids[i], former_ids[i]});
  }
  for (const std::filesystem::path& file :
       catalog != nullptr ? structure_sets_in(*catalog) : structure_sets_at(std::get<StructureSets>(input.data).path)) {
    const std::string id = detail::structure_set_id(file, hasher);
    found.push_back({detail::structure_set_info(file), {StructureSets{file}, 0, folder}, id, id});
  }
  return found;
}

void check_choice(const ViewerInput& input, const std::vector<FoundSeries>& found) {
  using detail::text;
  if (input.series < 0 || input.series >= std::ssize(found))
    throw InvalidArgument(
        text("there is no series ", input.series, "; ", input.name, " has ", found.size(), ", counted from 0"));
  const SeriesInfo& chosen = found[input.series].info;
  if (input.frame < 0 || input.frame >= chosen.frames)
    throw InvalidArgument(
        text("there is no frame ", input.frame, "; the series has ", chosen.frames, ", counted from 0"));
  if (input.suv && !chosen.has_suv) throw InvalidArgument(text(input.name, " cannot be given in SUV"));
}

Json series_json(const FoundSeries& series, const ViewerInput& input) {
  const auto& [info, entry, id, former_id] = series;
  const Catalog* catalog = std::get_if<Catalog>(&entry.data);
  const bool is_contours = std::holds_alternative<StructureSets>(entry.data);
  Json channels = Json::array();
  for (const ChannelInfo& channel : info.channels)
    channels.push_back({{"name", channel.name}, {"color", style_of(channel).color}});
  return {{"id", id},
          {"former_id", former_id},
          {"number", catalog != nullptr ? or_null(dicom_numbers(*catalog, entry.series).series_number) : Json()},
          {"given_spacing_mm", is_contours ? Json() : or_null(input.given_spacing_mm)},
          {"description", info.description},
          {"format", info.format},
          {"modality", info.modality},
          {"size", {info.extent.width, info.extent.height, info.extent.depth}},
          {"frames", info.frames},
          {"channels", channels},
          {"counts_times_first", info.counts_times_first},
          {"warnings", info.warnings},
          {"has_suv", info.has_suv},
          {"is_color", info.voxel_type == VoxelType::rgb8},
          {"has_palette", info.has_palette},
          {"is_labels", is_contours || !info.labels.empty()},
          {"is_contours", is_contours},
          {"live_version", entry.is_live ? Json(entry.version()) : Json()},
          {"patient", {{"name", info.patient.name}, {"id", info.patient.id}, {"study_date", info.patient.study_date}}}};
}

// The input's entry in the page's list. The caller fills in its series.
Json input_json(const ViewerInput& input, const std::vector<FoundSeries>& found, const std::string& folder) {
  std::set<std::filesystem::path> contours;
  for (const FoundSeries& series : found) {
    if (const auto* file = std::get_if<StructureSets>(&series.entry.data)) contours.insert(file->path);
  }
  Json skipped = Json::array();
  int count = 0;
  if (const Catalog* catalog = std::get_if<Catalog>(&input.data)) {
    for (const SkippedFile& file : catalog->skipped()) {
      if (std::error_code ignored; contours.contains(absolute(file.path, ignored))) continue;
      ++count;
      if (skipped.size() < max_skipped_files_listed) skipped.push_back(without_folder(file.message(), folder));
    }
  }
  return {{"name", input.name}, {"series", Json::array()}, {"skipped", skipped}, {"skipped_count", count}};
}

}  // namespace

std::string without_folder(std::string message, const std::string& folder) {
  for (std::size_t at = 0; !folder.empty() && (at = message.find(folder + "/", at)) != std::string::npos;)
    message.erase(at, folder.size() + 1);
  return message;
}

Version SeriesEntry::version() const {
  const Stack* first = std::get_if<Stack>(&data);
  Version sum = first != nullptr ? first->version() : 1;
  for (const Stack& channel : more_channels) sum += channel.version();
  return sum;
}

std::string SeriesList::own_id(const std::string& id, const SeriesEntry& entry, detail::FileHasher& hasher) {
  const SeriesEntry* earlier = find(id);
  if (earlier == nullptr) return id;
  const bool has_suffix = !detail::suffix_part(id).empty();
  const Catalog* catalog = std::get_if<Catalog>(&entry.data);
  if (catalog == nullptr) {
    const bool is_same = !entry.is_live && !earlier->is_live && std::holds_alternative<Stack>(earlier->data);
    return has_suffix || is_same ? id : id + "-" + std::to_string(inputs_.size());
  }
  // Anonymisers and converters often give different scans one UID, and the hash in an id skips most of a large file.
  const auto files = catalog->files(entry.series);
  if (const Catalog* other = std::get_if<Catalog>(&earlier->data)) {
    const auto other_files = other->files(earlier->series);
    if (std::ranges::equal(files, other_files) || hasher.whole_hash(files) == hasher.whole_hash(other_files)) return id;
  }
  return has_suffix ? id + "-" + hasher.whole_hash(files) : own_id(id + "-" + hasher.hash(files), entry, hasher);
}

SeriesList::Added SeriesList::add(const ViewerInput& input, const std::string& folder, const std::stop_token& stop) {
  detail::FileHasher hasher(stop);
  std::vector<FoundSeries> found = series_of(input, folder, hasher);
  check_choice(input, found);
  Json listed = input_json(input, found, folder);

  const std::lock_guard adding(adding_);
  for (FoundSeries& series : found) series.id = own_id(series.id, series.entry, hasher);
  Added added{found[input.series].id};
  const std::lock_guard lock(mutex_);
  for (const FoundSeries& series : found) {
    if (!entries_.emplace(series.id, series.entry).second) continue;
    listed["series"].push_back(series_json(series, input));
    if (!added.first_new_id) added.first_new_id = series.id;
  }
  if (added.first_new_id) inputs_.push_back(std::move(listed));
  added_.notify_all();
  return added;
}

Json SeriesList::wait_for_inputs(int known, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!added_.wait(lock, stop, [&] { return std::ssize(inputs_) > known; })) throw Cancelled("the wait was cancelled");
  return inputs_;
}

const SeriesEntry* SeriesList::find(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  return found != entries_.end() ? &found->second : nullptr;
}

const SeriesEntry& SeriesList::entry_of(const std::string& id) {
  if (const SeriesEntry* entry = find(id)) return *entry;
  throw InvalidArgument(detail::text("there is no series ", detail::quoted_text(id), " among those that were opened"));
}

}  // namespace lamina::viewer
