from benchmarks.recipes import refusals_by_kind


def test_the_fixed_checks_catch_code_names_and_constants_and_pass_clean_briefs(tmp_path):
    found = refusals_by_kind(tmp_path)
    assert [found[kind] for kind in ("clean", "code", "name", "constant")] == [(0, 24), (4, 4), (3, 3), (3, 3)]
    assert found["passage"][0] >= 2
