"""Reads a JSON list on stdin, and writes one on stdout: the tokens of each text, and the text of each list of tokens."""

import json
import sys

NOT_INSTALLED = 3


def main() -> int:
    try:
        from tokenizers import Tokenizer
    except ImportError:
        return NOT_INSTALLED
    try:
        loaded = Tokenizer.from_file(sys.argv[1])
    except Exception as error:  # The package raises no narrower type.
        print(f"expected a tokenizer.json: {error}")
        return 1
    # A file may ask for both, and either would change the length of the prompt.
    loaded.no_padding()
    loaded.no_truncation()
    tokenizer = loaded.compile()
    items = json.load(sys.stdin.buffer)
    json.dump(
        [
            list(tokenizer.encode(item).ids)
            if isinstance(item, str)
            else tokenizer.decode(item, skip_special_tokens=False)
            for item in items
        ],
        sys.stdout,
    )
    return 0
