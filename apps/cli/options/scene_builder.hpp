#pragma once

#include <string>

#include "lamina/detail/session.hpp"
#include "lamina/figure.hpp"
#include "options/scene_flags.hpp"
#include "options/volume_flags.hpp"

namespace lamina::cli {

/// The options outside the scene that decide which scene flags are valid or have an effect.
struct SceneContext {
  bool sweep = false;
  bool contact_sheet = false;
  std::vector<Panel> panels;
  std::optional<int> dpi;
  bool labels = false;
  bool fused = false;
  bool c_arm = false;
  bool poses = false;
  VolumeArguments volumes;

  /// Whether the picture has slices beside the scene itself.
  [[nodiscard]] bool has_panels() const { return contact_sheet || !panels.empty(); }
};

/// Builds a `Scene` from the command line. Each source overrides the one before: the stack's default preset, the scene
/// file, --preset, and the other flags.
class SceneBuilder {
 public:
  /// Reads the files and checks everything, so that a mistake shows before the scan is loaded.
  /// Throws `UsageError` for a flag, and `Error` for a file.
  SceneBuilder(SceneFlags flags, SceneContext context, const std::optional<std::string>& pane);

  /// These do not depend on the scan, so they are known before it loads.
  [[nodiscard]] Mode mode() const { return build(nullptr).mode; }
  [[nodiscard]] std::optional<double> step_mm() const { return build(nullptr).step_mm; }
  [[nodiscard]] std::vector<VolumeStyle> volume_styles() const { return build(nullptr).volumes; }
  /// Whether an X-ray source and detector take the camera's place.
  [[nodiscard]] bool has_xray_pose() const;
  /// Null unless the scene file is a session.
  [[nodiscard]] const detail::SavedPane* session() const { return session_ ? &*session_ : nullptr; }

  /// A copy for a scan with these channels.
  [[nodiscard]] SceneBuilder with(const VolumeArguments& volumes) const;
  /// Whether no flag or file asks for a look that channels cannot have, such as a material or a colour map.
  [[nodiscard]] bool allows_channels() const;
  /// The channels of the scan that the `--scene` file has styles for, if it says which they are.
  [[nodiscard]] std::vector<int> saved_channels() const;
  /// Whether no flag says how the scan's values are to be drawn, so that it opens as its kind of scan does.
  [[nodiscard]] bool leaves_look_open(const Metadata& metadata) const;

  /// Warns on standard error of flags that cannot do what they seem to ask. Throws `InvalidArgument` for a slice that
  /// the stack does not have.
  [[nodiscard]] Scene scene_for(const Stack& stack, const Layers& layers) const;
  /// The camera's up direction before --elevation and --roll.
  [[nodiscard]] Vec3 turntable_axis(const Stack& stack) const;

 private:
  [[nodiscard]] bool has(std::string_view flag) const { return flags_.contains(flag); }
  [[nodiscard]] const std::string& value(std::string_view flag) const { return flags_.at(flag).front(); }
  /// Applies all flags. If `stack` is null, skips the flags that need the scan.
  [[nodiscard]] Scene build(const Stack* stack, const Layers* layers = nullptr) const;
  [[nodiscard]] bool has_material_flag() const;
  /// The mode that other flags ask for, if --mode is not given.
  [[nodiscard]] std::optional<Mode> implied_mode() const;
  void apply_flags(Scene& scene, const Stack* stack, const Layers* layers) const;
  void apply(std::string_view flag, Scene& scene, const Stack* stack) const;
  void refuse_conflicts(const Scene& scene) const;
  void warn_of_ineffective_flags(const Scene& scene, const Metadata& metadata) const;
  void warn_of_unused_camera() const;

  SceneFlags flags_;
  SceneContext context_;
  std::string scene_text_;
  std::optional<detail::SavedPane> session_;
  std::string vp_text_;
};

}  // namespace lamina::cli
