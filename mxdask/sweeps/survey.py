"""Before any work: read the data, give each job its key, and check those that are to run."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from mxdask.errors import MxdaskError, OptionError
from mxdask.measures.registry import MEASURES
from mxdask.multiplex import Multiplex
from mxdask.sweeps.files import is_whole, job_path
from mxdask.sweeps.plan import Plan, Setting
from mxdask.sweeps.sources import Reader
from mxdask.sweeps.tokens import Content, content_of, token


@dataclass
class Survey:
    reader: Reader
    contents: dict[str, Content] = field(default_factory=dict)  # By source.
    keys: dict[str, str] = field(default_factory=dict)  # By setting.
    # By key. Settings that come to the same call on the same content are one job.
    to_do: dict[str, list[Setting]] = field(default_factory=dict)


def by_source(settings: Iterable[Setting]) -> dict[str, list[Setting]]:
    groups = defaultdict(list)
    for setting in settings:
        groups[setting.source_name].append(setting)
    return groups


def survey(plan: Plan) -> Survey:
    found = Survey(Reader(plan.folder))
    for name, settings in by_source(plan.settings).items():
        try:
            net = found.reader.network(settings[0].source)
            content = found.contents[name] = content_of(net.layout)
        except MxdaskError as error:
            keys = _blamed(error, settings[0], settings[0].source) or settings[0].origins["data"]
            raise type(error)(f"{keys}: {error}", *error.options) from None
        for setting in settings:
            key = token(content.whole, setting.call, MEASURES[setting.measure].version)
            found.keys[setting.name] = key
            if not is_whole(job_path(plan.output, key)):
                _check(setting, net)
                found.to_do.setdefault(key, []).append(setting)
    return found


def _check(setting: Setting, net: Multiplex) -> None:
    try:
        if check := MEASURES[setting.measure].check:
            check(net.layout, **setting.all_options)
    except OptionError as error:
        keys = _blamed(error, setting, setting.options) or f"run.{setting.run}"
        raise OptionError(f"{keys}: {error}", *error.options) from None
    except MxdaskError:
        pass  # The data does not suit this job. It will fail with that message, and the rest run.


def _blamed(error: MxdaskError, setting: Setting, given: Iterable[str]) -> str:
    """The plan's keys for those of the given options that are at fault."""
    return ", ".join(setting.origins[name] for name in given if name in error.options)
