"""The screens of `score` and `serve`."""

import shlex
from typing import TYPE_CHECKING

from fairfront.api.scoring import ScoreSummary
from fairfront.cli.terminal import caution, pointers, say, table
from fairfront.detector.card import promise
from fairfront.report.words import counted, percent

if TYPE_CHECKING:
    from fairfront.api.serving import Started


def show_score(scored: ScoreSummary) -> None:
    description, counts, settings = scored.detector.description, scored.counts, scored.settings
    promised = {name: figures.get("flag_rate") for name, figures in description.groups["validation"].items()}

    def line(name: str, groups: list[str], rate: float | None) -> list[str]:
        passed, moderate, remove = (sum(counts[group, level] for group in groups) for level in range(3))
        rows, flagged = passed + moderate + remove, moderate + remove
        removed = [f"{remove:,}"] if description.tiers else []
        return [name, f"{rows:,}", f"{flagged:,}", *removed, percent(flagged / rows), percent(rate)]

    groups, unit = sorted({group for group, _ in counts}), description.data.unit
    say(f"Scored {counted(counts.total(), unit)} with detector {description.id}.")
    say(promise(description), "dim")
    table(
        "Flags",
        ["Group", f"{unit.title()}s", "Flagged", *(["To remove"] if description.tiers else []), "Share", "Promised"],
        [
            *(line(group, [group], promised.get(group)) for group in groups if group),
            line("everyone", groups, description.promised),
        ],
    )
    if cautions := dict.fromkeys([*description.data.caveats(), *map(str, scored.warnings)]):
        say()
        caution(*cautions)
    model, out = shlex.quote(f"model={settings.model}"), shlex.quote(f"data.path={settings.out}")
    state = {"State": settings.save_state} if settings.save_state else {}
    pointers({"Scores": settings.out, **state}, next=f"fairfront audit {out} {model}")


def show_serving(started: "Started") -> None:
    description = started.detector.description
    say(f"Serving detector {description.id}, after {counted(started.reviews, 'earlier review')}.")
    say(promise(description), "dim")
    caution(*description.data.caveats(), *started.notes)
    guard = " (with the token as 'Authorization: Bearer')" if started.guarded else ""
    pointers(
        {"Store": started.store, "Routes": f"{started.url}/openapi.json", "Score": f"POST {started.url}/score{guard}"}
    )
