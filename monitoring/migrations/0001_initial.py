import django.db.models.deletion
import django.utils.timezone
import hive.common.encryption
import hive.common.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('tools', '0001_initial'),
        ('workspaces', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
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
            name='Channel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('type', models.CharField(choices=[('slack', 'Slack'), ('webhook', 'Webhook'), ('email', 'Email')], max_length=10)),
                ('target', hive.common.encryption.EncryptedField()),
                ('signing_secret', hive.common.encryption.EncryptedField(blank=True)),
                ('announce_approvals', models.BooleanField(default=False)),
                ('last_sent_at', models.DateTimeField(null=True)),
                ('last_error', models.TextField(blank=True)),
                ('last_error_at', models.DateTimeField(null=True)),
                ('claimed_until', models.DateTimeField(default=django.utils.timezone.now)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='AlertRule',
            fields=[
                ('id', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('error_threshold', models.PositiveIntegerField(null=True)),
                ('error_rate_threshold', models.FloatField(null=True)),
                ('min_calls', models.PositiveIntegerField(default=5)),
                ('latency_threshold_ms', models.PositiveIntegerField(null=True)),
                ('latency_statistic', models.CharField(choices=[('p95', 'p95'), ('average', 'Average'), ('maximum', 'Maximum')], default='p95', max_length=10)),
                ('silence', models.BooleanField(default=False)),
                ('window_minutes', models.PositiveIntegerField(default=5)),
                ('muted_until', models.DateTimeField(null=True)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('tool', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tools.tool')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
                ('channel', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='rules', to='monitoring.channel')),
            ],
        ),
        migrations.CreateModel(
            name='Alert',
            fields=[
                ('id', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('fired_at', models.DateTimeField()),
                ('resolved_at', models.DateTimeField(null=True)),
                ('summary', models.TextField()),
                ('link', models.TextField()),
                ('facts', hive.common.fields.JSONTextField()),
                ('tool', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tools.tool')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
                ('rule', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='alerts', to='monitoring.alertrule')),
                ('told', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='monitoring.channel')),
            ],
        ),
        migrations.CreateModel(
            name='Delivery',
            fields=[
                ('id', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('subject', models.CharField(max_length=32)),
                ('event', models.CharField(max_length=20)),
                ('payload', hive.common.fields.JSONTextField()),
                ('tries', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now, null=True)),
                ('channel', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='deliveries', to='monitoring.channel')),
                ('tool', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tools.tool')),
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
                ('longest_ms', models.BigIntegerField()),
            ],
            options={
                'indexes': [models.Index(fields=['tier', 'workspace_id', 'tool_id', 'start'], name='rollup_by_tool'), models.Index(fields=['tier', 'workspace_id', 'agent_id', 'start'], name='rollup_by_agent')],
            },
        ),
        migrations.AddConstraint(
            model_name='channel',
            constraint=models.UniqueConstraint(fields=('workspace', 'name'), name='one_channel_a_name'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(fields=['workspace', 'id'], name='alert_history'),
        ),
        migrations.AddIndex(
            model_name='alert',
            index=models.Index(condition=models.Q(('resolved_at', None)), fields=['workspace'], name='alert_firing'),
        ),
        migrations.AddConstraint(
            model_name='alert',
            constraint=models.UniqueConstraint(condition=models.Q(('resolved_at', None)), fields=('rule', 'tool'), name='one_alert_a_tool'),
        ),
        migrations.AddConstraint(
            model_name='alert',
            constraint=models.UniqueConstraint(condition=models.Q(('resolved_at', None), ('tool', None)), fields=('rule',), name='one_silence_a_rule'),
        ),
        migrations.AddIndex(
            model_name='delivery',
            index=models.Index(condition=models.Q(('due_at__isnull', False)), fields=['due_at'], name='delivery_due'),
        ),
        migrations.AddConstraint(
            model_name='delivery',
            constraint=models.UniqueConstraint(fields=('subject', 'channel', 'event'), name='one_message_an_event'),
        ),
    ]
