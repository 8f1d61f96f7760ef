#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lamina/detail/session.hpp"
#include "lamina/label_maps.hpp"
#include "options/input.hpp"
#include "options/volume_flags.hpp"

// Matches the series that a saved session names with the inputs of the command line.
namespace lamina::cli {

/// Opens the input. If `saved` is not null, it supplies the series, frame and SUV setting that no flag gives.
[[nodiscard]] Input open_with_session_defaults(const InputChoice& choice, const detail::SeriesChoice* saved,
                                               int threads);

/// What the viewer and its sessions call labels that were joined from several sources.
inline constexpr const char* joined_labels_name = "labels";

/// The choice, with the session's spacing unless --spacing gives one. Warns if that differs. `saved` may be null.
[[nodiscard]] InputChoice with_session_spacing(InputChoice choice, const detail::SavedPane* saved);

/// Warns unless the session was saved with this scan. `stack` is the input's frame, or unset if only a part was loaded.
void warn_of_other_scan(const detail::SavedPane& saved, const Input& input, const std::optional<Stack>& stack);

/// The flags' volumes, lined up with the session's styles. Each further fused volume that is in the scan's input, and
/// the region, gets an entry that names no input. Throws `InvalidArgument` if a fused volume is nowhere.
[[nodiscard]] VolumeArguments with_session_volumes(VolumeArguments volumes, const detail::PaneContent& saved,
                                                   const Input& scan);

/// A session's overlay, if the scan's input has it. A series of the same name and size will do, even another patient's.
[[nodiscard]] std::optional<Input> overlay_in(const Input& main, const detail::SeriesChoice& saved,
                                              const std::string& main_id);

/// The session's structure set among the scan's files, or else a structure set of the same name.
[[nodiscard]] std::optional<InputChoice> saved_contours_in(const Input& main, const std::string& id);

/// Whether the maps are the labels that a session's id stands for. `only` is set if they all came from that one series.
[[nodiscard]] bool are_saved_labels(const std::string& id, const LabelMaps& maps,
                                    const std::vector<InputChoice>& choices, const std::optional<Input>& only);

}  // namespace lamina::cli
