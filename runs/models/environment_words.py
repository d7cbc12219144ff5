import hashlib

from django.db import models


def environment_words_id(metadata: str) -> int:
    """Eight bytes of a hash, since a million runs may store it."""
    return int.from_bytes(hashlib.sha256(metadata.encode()).digest()[:8], signed=True)


class EnvironmentWords(models.Model):
    """Two hosts can have one environment digest under different titles. This is the metadata of the later one."""

    id = models.BigIntegerField(primary_key=True)
    metadata = models.TextField()

    class Meta:
        verbose_name_plural = "environment words"

    def __str__(self) -> str:
        return self.metadata
