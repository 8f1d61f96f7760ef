#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lamina/io.hpp"
#include "lamina/renderer.hpp"

namespace lamina {

/// Where a `Viewer` listens, and how it loads and renders.
struct ViewerOptions {
  /// The TCP port to listen on. 0 picks a free port.
  int port = 0;
  /// The IP address to listen on. Nothing is encrypted, so for remote use keep this default and use an ssh tunnel.
  std::string address = "127.0.0.1";
  RendererOptions renderer;
  /// See `LoadOptions::map_large_files`.
  bool map_large_files = false;
  /// See `LoadOptions::decoder_command`.
  std::vector<std::string> decoder_command;
  /// The text of a session file for each new tab to begin with, or empty.
  std::string session;
};

/// A file that is an RT structure set, or a folder with such files and no image.
struct StructureSets {
  std::filesystem::path path;
};

/// One entry in the page's series list: a catalog of files, a stack in memory, or contours. The structure sets among a
/// catalog's skipped files are listed too. A series that an earlier input has is not listed again.
struct ViewerInput {
  /// A new tab shows the first input of each role.
  enum class Role : std::uint8_t { volume, labels, fused };

  /// The input's heading in the series list.
  std::string name;
  std::variant<Catalog, Stack, StructureSets> data;
  Role role = Role::volume;
  /// Which of a catalog's series a new tab shows, as in `LoadOptions`.
  int series = 0;
  int frame = 0;
  bool suv = false;
  /// If `data` is a stack, the channels that follow it. Each should have `Metadata::channel`, as should the first.
  std::vector<Stack> more_channels;
  /// The `OpenOptions::spacing_mm` that the input was opened with, for sessions to record.
  std::optional<Vec3> given_spacing_mm;
  /// If `data` is a label map in memory, more maps for labels that overlap.
  std::vector<Stack> more_labels;
  /// Set this for a stack that never changes, so that the user's work on it is kept on the disk. Give up to 64
  /// lower-case hexadecimal digits that tell the stack from others of its name and size, or "" if there are no others.
  std::optional<std::string> contents_hash;
};

/// A web server for the interactive viewer. It runs on its own threads until it is destroyed. The page redraws when a
/// stack changes. The server reads slices at any time, so keep them alive, and write to them only within
/// `Stack::edit()`, which waits for renders in progress.
///
/// Anyone who has `url()` can see the inputs and drop files, which go to a private temporary folder. The user's work
/// is kept in $XDG_STATE_HOME/lamina/work, or ~/.local/state/lamina/work. Work on a stack without a `contents_hash` is
/// kept only in memory. Thread-safe. In a forked child, a viewer serves nothing and may only be destroyed.
class Viewer {
 public:
  /// Starts the server. Throws `InvalidArgument` for bad options, no input or a missing series, `FileError` if it
  /// cannot listen on the port, and whatever `Renderer`'s constructor throws.
  explicit Viewer(const std::vector<ViewerInput>& inputs, const ViewerOptions& options = {});
  /// Starts a server that shows one stack. Throws as the constructor that takes a list of inputs does.
  explicit Viewer(const Stack& stack, const ViewerOptions& options = {});
  /// Cancels all requests and waits for them. Do not destroy a viewer while you hold an edit of one of its stacks.
  ~Viewer();
  Viewer(const Viewer&) = delete;
  Viewer& operator=(const Viewer&) = delete;

  /// The page's full address, with its secret token.
  [[nodiscard]] const std::string& url() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lamina
