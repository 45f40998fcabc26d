"""All of the API's operations, for one company."""

from antiphon.server.accounts.callers import Callers
from antiphon.server.accounts.entrance import Entrance
from antiphon.server.api import palette
from antiphon.server.api.apps import AppsApi
from antiphon.server.api.calls import CallsApi
from antiphon.server.api.companies import CompaniesApi
from antiphon.server.api.conversations import ConversationsApi
from antiphon.server.api.keys import KeysApi
from antiphon.server.api.knowledge import KnowledgeApi
from antiphon.server.api.me import MeApi
from antiphon.server.api.operations import Operation
from antiphon.server.api.operators import OperatorsApi
from antiphon.server.api.plans import PlansApi
from antiphon.server.api.providers import ProvidersApi
from antiphon.server.api.requests import RequestsApi
from antiphon.server.api.runs import RunsApi
from antiphon.server.api.sessions import SessionsApi
from antiphon.server.api.sign_in import SignInApi
from antiphon.server.api.templates import TemplatesApi
from antiphon.server.api.tools import ToolsApi
from antiphon.server.api.usage import UsageApi
from antiphon.server.api.users import UsersApi
from antiphon.server.api.variables import VariablesApi
from antiphon.server.api.versions import VersionsApi
from antiphon.server.companies.company import Company
from antiphon.server.companies.directory import Companies


def operations_of(company: Company, companies: Companies, callers: Callers, entrance: Entrance) -> list[Operation]:
    """The same ones in the same order for every company, and before the server has opened its database."""
    archive, host = company.archive, company.host
    accounts = (MeApi, SignInApi, ProvidersApi, UsersApi, KeysApi, CompaniesApi)
    return [
        *(each for api in accounts for each in api(company, companies, callers, entrance).operations()),
        *SessionsApi(archive, host.limits.file_bytes).operations(),
        *CallsApi(archive, host.telephones.switchboard, host.telephones.carriers).operations(),
        *ConversationsApi(archive, host).operations(),
        *RunsApi(archive, company.runs, host).operations(),
        *RequestsApi(archive, host.books).operations(),
        *UsageApi(archive, host.books).operations(),
        *PlansApi(company, companies).operations(),
        *OperatorsApi(archive).operations(),
        *KnowledgeApi(archive, company.apps.library).operations(),
        *(apps := AppsApi(company, companies)).operations(),
        *VersionsApi(company.apps, apps).operations(),
        *TemplatesApi(company.apps, apps).operations(),
        *ToolsApi(company).operations(),
        *VariablesApi(company.apps).operations(),
        *palette.operations(),
    ]
