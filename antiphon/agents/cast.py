"""An app's agents, with the models that play them and the tools that they hold."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from antiphon.agents.app.definition import App
from antiphon.agents.app.fixed_steps import CallTool
from antiphon.agents.draft import Draft
from antiphon.agents.flow.calls import Call
from antiphon.agents.flow.prompt import Prompt
from antiphon.agents.flow.standing import Move, Standing
from antiphon.agents.knowledge.library import Library
from antiphon.agents.meter import Report
from antiphon.agents.models.protocol import Model, ModelRequest
from antiphon.agents.tasks import Tasks
from antiphon.agents.tools.notary import Notary
from antiphon.agents.tools.offers import Offers
from antiphon.agents.tools.toolbox import Toolbox


@dataclass(frozen=True)
class Cast:
    app: App
    models: Mapping[str, Model]
    toolbox: Toolbox
    tasks: Tasks
    tool_tasks: Tasks
    """Kept apart, because a server that stops lets them finish."""
    notary: Notary
    library: Library | None = None

    def prompt(self, standing: Standing, agent: str, parent: Call | None = None) -> Prompt:
        offers = Offers(self.toolbox, standing, agent, parent)
        return Prompt(standing, agent, parent, offers.shown, datetime.now(UTC))

    def draft(self, agent: str, request: ModelRequest, seconds: float, report: Report) -> Draft:
        model = self.models[self.app.agents[agent].model]
        return Draft.ask(agent, model, request, seconds, self.tasks, report, self.library)

    def spends_next(self, standing: Standing) -> bool:
        """Whether the next move asks a model, or makes a new call of a tool that has a cost."""
        name, step = standing.place.step, self.app.step(standing.place.step)
        if standing.move is not Move.ACT or not (step and step.enabled):
            return False
        if isinstance(step, CallTool) and not standing.place.begun:
            return any(tool.settings.cost for tool in self.toolbox.under(step.tool.partition(".")[0]))
        return name in self.app.agents
