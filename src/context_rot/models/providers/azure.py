"""Azure OpenAI: OpenAI's two APIs at a resource's own address. `name` is the deployment."""

from dataclasses import replace
from urllib.parse import quote, urlencode, urlsplit

from context_rot.config.model import Model
from context_rot.core.chat import Api
from context_rot.models.providers import openai
from context_rot.models.providers.base import ProviderSpec, api_url, join_url


class Azure(openai.OpenAI):
    def __init__(self, model: Model) -> None:
        super().__init__(_with_api(model))

    def url_for(self, api: Api) -> str:
        model = self.model
        # The portal shows the endpoint with and without its `/openai/...` part.
        parts = urlsplit((model.base_url or "").strip())
        root = parts._replace(path=parts.path.partition("/openai/")[0], query="").geturl()
        root = join_url(root, "/openai")
        if not _dated(model):
            root += "/v1"
        elif api != "responses":
            root += f"/deployments/{quote(model.name, safe='')}"
        query = urlencode({"api-version": model.api_version}) if model.api_version else ""
        return api_url(root, api, query)

    def headers(self, key: str) -> dict[str, str]:
        is_entra_token = key.startswith("eyJ") and key.count(".") == 2
        return super().headers(key) if is_entra_token else {"api-key": key}


def _dated(model: Model) -> bool:
    return (model.api_version or "")[:1].isdigit()


def _with_api(model: Model) -> Model:
    """The model with its API chosen. Most dated versions are older than the Responses API."""
    return replace(model, api=model.api or ("chat" if _dated(model) else "responses"))


def _problem(model: Model) -> str | None:
    if model.base_url:
        return openai.problem(_with_api(model))
    return "`azure` needs a `base_url`. Add your endpoint: `https://RESOURCE.openai.azure.com`."


SPEC = ProviderSpec(
    Azure,
    "AZURE_OPENAI_API_KEY",
    "azure",
    limit=lambda model: openai.limit(_with_api(model)),
    problem=_problem,
    serves=openai.APIS,
)
