"""The sgd-stability command."""

import argparse
import os
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from course_lib.editions import lessons, workspace

LESSON_HELP = "a lesson's number or name, such as 3 or 03_the_theorem"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments`, by default `sys.argv[1:]`, and return the exit status."""
    options = _parse_arguments(arguments)
    try:
        options.run(options)
    except ValueError as error:
        print(f"sgd-stability: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"sgd-stability: {error}. Choose a directory that you can write to.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Parse `arguments`. Lessons may also follow an option, as in `export site --live 0 3`."""
    parser = _create_parser()
    options, remaining_arguments = parser.parse_known_args(arguments)
    if "lessons" in options and not any(
        argument.startswith("-") for argument in remaining_arguments
    ):
        options.lessons = [*options.lessons, *remaining_arguments]
    elif remaining_arguments:
        parser.error(f"unrecognized arguments: {' '.join(remaining_arguments)}")
    return options


# Each command imports its own part of Jupyter, so that --help and copy start at once.
def _run_lab(options: argparse.Namespace) -> None:
    from course_lib.editions.servers import serve_lab

    print(*workspace.copy_lessons(options.dir), sep="\n", flush=True)
    serve_lab(options.dir, options.port, not options.no_browser)


def _run_copy(options: argparse.Namespace) -> None:
    directory, lesson_names = options.directory, options.fresh
    if directory is None and len(lesson_names) > 1 and _is_directory_argument(lesson_names[-1]):
        directory = lesson_names.pop()  # --fresh consumes all the arguments after it
    if directory and _names_notebook(directory) and not Path(directory).is_dir():
        raise _create_missing_directory_error("copy", directory, f"--fresh {directory}")
    fresh_lessons = [lessons.find_lesson(name) for name in lesson_names]
    destination = _parse_directory(directory) if directory else options.dir
    print(*workspace.copy_lessons(destination, fresh_lessons), sep="\n")


def _is_directory_argument(argument: str) -> bool:
    if argument.isdecimal() or argument.endswith(".ipynb"):
        return False
    return (
        _parse_directory(argument).is_dir()
        or not lessons.find_matching_lessons(argument)
        or Path(argument).name != argument
    )


def _names_notebook(argument: str) -> bool:
    """Return whether `argument`, given as DIR, is a lesson's number or a notebook's name instead."""
    shipped_names = {path.stem for path in lessons.list_shipped_notebooks()}
    argument = argument.strip().lower()
    is_number_list = re.fullmatch(r"\d\d?(,\d\d?)*,?", argument)
    return bool(is_number_list) or argument.endswith(".ipynb") or argument in shipped_names


def _abbreviates_notebook(argument: str, paths: Sequence[Path]) -> bool:
    """Return whether `argument` is not a directory, but short for a notebook outside `paths`."""
    if argument.endswith(("/", os.sep)) or Path(argument).expanduser().is_dir():
        return False
    try:
        path = lessons.resolve_notebook(argument)
    except ValueError:
        return False
    # A directory may share a notebook's name, as in `export week1 week1.ipynb`.
    return path not in paths and f"_{Path(argument).name.lower()}_" in f"_{path.stem.lower()}_"


def _create_missing_directory_error(command: str, argument: str, example: str) -> ValueError:
    return ValueError(
        f"DIR must be a directory; got {argument!r}, which names a notebook. Nothing was written. "
        f"Try: {command} {example}. For a directory of that name, write: {command} {argument}/"
    )


def _run_lecture(options: argparse.Namespace) -> None:
    from course_lib.editions.lecture.server import serve_lecture

    paths = [lessons.resolve_notebook(name) for name in options.lessons or ["0"]]
    serve_lecture(paths, options.port, not options.no_browser)


def _run_export(options: argparse.Namespace) -> None:
    from course_lib.editions.site.export import export_site

    for name in ("SIGHUP", "SIGTERM"):  # clean up as after Ctrl+C
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    paths = [lessons.resolve_notebook(name) for name in options.lessons]
    if _names_notebook(options.directory) or _abbreviates_notebook(options.directory, paths):
        example = shlex.join(["site", options.directory, *options.lessons])
        raise _create_missing_directory_error("export", options.directory, example)
    directory = _parse_directory(options.directory)
    print(f"The site starts at {export_site(directory, paths, options.live, options.title)}")
    if options.live:
        server_arguments = ["-m", "http.server", "8000", "--bind", "127.0.0.1", "--directory"]
        join_arguments = subprocess.list2cmdline if os.name == "nt" else shlex.join
        print("It comes alive only when served. To preview it at http://127.0.0.1:8000, run:")
        print(join_arguments([sys.executable, *server_arguments, str(directory)]))


def _run_worksheet(options: argparse.Namespace) -> None:
    from course_lib.editions.worksheets.export import write_worksheets

    if _names_notebook(options.directory):
        example = "homework, with --families to choose the problems"
        raise _create_missing_directory_error("worksheet", options.directory, example)
    messages = write_worksheets(
        _parse_directory(options.directory),
        options.students,
        options.seed,
        options.families,
        options.output_format,
        options.proof,
    )
    print(*messages, sep="\n")


def _run_refresh(options: argparse.Namespace) -> None:
    from course_lib.editions.refresh import refresh_outputs, refresh_reference

    selected_lessons = [lessons.find_lesson(name) for name in options.lessons]
    for lesson in selected_lessons or lessons.list_shipped_lessons():
        refresh_outputs(lesson)
        print(f"Refreshed {lesson.name}", flush=True)
    refresh_reference()


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sgd-stability",
        description="A course on the stability of stochastic gradient descent. With no command, "
        "open your own copy of the lessons in JupyterLab. Your notebooks are never overwritten.",
    )
    parser.set_defaults(run=_run_lab, port=8888, no_browser=False)
    parser.add_argument(
        "--dir",
        type=_parse_directory,
        default=lessons.DEFAULT_WORKSPACE,
        help="where your copy lives (default: %(default)s)",
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add_command(name: str, run: object, summary: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=f"{name}: {summary}.")
        subparser.set_defaults(run=run)
        return subparser

    copy = add_command("copy", _run_copy, "make or complete your copy of the lessons, and stop")
    copy.add_argument("directory", nargs="?", metavar="DIR", help="default: as --dir")
    copy.add_argument(
        "--dir", type=_parse_directory, default=argparse.SUPPRESS, help="the same as DIR"
    )
    copy.add_argument(
        "--fresh",
        action="extend",
        nargs="+",
        default=[],
        metavar="LESSON",
        help=f"add a clean copy beside yours, which is kept; {LESSON_HELP}",
    )
    lecture = add_command(
        "lecture", _run_lecture, "serve statements, predictions and demos as slides"
    )
    lecture.add_argument(
        "lessons",
        nargs="*",
        metavar="LESSON",
        help=f"{LESSON_HELP}, or the path of your own notebook; several make one deck (default: 0)",
    )
    export = add_command("export", _run_export, "write lessons and your notebooks as a static site")
    export.add_argument("directory", metavar="DIR", help="new, or an earlier export")
    export.add_argument(
        "lessons",
        nargs="*",
        metavar="LESSON",
        help=f"{LESSON_HELP}, or the path of your own notebook; in order (default: every lesson)",
    )
    export.add_argument("--title", default=lessons.COURSE_TITLE, help="default: %(default)s")
    export.add_argument(
        "--live",
        action="store_true",
        help="with working demos, questions and code; the first time, this needs npm and a network",
    )
    worksheet = add_command(
        "worksheet", _run_worksheet, "write homework for paper, Moodle or Canvas"
    )
    worksheet.add_argument("directory", metavar="DIR", help="where the files go")
    worksheet.add_argument(
        "--for",
        dest="output_format",
        type=str.lower,
        choices=["paper", "moodle", "canvas"],
        default="paper",
        help="printed sheets and their key, or pools for a platform to grade (default: paper)",
    )
    worksheet.add_argument(
        "--students",
        type=int,
        default=30,
        help="how many sheets, or problems in each pool (default: 30)",
    )
    worksheet.add_argument(
        "--seed", type=int, help="gives the same files again (default: a random one)"
    )
    worksheet.add_argument(
        "--families",
        action="extend",
        nargs="+",
        default=[],
        metavar="FAMILY",
        help='one problem from each, such as bound "solve for n" (default: six from lessons 2 to 6)',
    )
    worksheet.add_argument(
        "--proof",
        metavar="LESSON",
        help="on paper, add this lesson's proof problem, with its rubric in the key",
    )
    refresh = add_command(
        "refresh", _run_refresh, "for authors: re-run the shipped lessons, store outputs"
    )
    refresh.add_argument(
        "lessons", nargs="*", metavar="LESSON", help=f"{LESSON_HELP} (default: all)"
    )

    for server_parser in (parser, lecture):
        server_parser.add_argument(
            "--port",
            type=_parse_port,
            default=argparse.SUPPRESS,
            help="the first port to try; if it is taken, another is used (default: 8888)",
        )
        server_parser.add_argument(
            "--no-browser",
            action="store_true",
            default=argparse.SUPPRESS,
            help="only print the URL",
        )
    return parser


def _parse_directory(argument: str) -> Path:
    return Path(argument).expanduser().resolve()


def _parse_port(argument: str) -> int:
    if not (argument.isdecimal() and 1 <= int(argument) <= 65535):
        raise argparse.ArgumentTypeError(f"expected an integer from 1 to 65535; got {argument!r}")
    return int(argument)
