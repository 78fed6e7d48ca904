from decimal import Decimal

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ledger.budget import BudgetSpent, WorstCase
from ledger.price_list import UnknownPrice, find_prices
from ledger.usage import Service, Usage

MODELS = ["anthropic:claude-opus-5-6", "anthropic:claude-haiku-5-5", "openai:gpt-6.2-sol", "openai:gpt-5"]
tokens = st.integers(0, 200_000)


@given(st.sampled_from(MODELS), tokens, tokens, tokens, tokens)
def test_costs_agree_with_genai_prices(name, plain, read, written, output):
    provider, model = name.split(":")
    inclusive = genai_prices.Usage(
        input_tokens=plain + read + written, cache_read_tokens=read, cache_write_tokens=written, output_tokens=output
    )
    expected = genai_prices.calc_price(inclusive, model, provider_id=provider).total_price
    assert find_prices(name).cost(Usage(plain, read, written, output=output, reasoning=output // 2)) == expected


@pytest.mark.parametrize(
    ("name", "usage", "service", "usd"),
    [
        ("anthropic:claude-opus-5-6", Usage(cache_write_1h=1000), Service(), "0.008"),
        ("anthropic:claude-opus-5-6", Usage(output=1000), Service(us_only=True), "0.022"),
        ("anthropic:claude-opus-5-6", Usage(output=1000), Service("fast"), "0.04"),
        ("anthropic:claude-haiku-5-5", Usage(input=100_000), Service(), "0.01"),
        ("anthropic:claude-haiku-5-5", Usage(input=100_000, cache_read=1), Service(), "0.05000005"),
        ("openai:gpt-6.2-sol", Usage(cache_write_12h=1000), Service(), "0.004"),
        ("openai:gpt-6.2-sol", Usage(cache_write_12h=300_000), Service("priority"), "4.8"),
        ("3,15", Usage(input=1000, cache_read=1000, output=1000), Service(), "0.021"),
        ("3, 15, 0.3, 4", Usage(cache_read=1000, cache_write_30m=1000), Service(), "0.0043"),
        ("0", Usage(input=1000, output=1000), Service(), "0"),
    ],
)
def test_lifetimes_tiers_regions_and_long_prompts_are_priced(name, usage, service, usd):
    assert find_prices(name).cost(usage, service) == Decimal(usd)


@pytest.mark.parametrize("text", ["", "3", "a,b", "-1,2", "nan,1", "inf,1", "1,2,3,4,5", "openai:nobody", "x:y"])
def test_an_unknown_price_is_never_taken_as_zero(text):
    with pytest.raises(UnknownPrice):
        find_prices(text)


@given(st.sampled_from(MODELS), tokens, st.decimals("-0.1", "0.8", places=7))
def test_the_output_limit_is_the_longest_that_can_be_paid_for(name, prompt, left):
    worst = WorstCase(find_prices(name).rates(prompt), Usage(input=prompt), 1000, 32_000)
    if worst.cost(1000) > left:
        with pytest.raises(BudgetSpent):
            worst.output_within(left)
    else:
        output = worst.output_within(left)
        assert worst.cost(output) <= left and (output == 32_000 or worst.cost(output + 1) > left)
