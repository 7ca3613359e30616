"""A team whose workers live in this process, so that everything but Ray itself can be tested anywhere."""

import copy
from contextlib import contextmanager
from unittest import mock

from sparsewords.training.distributed.team import Team, WorkerLostError
from sparsewords.training.distributed.worker import Worker


class Reference:
    def __init__(self, value=None, lost=False):
        self.value, self.lost = value, lost


class InProcessTeam(Team):
    """`dies(number, method)` says whether that worker dies in that call."""

    def __init__(self, size, dies):
        self.size, self.dies, self.workers = size, dies, [Worker() for _ in range(size)]

    def start_workers(self, numbers):
        for number in numbers:
            self.workers[number] = Worker()

    def share(self, value):
        return Reference(value)

    def call(self, number, method, *arguments, results=1):
        if self.dies(number, method):
            self.workers[number] = None
        given = [argument if isinstance(argument, Reference) else Reference(argument) for argument in arguments]
        if self.workers[number] is None or any(argument.lost for argument in given):
            answers = [Reference(lost=True)] * results
        else:
            answer = getattr(self.workers[number], method)(*(argument.value for argument in given))
            answer = copy.deepcopy(answer) if method == "arrays" else answer
            answers = [Reference(value) for value in (answer if results > 1 else [answer])]
        return answers if results > 1 else answers[0]

    def get(self, references):
        if any(reference.lost for reference in references):
            raise WorkerLostError("it was killed")
        return [reference.value for reference in references]


@contextmanager
def in_process(dies=lambda number, method: False):
    """Within the block, `ray=` gets such a team. Yields the list of the teams that were made."""
    teams = []

    @contextmanager
    def team_at(address, workers, threads):
        teams.append(InProcessTeam(workers, dies))
        yield teams[-1], threads

    with mock.patch("sparsewords.training.distributed.rounds.team_at", team_at):
        yield teams
