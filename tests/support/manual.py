"""The examples in the server's manual."""

import re

from support.workloads import REPOSITORY


def example(word):
    """The one that has this word."""
    blocks = re.findall(r"```\w+\n(.*?)```", (REPOSITORY / "docs/server.md").read_text(), re.DOTALL)
    [block] = [block for block in blocks if word in block]
    return block
