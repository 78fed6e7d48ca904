import pytest

from tests.scripts import Script, call, claim, run, write_brief


@pytest.fixture
def use(workspace, executor, tmp_path):
    """Makes the calls in one turn of a line's next cycle, and returns their results."""

    def cycle(*calls, keys="", limits=None, **brief):
        author = Script(list(calls), [call("submit", **claim())])
        author.limits = limits or author.limits
        cycles = max(len(workspace.store.versions("line")), 1)
        run(workspace, executor, write_brief(tmp_path, keys, **brief), author, cycles=cycles)
        cycle.opening = author.heard[0]
        return author.heard[1].message.results

    return cycle
