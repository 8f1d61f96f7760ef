// Writes the phantom's bones to standard output, as a PAM picture.
#include <cstdio>
#include <lamina/lamina.hpp>
#include <lamina/phantom.hpp>

int main() {
  lamina::Scene scene = lamina::preset("bone");
  scene.size = {128, 128};
  const lamina::Frame frame = lamina::Renderer().render(lamina::make_phantom(), scene);
  std::printf("P7\nWIDTH 128\nHEIGHT 128\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n");
  std::fwrite(frame.pixels().data(), 1, frame.pixels().size(), stdout);
}
