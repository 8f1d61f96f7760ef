#pragma once

#include <optional>
#include <string>

#include "lamina/scene.hpp"

namespace lamina::cli {

/// The flags that describe a picture, as typed.
struct SceneFlags {
  std::optional<std::string> preset;
  std::optional<std::string> scene_file;
  std::optional<std::string> mode;
  std::optional<std::string> window;
  std::optional<std::string> view;
  std::optional<std::string> zoom;
  std::optional<std::string> size;
  std::optional<std::string> opacity;
  std::optional<std::string> color;
  std::optional<std::string> step;
  std::optional<std::string> background;
  bool ortho = false;
  bool no_shade = false;
};

/// Makes scenes in layers: the stack's default preset, the scene file, --preset, and then the other flags.
class SceneBuilder {
 public:
  /// Reads the scene file and checks everything, so that a mistake shows before the scan is loaded.
  /// Throws `UsageError` for a flag, and `Error` for the file.
  explicit SceneBuilder(SceneFlags flags);

  /// Warns on standard error of flags that cannot do what they seem to ask.
  [[nodiscard]] Scene scene_for(const Metadata& metadata) const;

 private:
  [[nodiscard]] Scene layered(const Metadata& metadata) const;

  SceneFlags flags_;
  std::string file_text_;
};

}  // namespace lamina::cli
