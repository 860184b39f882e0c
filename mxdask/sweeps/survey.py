"""Before any work: read the data, give each job its key, and check those that are to run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from mxdask.errors import ClusterError, MxdaskError, OptionError
from mxdask.measures.registry import MEASURES
from mxdask.multiplex import Multiplex
from mxdask.sweeps.files import is_whole, job_path
from mxdask.sweeps.inputs import Reader
from mxdask.sweeps.plan import Job, Plan
from mxdask.sweeps.tokens import Content, content_of, token


@dataclass
class Survey:
    reader: Reader
    contents: dict[str, Content] = field(default_factory=dict)  # By input.
    keys: dict[str, str] = field(default_factory=dict)  # By job name.
    # By key. Jobs that come to the same call on the same content are computed once.
    to_do: dict[str, list[Job]] = field(default_factory=dict)


def by_input(jobs: Iterable[Job]) -> dict[str, list[Job]]:
    groups = defaultdict(list)
    for job in jobs:
        groups[job.input_name].append(job)
    return groups


def survey(plan: Plan) -> Survey:
    found = Survey(Reader(plan.folder))
    for name, jobs in by_input(plan.jobs).items():
        try:
            net = found.reader.network(jobs[0].input)
            content = found.contents[name] = content_of(net.layout)
        except ClusterError:
            raise
        except MxdaskError as error:
            keys = _blamed(error, jobs[0], jobs[0].input) or jobs[0].origins["data"]
            raise type(error)(f"{keys}: {error}", *error.options) from None
        for job in jobs:
            key = token(content.whole, job.call, MEASURES[job.measure].version)
            found.keys[job.name] = key
            if not is_whole(job_path(plan.output, key)):
                _check(job, net)
                found.to_do.setdefault(key, []).append(job)
    return found


def _check(job: Job, net: Multiplex) -> None:
    try:
        if check := MEASURES[job.measure].check:
            check(net.layout, **job.all_options)
    except OptionError as error:
        keys = _blamed(error, job, job.options) or f"run.{job.run}"
        raise OptionError(f"{keys}: {error}", *error.options) from None
    except MxdaskError:
        pass  # The data does not suit this job. It will fail with that message, and the rest run.


def _blamed(error: MxdaskError, job: Job, given: Iterable[str]) -> str:
    """The plan's keys for those of the given options that are at fault."""
    return ", ".join(job.origins[name] for name in given if name in error.options)
