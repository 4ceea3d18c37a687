"""Classifying the difference between two versions of a text."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

# A formula, a code span, a number, a word, or a symbol other than sentence punctuation.
_TOKEN = re.compile(r"\$\$.*?\$\$|\$.*?\$|`.*?`|\d*\.?\d+|[^\W\d_]+|[^\s.,;:?!'’\"“”]", re.S)
_STOP_WORDS = {"a", "an", "the", "of", "to", "is", "are", "be", "in", "on", "it", "its", "that"}
_NEGATIONS = {"no", "not", "never", "none", "nor", "cannot", "without", "t"}  # "t" as in "isn't"


@lru_cache(maxsize=4096)
def is_typo_fix(old: str, new: str) -> bool:
    """Return whether at most spelling, case, punctuation and stop words differ."""
    old_tokens, new_tokens = _tokenize(old), _tokenize(new)
    if not old_tokens or not new_tokens:
        return old.split() == new.split()
    opcodes = SequenceMatcher(None, old_tokens, new_tokens, autojunk=False).get_opcodes()
    return _get_negations(old) == _get_negations(new) and all(
        _is_respelling(old_tokens[i:j], new_tokens[k:m]) for _, i, j, k, m in opcodes
    )


def is_extension(old: str, new: str) -> bool:
    """Return whether one text is a subsequence of the other, with at least half its tokens."""
    shorter, longer = sorted((_tokenize(old), _tokenize(new)), key=len)
    remaining = iter(longer)
    return len(longer) <= 2 * len(shorter) and all(token in remaining for token in shorter)


def has_conflict(old: str, new: str) -> bool:
    """Return whether the texts differ in their numbers or their negations."""
    old_numbers, new_numbers = (re.findall(r"[-−]?\d*\.?\d+", text) for text in (old, new))
    return old_numbers != new_numbers or _get_negations(old) != _get_negations(new)


def compute_similarity(old: str, new: str) -> float:
    """Return the fraction of characters that match, from 0 to 1."""
    return SequenceMatcher(None, old, new, autojunk=False).ratio()


def _tokenize(text: str) -> list[str]:
    """Lowercase the words, but not acronyms or variables, and drop immediate repetitions."""
    tokens: list[str] = []
    for token in _TOKEN.findall(re.sub(r"(?<=[a-z]{2})-(?=[a-z]{2})", " ", text)):
        is_word = token.isalpha() and token[1:].islower()
        token = token.lower() if is_word else "".join(token.split())
        if not (is_word and tokens[-1:] == [token]):
            tokens.append(token)
    return tokens


def _get_negations(text: str) -> list[str]:
    return [token for token in _tokenize(text) if token in _NEGATIONS]


def _is_respelling(old_tokens: list[str], new_tokens: list[str]) -> bool:
    if old_tokens == new_tokens or {*old_tokens, *new_tokens} <= _STOP_WORDS:
        return True
    if len(old_tokens) == len(new_tokens):
        return all(map(_is_misspelling, old_tokens, new_tokens, strict=True))
    return _is_misspelling("".join(old_tokens), "".join(new_tokens))


def _is_misspelling(old: str, new: str) -> bool:
    """Allow one edit, or two in a long word with an unchanged prefix."""
    if not (old.isalpha() and new.isalpha() and (old + new).islower()):
        return False
    length = max(len(old), len(new))
    if length < 4:
        return sorted(old) == sorted(new) or (length == 3 and bool({old, new} & _STOP_WORDS))
    unmatched_count = round((len(old) + len(new)) * (1 - compute_similarity(old, new)))
    if length >= 8 and old[:3] == new[:3]:
        return unmatched_count <= 4
    return unmatched_count <= 2 and abs(len(old) - len(new)) <= 1
