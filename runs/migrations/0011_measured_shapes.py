from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0010_tallies"),
    ]

    operations = [
        migrations.CreateModel(
            name="MeasuredShapes",
            fields=[
                ("selection", models.TextField(primary_key=True, serialize=False)),
                ("primitive", models.TextField()),
                ("tree_json", models.TextField()),
            ],
            options={
                "verbose_name": "shape list",
            },
        ),
    ]
