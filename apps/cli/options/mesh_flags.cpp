#include "options/mesh_flags.hpp"

#include "options/parsing.hpp"
#include "program.hpp"

namespace lamina::cli {

SurfaceOptions MeshArguments::options(int threads) const {
  SurfaceOptions own{.threads = threads};
  const auto read = [&](const char* flag, const std::optional<std::string>& value, auto& field) {
    from_flag(flag, [&] {
      if (value) field = parse_number(*value);
      check_surface_options(own);
    });
  };
  read("--smoothing", smoothing, own.smoothing);
  read("--decimation", decimation, own.decimation);
  return own;
}

}  // namespace lamina::cli
