"""The source of the one-cell notebooks that the controls benchmark compares."""

FIGURE_SOURCE = """
import matplotlib.pyplot as plt
import numpy as np
from ipywidgets import IntSlider, VBox, interact

t = np.linspace(0, 1, 200)

def create_figure():
    fig, (left, right) = plt.subplots(1, 2, figsize=(9.6, 3.9))
    for axes in (left, right):
        axes.set(xlim=(0, 1), ylim=(-1.1, 1.1), xlabel="step", ylabel="value", title="A panel")
    lines = [axes.plot(t, t, label=name)[0] for axes in (left, right) for name in "ab"]
    left.legend(loc="lower left")
    return fig, lines

def update_lines(lines, k):
    for i, line in enumerate(lines):
        line.set_data(t, np.sin((k + i) * t / 3))
"""
# Coupled proximal runs on the absolute loss, as a learner would write them.
COUPLED_RUNS_SOURCE = """
import numpy as np

def compute_curves(k, n=20, T=200):
    eta, rng = 0.01 * (k + 1), np.random.default_rng(0)
    S = rng.normal(size=n)
    S_prime = np.append(3.0, S[1:])
    indices = rng.integers(n, size=T)
    w, w_prime, distances = 0.0, 0.0, []
    for i in indices:
        w += min(max(S[i] - w, -eta), eta)
        w_prime += min(max(S_prime[i] - w_prime, -eta), eta)
        distances.append(abs(w - w_prime))
    return np.arange(T), {"distance": distances, "bound": 2 * eta * np.cumsum(indices == 0)}
"""
NOTEBOOK_SOURCES = {
    "ipympl": f"""%matplotlib widget{FIGURE_SOURCE}
with plt.ioff():
    fig, lines = create_figure()
slider = IntSlider(20, 0, 60)
slider.observe(lambda change: (update_lines(lines, change.new), fig.canvas.draw_idle()), "value")
VBox([slider, fig.canvas])""",
    "interact": f"""%matplotlib inline{COUPLED_RUNS_SOURCE}
import matplotlib.pyplot as plt
from ipywidgets import IntSlider, interact

@interact(k=IntSlider(20, 0, 60))
def plot_curves(k):
    t, curves = compute_curves(k)
    for label, y in curves.items():
        plt.plot(t, y, label=label)
    plt.xlabel("step")
    plt.legend(loc="upper left")
    plt.show()""",
    "add_sliders": f"""{COUPLED_RUNS_SOURCE}
from course_lib.display import add_sliders, plot_lines

def plot_curves(k=20):
    return plot_lines(*compute_curves(k), xlabel="step")

add_sliders(plot_curves, k=range(61))""",
    # No rendering: the overhead of the widgets, the server and the browser alone.
    "overhead": """from ipywidgets import HTML, IntSlider, VBox
slider, text = IntSlider(20, 0, 60), HTML().add_class("overhead")
slider.observe(lambda change: setattr(text, "value", f"<b>{change.new}</b>"), "value")
VBox([slider, text])""",
}
