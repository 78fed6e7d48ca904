import json
import os
import re
import subprocess
import sys
from decimal import Decimal

import httpx2
import pytest

from harness.errors import BadInput
from harness.models.model import ModelError
from harness.models.naming import model_prices, open_model, relay_prices
from harness.models.providers import PROVIDERS
from harness.settings import SETTINGS_TEMPLATE, ModelSettings, Settings, load_settings
from tests.models.talk import OPENING
from tests.models.wire import AnthropicServer, ResponsesServer, Say

CLAUDE, LOCAL = AnthropicServer.model, "http://127.0.0.1:9/v1"


def loaded(folder, text):
    (folder / "harness.toml").write_bytes(text.encode())
    return load_settings(folder)


@pytest.mark.parametrize(
    ("serve", "variable", "host"),
    [
        (AnthropicServer, "ANTHROPIC_API_KEY", "api.anthropic.com"),
        (ResponsesServer, "OPENAI_API_KEY", "api.openai.com"),
    ],
)
def test_a_providers_key_goes_to_the_provider(serve, variable, host, monkeypatch):
    monkeypatch.setenv(variable, "made-up\n")
    server = serve([Say("Hello.")])
    model = open_model(server.model, Settings(), http_client=server.client())
    assert not server.requests
    model.answer(OPENING, 100)
    assert (server.requests[0].url.host, server.requests[0].headers["authorization"]) == (host, "Bearer made-up")


@pytest.mark.parametrize(
    ("name", "url", "variable", "output_usd"),
    [
        ("openrouter:anthropic/claude-sonnet-5.6", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "10"),
        ("gemini:gemini-4-carbon", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "20"),
        ("deepseek:deepseek-v4-pro", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "3.96"),  # at its peak hours
        ("mistral:mistral-large-4", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "2.1"),
        ("ollama:qwen3-coder:30b", "http://127.0.0.1:11434/v1", None, "0"),
    ],
)
def test_a_short_name_has_its_server_its_price_and_a_key_that_goes_nowhere_else(
    name, url, variable, output_usd, monkeypatch
):
    for provider in PROVIDERS.values():
        monkeypatch.setenv(provider.key_variable or "UNUSED", f"value-of-{provider.key_variable}")
    sent = []

    def refuse(request):
        sent.append((str(request.url), request.headers["authorization"], json.loads(request.content)["model"]))
        return httpx2.Response(400)

    for base_url in (None, LOCAL):  # the transport is a mock, so nothing leaves this process
        model = open_model(
            name, Settings(), base_url, http_client=httpx2.Client(transport=httpx2.MockTransport(refuse))
        )
        with pytest.raises(ModelError):
            model.answer(OPENING, 100)
    key, model_id = f"value-of-{variable}" if variable else "no-key", name.partition(":")[2]
    assert sent == [
        (f"{url}/chat/completions", f"Bearer {key}", model_id),
        (f"{LOCAL}/chat/completions", "Bearer no-key", model_id),
    ]
    assert model.prices.rates().output == Decimal(output_usd)


@pytest.mark.parametrize(
    ("name", "option"),
    [
        (CLAUDE, {"thinking": 8000}),
        (CLAUDE, {"thinking": "disabled"}),
        ("anthropic:claude-opus-5-5", {"thinking": "disabled"}),
        (CLAUDE, {"effort": "none"}),
        (CLAUDE, {"effort": "minimal"}),
    ],
)
def test_a_setting_that_the_model_rejects_is_named_before_any_request(name, option):
    with pytest.raises(BadInput, match=f"`{next(iter(option))}`"):
        model_prices("mine", Settings(models={"mine": ModelSettings(model=name, **option)}))


def test_nothing_in_the_environment_goes_to_another_server(serve, monkeypatch):
    for provider in ("ANTHROPIC", "OPENAI"):
        for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "BASE_URL"):
            monkeypatch.setenv(f"{provider}_{name}", "private")
        monkeypatch.setenv(f"{provider}_CUSTOM_HEADERS", "X-Token: private")
    server = serve([Say("Hello.")])
    open_model(server.model, Settings(), server.url, "0", server.client()).answer(OPENING, 100)
    assert "private" not in str([server.requests[0].url, *server.requests[0].headers.raw])
    assert os.environ["OPENAI_API_KEY"] == "private"


