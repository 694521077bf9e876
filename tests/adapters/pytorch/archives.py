"""Makes variants of the committed PyTorch files."""

import zipfile

from support import ROOT

MODELS = ROOT / "tests/models/pytorch"


def rewrite(name, path, edits):
    """`edits` has, for the end of a member's name, a function of its bytes, or None to leave it out."""
    with zipfile.ZipFile(MODELS / name) as source, zipfile.ZipFile(path, "w") as archive:
        for member in source.namelist():
            content = source.read(member)
            edit = next((edit for end, edit in edits.items() if member.endswith(end)), bytes)
            if edit:
                assert edit is bytes or edit(content) != content
                archive.writestr(member, edit(content))
    return path
