"""The Unicode text of the TeX commands that a label may contain."""

import unicodedata

FUNCTION_NAMES = (
    "arccos arcsin arctan arg cos cosh cot csc deg det dim exp gcd inf ker lg lim liminf limsup "
    "ln log max min mod Pr sec sin sinh sup tan tanh"
)
SIZE_COMMANDS = (
    "left right middle big bigl bigr bigm Big Bigl Bigr bigg biggl biggr Bigg Biggl Biggr "
    "displaystyle textstyle scriptstyle limits nolimits !"
)
SYMBOLS = {
    **{name: name for name in [*FUNCTION_NAMES.split(), *"{}%&#_$ "]},
    **dict.fromkeys(SIZE_COMMANDS.split(), ""),
    **{",": "\u2009", ";": " ", ":": " ", "quad": "  ", "qquad": "    ", "colon": ":"},
    **{"|": "‖", "lVert": "‖", "rVert": "‖", "Vert": "‖", "lvert": "|", "rvert": "|", "vert": "|"},
    **{"langle": "⟨", "rangle": "⟩", "lfloor": "⌊", "rfloor": "⌋", "lceil": "⌈", "rceil": "⌉"},
    **{"lbrace": "{", "rbrace": "}", "lbrack": "[", "rbrack": "]", "mid": "|", "parallel": "∥"},
    **{"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "ne": "≠", "neq": "≠", "lt": "<", "gt": ">"},
    **{"leqslant": "⩽", "geqslant": "⩾", "ll": "≪", "gg": "≫", "lesssim": "≲", "gtrsim": "≳"},
    **{"approx": "≈", "sim": "∼", "simeq": "≃", "cong": "≅", "equiv": "≡", "propto": "∝"},
    **{"prec": "≺", "succ": "≻", "preceq": "⪯", "succeq": "⪰", "asymp": "≍", "coloneqq": "≔"},
    **{"in": "∈", "notin": "∉", "ni": "∋", "subset": "⊂", "subseteq": "⊆", "supset": "⊃"},
    **{"supseteq": "⊇", "cup": "∪", "cap": "∩", "setminus": "∖", "emptyset": "∅"},
    **{"varnothing": "∅", "forall": "∀", "exists": "∃", "neg": "¬", "land": "∧", "lor": "∨"},
    **{"wedge": "∧", "vee": "∨", "top": "⊤", "bot": "⊥", "perp": "⊥", "dagger": "†"},
    **{"sum": "Σ", "prod": "Π", "int": "∫", "sqrt": "√", "nabla": "∇", "partial": "∂"},
    **{"cdot": "·", "times": "×", "div": "÷", "pm": "±", "mp": "∓", "circ": "∘", "bullet": "•"},
    **{"ast": "∗", "star": "⋆", "oplus": "⊕", "otimes": "⊗", "odot": "⊙", "prime": "′"},
    **{"to": "→", "rightarrow": "→", "leftarrow": "←", "gets": "←", "leftrightarrow": "↔"},
    **{"Rightarrow": "⇒", "Leftarrow": "⇐", "Leftrightarrow": "⇔", "implies": "⇒", "iff": "⇔"},
    **{"mapsto": "↦", "uparrow": "↑", "downarrow": "↓", "dots": "…", "ldots": "…", "cdots": "⋯"},
    **{"ell": "ℓ", "infty": "∞", "lambda": "λ", "Lambda": "Λ", "varepsilon": "ε", "varphi": "φ"},
    **{"vartheta": "ϑ", "varrho": "ϱ", "varsigma": "ς", "varpi": "ϖ", "triangle": "△"},
}
# The style that each font command selects, as Unicode's character names spell it.
ALPHABETS = {
    r"\mathcal": "SCRIPT",
    r"\mathscr": "SCRIPT",
    r"\mathbb": "DOUBLE-STRUCK",
    r"\mathfrak": "FRAKTUR",
    r"\mathbf": "BOLD",
    r"\textbf": "BOLD",
    r"\boldsymbol": "BOLD ITALIC",
    r"\bm": "BOLD ITALIC",
}


def get_symbol(name: str) -> str | None:
    """Return the text of the command `name`, given without its backslash, or None if unknown."""
    case = "CAPITAL" if name[:1].isupper() else "SMALL"
    return SYMBOLS.get(name, _find_character(f"GREEK {case} LETTER {name}"))


def apply_alphabet(text: str, style: str) -> str:
    """Convert each character of `text` that has a variant in `style`, a value of `ALPHABETS`."""

    def convert_character(character: str) -> str:
        name_parts = unicodedata.name(character, "").split()
        name = " ".join(part for part in name_parts if part not in ("LATIN", "GREEK", "LETTER"))
        # Some letters, such as ℝ and ℒ, are encoded outside the mathematical block.
        letterlike = f"{style.replace('FRAKTUR', 'BLACK-LETTER')} {name}"
        variant = _find_character(f"MATHEMATICAL {style} {name}") or _find_character(letterlike)
        return variant or character

    return "".join(map(convert_character, text))


def _find_character(name: str) -> str | None:
    try:
        return unicodedata.lookup(name)
    except KeyError:
        return None
