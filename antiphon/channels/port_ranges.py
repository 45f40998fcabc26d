"""Reads a range of ports as the host's settings write it, such as `20000-20999`."""

import re


def port_range(text: str) -> range:
    """With both ends. It is empty if the text is not one."""
    ends = re.fullmatch("([0-9]{1,5})-([0-9]{1,5})", text)
    return range(int(ends[1]), int(ends[2]) + 1) if ends and 0 < int(ends[1]) <= int(ends[2]) < 2**16 else range(0)
