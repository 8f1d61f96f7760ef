// The handler for each type of WebSocket request, and the state that handlers share.
#pragma once

#include <future>
#include <mutex>
#include <optional>

#include "storage/drop_folder.hpp"
#include "storage/series_library.hpp"
#include "storage/work_store.hpp"

namespace lamina::viewer {

/// The state that all tabs share. Each tab's view lives in its page, so a reconnection needs no state from the server.
struct ServerContext {
  /// A future, so that the GPU opens while the first scan loads.
  std::shared_future<Renderer> renderer;
  /// What a new tab shows.
  Json start;
  DropFolder drops;
  SeriesLibrary library;
  WorkStore work;

  [[nodiscard]] LoadedContent load_content(const Request& request) {
    return library.load_content(detail::read_content(request.fields.object("content")), request);
  }
};

/// A tab's last `cinematic` frame, to which its next frame adds samples. Thread-safe.
class LastCinematicFrame {
 public:
  [[nodiscard]] std::optional<Frame> last() {
    const std::lock_guard lock(mutex_);
    return frame_;
  }
  void keep(const Frame& frame) {
    const std::lock_guard lock(mutex_);
    frame_ = frame;
  }

 private:
  std::mutex mutex_;
  std::optional<Frame> frame_;
};

// open_requests.cpp
[[nodiscard]] Response initial_state(ServerContext& context, const Request& request);
[[nodiscard]] Response list_inputs(ServerContext& context, const Request& request);
[[nodiscard]] Response open_drop(ServerContext& context, const Request& request);
[[nodiscard]] Response abandon_drop(ServerContext& context, const Request& request);
[[nodiscard]] Response read_transfer_function(ServerContext& context, const Request& request);

// series_requests.cpp
[[nodiscard]] Response describe_series(ServerContext& context, const Request& request);
[[nodiscard]] Response describe_channels(ServerContext& context, const Request& request);
[[nodiscard]] Response list_attributes(ServerContext& context, const Request& request);
[[nodiscard]] Response wait_for_change(ServerContext& context, const Request& request);

// render_requests.cpp
/// The request's scene. Throws `Unsupported`, naming `noun`, if it is larger than the limit.
[[nodiscard]] Scene size_checked_scene(const Request& request, const char* noun, int max_side);
[[nodiscard]] Response render_frame(ServerContext& context, const Request& request, LastCinematicFrame& last_cinematic);
[[nodiscard]] Response render_thumbnail(ServerContext& context, const Request& request);

// figure_requests.cpp
[[nodiscard]] Response render_figure(ServerContext& context, const Request& request);
[[nodiscard]] Response render_movie(ServerContext& context, const Request& request);

// measure_requests.cpp
[[nodiscard]] Response probe(ServerContext& context, const Request& request);
[[nodiscard]] Response pick_pixel(ServerContext& context, const Request& request);
[[nodiscard]] Response measure_ellipses(ServerContext& context, const Request& request);

// label_requests.cpp
[[nodiscard]] Response list_labels(ServerContext& context, const Request& request);
[[nodiscard]] Response measure_labels(ServerContext& context, const Request& request);
[[nodiscard]] Response export_label_surfaces(ServerContext& context, const Request& request);

// region_requests.cpp
[[nodiscard]] Response measure_region(ServerContext& context, const Request& request);
[[nodiscard]] Response export_region(ServerContext& context, const Request& request);

// geometry_requests.cpp
[[nodiscard]] Response trace_curve(ServerContext& context, const Request& request);
[[nodiscard]] Response align_series(ServerContext& context, const Request& request);

// work_requests.cpp
[[nodiscard]] Response keep_work(ServerContext& context, const Request& request);
[[nodiscard]] Response list_kept_work(ServerContext& context, const Request& request);

}  // namespace lamina::viewer
