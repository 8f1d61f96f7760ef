#include "storage/series_library.hpp"

#include "lamina/cores.hpp"
#include "lamina/detail/cancellation.hpp"
#include "lamina/detail/checksum.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/table_mask.hpp"

namespace lamina::viewer {
namespace {

using detail::text;

constexpr std::size_t max_skipped_files_listed = 200;
constexpr std::int64_t max_preview_voxels = 1 << 27;

std::string key_of(const detail::SeriesChoice& choice) {
  return choice.id + " " + std::to_string(choice.frame) + (choice.suv ? " suv" : "");
}

Version version_sum(const Stack& first, const std::vector<Stack>& more_channels) {
  Version sum = first.version();
  for (const Stack& channel : more_channels) sum += channel.version();
  return sum;
}

Json series_json(const SeriesInfo& info, const std::string& id, const ViewerInput& input) {
  const Stack* live = std::get_if<Stack>(&input.data);
  Json channels = Json::array();
  for (const ChannelInfo& channel : info.channels) {
    const auto [r, g, b] = style_of(channel).color;
    channels.push_back({{"name", channel.name}, {"color", {r, g, b}}});
  }
  return {{"id", id},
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
          {"is_labels", !info.labels.empty()},
          {"live_version", live != nullptr ? Json(version_sum(*live, input.more_channels)) : Json()},
          {"patient", {{"name", info.patient.name}, {"id", info.patient.id}, {"study_date", info.patient.study_date}}}};
}

template <class T>
void add_bytes(detail::Checksum& sum, const T* values, std::size_t count = 1) {
  sum.add({reinterpret_cast<const char*>(values), count * sizeof(T)});
}

}  // namespace

std::string without_folder(std::string message, const std::string& folder) {
  for (std::size_t at = 0; !folder.empty() && (at = message.find(folder + "/", at)) != std::string::npos;)
    message.erase(at, folder.size() + 1);
  return message;
}

SeriesLibrary::SeriesLibrary(const ViewerOptions& options)
    : threads_(options.renderer.threads),
      map_large_files_(options.map_large_files),
      decoder_command_(options.decoder_command),
      cache_(usable_memory_bytes() / 4) {}

std::string SeriesLibrary::add(const ViewerInput& input, const std::string& folder) {
  const Catalog* catalog = std::get_if<Catalog>(&input.data);
  const std::vector<SeriesInfo> infos =
      catalog != nullptr
          ? std::vector(catalog->series().begin(), catalog->series().end())
          : std::vector{detail::series_info_of(std::get<Stack>(input.data), input.name, input.more_channels)};
  if (input.series < 0 || input.series >= std::ssize(infos))
    throw InvalidArgument(
        text("there is no series ", input.series, "; ", input.name, " has ", infos.size(), ", counted from 0"));
  const SeriesInfo& chosen = infos[input.series];
  if (input.frame < 0 || input.frame >= chosen.frames)
    throw InvalidArgument(
        text("there is no frame ", input.frame, "; the series has ", chosen.frames, ", counted from 0"));
  if (input.suv && !chosen.has_suv) throw InvalidArgument(text(input.name, " cannot be given in SUV"));

  const std::span<const SkippedFile> skipped = catalog != nullptr ? catalog->skipped() : std::span<const SkippedFile>();
  Json listed = {
      {"name", input.name}, {"series", Json::array()}, {"skipped", Json::array()}, {"skipped_count", skipped.size()}};
  for (const SkippedFile& file : skipped.first(std::min(skipped.size(), max_skipped_files_listed)))
    listed["skipped"].push_back(without_folder(file.message(), folder));

  std::vector<std::string> ids = detail::series_ids(infos);
  const std::lock_guard lock(mutex_);
  for (int i = 0; i < std::ssize(infos); ++i) {
    // Two files of one name and size may hold different patients.
    if (entries_.contains(ids[i])) ids[i] += "-" + std::to_string(inputs_.size());
    entries_.emplace(ids[i], Entry{input.data, i, folder, input.more_channels});
    listed["series"].push_back(series_json(infos[i], ids[i], input));
  }
  inputs_.push_back(std::move(listed));
  added_.notify_all();
  return ids[input.series];
}

Json SeriesLibrary::wait_for_inputs(int known, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (!added_.wait(lock, stop, [&] { return std::ssize(inputs_) > known; })) throw Cancelled("the wait was cancelled");
  return inputs_;
}

SeriesLibrary::Entry SeriesLibrary::entry_of(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end())
    throw InvalidArgument(text("there is no series ", detail::quoted_text(id), " among those that were opened"));
  return found->second;
}

