#pragma once

#include "cuda/textures.hpp"
#include "ray/path_image.hpp"
#include "ray/pixel.hpp"

// The bodies of the kernels that draw. See lamina/detail/kernel.hpp.
namespace lamina::detail {

/// One pixel a thread. A block is a square of pixels, so that its rays share texels and end together.
struct PixelGrid {
  static constexpr unsigned side = 8;
  static constexpr unsigned threads = side * side;

  /// False for the threads past the edge of a picture with this `width` and `height`.
  template <class Picture>
  [[nodiscard]] static LAMINA_HD bool find_pixel(const ThreadIndex& place, const Picture& picture, int& x, int& y) {
    x = static_cast<int>(place.block_x * side + place.thread % side);
    y = static_cast<int>(place.block_y * side + place.thread / side);
    return x < picture.width && y < picture.height;
  }
};

struct PixelKernel : PixelGrid {
  ray::Cast cast;
  ray::Output output;
  ray::SlabPass pass;
};

static_assert(sizeof(PixelKernel) <= 4096, "older drivers pass no more to a kernel");

/// Takes one choice for each `Generality`, in its order.
template <class T>
constexpr T by_generality(Generality kind, const T (&choices)[6]) {
  return choices[static_cast<int>(kind)];
}

/// Draws `composite` and `iso`. For a path-traced frame, this kernel finds only the depths.
template <Generality Kind>
struct CompositeKernel : PixelKernel {
  static constexpr const char* name = by_generality<const char*>(
      Kind, {"the plain composite kernel", "the common composite kernel", "the one-volume composite kernel",
             "the composite kernel for layers", "", "the composite kernel"});
  static constexpr unsigned resident_blocks = by_generality<unsigned>(Kind, {16, 10, 16, 10, 0, 10});

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    if (int x = 0, y = 0; find_pixel(place, cast, x, y))
      ray::cast_pixel<TextureReader<Access, Kind>, false>(cast, x, y, output, pass);
  }
};

/// The same for a frame that has lamps, and for the denoiser's guide. The composite kernel for any frame has them too.
template <Generality Kind>
struct LampKernel : PixelKernel {
  static constexpr const char* name = by_generality<const char*>(
      Kind, {"the plain lamp kernel", "the common lamp kernel", "", "the lamp kernel for layers", "", ""});
  static constexpr unsigned resident_blocks = by_generality<unsigned>(Kind, {14, 10, 0, 10, 0, 0});

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    if (int x = 0, y = 0; find_pixel(place, cast, x, y))
      ray::cast_pixel<ray::ReaderWithLamps<TextureReader<Access, Kind>>, false>(cast, x, y, output, pass);
  }
};

template <Generality Kind>
struct ProjectionKernel : PixelKernel {
  static constexpr const char* name = by_generality<const char*>(
      Kind, {"the plain projection kernel", "the common projection kernel", "the one-volume projection kernel",
             "the projection kernel for layers", "the projection kernel for maxima", "the projection kernel"});
  static constexpr unsigned resident_blocks = by_generality<unsigned>(Kind, {16, 16, 16, 12, 18, 12});

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    if (int x = 0, y = 0; find_pixel(place, cast, x, y))
      ray::cast_pixel<TextureReader<Access, Kind>, true>(cast, x, y, output, pass);
  }
};

/// Traces the paths of `cinematic`.
template <Generality Kind>
struct PathKernel : PixelGrid {
  static constexpr const char* name =
      by_generality<const char*>(Kind, {"the plain path tracing kernel", "the common path tracing kernel", "",
                                        "the path tracing kernel for layers", "", "the path tracing kernel"});
  static constexpr unsigned resident_blocks = by_generality<unsigned>(Kind, {16, 12, 0, 10, 0, 8});

  ray::Cast cast;
  ray::PathBatch batch;

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    if (int x = 0, y = 0; find_pixel(place, cast, x, y))
      ray::trace_pixel<TextureReader<Access, Kind>>(cast, x, y, batch);
  }
};

struct PathImageKernel : PixelGrid {
  static constexpr const char* name = "the path image kernel";

  ray::PathImagePass pass;

  template <class Access>
  LAMINA_HD void run(const ThreadIndex& place) const {
    if (int x = 0, y = 0; find_pixel(place, pass, x, y)) pass.run(x, y);
  }
};

}  // namespace lamina::detail
