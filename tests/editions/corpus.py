"""Small notebooks that an export could get wrong, and a generator of random ones."""

import random
from dataclasses import dataclass, field

import pytest
from nbformat.v4 import new_code_cell

NUMBER_IMPORT = "from course_lib.practice.marking import Number"
SECRET = "s3cr3t"


def mark_slow(*cases):
    """Return `cases`, which are tuples of parameters, as cases that run only with --slow."""
    return [pytest.param(*case, marks=pytest.mark.slow) for case in cases]


def write_question(answer_source):
    return f'Number(title="Q", prompt="How many?", answer={answer_source}, hints=["A", "B"], solution="So.")'


@dataclass(frozen=True)
class Case:
    """`cells` holds each source, with the reason for which it is a still, or with "" if it is live."""

    cells: list[tuple[str, str]]
    files: dict[str, str] = field(default_factory=dict)
    published_files: set[str] = field(default_factory=set)

    def create_nodes(self):
        return [
            new_code_cell(source, id=f"c{index}") for index, (source, _) in enumerate(self.cells)
        ]


RESULT_DIFFERS, NEEDS_JUPYTER = "gives another result in a browser", "needs Jupyter"
UNSEEDED_RANDOM, UNPUBLISHED_DATA = (
    "depends on unseeded random numbers",
    "needs data that is not published",
)

CORPUS = {
    "magics": Case(
        [
            ("steps, other = 10, 3", ""),
            ("%%capture\nsteps = 50", NEEDS_JUPYTER),
            ("doubled = 2 * steps", NEEDS_JUPYTER),
            ("print(steps, doubled)", NEEDS_JUPYTER),
            ("other + 1", ""),
            ("_ + 1", NEEDS_JUPYTER),
            ("%run script.py", NEEDS_JUPYTER),
            (
                "%matplotlib inline\nimport numpy as np\nnp.set_printoptions(precision=2)",
                NEEDS_JUPYTER,
            ),
            ("np.sum?", NEEDS_JUPYTER),
            ("np.array([other / 7])", ""),
        ],
        files={"script.py": f"print('ran')  # {SECRET}"},
    ),
    "runtimes": Case(
        [
            (
                "import numpy as np\nfrom matplotlib.pyplot import *\nx = np.arange(3) / 7",
                "needs matplotlib",
            ),
            ("print(x)", ""),
            ("print(np.arange(100000).sum())", RESULT_DIFFERS),
            (
                "import threading\nthread = threading.Thread(target=int)\nthread.start()\nthread.join()",
                "does not run in a browser",
            ),
            ("np.random.default_rng(1).random(), np.random.RandomState(2).rand()", ""),
            ("import copy\ncopy.deepcopy(np.random.default_rng(1)).random()", ""),
            ("coin = np.random.default_rng().integers(1)", UNSEEDED_RANDOM),
            ("int(coin)", UNSEEDED_RANDOM),
            ("import random\nprint(random.random() < 2)", UNSEEDED_RANDOM),
            ("random.seed(3)\nnp.random.seed(3)\nprint(random.random(), np.random.rand())", ""),
            ("print('before')\ndisplay(list(range(40)))\nprint('after')", ""),
            (
                'def f():\n    """\n    >>> f()\n    """\nimport doctest\nprint(doctest.testmod().attempted)',
                "",
            ),
        ]
    ),
    "files": Case(
        [
            (
                "import numpy as np\nimport pandas as pd\nimport helper\nimport plotting",
                "needs pandas",
            ),
            ("table = pd.read_csv('marks.csv')", "needs pandas"),
            ("with open('marks.csv', 'w') as f:\n    table.to_csv(f, index=False)", "needs pandas"),
            (
                "import matplotlib.pyplot as plt\nscores = np.loadtxt('scores.txt')\nplt.hist(scores);",
                "needs matplotlib",
            ),
            ("print(scores.sum())", UNPUBLISHED_DATA),
            ("print(helper.double(np.loadtxt('data/sizes.txt').sum()))", ""),
            ("print(np.loadtxt('../outside.txt'))", UNPUBLISHED_DATA),
            ("np.savetxt('made.txt', [4])\nwith open('log.txt', 'a') as f:\n    f.write('x')", ""),
            ("print(np.loadtxt('made.txt'))", ""),
        ],
        files={
            "marks.csv": f"name,mark\n{SECRET},4\n",
            "scores.txt": f"1 2 # {SECRET}",
            "log.txt": SECRET,
            "plotting.py": f"# {SECRET}",
            "../outside.txt": f"5 # {SECRET}",
            "helper.py": "def double(x): return 2 * x",
            "data/sizes.txt": "10 20",
        },
        published_files={"helper.py", "sizes.txt"},
    ),
}


def generate_case(seed, cell_count=14):
    """Return cells that read and change three variables, some of them only as a kernel can."""
    rng = random.Random(seed)
    templates = [
        *["{a} = {a} + {b} + {k}", "print({a}, {b})", "{a} * {k}", "values.append({a})\nvalues"]
        * 2,
        "{a} = {k}",
        "print(rng.integers(100) + {a})",
        "%%capture\n{a} = {k}",
        "%%capture\nrng.integers(100)",
        "import scipy.special\n{a} = int(scipy.special.comb({k}, 2))\n{b} = {k}",
        "{a} = int(np.arange(70000 + {k}).sum())",
    ]
    sources = ["import numpy as np\nx, y, z, values = 1, 2, 3, []\nrng = np.random.default_rng(0)"]
    for template in rng.choices(templates, k=cell_count):
        first, second = rng.sample("xyz", 2)
        sources.append(template.format(a=first, b=second, k=rng.randrange(2, 10)))
    return Case([(source, None) for source in sources])
