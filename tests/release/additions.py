"""What readers bring today beyond what a release's did, outside any digest. All the rest must read as released."""

from dataclasses import replace

from runs.manifests.identity import digest_of_bytes


def without_additions_since(release):
    """Gives a function of a reader's name and its entry."""

    def as_released(reader, entry):
        for remove in _REMOVERS.get(release.name, {}).get(reader, ()):
            entry = remove(entry)
        return entry

    return as_released


def _without_the_reference(entry):
    reference = entry.operation.reference_file
    kept = [file for file in entry.artifacts if not reference or digest_of_bytes(file) != reference.digest]
    return replace(entry, artifacts=kept)


def _without_model_labels(entry):
    metadata = entry.operation.metadata
    labels = {key: value for key, value in (metadata.labels or {}).items() if not key.startswith("model_")}
    metadata = metadata.model_copy(update={"labels": labels or None})
    return replace(entry, operation=entry.operation.model_copy(update={"metadata": metadata}))


def _without_input_labels(entry):
    metadata = entry.workload.metadata
    added = ("input_maker", "values_of_", "spelling_of_")
    labels = {key: value for key, value in (metadata.labels or {}).items() if not key.startswith(added)}
    metadata = metadata.model_copy(update={"labels": labels or None})
    return replace(entry, workload=entry.workload.model_copy(update={"metadata": metadata}))


_REMOVERS = {
    "9d333d0": {
        "flashinfer": [_without_the_reference, _without_model_labels],
        "traces": [_without_input_labels, _without_model_labels],
    }
}
