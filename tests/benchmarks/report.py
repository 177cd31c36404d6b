import os
import platform
from contextlib import suppress

import psutil


def table(title, header, rows):
    """Prints a Markdown table."""
    cells = [[_cell(value) for value in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    print(f"\n{title}\n")
    for row in cells:
        print(
            f"| {' | '.join(text.ljust(width) for text, width in zip(row, widths, strict=True))} |",
            flush=True,
        )


def _cell(value):
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"
    return "–" if value is None else str(value)


def machine():
    memory = psutil.virtual_memory().total / 2**30
    system = f"{platform.system()} {platform.machine()}"
    return f"{os.cpu_count()} cores, {memory:.0f} GB, {system}, Python {platform.python_version()}"


def memory_mb(processes):
    """PSS, which divides shared pages among their users. Only Linux reports it."""
    total = 0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += getattr(info := process.memory_full_info(), "pss", info.uss)
    return total / 2**20
