"""Removing from printed text the sentences that tell the reader to use a control."""

import re
from html import escape

from turbohtml import Element, Text

from course_lib.editions.content.html_fragments import parse_html

# An inline element is matched as one character, which is this code point plus its index.
FIRST_PLACEHOLDER = 0xF0000
PLACEHOLDER = "[\U000f0000-\U000ffffd]"
SENTENCE_BOUNDARY = re.compile(r"(?<=[.?!])\s+(?![a-z\s])")
# Requiring an object keeps sentences such as "Drag is proportional to speed."
OBJECT = rf"(?:{PLACEHOLDER}|(?:the|an?|it|its|them|your|each|either|both|any|one|again|Explore)\b)"
INSTRUCTION = re.compile(
    r"(?:^|(?P<clause_end>[:;]|,\ (?:and|or|so|then|but))\s+|,\s+)"
    r"(?:(?:now|then|and|or|so|first|next|you\ can)\s+)*"
    rf"(?:(?:drag|press|click(?:\ on)?|tap|hover\ over|unfold)\s+{OBJECT}"
    r"|(?:move|use|slide)\ the\ (?:\S+\ )?(?:slider|ring|handle|menu)\b"
    r"|(?:play\ again|play\ a\ few|try\ it\ with\ each)\b)",
    re.IGNORECASE,
)
# In a tour these can only mean its control. In a proof, "Move the term to the left" is a step.
STOP_INSTRUCTION = re.compile(
    rf"{INSTRUCTION.pattern}|^(?:(?:now\ )?(?:turn|move|find)\s+(?:{OBJECT}|[α-ω])"
    r"|choose\ any(?=:)|the\ (?:menu|slider)\b|[^:]*,\ and\ (?:try|find)\b)",
    re.IGNORECASE,
)
# A clause such as "wherever you drag it", at the start or at the end of a sentence.
CLAUSE = r"(?:wherever|however|as|when|if) you (?:drag|press|click)\b[^,.:]*"
CONDITION = re.compile(rf"^{CLAUSE},\s+|,?\s+{CLAUSE}(?=[.:])", re.IGNORECASE)


def remove_instructions(root: Element, pattern: re.Pattern[str] = INSTRUCTION) -> None:
    """Remove what matches `pattern` from each paragraph and list item, and any that is left empty."""
    for block in root.select("p, li:not(:has(p, ul, ol))"):
        text, inline_html = _flatten_block(block)
        sentences = SENTENCE_BOUNDARY.split(text.strip())
        kept_sentences = [_remove_instruction(sentence, pattern) for sentence in sentences]
        if not any(kept_sentences) and any(sentences):
            block.extract()
        elif kept_sentences != sentences:
            html = escape(" ".join(filter(None, kept_sentences)), quote=False)
            block.set_inner_html(html.translate(inline_html))


def remove_stop_instructions(html: str) -> str:
    """Return a cell's output, without the instructions in the print-only copy of each tour."""
    if 'class="sgd-print"' not in html:
        return html
    root = parse_html(html)
    for printed_copy in root.select(".sgd-print"):
        remove_instructions(printed_copy, STOP_INSTRUCTION)
    return root.inner_html


def _flatten_block(block: Element) -> tuple[str, dict[int, str]]:
    """Return the text of `block` with a placeholder for each child element, and their HTML."""
    text, inline_html = "", dict[int, str]()
    for child in block.children:
        # This wrapper holds a formula and the punctuation that may end its sentence.
        is_wrapper = isinstance(child, Element) and child.has_class("sgd-unbroken")
        for node in child.children if is_wrapper else [child]:
            if isinstance(node, Text):
                text += node.text
            else:
                code_point = FIRST_PLACEHOLDER + len(inline_html)
                inline_html[code_point] = node.html
                text += chr(code_point)
    return text, inline_html


def _remove_instruction(sentence: str, pattern: re.Pattern[str]) -> str:
    """Return the claims of `sentence`: a clause before its instruction, or after the next colon."""
    if CONDITION.search(sentence):
        sentence = _capitalize(CONDITION.sub("", sentence))
    instruction = pattern.search(sentence)
    if not instruction:
        return sentence
    before = f"{sentence[: instruction.start()]}." if instruction["clause_end"] else ""
    after = _capitalize(sentence[instruction.end() :].partition(": ")[2])
    after = _remove_instruction(after, pattern)
    return f"{before} {after}".strip()


def _capitalize(text: str) -> str:
    """Capitalize an ASCII initial only, since the case of a Greek letter is its meaning."""
    return text[0].upper() + text[1:] if text and text[0].isascii() else text
