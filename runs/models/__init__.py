from runs.models.catalog import Activity, Artifact, CatalogState, Credit, Device, Source
from runs.models.confirmation import Confirmation
from runs.models.environment_words import EnvironmentWords
from runs.models.export import ExportKind, ExportPart, PublicExport
from runs.models.fastest_known import FastestKnown, primitive_url
from runs.models.group import ComparisonGroup
from runs.models.history import OperationEvent, RunEvent
from runs.models.index import MeasuredShapes, OperationTerm, Term
from runs.models.manifests import (
    Environment,
    Implementation,
    Operation,
    OperationRevision,
    Project,
    Protocol,
    StoredManifest,
    Workload,
)
from runs.models.published import PublishedCount
from runs.models.run import Run
from runs.models.tally import Tally
from runs.models.words import OperationWords

__all__ = [
    "Activity",
    "Artifact",
    "CatalogState",
    "ComparisonGroup",
    "Confirmation",
    "Credit",
    "Device",
    "Environment",
    "EnvironmentWords",
    "ExportKind",
    "ExportPart",
    "FastestKnown",
    "Implementation",
    "MeasuredShapes",
    "Operation",
    "OperationEvent",
    "OperationRevision",
    "OperationTerm",
    "OperationWords",
    "Project",
    "Protocol",
    "PublicExport",
    "PublishedCount",
    "Run",
    "RunEvent",
    "Source",
    "StoredManifest",
    "Tally",
    "Term",
    "Workload",
    "primitive_url",
]
