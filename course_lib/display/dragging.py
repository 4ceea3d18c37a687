"""The settings that result from dragging a handle, or from pressing an arrow key on it."""

import numpy as np

from course_lib.display.controls import Settings
from course_lib.display.scene import HandlePosition, Scene
from course_lib.display.spec import DemoSpec

MAX_KEY_STEP_PX = 80  # exceeded only where the targets are sparser than this


class DragTargets:
    """Every combination of values that a handle can select, and the pixel position of each."""

    def __init__(
        self, spec: DemoSpec, settings: Settings, scene: Scene, position: HandlePosition
    ) -> None:
        handle, plot = spec.handles[position.handle], scene.plots[position.panel]
        control_values = (spec.controls[name].get_values(settings) for name in handle.moves)
        grids = [grid.ravel() for grid in np.meshgrid(*control_values)]
        x, y = handle.compute_positions(settings, grids)
        self.values = dict(zip(handle.moves, grids, strict=True))
        self.pixels = np.column_stack([plot.x.to_pixels(x), plot.y.to_pixels(y)])
        self.current_pixel = scene.get_handle_pixel(position)
        self.scene_size = np.array([scene.width, scene.height])

    def find_nearest(self, x_fraction: float, y_fraction: float) -> Settings:
        """Return the target nearest to the pointer, given in fractions of the scene's size."""
        offsets = self.pixels - self.scene_size * [x_fraction, y_fraction]
        return self._select_lowest_cost(np.hypot(*offsets.T))

    def find_in_direction(self, dx: float, dy: float) -> Settings:
        """Return the next target within 45° of the direction (`dx`, `dy`), or {} if there is none."""
        offsets = self.pixels - self.current_pixel
        parallel, perpendicular = offsets @ [dx, dy], np.abs(offsets @ [dy, dx])
        distances = np.hypot(*offsets.T)
        is_distinct = distances > 1e-6
        max_distance = max(MAX_KEY_STEP_PX, 3 * distances.min(where=is_distinct, initial=np.inf))
        is_allowed = is_distinct & (perpendicular <= parallel + 1e-6) & (distances <= max_distance)
        return self._select_lowest_cost(np.where(is_allowed, parallel + 4 * perpendicular, np.inf))

    def _select_lowest_cost(self, costs: np.ndarray) -> Settings:
        if not np.isfinite(costs).any():
            return {}
        # Break ties by the smallest norm: select (1, 0), not (1.2, 0) projected onto it.
        tied_indices = np.flatnonzero(costs <= costs.min() + 1e-6)
        norms = np.sum([values[tied_indices] ** 2 for values in self.values.values()], axis=0)
        best_index = tied_indices[norms.argmin()]
        return {name: values[best_index].item() for name, values in self.values.items()}
