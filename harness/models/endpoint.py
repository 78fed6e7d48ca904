"""Where a model's requests go, and which key may go with them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from harness.errors import BadInput
from harness.models.providers import PROVIDERS, Provider
from harness.settings import SETTINGS_FILE, ModelSettings

NO_KEY = "no-key"  # the SDKs insist on sending something


@dataclass(frozen=True)
class Endpoint:
    """A server's URL, and the key that may be sent to it."""

    provider: Provider
    url: str
    key_variable: str | None
    key: str = field(repr=False)

    @property
    def is_official(self) -> bool:
        """Whether the server is the provider's own."""
        return self.url == self.provider.url

    def redacted(self, text: str) -> str:
        """The text without the key."""
        return text.replace(self.key, "[key]") if self.key_variable else text


def find_endpoint(prefix: str, settings: ModelSettings, base_url: str | None) -> Endpoint:
    """Choose a model's server and key.

    A provider's usual key goes to that provider alone, and a named key to the server it was named with.
    """
    provider = PROVIDERS[prefix]
    official = provider.url
    home = _checked(prefix, settings.base_url) if settings.base_url is not None else official
    url = _checked(prefix, base_url) if base_url is not None else home
    if url is None:
        raise BadInput(f"`{settings.model}` needs a server. Add, say, --base-url http://127.0.0.1:8080/v1.")
    if base_url is None and settings.base_url is None:
        _refuse_ambient_url(prefix, url)
    if settings.key_variable and home not in (None, url):
        raise BadInput(
            f"${settings.key_variable} was named for {home}, so it is not sent to {url}. "
            f"Drop --base-url, or change `base_url` in {SETTINGS_FILE}."
        )
    variable = settings.key_variable or (provider.key_variable if url == official else None)
    if official is None:  # a server that has a short name needs the same treatment under its address
        provider = next((each for each in PROVIDERS.values() if (each.api, each.url) == ("chat", url)), provider)
    return Endpoint(provider, url, variable, _key(variable, settings.model) if variable else NO_KEY)


@contextmanager
def ambient_settings_hidden() -> Iterator[None]:
    """Hide the SDKs' variables from the environment.

    A new client would take headers, organisations and second keys from them, for any server.
    """
    names = [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_"))]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _checked(prefix: str, url: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not url.isprintable() or set(url) & set("@?# "):
        # The URL is not quoted, since it may hold a password.
        raise BadInput(
            "The base URL should look like http://127.0.0.1:8080/v1, with no password or query. "
            f"Name a key with `key_variable` in {SETTINGS_FILE}."
        )
    return _normalised(prefix, url)


def _normalised(prefix: str, url: str) -> str:
    """The URL in the form that its SDK takes. Anthropic's SDK adds the /v1 itself, and OpenAI's does not."""
    return url.rstrip("/").removesuffix("/v1" if prefix == "anthropic" else "")


def _refuse_ambient_url(prefix: str, official: str) -> None:
    """Raise BadInput if a variable points the SDK at another server.

    The key beside such a variable may be a gateway's or the provider's, and a wrong guess leaks it.
    """
    variable = f"{prefix.upper()}_BASE_URL"
    if _normalised(prefix, os.environ.get(variable) or official) != official:
        raise BadInput(
            f"${variable} is set, and the harness does not guess where a key should go. "
            f"For the provider itself, add --base-url {official}. For another server, give --base-url, "
            f"or name its `base_url` and `key_variable` in {SETTINGS_FILE}."
        )


def _key(variable: str, model: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not key:
        raise BadInput(f"`{model}` needs a key. Set ${variable}, or use --model relay, which needs none.")
    if not (key.isascii() and key.isprintable()):
        raise BadInput(f"${variable} holds characters that no key has. Set it again.")
    return key
