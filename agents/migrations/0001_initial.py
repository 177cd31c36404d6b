import django.db.models.deletion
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
            name='Step',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.CharField(blank=True, max_length=200)),
                ('input_tokens', models.PositiveIntegerField(null=True)),
                ('output_tokens', models.PositiveIntegerField(null=True)),
                ('text', models.TextField(blank=True)),
                ('reasoning', hive.common.fields.JSONTextField(null=True)),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Agent',
            fields=[
                ('id', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=100)),
                ('model', models.CharField(blank=True, max_length=200)),
                ('system_prompt', models.TextField(blank=True)),
                ('params', hive.common.fields.JSONTextField(default=dict)),
                ('require_approval', models.BooleanField(default=False)),
                ('log_executions', models.BooleanField(default=True)),
                ('max_calls_per_message', models.PositiveIntegerField(null=True)),
                ('list_tools_in_prompt', models.BooleanField(default=True)),
                ('tool_search', models.BooleanField(default=False)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('updated_at', models.DateTimeField(auto_now=True)),
                ('files', models.ManyToManyField(related_name='agents', to='tools.file')),
                ('owner', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='AgentKey',
            fields=[
                ('id', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('name', models.CharField(blank=True, max_length=100)),
                ('role', models.CharField(choices=[('viewer', 'Viewer'), ('member', 'Member'), ('admin', 'Admin'), ('owner', 'Owner')], max_length=10)),
                ('context', hive.common.fields.JSONTextField(default=dict)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('hint', models.CharField(max_length=20)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='keys', to='agents.agent')),
                ('maker', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Conversation',
            fields=[
                ('id', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('user_id', models.BigIntegerField(null=True)),
                ('key_id', models.CharField(blank=True, max_length=32)),
                ('handle', models.CharField(max_length=200)),
                ('title', models.CharField(max_length=100)),
                ('updated_at', models.DateTimeField(auto_now=True, db_index=True)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='conversations', to='agents.agent')),
            ],
        ),
        migrations.CreateModel(
            name='Provider',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=64)),
                ('kind', models.CharField(choices=[('openai', 'OpenAI'), ('anthropic', 'Anthropic'), ('openai-compatible', 'OpenAI-compatible')], max_length=20)),
                ('base_url', models.TextField()),
                ('secret', models.CharField(blank=True, max_length=64)),
                ('model_names', hive.common.fields.JSONTextField(default=list)),
                ('saved_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('workspace', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='workspaces.workspace')),
            ],
        ),
        migrations.CreateModel(
            name='ToolUse',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('call_id', models.CharField(blank=True, max_length=200)),
                ('name', models.CharField(max_length=100)),
                ('tool_name', models.CharField(max_length=100)),
                ('execution_id', models.CharField(blank=True, max_length=32)),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('awaiting_approval', 'Awaiting approval'), ('running', 'Running'), ('success', 'Succeeded'), ('error', 'Failed')], default='queued', max_length=17)),
                ('logged', models.BooleanField(default=True)),
                ('erased', models.BooleanField(default=False)),
                ('latency_ms', models.PositiveIntegerField(null=True)),
                ('error_code', models.CharField(blank=True, max_length=20)),
                ('error_message', models.TextField(blank=True)),
                ('preview', models.TextField(blank=True)),
                ('arguments', hive.common.fields.JSONTextField(null=True)),
                ('signature', hive.common.fields.JSONTextField(null=True)),
                ('result', hive.common.fields.JSONTextField(null=True)),
                ('step', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uses', to='agents.step')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Turn',
            fields=[
                ('id', models.CharField(max_length=32, primary_key=True, serialize=False)),
                ('status', models.CharField(choices=[('queued', 'Queued'), ('awaiting_approval', 'Awaiting approval'), ('running', 'Running'), ('success', 'Succeeded'), ('error', 'Failed')], default='running', max_length=17)),
                ('ended_at', models.DateTimeField(null=True)),
                ('worker', models.CharField(blank=True, max_length=32)),
                ('held_until', models.DateTimeField()),
                ('requests', models.PositiveIntegerField(default=0)),
                ('repeat_key', models.CharField(blank=True, max_length=64)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('error', hive.common.fields.JSONTextField(null=True)),
                ('context', hive.common.fields.JSONTextField(null=True)),
                ('text', models.TextField()),
                ('conversation', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='turns', to='agents.conversation')),
            ],
        ),
        migrations.AddField(
            model_name='step',
            name='turn',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='steps', to='agents.turn'),
        ),
        migrations.CreateModel(
            name='Assignment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('max_calls_per_conversation', models.PositiveIntegerField(null=True)),
                ('agent', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='assignments', to='agents.agent')),
                ('attached_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('pinned', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='tools.toolversion')),
                ('tool', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='assignments', to='tools.tool')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('agent', 'tool'), name='one_assignment_a_tool')],
            },
        ),
        migrations.AddIndex(
            model_name='conversation',
            index=models.Index(fields=['agent', 'user_id', '-updated_at'], name='conversation_by_person'),
        ),
        migrations.AddConstraint(
            model_name='conversation',
            constraint=models.UniqueConstraint(fields=('agent', 'key_id', 'handle'), name='one_conversation_a_handle'),
        ),
        migrations.AddConstraint(
            model_name='provider',
            constraint=models.UniqueConstraint(fields=('workspace', 'name'), name='one_provider_a_name'),
        ),
        migrations.AddConstraint(
            model_name='turn',
            constraint=models.UniqueConstraint(condition=models.Q(('ended_at', None)), fields=('conversation',), name='one_open_turn'),
        ),
        migrations.AddConstraint(
            model_name='turn',
            constraint=models.UniqueConstraint(condition=models.Q(('repeat_key__gt', '')), fields=('repeat_key',), name='one_turn_a_key'),
        ),
    ]
