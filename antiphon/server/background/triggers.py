"""Sets an app's mail triggers going."""

from antiphon.agents.tasks import Tasks
from antiphon.channels.served import Served
from antiphon.server.archive import Archive
from antiphon.server.background.runs import Runs


def watch_mail(archive: Archive, runs: Runs, served: Served, tasks: Tasks) -> None:
    for name, trigger in served.app.triggers.items():
        if trigger.imap and trigger.enabled:
            from antiphon.server.background.mail.watch import Watch  # Its libraries are slow to import.

            watch = Watch(archive, runs, served, name, trigger.imap)
            tasks.start(archive.store.node.alone(f"mail/{archive.company}/{served.app.name}/{name}", watch.keep))