LoadResult SeriesLibrary::load_entry(const Entry& entry, LoadOptions options, const Request& request) const {
  options.series = entry.series;
  options.threads = threads_;
  options.map_large_files = map_large_files_;
  options.decoder_command = decoder_command_;
  options.as_needed = true;
  options.stop = request.stop;
  options.progress = request.progress();
  try {
    LoadResult result = std::get<Catalog>(entry.data).load(options);
    for (std::string& warning : result.warnings) warning = without_folder(warning, entry.folder);
    return result;
  } catch (const FileError& error) {
    throw FileError(without_folder(error.what(), entry.folder));
  }
}

LoadResult SeriesLibrary::load(const detail::SeriesChoice& choice, const Request& request) {
  const Entry entry = entry_of(choice.id);
  if (const Stack* stack = std::get_if<Stack>(&entry.data))
    return {choice.frame > 0 && choice.frame <= std::ssize(entry.more_channels) ? entry.more_channels[choice.frame - 1]
                                                                                : *stack};
  return cache_.get(key_of(choice), request.stop,
                    [&] { return load_entry(entry, {.frame = choice.frame, .suv = choice.suv}, request); });
}

LoadResult SeriesLibrary::load_labels(const detail::SeriesChoice& choice, const Request& request) {
  const Entry entry = entry_of(choice.id);
  const Catalog* catalog = std::get_if<Catalog>(&entry.data);
  if (catalog == nullptr || !catalog->series()[entry.series].has_palette) return load(choice, request);
  return cache_.get(key_of(choice) + " indices", request.stop,
                    [&] { return load_entry(entry, {.frame = choice.frame, .palette_indices = true}, request); });
}

Version SeriesLibrary::live_version(const std::string& id) {
  const Entry entry = entry_of(id);
  const Stack* stack = std::get_if<Stack>(&entry.data);
  return stack != nullptr ? version_sum(*stack, entry.more_channels) : 1;
}

Stack SeriesLibrary::preview(const std::string& id, const Request& request) {
  const Entry entry = entry_of(id);
  if (const Stack* stack = std::get_if<Stack>(&entry.data)) return *stack;
  const SeriesInfo& info = std::get<Catalog>(entry.data).series()[entry.series];
  if (info.format != "DICOM" && info.levels.empty()) {
    if (const std::optional<Stack> loaded = cache_.find(key_of({id}))) return *loaded;
    if (info.extent.voxel_count() > max_preview_voxels) throw Unsupported("the series is too large to preview");
  }
  return load_entry(entry, {.preview = true}, request).stack;
}

// The mask after each cut is cached, so adding a cut and undoing one are both fast.
std::optional<Stack> SeriesLibrary::mask_of(const Stack& stack, const detail::PaneContent& content,
                                            const Request& request) {
  if (!content.remove_table && content.lassos.empty()) return std::nullopt;
  // Only the table's mask depends on the voxels.
  const Version version = content.remove_table ? stack.version() : stack.snapshot().layout_version();
  std::vector<std::string> keys{"mask " + std::to_string(stack.id()) + " " + std::to_string(version) +
                                (content.remove_table ? " table" : "")};
  for (const Lasso& lasso : content.lassos) {
    detail::Checksum sum;
    sum.add(keys.back());
    add_bytes(sum, lasso.outline_mm.data(), lasso.outline_mm.size());
    add_bytes(sum, &lasso.direction);
    if (lasso.eye_mm) add_bytes(sum, &*lasso.eye_mm);
    sum.add(lasso.keep_inside);
    keys.push_back("mask " + sum.hex());
  }
  std::size_t done = content.lassos.size();
  std::optional<Stack> mask;
  while (done > 0 && !(mask = cache_.find(keys[done]))) --done;
  if (!mask && content.remove_table)
    mask = cache_.get(keys[0], request.stop, [&] { return LoadResult{table_mask(stack, threads_)}; }).stack;
  for (; done < content.lassos.size(); ++done) {
    detail::check_not_stopped(request.stop);
    const auto cut = [&] {
      return LoadResult{
          lasso_mask(overview_of(stack, max_overview_voxels, request.stop), content.lassos[done], mask, threads_)};
    };
    mask = cache_.get(keys[done + 1], request.stop, cut).stack;
  }
  return mask;
}

LoadedContent SeriesLibrary::load_content(const detail::PaneContent& content, const Request& request) {
  const LoadResult volume = load(content.volume, request);
  LoadedContent loaded{volume.stack, {}, volume.warnings};
  const auto take = [&](const LoadResult& layer) {
    loaded.warnings.insert(loaded.warnings.end(), layer.warnings.begin(), layer.warnings.end());
    return layer.stack;
  };
  if (content.labels) loaded.layers.labels = take(load_labels(*content.labels, request));
  if (content.fused) loaded.layers.fused = take(load(*content.fused, request));
  loaded.layers.mask = mask_of(loaded.stack, content, request);
  for (const int frame : content.more_channels)
    loaded.layers.volumes.push_back({take(load({content.volume.id, frame}, request)), loaded.layers.mask});
  return loaded;
}

}  // namespace lamina::viewer
