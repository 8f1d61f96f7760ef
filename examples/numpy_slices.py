"""Draws NumPy's slices in place, and draws them again after one has changed."""

import numpy as np

import lamina

slices = [np.full((512, 512), -1000, np.int16) for _ in range(128)]
stack = lamina.Stack(slices, spacing_mm=(0.5, 0.5, 2))  # copies nothing

# From above, with everything over 0 HU stopping 40% of the light in each millimetre.
scene = lamina.Scene(view="superior", size=(256, 256), background="transparent",
                     transfer_function={"opacity": [(0, 0), (0, 0.4)]})
print("air: alpha", np.asarray(lamina.render(stack, scene))[128, 128, 3])

slices[120][:] = 1000
stack.mark_changed(120)  # the next frame sends that one slice
print("2 mm of bone: alpha", np.asarray(lamina.render(stack, scene))[128, 128, 3])
