/* Scenes. A part of lamina.h, whose rules it follows. */
#ifndef LAMINA_SCENE_H
#define LAMINA_SCENE_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C. */
#include "lamina_stack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* An immutable description of a picture: camera, mode, colours and cuts. docs/scenes.md lists its JSON keys. */
typedef struct lamina_scene lamina_scene;
/* "auto"; for CT "bone", "clean-bone", "soft-tissue", "muscle", "skin", "vessels", "angiography", "lung" or "airways";
 * or "mr-brain", "mr-angiography" or "pet". */
lamina_status lamina_scene_preset(const char* name, lamina_scene** scene);
/* The preset that suits the stack, with the window left for each mode to choose. */
lamina_status lamina_scene_for_stack(const lamina_stack* stack, lamina_scene** scene);
/* The scene that `lamina render` uses by default: as `lamina_scene_for_stack`, but a PET is an inverted MIP on white.
 */
lamina_status lamina_scene_opening(const lamina_stack* stack, lamina_scene** scene);
/* Keys that the text leaves out are those of `base`, which may be NULL. */
lamina_status lamina_scene_from_json(const lamina_scene* base, const char* json, lamina_scene** scene);
/* A copy of `base` seen from "anterior", "posterior", "left", "right", "superior" or "inferior". */
lamina_status lamina_scene_look_from(const lamina_scene* base, const char* view, lamina_scene** scene);
/* These three give a copy of `base` that draws a slice. `plane` is "axial", "coronal" or "sagittal"; or NULL, and then
 * `normal` is that of an oblique plane. The position is z if axial, y if coronal and x if sagittal. */
lamina_status lamina_scene_look_at_plane(const lamina_scene* base, const char* plane, const double normal[3],
                                         lamina_scene** scene);
lamina_status lamina_scene_move_to(const lamina_scene* base, const lamina_stack* stack, double position_mm,
                                   lamina_scene** scene);
lamina_status lamina_scene_look_at_slice(const lamina_scene* base, const lamina_stack* stack, int32_t z,
                                         lamina_scene** scene);
/* A copy of `base` with the camera orbited to the right and upwards, and the picture turned clockwise. */
lamina_status lamina_scene_orbit(const lamina_scene* base, double azimuth_deg, double elevation_deg, double roll_deg,
                                 lamina_scene** scene);
lamina_status lamina_scene_to_json(const lamina_scene* scene, char** json);
void lamina_scene_release(lamina_scene* scene);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming) */

#endif
