"""`certify`: which fairness criteria can hold together, without training."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from fairfront.api.outputs import check_folder, make_folder
from fairfront.certificate import Certificate, certify
from fairfront.data.dataset import Dataset, load_dataset
from fairfront.data.options import DatasetOptions
from fairfront.data.profile import Profile
from fairfront.errors import InputError
from fairfront.files import write_json
from fairfront.measures import GAPS, MEASURES, split_name
from fairfront.training.options import check_objectives, objective_names

Layers = Annotated[int, msgspec.Meta(ge=0, le=64)]


@dataclass(frozen=True, kw_only=True)
class CertifySettings(DatasetOptions):
    objectives: list[str] | None
    layers: Layers
    out: str | None
    overwrite: bool


def run_certify(settings: CertifySettings, data: object = None) -> tuple[Certificate, Profile]:
    check_objectives(names := settings.objectives)
    if unknown := [name for name in names or () if split_name(name)[0] not in MEASURES]:
        raise InputError(
            f"objectives names {unknown[0]}, which the certificate does not cover. Choose from {', '.join(GAPS)}."
        )
    check_folder(settings.out, reuse=settings.overwrite, remedy="overwrite=true")
    dataset = load_dataset(data, settings)
    return certificate_of(dataset, names, settings.layers), dataset.profile


def certificate_of(dataset: Dataset, objectives: list[str] | None, layers: int) -> Certificate:
    return certify(dataset, objective_names(objectives, dataset.profile), layers)


def store(certificate: Certificate, out: str | None) -> Path:
    path = make_folder(out, "certify") / "certificate.json"
    write_json(path, certificate)
    return path
