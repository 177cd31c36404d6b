"""The templates that a new tool can start from."""

from tools.starters.catalog import STARTERS
from tools.starters.starter import Starter, sample_arguments

__all__ = ["STARTERS", "Starter", "sample_arguments"]
