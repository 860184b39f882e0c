"""Before any work: read the data, give each job its key, and try the options of those to be run."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from mxdask.errors import MxdaskError, OptionError
from mxdask.execution.scheduler import rehearsal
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
            raise type(error)(f"{keys}: {error}") from None
        for setting in settings:
            key = token(content.whole, setting.call, MEASURES[setting.measure].version)
            found.keys[setting.name] = key
            if not is_whole(job_path(plan.output, key)):
                _rehearse(setting, net)
                found.to_do.setdefault(key, []).append(setting)
    return found


def _rehearse(setting: Setting, net: Multiplex) -> None:
    try:
        with rehearsal():
            MEASURES[setting.measure].function(net, **setting.options)
    except OptionError as error:
        keys = _blamed(error, setting, setting.options) or f"run.{setting.run}"
        raise OptionError(f"{keys}: {error}") from None
    except Exception:
        pass  # It reached its first computation, or met trouble that is this job's alone.


def _blamed(error: Exception, setting: Setting, options: Mapping[str, Any]) -> str:
    """The keys that a message is about: by a value that it quotes, or else by name."""
    cause = re.split(r"\. (?=[A-Z])", str(error))[0]
    quoted = [key for key in options if any(text in cause for text in _quotations(options[key]))]
    named = [key for key in options if re.search(rf"\b{key}\b", cause)]
    blamed = [key for key in named if key in quoted] or quoted or named
    return ", ".join(setting.origins[key] for key in blamed)


def _quotations(value: Any) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _quotations(item)]
    return [repr(value)] if isinstance(value, str) else []
