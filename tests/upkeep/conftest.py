import pytest

from tests import stack as stacks


@pytest.fixture(scope="session")
def shared_stack(postgres):
    with stacks.running(postgres.new_database()) as stack:
        yield stack


@pytest.fixture
def stack(shared_stack):
    """An empty archive without workers."""
    shared_stack.empty()
    return shared_stack
