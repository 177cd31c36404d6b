import pytest
from django.db import connection

from hive.common.errors import Invalid
from hive.workspaces.batches import TRIES_WITHOUT_LOCK, planned
from tools.models import Variable
from tools.secrets import set_variable


def names(team):
    return sorted(Variable.objects.filter(workspace=team.workspace).values_list("name", flat=True))


@pytest.mark.parametrize("interruptions", range(TRIES_WITHOUT_LOCK + 1))
def test_a_plan_that_another_change_overtook_is_made_again(team, interruptions):
    by, locked = team.owner.membership, []

    def plan(batch):
        locked.append(connection.in_atomic_block)
        if len(locked) <= interruptions:
            set_variable("other", "x", by=by)
        return batch.save(Variable(workspace=team.workspace, name=f"try_{len(locked)}"))

    with planned(by, plan) as variable:
        assert Variable.objects.get(pk=variable.pk).name == f"try_{interruptions + 1}"
    assert [name for name in names(team) if name != "other"] == [variable.name]
    assert locked == [False] * interruptions + [interruptions == TRIES_WITHOUT_LOCK]


def test_a_refusal_in_the_block_undoes_the_batch(team):
    def plan(batch):
        batch.save(Variable(workspace=team.workspace, name="base"))

    with pytest.raises(Invalid), planned(team.owner.membership, plan):
        raise Invalid("No.")
    assert names(team) == []
