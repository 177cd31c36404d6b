"""The templates that a new tool can start from."""

from tools.starters.catalog import STARTERS
from tools.starters.starter import Starter

__all__ = ["STARTERS", "Starter"]
