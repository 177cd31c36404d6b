from monitoring.models.alerts import Alert, AlertRule, Channel, ChannelType, Delivery, Statistic
from monitoring.models.rollups import FoldTurn, Rollup

__all__ = ["Alert", "AlertRule", "Channel", "ChannelType", "Delivery", "FoldTurn", "Rollup", "Statistic"]
