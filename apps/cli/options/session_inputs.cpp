#include "options/session_inputs.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>

#include "lamina/detail/series_ids.hpp"
#include "lamina/detail/structure_sets.hpp"
#include "lamina/detail/voxel_hashes.hpp"
#include "lamina/load_labels.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {
namespace {

std::string spacing_text(const Vec3& mm) { return fmt::format("{},{},{}", mm.x, mm.y, mm.z); }

bool has_contours_of(const std::filesystem::path& file, const std::string& id) {
  return detail::has_same_contents(id, [&] { return detail::FileHasher().hash(std::array{file}); }).value_or(false);
}

}  // namespace

Input open_with_session_defaults(const InputChoice& choice, const detail::SeriesChoice* saved, int threads) {
  Input input(choice, threads);
  if (saved == nullptr || choice.series) return input;
  const int frame = choice.frame || choice.time ? input.frame() : saved->frame;
  return input.with({saved->id, frame, choice.suv || saved->suv}).value_or(input);
}

InputChoice with_session_spacing(InputChoice choice, const detail::SavedPane* saved) {
  if (saved == nullptr || !saved->records_spacing) return choice;
  const std::optional<Vec3> given = choice.open_options().spacing_mm;
  if (!given && saved->spacing_mm) choice.spacing = spacing_text(*saved->spacing_mm);
  if (given && given != saved->spacing_mm) {
    warn(fmt::format("--spacing: the session was saved with {}, so its view, cuts and measurements may not fit",
                     saved->spacing_mm ? "the spacing " + spacing_text(*saved->spacing_mm) : "the scan's own spacing"));
  }
  return choice;
}

void warn_of_other_scan(const detail::SavedPane& saved, const Input& input, const std::optional<Stack>& stack) {
  const InputChoice& choice = input.choice();
  const std::string& id = saved.content.volume.id;
  // The checksum covers the geometry too, which is all that tells of a spacing in formats 1 and 2.
  const bool has_saved_grid =
      !choice.level && !choice.box && (!saved.records_spacing || choice.open_options().spacing_mm == saved.spacing_mm);
  std::optional<bool> is_same = input.has_contents_of(id);
  if (!is_same.has_value() && stack && has_saved_grid && !saved.checksum.empty()) {
    const Stack first = input.frame() == 0 && !choice.suv ? *stack : input.with_values_of({}).load();
    const Snapshot snapshot = overview_of(first, detail::max_described_voxels).snapshot();
    is_same = detail::voxel_checksum(detail::sample_values(snapshot), snapshot.placement()) == saved.checksum;
  }
  if (is_same.has_value() ? *is_same : input.is_saved_as(id)) return;
  warn(fmt::format("{} is not the scan that the session was saved with, so its view and cuts may not fit",
                   choice.display_name()));
}

VolumeArguments with_session_volumes(VolumeArguments volumes, const detail::PaneContent& saved, const Input& scan) {
  std::vector<VolumeArgument>& list = volumes.volumes;
  const bool are_all_named = list.size() >= saved.more_fused.size();
  std::ptrdiff_t index = 0;
  for (const detail::SeriesChoice& fused : saved.more_fused) {
    if (!are_all_named && overlay_in(scan, fused, saved.volume.id)) list.emplace(list.begin() + index);
    if (index++ < std::ssize(list)) continue;
    throw InvalidArgument(
        fmt::format("the session's fused volume {} is not in the scan; give its file with --volume", index + 1));
  }
  if (saved.region) list.emplace(list.begin() + index);
  return volumes;
}

std::optional<Input> overlay_in(const Input& main, const detail::SeriesChoice& saved, const std::string& main_id) {
  if (saved.id == main_id) return main.with_values_of(saved);
  // Formats 1 and 2 number the ids of a later input whose names and sizes equal an earlier input's.
  const std::string_view suffix = detail::suffix_part(saved.id);
  if (!suffix.empty() && suffix.size() < detail::contents_hash_digits / 2 && suffix != detail::suffix_part(main_id))
    return std::nullopt;
  std::optional<Input> found = main.with(saved);
  if (found && found->series_index() == main.series_index() && !found->has_contents_of(saved.id).value_or(false))
    return std::nullopt;
  return found;
}

std::optional<InputChoice> saved_contours_in(const Input& main, const std::string& id) {
  if (!main.catalog()) return std::nullopt;
  std::optional<InputChoice> found;
  for (const std::filesystem::path& file : structure_sets_in(*main.catalog())) {
    if (has_contours_of(file, id)) return InputChoice{file};
    if (!detail::series_named(std::array{detail::structure_set_info(file)}, id).empty()) found = {file};
  }
  return found;
}

bool are_saved_labels(const std::string& id, const LabelMaps& maps, const std::vector<InputChoice>& choices,
                      const std::optional<Input>& only) {
  if (!detail::series_named(std::array{detail::series_info_of(maps.front(), joined_labels_name)}, id).empty())
    return detail::has_same_contents(id, [&] { return detail::voxel_hash(maps); }).value_or(true);
  if (only) return only->is_saved_as(id);
  const auto is_saved = [&](const std::filesystem::path& file) { return has_contours_of(file, id); };
  return choices.size() == 1 && std::ranges::any_of(structure_sets_at(choices.front().name), is_saved);
}

}  // namespace lamina::cli
