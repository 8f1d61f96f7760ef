#include "lamina/detail/session.hpp"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "lamina/detail/checksum.hpp"
#include "lamina/detail/names.hpp"

namespace lamina::detail {
namespace {

constexpr int session_version = 2;
constexpr int max_frame = 1'048'575;
constexpr Names<int, 4> panes{"pane", {"axial", "coronal", "sagittal", "3d"}};

}  // namespace

// Sessions store these ids, so the hash and its inputs must never change.
std::vector<std::string> series_ids(std::span<const SeriesInfo> series) {
  std::vector<std::string> ids;
  std::map<std::string, int> seen;
  for (const SeriesInfo& one : series) {
    Checksum sum;
    sum.add(one.uid.empty() ? one.description : one.uid);
    for (const int count : {one.extent.width, one.extent.height, one.extent.depth}) sum.add(count);
    const int earlier = seen[sum.hex()]++;
    if (earlier > 0) sum.add(earlier);
    ids.push_back(sum.hex());
  }
  return ids;
}

std::optional<int> find_series(std::span<const SeriesInfo> series, std::string_view id) {
  const std::vector<std::string> ids = series_ids(series);
  const auto found = std::find(ids.begin(), ids.end(), id.substr(0, id.find('-')));
  return found != ids.end() ? std::optional<int>(found - ids.begin()) : std::nullopt;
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

SeriesChoice read_choice(const JsonFields& fields) {
  return {fields.string("id"), fields.has("frame") ? fields.integer("frame", 0, max_frame) : 0, fields.flag("suv")};
}

PaneContent read_content(const JsonFields& fields) {
  PaneContent content{.volume = read_choice(fields.object("volume")), .remove_table = fields.flag("remove_table")};
  if (fields.has("labels")) content.labels = read_choice(fields.object("labels"));
  if (fields.has("fused")) content.fused = read_choice(fields.object("fused"));
  for (const JsonFields& lasso : fields.objects("lassos", max_lassos)) {
    content.lassos.push_back({lasso.points("outline_mm"), lasso.point("direction"),
                              lasso.has("eye_mm") ? std::optional(lasso.point("eye_mm")) : std::nullopt,
                              lasso.flag("keep_inside")});
  }
  for (const JsonFields& channel : fields.objects("more_channels", max_volumes))
    content.more_channels.push_back(channel.integer("frame", 0, max_frame));
  return content;
}

std::optional<SavedPane> read_session(std::string_view json, const std::optional<std::string>& pane) {
  if (json.find("\"lamina-session\"") == std::string_view::npos) return std::nullopt;
  if (json.size() > max_scene_bytes)
    throw Unsupported(text("the session is longer than the limit of ", bytes_text(max_scene_bytes)));
  const nlohmann::json parsed = parse_json(json, "session");
  const JsonFields session(parsed);
  if (!session.has("format")) return std::nullopt;
  if (const int version = session.integer("format_version", 1, 1'000'000); version > session_version) {
    throw Unsupported(text("the session has format_version ", version, ", and this Lamina reads up to ",
                           session_version, "; use a later release"));
  }
  const std::string name(panes.of(panes.parse(pane ? *pane : session.string("pane"))));
  const JsonFields saved = session.object("panes").object(name.c_str());
  return SavedPane{read_content(saved.object("content")), scene_from_json(saved.object("scene").dump())};
}

}  // namespace lamina::detail
