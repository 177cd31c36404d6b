from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='FoldTurn',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Rollup',
            fields=[
                ('key', models.CharField(max_length=120, primary_key=True, serialize=False)),
                ('tier', models.CharField(max_length=2)),
                ('start', models.BigIntegerField()),
                ('workspace_id', models.BigIntegerField()),
                ('tool_id', models.BigIntegerField()),
                ('version', models.PositiveIntegerField()),
                ('test', models.BooleanField()),
                ('agent_id', models.CharField(blank=True, max_length=32)),
                ('calls', models.BigIntegerField()),
                ('errors', models.BigIntegerField()),
                ('timed', models.BigIntegerField()),
                ('run_ms', models.BigIntegerField()),
                ('wait_ms', models.BigIntegerField()),
                ('result_bytes', models.BigIntegerField()),
                ('slowest_ms', models.BigIntegerField()),
                ('largest_result', models.BigIntegerField()),
                ('latencies', models.BinaryField()),
                ('reasons', models.TextField(blank=True)),
                ('parameters', models.TextField(blank=True)),
            ],
            options={
                'indexes': [models.Index(fields=['tier', 'workspace_id', 'tool_id', 'start'], name='rollup_by_tool'), models.Index(fields=['tier', 'workspace_id', 'agent_id', 'start'], name='rollup_by_agent')],
            },
        ),
    ]
