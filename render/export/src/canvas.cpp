#include "canvas.hpp"

#include <ft2build.h>
#include FT_FREETYPE_H

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "lamina/detail/stored_numbers.hpp"
#include "lamina/detail/text.hpp"
#include "lamina/error.hpp"

// The assembler copies the font in, so the program needs no file at run time and the compiler parses no huge array.
asm(".pushsection .rodata\n"
    ".balign 8\n"
    "lamina_font_size: .quad 2f - 1f\n"
    "lamina_font:\n"
    "1: .incbin \"" LAMINA_FONT
    "\"\n"
    "2:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const std::int64_t lamina_font_size;
extern "C" [[gnu::visibility("hidden")]] const FT_Byte lamina_font[];

namespace lamina::detail {
namespace {

constexpr double outline_opacity = 0.7;
constexpr double capital_height = 0.73;

// Decodes and removes the first code point.
char32_t pop_code_point(std::string_view& utf8) {
  const auto lead = static_cast<unsigned char>(utf8.front());
  const int ones = std::countl_one(lead);
  const std::size_t bytes = std::clamp<std::size_t>(ones, 1, utf8.size());
  char32_t character = lead & (0x7F >> ones);
  for (std::size_t i = 1; i < bytes; ++i) character = character << 6 | (utf8[i] & 0x3F);
  utf8.remove_prefix(bytes);
  return character;
}

void check(FT_Error error) {
  if (error != 0) throw Error(text("FreeType cannot draw with the built-in font: error ", error));
}

}  // namespace

// The FreeType library and face. Each canvas has its own, as FreeType's objects are not thread-safe.
struct Canvas::Font {
  ~Font() { FT_Done_FreeType(library); }

  [[nodiscard]] const FT_GlyphSlotRec& glyph(char32_t character) const {
    check(FT_Load_Char(face, character, FT_LOAD_RENDER | FT_LOAD_TARGET_LIGHT));
    return *face->glyph;
  }

  FT_Library library = nullptr;
  FT_Face face = nullptr;
};

Canvas::Canvas(Bitmap& bitmap, int text_pixels)
    : bitmap_(bitmap),
      text_pixels_(text_pixels),
      outline_pixels_(std::max(1, text_pixels / 16)),
      font_(std::make_unique<Font>()) {
  check(FT_Init_FreeType(&font_->library));
  check(FT_New_Memory_Face(font_->library, lamina_font, lamina_font_size, 0, &font_->face));
  check(FT_Set_Pixel_Sizes(font_->face, 0, text_pixels));
}

Canvas::~Canvas() = default;

void Canvas::blend(int x, int y, const Color& color, double opacity) {
  if (x < 0 || y < 0 || x >= bitmap_.size.width || y >= bitmap_.size.height || opacity <= 0) return;
  std::uint8_t* pixel = &bitmap_.rgba[4 * (static_cast<std::size_t>(y) * bitmap_.size.width + x)];
  const double behind = pixel[3] / 255.0 * (1 - opacity);
  const std::array<double, 3> channels{color.r, color.g, color.b};
  for (int i = 0; i < 3; ++i) {
    pixel[i] = std::lround((255 * channels[i] * opacity + pixel[i] * behind) / (opacity + behind));
  }
  pixel[3] = std::lround(255 * (opacity + behind));
}

void Canvas::fill(Rect rect, const Color& color) {
  for (int y = 0; y < rect.height; ++y) {
    for (int x = 0; x < rect.width; ++x) blend(rect.x + x, rect.y + y, color, 1);
  }
}

std::pair<Color, Color> Canvas::colors_over(Rect rect) const {
  constexpr double light_level = 150;
  double excess = 0;
  for (int y = std::max(0, rect.y); y < std::min(bitmap_.size.height, rect.y + rect.height); ++y) {
    for (int x = std::max(0, rect.x); x < std::min(bitmap_.size.width, rect.x + rect.width); ++x) {
      const std::uint8_t* pixel = &bitmap_.rgba[4 * (static_cast<std::size_t>(y) * bitmap_.size.width + x)];
      excess += brightness({pixel[0], pixel[1], pixel[2]}) * pixel[3] / 255.0 - light_level;
    }
  }
  constexpr Color white{1, 1, 1};
  return excess > 0 ? std::pair(Color{}, white) : std::pair(white, Color{});
}

void Canvas::draw_bar(Rect rect) {
  const auto [color, outline] = colors_over(rect);
  for (int y = -outline_pixels_; y < rect.height + outline_pixels_; ++y) {
    for (int x = -outline_pixels_; x < rect.width + outline_pixels_; ++x)
      blend(rect.x + x, rect.y + y, outline, outline_opacity);
  }
  fill(rect, color);
}

void Canvas::draw_frame(Rect rect) {
  const int line = outline_pixels_;
  const Rect outer{rect.x - line, rect.y - line, rect.width + 2 * line, rect.height + 2 * line};
  fill(outer, colors_over(outer).first);
}

int Canvas::width_of(std::string_view utf8) {
  int width = 0;
  while (!utf8.empty()) width += font_->glyph(pop_code_point(utf8)).advance.x / 64;
  return width;
}

std::string Canvas::shortened(const std::string& utf8, int width) {
  const auto is_continuation = [&](std::size_t i) { return i < utf8.size() && (utf8[i] & 0xC0) == 0x80; };
  std::string shown = utf8;
  for (std::size_t kept = std::min<std::size_t>(utf8.size() / 2, 64); kept > 0 && width_of(shown) > width; --kept) {
    if (!is_continuation(kept) && !is_continuation(utf8.size() - kept))
      shown = utf8.substr(0, kept) + "…" + utf8.substr(utf8.size() - kept);
  }
  return shown;
}

void Canvas::draw_glyphs(std::string_view utf8, int x, int baseline, const Color& color, double opacity) {
  while (!utf8.empty()) {
    const FT_GlyphSlotRec& glyph = font_->glyph(pop_code_point(utf8));
    for (int row = 0; row < static_cast<int>(glyph.bitmap.rows); ++row) {
      for (int column = 0; column < static_cast<int>(glyph.bitmap.width); ++column) {
        const double coverage = glyph.bitmap.buffer[row * glyph.bitmap.pitch + column] / 255.0;
        blend(x + glyph.bitmap_left + column, baseline - glyph.bitmap_top + row, color, coverage * opacity);
      }
    }
    x += glyph.advance.x / 64;
  }
}

void Canvas::draw_text(std::string_view utf8, int x, int y, double align) {
  const int width = width_of(utf8);
  const int left = x - std::lround(align * width);
  const auto [color, outline] = colors_over({left, y - text_pixels_ / 2, width, text_pixels_});
  const int baseline = y + std::lround(text_pixels_ * capital_height / 2);
  for (const int dy : {-outline_pixels_, 0, outline_pixels_}) {
    for (const int dx : {-outline_pixels_, 0, outline_pixels_})
      draw_glyphs(utf8, left + dx, baseline + dy, outline, outline_opacity);
  }
  draw_glyphs(utf8, left, baseline, color, 1);
}

}  // namespace lamina::detail
