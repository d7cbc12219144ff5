"""What reruns need beside the catalog: the files that a moderator has read, and recorded inputs."""

from django.db import models

DIGEST_LENGTH = 71


class ReviewedFile(models.Model):
    """A file that did not come from upstream, and that a moderator has read."""

    class Role(models.TextChoices):
        PROBLEM = "problem"
        CANDIDATE = "candidate"

    digest = models.CharField(max_length=DIGEST_LENGTH)
    role = models.TextField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["digest", "role"], name="file_reviewed_once")]

    def __str__(self) -> str:
        return f"{self.role} {self.digest}"


class RecordedTensor(models.Model):
    """The raw values of an input that a workload does not draw at random."""

    digest = models.CharField(primary_key=True, max_length=DIGEST_LENGTH)
    size = models.BigIntegerField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.digest


class TensorPart(models.Model):
    """In the order of their ids. Neither a download nor a backup then holds a whole tensor in memory."""

    tensor = models.ForeignKey(RecordedTensor, models.CASCADE, related_name="parts")
    content = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"part {self.id}"


class RecordedInput(models.Model):
    """Which tensor an input of a workload is. The workload's manifest says only that it was recorded."""

    # By digest.
    workload = models.CharField(max_length=DIGEST_LENGTH)
    name = models.TextField()
    tensor = models.ForeignKey(RecordedTensor, models.PROTECT, related_name="+")

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["workload", "name"], name="input_recorded_once")]

    def __str__(self) -> str:
        return f"{self.name} of {self.workload}"
