"""What `certify` shows, and its short form after a search."""

from fairfront.certificate import Certificate
from fairfront.cli.terminal import say, table
from fairfront.report.sheets import verdicts


def show_certificate(certificate: Certificate, *, in_full: bool) -> None:
    if not certificate.sets:
        if in_full:
            say("No gap is among the objectives, so there is nothing to certify.")
        return
    if in_full:
        table(**vars(verdicts(certificate)))
    say()
    conflicts = certificate.conflicts()
    if not conflicts:
        every = certificate.sets[-1]
        say(f"{' + '.join(every.criteria)} can hold{' together' * (len(every.criteria) > 1)}: {every.reason}.")
    elif in_full:
        for reason in dict.fromkeys(verdict.reason for verdict in conflicts):
            say(f"{'; '.join(v.headline() for v in conflicts if v.reason == reason)}: {reason}.")
    else:
        say("; ".join(verdict.headline() for verdict in conflicts) + ".")
    say(certificate.caveat, "dim")
