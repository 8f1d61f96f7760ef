// `lamina surface`: writes the meshes of labels, or of an isovalue.
#include "commands/surface.hpp"

#include <fmt/format.h>

#include "commands/labelled_scan.hpp"
#include "lamina/detail/printable.hpp"
#include "lamina/output_file.hpp"
#include "options/input.hpp"
#include "options/parsing.hpp"
#include "program.hpp"
#include "terminal/messages.hpp"

namespace lamina::cli {

void run_surface(const SurfaceArguments& arguments) {
  SurfaceOptions options = arguments.mesh.options(arguments.source.threads);
  const std::filesystem::path output = arguments.output;
  const auto one_path = from_flag("-o", [&] { return mesh_paths(output, std::array{Mesh{}}); }).front();
  if (one_path.filename() == output.filename()) check_writable(output);

  std::vector<Mesh> meshes;
  FileSet inputs;
  if (arguments.isovalue) {
    const double value = from_flag("--isovalue", [&] { return parse_number(*arguments.isovalue); });
    const Input input(arguments.source.input, options.threads);
    const Stack scan = input.load();
    input.print_warnings();
    input.add_all_files(inputs);
    meshes.push_back(isosurface(scan, value, options));
  } else {
    const LabelledScan loaded = load_labelled_scan(arguments.source);
    inputs = loaded.files;
    options.labels = loaded.chosen;
    meshes = label_surfaces(loaded.labels, options);
  }
  const std::vector<std::filesystem::path> paths = mesh_paths(output, meshes);
  for (const std::filesystem::path& path : paths) check_not_an_input("-o", path, inputs);
  save_meshes(output, meshes);
  for (std::size_t i = 0; i < meshes.size(); ++i) {
    fmt::print("{}: {}, {} triangles, {:.4g} ml\n", detail::printable(paths[i].native()), name_of(meshes[i].info),
               meshes[i].triangles.size(), volume_mm3(meshes[i]) / 1000);
  }
}

}  // namespace lamina::cli
