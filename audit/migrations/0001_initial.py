import django.db.models.deletion
from django.db import migrations, models

from audit import guards


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(verbose_name="time")),
                ("size", models.BigIntegerField(db_index=True, verbose_name="events sealed")),
                ("key", models.TextField(verbose_name="public key")),
                ("note", models.TextField(verbose_name="signed note")),
            ],
            options={
                "verbose_name": "checkpoint",
                "verbose_name_plural": "checkpoints",
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False, verbose_name="event")),
                ("at", models.DateTimeField(verbose_name="time")),
                ("kind", models.TextField(verbose_name="kind")),
                ("request_id", models.UUIDField(null=True, verbose_name="request")),
                ("subject", models.TextField(blank=True, verbose_name="subject")),
                ("actor_kind", models.TextField(verbose_name="kind of actor")),
                ("actor_id", models.TextField(verbose_name="actor id")),
                ("content_hash", models.TextField(verbose_name="content hash")),
                ("sensitive_hash", models.TextField(blank=True, verbose_name="hash of the sensitive part")),
            ],
            options={
                "verbose_name": "event",
                "verbose_name_plural": "events",
                "default_permissions": ("view",),
            },
        ),
        migrations.CreateModel(
            name="Leaf",
            fields=[
                ("position", models.BigIntegerField(primary_key=True, serialize=False)),
                ("hashes", models.BinaryField()),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Content",
            fields=[
                (
                    "event",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        serialize=False,
                        to="audit.event",
                    ),
                ),
                ("salt", models.TextField()),
                ("text", models.TextField()),
                ("sensitive_salt", models.TextField(blank=True)),
                ("sensitive_text", models.TextField(blank=True)),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.CreateModel(
            name="Unsealed",
            fields=[
                (
                    "event",
                    models.OneToOneField(
                        db_constraint=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        primary_key=True,
                        serialize=False,
                        to="audit.event",
                    ),
                ),
            ],
            options={
                "default_permissions": (),
            },
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["request_id"], name="audit_event_request"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["kind", "id"], name="audit_event_kind"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["subject"], name="audit_event_subject"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["at"], name="audit_event_at"),
        ),
        migrations.AddField(
            model_name="leaf",
            name="event",
            field=models.OneToOneField(
                db_constraint=False, on_delete=django.db.models.deletion.DO_NOTHING, to="audit.event"
            ),
        ),
        migrations.RunPython(
            lambda apps, editor: guards.install(editor.connection),
            lambda apps, editor: guards.remove(editor.connection),
        ),
    ]
