#include "lamina/detail/session.hpp"

#include <algorithm>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <vector>

#include "lamina/detail/text.hpp"

namespace lamina::detail {
namespace {

constexpr int session_version = 3;

// The object that the keys lead to, if there is one.
std::optional<JsonFields> object_at(JsonFields fields, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (!fields.has(key)) return std::nullopt;
    fields = fields.object(key);
  }
  return fields;
}

bool shows_isolines(const JsonFields& settings) {
  std::vector<JsonFields> fused = settings.objects("more_fused", max_more_fused);
  if (settings.has("fused")) fused.push_back(settings.object("fused"));
  return std::ranges::any_of(fused, [](const JsonFields& one) { return one.has("isolines"); });
}

[[noreturn]] void throw_no_pane(const std::string& name, const nlohmann::json& panes) {
  std::string names;
  for (const auto& pane : panes.items()) names += (names.empty() ? "; it has " : ", ") + quoted_text(pane.key());
  throw InvalidArgument(text("the session has no pane ", quoted_text(name), names));
}

}  // namespace

std::optional<SavedPane> read_session(std::string_view json, const std::optional<std::string>& pane) {
  if (json.find("\"lamina-session\"") == std::string_view::npos) return std::nullopt;
  if (json.size() > max_scene_bytes)
    throw Unsupported(text("the session is longer than the limit of ", bytes_text(max_scene_bytes)));
  const nlohmann::json parsed = parse_json(json, "session");
  const JsonFields session(parsed);
  if (!session.has("format")) return std::nullopt;
  const int version = session.integer("format_version", 1, 1'000'000);
  if (version > session_version) {
    throw Unsupported(text("the session has format_version ", version, ", and this Lamina reads up to ",
                           session_version, "; use a later release"));
  }
  const std::string name = pane ? *pane : session.string("pane");
  if (!session.object("panes").has(name.c_str())) throw_no_pane(name, parsed.at("panes"));
  const JsonFields fields = session.object("panes").object(name.c_str());
  SavedPane saved{.content = read_content(fields.object("content")),
                  .scene = scene_from_json(fields.object("scene").dump()),
                  .spacing_mm = session.point_or_null("spacing_mm"),
                  .records_spacing = version >= 3};
  if (const auto& mm = saved.spacing_mm; mm && !(mm->x > 0 && mm->y > 0 && mm->z > 0))
    session.throw_expected("spacing_mm", "three distances above 0");
  const std::optional<JsonFields> view = object_at(session, {"workspace", "views", saved.content.volume.id.c_str()});
  if (view && view->has("checksum")) saved.checksum = view->string("checksum");
  saved.has_isolines =
      saved.scene.mode == Mode::slice && view && view->has("settings") && shows_isolines(view->object("settings"));
  return saved;
}

}  // namespace lamina::detail