def test_a_named_key_goes_only_to_the_server_that_it_was_named_with(serve, monkeypatch):
    monkeypatch.setenv("MY_KEY", "made-up")
    server = serve([Say("Hello.")])
    settings = Settings(models={"mine": ModelSettings(model=server.model, base_url=server.url, key_variable="MY_KEY")})
    open_model("mine", settings, price="0", http_client=server.client()).answer(OPENING, 100)
    assert server.requests[0].headers["authorization"] == "Bearer made-up"
    with pytest.raises(BadInput, match="was named for"):
        open_model("mine", settings, "http://127.0.0.1:10/v1", "0")


def test_a_base_url_in_the_environment_is_neither_followed_nor_ignored(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", LOCAL)
    with pytest.raises(BadInput, match=r"ANTHROPIC_BASE_URL.*--base-url"):
        open_model(CLAUDE, Settings())
    assert open_model(CLAUDE, Settings(), "https://api.anthropic.com/").name == CLAUDE


@pytest.mark.parametrize(
    ("name", "url", "price", "fix"),
    [
        ("antropic:x", None, None, "Did you mean `anthropic:ID`"),
        ("gpt-6", None, None, "relay or replay:FILE"),
        ("gemini:gemini-4-carbon", None, None, r"Set \$GEMINI_API_KEY"),
        ("mistral:unheard-of", None, None, "--price"),
        ("openai:", None, None, "not a model"),
        (CLAUDE, None, None, r"Set \$ANTHROPIC_API_KEY"),
        ("anthropic:claude-unheard-of", None, None, "--price"),
        ("compatible:gpt-6.2-sol", LOCAL, None, "--price 0"),
        ("compatible:x", None, "0", "--base-url"),
        ("compatible:x", LOCAL, "3", "INPUT,OUTPUT"),
        ("compatible:x", "127.0.0.1:9", "0", "should look like"),
        ("compatible:x", "http://127.0.0.1:port", "0", "should look like"),
        ("compatible:x", "http://me:word@127.0.0.1:9", "0", "no password"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_with_the_fix(name, url, price, fix):
    with pytest.raises(BadInput, match=fix):
        open_model(name, Settings(), url, price)


def test_a_service_tier_with_no_listed_price_is_refused():
    settings = Settings(models={"quick": ModelSettings(model="openai:gpt-5", service_tier="ultrafast")})
    with pytest.raises(BadInput, match="ultrafast tier"):
        model_prices("quick", settings)


def test_the_template_changes_nothing_until_its_examples_are_used(tmp_path):
    assert load_settings(tmp_path) == loaded(tmp_path, SETTINGS_TEMPLATE) == Settings()
    examples = re.sub(r"(?m)^# (?=\[|\w+ = )", "", SETTINGS_TEMPLATE)
    settings = loaded(tmp_path, "\ufeff" + examples.replace("\n", "\r\n"))
    assert {name: model_prices(name, settings).rates().output for name in settings.models} == {
        "deep": 20,
        "local": 0,
        "gateway": 15,
    }
    assert settings.cpu_usd_per_hour == Decimal("0.04")


def test_the_relay_is_priced_as_the_settings_say(tmp_path):
    assert relay_prices(Settings()).rates().output == 20
    assert relay_prices(loaded(tmp_path, "relay_price_as = [1, 2.5]")).rates().output == Decimal("2.5")
    with pytest.raises(BadInput, match="relay_price_as"):
        relay_prices(Settings(relay_price_as="anthropic:nobody"))


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("cpu_usd_per_hour = ", "not valid TOML"),
        ("cpu_usd_per_hour = -1", "cpu_usd_per_hour"),
        ("[models.a]\nmodel = 'openai:x'\nefort = 'low'", "Did you mean `effort`"),
        ("[models.a]\nmodel = 'openai:x'\nthinking = 5", "at least 1024"),
        ("[models.relay]\nmodel = 'openai:x'", "Rename `relay`"),
        ("[models.a]\nmodel = 'openai:x'\nkey_variable = 'sk-secret'", "never the key"),
    ],
)
def test_bad_settings_name_the_file_and_the_fix(tmp_path, text, fix):
    with pytest.raises(BadInput, match=f"harness.toml.*{fix}") as caught:
        loaded(tmp_path, text)
    assert "sk-secret" not in str(caught.value)


def test_heavy_libraries_load_only_when_used():
    heavy = "{'anthropic', 'openai', 'genai_prices', 'tiktoken'}"
    code = f"import sys, harness.models.naming, harness.models.metered; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
