import functools

import pytest

from e2e.frameworks.programs import Program, build

SETTINGS = {
    "default.replication.factor": 3,
    "offsets.topic.replication.factor": 3,
    "offsets.topic.num.partitions": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
    "group.initial.rebalance.delay.ms": 0,
    "zookeeper.session.timeout.ms": 60_000,
}
PROGRAMS_IN_USE = pytest.StashKey[list[Program]]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed:
        report.sections += [
            (f"end of {each.home}/output.log", each.output_tail()) for each in item.stash.get(PROGRAMS_IN_USE, [])
        ]
    return report


@pytest.fixture
def cluster(make_cluster):
    """Three brokers of the test's own, so that a framework can keep its default of three replicas."""
    return make_cluster(3, SETTINGS)


@pytest.fixture(scope="session")
def class_paths(tmp_path_factory):
    return functools.cache(lambda framework: build(framework, tmp_path_factory.mktemp(framework)))


@pytest.fixture
def make_program(request, cleanup, class_paths, tmp_path_factory):
    def make(framework, main_class, flags=()):
        program = Program(tmp_path_factory.mktemp("program") / framework, class_paths(framework), main_class, flags)
        cleanup.callback(program.close)
        request.node.stash.setdefault(PROGRAMS_IN_USE, []).append(program)
        return program

    return make
