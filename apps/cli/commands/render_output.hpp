#pragma once

#include <functional>
#include <optional>

#include "commands/render.hpp"
#include "file_set.hpp"
#include "lamina/frame.hpp"
#include "lamina/movie.hpp"
#include "lamina/npy.hpp"

namespace lamina::cli {

/// Writes the output files of one render: the picture, the movie, numbered frames or the array of values, the depth map
/// and the scene.
class RenderOutput {
 public:
  /// Checks every name before the long work. Throws `UsageError` or `FileError`. `arguments` must outlive it.
  /// `check_picture`, if set, is called before each picture is written, and may throw to prevent the write.
  explicit RenderOutput(const RenderArguments& arguments, std::function<void()> check_picture = {});

  /// Throws `UsageError` if a file that `arguments` would write, for `count` pictures, is one of `inputs`.
  static void check_no_input_is_replaced(const RenderArguments& arguments, const FileSet& inputs, int count);

  /// Whether the output is a .npy file, which takes `add_values` instead of `add`.
  [[nodiscard]] static bool writes_values(const RenderArguments& arguments);

  /// Call this before the first `add`. `count` is the number of pictures, and `volumes` includes the main stack.
  void begin(Size size, bool is_transparent, int count, int volumes);
  /// Writes the picture, or the movie's next frame.
  void add(std::span<const std::uint8_t> rgba);
  /// Appends the values of a frame, which may hold several poses.
  void add_values(const Frame& frame);
  void add_depth(const Frame& frame) const;
  /// Completes the movie or the array, and writes the scene if that was asked for.
  void finish(const Scene& scene);

 private:
  enum class Format : std::uint8_t { png, jpeg, tiff, mp4, gif, npy };
  [[nodiscard]] static Format format_of(const std::filesystem::path& path);
  void check_format() const;
  [[nodiscard]] bool is_video() const { return format_ == Format::mp4 || format_ == Format::gif; }

  const RenderArguments& arguments_;
  std::function<void()> check_picture_;
  Format format_ = Format::png;
  MovieOptions movie_options_;
  std::optional<MovieWriter> movie_;
  std::optional<NpyWriter> array_;
  Size size_;
  int volumes_ = 1;
  int count_ = 1;
  int added_ = 0;
};

}  // namespace lamina::cli
