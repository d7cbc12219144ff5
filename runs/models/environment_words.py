from django.db import models


class EnvironmentWords(models.Model):
    """Two hosts can have one environment digest under different titles. This is the metadata of the later one."""

    # The `hashed_key` of the text, since a million runs may store it.
    id = models.BigIntegerField(primary_key=True)
    metadata = models.TextField()

    class Meta:
        verbose_name_plural = "environment words"

    def __str__(self) -> str:
        return self.metadata
