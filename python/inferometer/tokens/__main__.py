"""Maps a JSON list on stdin to one on stdout: each text to its tokens, and each list of tokens to its text."""

import json
import sys
from pathlib import Path
from typing import Any

NOT_INSTALLED = 3


def main() -> int:
    try:
        from tokenizers import Tokenizer
    except ImportError:
        return NOT_INSTALLED
    try:
        # A file may ask for padding or truncation, and either would change the length of the prompt.
        settings = {**json.loads(Path(sys.argv[1]).read_bytes()), "padding": None, "truncation": None}
        loaded = Tokenizer.from_str(json.dumps(settings))
        # Releases before 1.0, which transformers may hold an environment to, need no compiling.
        tokenizer: Any = loaded.compile() if hasattr(loaded, "compile") else loaded
    except Exception as error:  # The package raises no narrower type.
        print(f"expected a tokenizer.json: {error}")
        return 1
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
