"""Bugs that recur in other projects' bills and tool loops, each with the tests that would catch it here."""

from importlib import import_module

import pytest

TRAPS = {
    "Cached tokens charged twice": [
        "models.test_providers:test_openai_usage_is_made_disjoint",
        "models.test_contract:test_a_tool_conversation_is_billed_as_the_server_bills_it",
    ],
    "Streamed usage doubled": ["models.test_providers:test_anthropic_running_totals_are_not_added_up"],
    "OpenAI cache writes priced as plain input": [
        "models.test_providers:test_openai_cache_writes_have_their_own_rates"
    ],
    "Compaction left out of the bill": [
        "models.test_providers:test_anthropic_usage_counts_compaction_and_each_cache_lifetime"
    ],
    "Interrupted stream recorded as free": [
        "models.test_contract:test_a_broken_stream_is_retried_and_stays_on_the_bill"
    ],
    "Budget bypassed or overshot": [
        "models.test_metered:test_no_call_costs_more_than_its_reservation_and_no_line_more_than_its_budget",
        "models.test_metered:test_a_prompt_that_could_pass_the_long_context_threshold_is_reserved_at_that_rate",
        "ledger.test_book:test_parallel_writers_never_pass_the_budget_or_fork_the_chain",
        "models.test_naming:test_a_model_that_cannot_be_used_is_refused_with_the_fix",
    ],
    "Truncated tool call looks valid and loops": [
        "models.test_contract:test_arguments_that_are_not_a_json_object_are_never_guessed_at",
        "faults.test_limits:test_an_author_whose_turns_are_never_whole_runs_nothing_and_is_stopped",
    ],
    "Orphan tool call blocks every later request": [
        "models.test_contract:test_a_call_without_its_result_is_never_sent",
        "faults.test_soak:test_a_run_that_is_killed_at_random_finishes_with_the_providers_bill",
    ],
    "Changed prompt or tools invalidate thinking": [
        "models.test_caching:test_a_brief_that_is_edited_in_mid_cycle_does_not_break_signed_thoughts"
    ],
    "Reasoning item not found with store=false": [
        "models.test_providers:test_openai_gets_its_encrypted_reasoning_and_phase_back"
    ],
    "Work repeated after a crash despite checkpoints": [
        "faults.test_limits:test_an_answer_that_reached_only_the_journal_is_used_even_with_no_checkpoint"
    ],
    "Local server ignores the output cap": [
        "models.test_providers:test_a_server_that_ignores_the_output_limit_is_billed_in_full_and_stopped"
    ],
}


@pytest.mark.parametrize("trap", TRAPS)
def test_the_trap_still_has_its_tests(trap):
    for module, name in (test.split(":") for test in TRAPS[trap]):
        assert callable(getattr(import_module(f"tests.{module}"), name))
