#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "lamina/io.hpp"
#include "lamina/renderer.hpp"

namespace lamina {

struct ViewerOptions {
  /// 0 takes a free one.
  int port = 0;
  /// The IP address to listen on. Nothing is encrypted, so prefer an ssh tunnel to any address but the loopback's.
  std::string address = "127.0.0.1";
  RendererOptions renderer;
  /// These two are as in `LoadOptions`.
  bool map_large_files = false;
  std::vector<std::string> decoder_command;
  /// The text of a session file for each new tab to begin with, or empty.
  std::string session;
};

/// Something for the page's list of series.
struct ViewerInput {
  /// A new tab shows the first input of each role.
  enum class Role : std::uint8_t { volume, labels, fused };

  /// Its heading in the list.
  std::string name;
  std::variant<Catalog, Stack> data;
  Role role = Role::volume;
  /// Which of a catalog's series a new tab shows, as in `LoadOptions`.
  int series = 0;
  int frame = 0;
  bool suv = false;
};

/// Serves the viewer to web browsers from threads of its own, until it is destroyed. The page follows each change of a
/// stack. It reads the slices at any time, so keep them alive, and write to them only within `Stack::edit()`, which
/// waits for the pictures that are being drawn.
///
/// Whoever has `url()` sees the inputs, and can drop files, which are kept in a private temporary folder. Members are
/// safe to call from any thread. In a forked child it serves nothing, and may only be destroyed.
class Viewer {
 public:
  /// Throws `InvalidArgument` for wrong options, no input or a series that is not there, `FileError` if the port cannot
  /// be had, and as `Renderer`'s constructor does.
  explicit Viewer(const std::vector<ViewerInput>& inputs, const ViewerOptions& options = {});
  /// The same for one stack.
  explicit Viewer(const Stack& stack, const ViewerOptions& options = {});
  /// Cancels its work and waits for it, so do not destroy it while you hold an edit of one of its stacks.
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
