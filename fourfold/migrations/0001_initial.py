from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    operations = [
        migrations.CreateModel(
            name="Heartbeat",
            fields=[("part", models.TextField(primary_key=True, serialize=False)), ("at", models.DateTimeField())],
            options={"default_permissions": ()},
        ),
    ]
