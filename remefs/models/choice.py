"""Which models the settings ask for."""

from remefs.models.agent_chat import AgentChat
from remefs.models.chat import Chat, ServiceChat
from remefs.models.embedder import DEFAULT_MODEL, MULTILINGUAL_MODEL, Embedder, EmbedderLoader
from remefs.models.endpoint import Endpoint

_BY_NAME = {"on": DEFAULT_MODEL, "multilingual": MULTILINGUAL_MODEL}


def choose_chat(setting: str) -> Chat | None:
    """The service that the environment names, or else the agent that the setting does."""
    if endpoint := Endpoint.from_environment("LLM"):
        return ServiceChat(endpoint)
    return None if setting == "off" else AgentChat(setting)


def choose_embedder(setting: str) -> EmbedderLoader | None:
    """Nothing is imported or fetched until the result is called."""
    if setting == "off":
        return None
    endpoint = Endpoint.from_environment("EMBEDDING") if setting == "on" else None

    def load(download: bool) -> Embedder:
        if endpoint:
            from remefs.models.remote_embedder import RemoteEmbedder

            return RemoteEmbedder(endpoint)
        from remefs.models.local_embedder import shared_embedder

        return shared_embedder(_BY_NAME.get(setting, setting), download)

    return load


def choose_wider_embedder(setting: str) -> EmbedderLoader | None:
    """The model that a vault with Chinese in it moves to. None if the user chose a model."""
    is_default = setting == "on" and not Endpoint.from_environment("EMBEDDING")
    return choose_embedder("multilingual") if is_default else None
