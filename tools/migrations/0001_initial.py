import django.db.models.deletion
import hive.common.encryption
import hive.common.fields
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('workspaces', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='SearchSettings',
            fields=[
                ('workspace', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='workspaces.workspace')),
                ('provider', models.CharField(max_length=10)),
                ('url', models.CharField(blank=True, max_length=500)),
                ('key_secret', models.CharField(blank=True, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name='WorkerHeartbeat',
            fields=[
                ('id', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('host', models.CharField(max_length=255)),
                ('pid', models.PositiveIntegerField()),
                ('running', models.PositiveIntegerField(default=0)),
                ('started_at', models.DateTimeField(auto_now_add=True)),
                ('seen_at', models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name='CallCount',
            fields=[
                ('key', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('calls', models.PositiveIntegerField(default=0)),
                ('expires_at', models.DateTimeField(db_index=True)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='Execution',
            fields=[
                ('id', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('workspace_id', models.BigIntegerField()),
                ('tool_id', models.BigIntegerField(default=0)),
                ('tool_name', models.CharField(max_length=64)),
                ('version_id', models.BigIntegerField(default=0)),
                ('version', models.PositiveIntegerField(default=0)),
                ('agent_id', models.CharField(blank=True, max_length=32)),
                ('agent_name', models.CharField(blank=True, max_length=100)),
                ('user_id', models.BigIntegerField()),
                ('source', models.CharField(choices=[('test', 'Test'), ('api', 'API'), ('mcp', 'MCP'), ('chat', 'Chat')], max_length=4)),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('awaiting_approval', 'Awaiting approval'), ('running', 'Running'), ('success', 'Succeeded'), ('error', 'Failed')], max_length=17)),
                ('parent_id', models.CharField(blank=True, max_length=32)),
                ('conversation_id', models.CharField(blank=True, max_length=200)),
                ('message_id', models.CharField(blank=True, max_length=200)),
                ('created_at', models.DateTimeField()),
                ('deadline', models.DateTimeField()),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('latency_ms', models.PositiveIntegerField(null=True)),
                ('wait_ms', models.PositiveIntegerField(null=True)),
                ('result_size', models.PositiveIntegerField(default=0)),
                ('worker', models.CharField(blank=True, max_length=32)),
                ('counted', models.BooleanField(default=False)),
                ('logged', models.BooleanField(default=True)),
                ('delivered', models.BooleanField(default=False)),
                ('repeat_key', models.CharField(blank=True, max_length=64)),
                ('request_digest', models.CharField(blank=True, max_length=64)),
                ('decided_by', models.EmailField(blank=True, max_length=254)),
                ('error_code', models.CharField(blank=True, max_length=20)),
                ('error_reason', models.CharField(blank=True, max_length=80)),
                ('error_fields', hive.common.fields.JSONTextField(null=True)),
                ('error_message', models.TextField(blank=True)),
                ('caller', hive.common.fields.JSONTextField(null=True)),
                ('context', hive.common.fields.JSONTextField(null=True)),
                ('metadata', hive.common.fields.JSONTextField(null=True)),
                ('arguments', hive.common.fields.JSONTextField(null=True)),
                ('detail', hive.common.fields.JSONTextField(null=True)),
                ('result', hive.common.fields.JSONTextField(null=True)),
            ],
            options={
                'indexes': [models.Index(fields=['workspace_id', 'id'], name='execution_by_workspace'), models.Index(fields=['tool_id', 'id'], name='execution_by_tool'), models.Index(fields=['agent_id', 'id'], name='execution_by_agent'), models.Index(condition=models.Q(('finished_at', None)), fields=['status', 'workspace_id'], name='execution_pending'), models.Index(condition=models.Q(('counted', False)), fields=['id'], name='execution_uncounted'), models.Index(condition=models.Q(('delivered', False), ('logged', False)), fields=['id'], name='execution_unerased'), models.Index(condition=models.Q(('parent_id__gt', '')), fields=['parent_id'], name='execution_by_parent')],
                'constraints': [models.UniqueConstraint(condition=models.Q(('repeat_key__gt', '')), fields=('repeat_key',), name='one_call_a_key')],
            },
        ),
        migrations.CreateModel(
            name='RuntimeParams',
            fields=[
                ('key', models.CharField(max_length=64, primary_key=True, serialize=False)),
                ('updated_at', models.DateTimeField(auto_now=True, db_index=True)),
                ('values', hive.common.fields.JSONTextField(default=dict)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='Tool',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=64)),
                ('source', models.CharField(default='manual', max_length=10)),
                ('origin', models.TextField(blank=True)),
                ('enabled', models.BooleanField(default=True)),
                ('visibility', models.CharField(choices=[('private', 'Private'), ('workspace', 'Workspace'), ('shared', 'Shared')], default='workspace', max_length=10)),
                ('requires_approval', models.BooleanField(default=False)),
                ('require_passing_cases', models.BooleanField(default=False)),
                ('rate_limit', hive.common.fields.JSONTextField(null=True)),
                ('access', hive.common.fields.JSONTextField(null=True)),
                ('namespace', models.CharField(default='global', max_length=64)),
                ('tags', hive.common.fields.JSONTextField(default=list)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('deleted_at', models.DateTimeField(null=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='ToolVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('name', models.CharField(max_length=64)),
                ('display_name', models.CharField(max_length=200)),
                ('kind', models.CharField(max_length=30)),
                ('timeout_seconds', models.FloatField()),
                ('retries', models.PositiveSmallIntegerField()),
                ('description', models.TextField()),
                ('writers', hive.common.fields.JSONTextField(default=list)),
                ('input_schema', hive.common.fields.JSONTextField()),
                ('output_schema', hive.common.fields.JSONTextField(null=True)),
                ('config', hive.common.fields.JSONTextField()),
                ('auth', hive.common.fields.JSONTextField(null=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('callees', models.ManyToManyField(related_name='callers', to='tools.toolversion')),
                ('tool', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='versions', to='tools.tool')),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
            ],
        ),
        migrations.AddField(
            model_name='tool',
            name='current',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='tools.toolversion'),
        ),
        migrations.CreateModel(
            name='Grant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('secret_name', models.CharField(db_index=True, max_length=64)),
                ('host', models.TextField(blank=True)),
                ('given_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='grants', to='tools.toolversion')),
            ],
        ),
        migrations.CreateModel(
            name='Variable',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=64)),
                ('value', models.TextField()),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='File',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('is_upload', models.BooleanField(default=True)),
                ('agent_id', models.CharField(blank=True, max_length=32)),
                ('agent_name', models.CharField(blank=True, max_length=100)),
                ('is_database', models.BooleanField(default=False)),
                ('size', models.PositiveIntegerField()),
                ('digest', models.CharField(max_length=64)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('content', models.BinaryField()),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('workspace', 'name'), name='one_file_a_name')],
            },
        ),
        migrations.CreateModel(
            name='Secret',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=64)),
                ('value', hive.common.encryption.EncryptedField()),
                ('hosts', hive.common.fields.JSONTextField(default=list)),
                ('shared', models.BooleanField(default=False)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('workspace', 'name'), name='one_secret_a_name')],
            },
        ),
        migrations.AddConstraint(
            model_name='toolversion',
            constraint=models.UniqueConstraint(condition=models.Q(('number__gt', 0)), fields=('tool', 'number'), name='one_version_a_number'),
        ),
        migrations.AddConstraint(
            model_name='tool',
            constraint=models.UniqueConstraint(condition=models.Q(('deleted_at', None)), fields=('workspace', 'name'), name='one_tool_a_name'),
        ),
        migrations.AddConstraint(
            model_name='variable',
            constraint=models.UniqueConstraint(fields=('workspace', 'name'), name='one_variable_a_name'),
        ),
    ]
