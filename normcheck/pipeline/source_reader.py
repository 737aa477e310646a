"""Finds the targets of one source file, with as little work as that takes."""

import functools
import os
from collections.abc import Callable

from normcheck.binder.chosen import NoFunction
from normcheck.binder.mentions import mention_test
from normcheck.binder.op_names import likely_definition
from normcheck.binder.search import find_targets, may_be_target
from normcheck.binder.targets import Target
from normcheck.common.errors import BindError, BuildError, NormcheckError
from normcheck.pipeline.job import Job
from normcheck.pipeline.resources import Resources
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import Language, Source


class SourceReader:
    def __init__(self, resources: Resources, language: Language, job: Job, source: Source) -> None:
        self._job, self._source = job, source
        self._runner = resources.runner(language)
        self._specs = resources.specs(job.options)
        self._mentions_an_op = mention_test(*self._specs.values())

    def targets(self, context: BuildContext) -> list[Target]:
        """The file's targets. If none can be called and it did not parse, the compiler says why."""
        if self._only_uses_ops:
            return []
        stem, options = self._source.path.stem, context.options
        wanted = functools.partial(may_be_target, stem, self._specs, options)
        try:
            outline = self._runner.outline(self._source, context, wanted)
        except BuildError:
            if self._is_unrelated:
                raise NoFunction from None
            raise
        try:
            targets = find_targets(outline, stem, self._specs, options)
        except BindError:
            if not (outline.well_formed or self._is_unrelated):
                self._runner.build(self._source, [], context)
            raise
        can_call = any(target.bindings for target in targets)
        if not (can_call or outline.well_formed or self._job.optional):
            self._runner.build(self._source, [], context)
        return [_with_unread(target, outline.unread) for target in targets]

    def surveyed_targets(self, context: BuildContext) -> list[Target] | None:
        """The targets of a file in a folder, if a quick look shows that none can be called."""
        if self._only_uses_ops:
            return []
        if not self._is_searched:
            return None
        if not (survey := self._runner.survey(self._source, context, self._mentions_an_op)):
            return None
        try:
            targets = self.targets(context.with_first_flags(survey.flags))
        except NormcheckError as error:
            return [] if isinstance(error, NoFunction) else None
        return None if any(target.bindings for target in targets) else targets

    @functools.cached_property
    def _is_searched(self) -> bool:
        """Whether the file was found in a folder, and only its text can show that it has a port."""
        options = self._job.options
        # With a library in the flags, a prototype is a port.
        is_wanted = options.function or options.call or options.flags or not self._job.optional
        return not (is_wanted or self._mentions_an_op(os.fsencode(self._source.path.stem)))

    @functools.cached_property
    def _only_uses_ops(self) -> bool:
        """Whether the file can be passed over without an outline."""
        return self._is_searched and not self._runner.may_define(self._source, self._mentions_an_op)

    @functools.cached_property
    def _is_unrelated(self) -> bool:
        """Whether a file that was found in a folder, and does not parse, seems to define no op."""
        text = f"{self._source.path.stem}(\n{self._source.content.decode('latin-1')}"
        return self._job.optional and not likely_definition(text, self._specs.values())


def _with_unread(target: Target, unread: Callable[[], str]) -> Target:
    """A type that only a wrapper could make may be plain once its header is found."""
    if not (type(target.error) is BindError and target.error.needs_wrapper and unread()):
        return target
    return target._replace(error=BindError(f"{target.error}{unread()}", needs_wrapper=True))
