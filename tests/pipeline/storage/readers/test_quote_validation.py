import re
from itertools import product

from pipeline.storage.readers.delimited import _has_valid_quotes


def test_quote_validation_agrees_with_the_rfc_4180_grammar():
    cell = '(?:"(?:[^"]|"")*"|[^",\n]*)'
    grammar = re.compile(f"(?:{cell}[,\n])*{cell}")
    blocks = ["".join(characters) for length in range(7) for characters in product('雨",\n', repeat=length)]
    assert [block for block in blocks if _has_valid_quotes(block.encode(), ",") != bool(grammar.fullmatch(block))] == []
