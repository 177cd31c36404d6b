from monitoring.models.rollups import FoldTurn, Rollup

__all__ = ["FoldTurn", "Rollup"]
